// A kernel may have a struct parameter and very many loops.
// RUN: %cuda -O2 --cuda-device-only -S -Rpass=gpubounds %s -o %t 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=checked:

struct Counts {
  int Of[2];
};

#define LOOP                                                                   \
  for (int I = 0; I < C.Of[0]; ++I)                                            \
    Y[I] += 1;
#define FOUR LOOP LOOP LOOP LOOP

// CHECK: proved-at-launch: write of 4 bytes in Y
__global__ void many(int *Y, Counts C) { FOUR FOUR FOUR FOUR FOUR }
