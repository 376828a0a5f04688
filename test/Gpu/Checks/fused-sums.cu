// Sums that a checked copy fuses keep their values. All of these are exact.
// RUN: %build -O2 %s -o %t
// RUN: %t

#include "../Inputs/Helpers.h"

KERNEL sums(float *Y, const float *X, const int *Index, int Count) {
  Y[0] = X[Index[0]] * 3 + X[Index[1]] * 5;
  Y[1] = X[Index[0]] * 7 - X[Index[1]] * 11;
  Y[2] = X[Index[0]] - X[Index[1]] * X[Index[2]];
  Y[3] = X[Index[1]] * X[Index[2]] - X[Index[0]];
  float Sum = 0;
  for (int I = 0; I < Count; ++I)
    Sum += X[Index[I]] * 3 + X[I] * 5;
  Y[4] = Sum;
}

int main() {
  float *Y = zeros<float>(5);
  sums<<<1, 1>>>(Y, holding<float>({2, 13, 17}), holding({2, 0, 1}), opaque(3));
  finish();
  int At = 0;
  for (float Expected : {61.f, 97.f, -9.f, 9.f, 256.f})
    REQUIRE(fetch(Y + At++) == Expected);
}
