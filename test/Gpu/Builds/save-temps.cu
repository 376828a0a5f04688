// Under -save-temps the pass runs apart from the front end, and only once.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %cuda -O2 -save-temps -c %s -o whole.o
// RUN: cat *nvptx*.s | grep '\.entry.*put' | count 3
// RUN: grep -q libgpubounds-runtime.so whole.o
// RUN: %if gpu %{ %plain_cuda whole.o -o program && not ./program 2>&1 | FileCheck %s %}

#include "../Inputs/Helpers.h"

// CHECK:      gpubounds: out-of-bounds write of 4 bytes in kernel put(
// CHECK-NEXT:   save-temps.cu:[[@LINE+1]]:
KERNEL put(int *Y, const int *Index) { Y[*Index] = 1; }

int main() { put<<<1, 1>>>(zeros(4), holding({4})); }
