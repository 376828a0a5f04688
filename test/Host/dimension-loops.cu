// A loop over a parameter's array faults for certain only if its bound does.
// RUN: %cuda -O2 -c %s -o %t 2>&1 | FileCheck %s --implicit-check-not=warning:

struct Shape {
  int Rank, Sizes[4];
};

template <int Use> __global__ void count(int *Y, Shape S) {
  int Total = 1;
  for (int D = 0; D < S.Rank; ++D)
    Total *= S.Sizes[D];
  *Y = Total;
}

void anyRank(int *Y, int Rank) { count<0><<<1, 1>>>(Y, {Rank}); }
void fullRank(int *Y) { count<1><<<1, 1>>>(Y, {4}); }
// CHECK: warning: gpubounds: out-of-bounds: read of 4 bytes in kernel void count<2>(
void tooHigh(int *Y) { count<2><<<1, 1>>>(Y, {6}); }
