// REQUIRES: old-clang
// RUN: not %old_clang -O1 -fpass-plugin=%plugin -c %s -o %t.o 2> %t.err
// RUN: count 1 < %t.err
// RUN: FileCheck %s < %t.err
// CHECK: error: gpubounds: this plugin needs clang 22, {{.*}}; compile with clang++-22

int main() {}
