// A warp takes one copy of a loop with shuffles. Results and reports are those of -O0, which has no copies.
// DEFINE: %{check} = %t right 2>&1 | FileCheck %s --check-prefix=RIGHT --implicit-check-not=gpubounds: && \
// DEFINE:   env GPUBOUNDS_OPTIONS=stress=1 %t right 2>&1 \
// DEFINE:   | FileCheck %s --check-prefix=RIGHT --implicit-check-not=gpubounds: && \
// DEFINE:   env GPUBOUNDS_OPTIONS=halt_on_error=0 not %t wrong 2>&1 \
// DEFINE:   | FileCheck %s --implicit-check-not=gpubounds: --implicit-check-not=failed:
// RUN: %build -O0 %s -o %t && %{check}
// RUN: %build -O2 %s -o %t && %{check}
// RUN: %build -O3 %s -o %t && %{check}

#include "../Inputs/Helpers.h"

#include <numeric>
#include <vector>

constexpr unsigned AllLanes = ~0u;
constexpr int Size = 96;

// Lanes pass their indices round. One bad index sends the whole warp through the loop again.
// CHECK:      gpubounds: out-of-bounds read of 4 bytes in kernel passing(
// CHECK-NEXT:   warp-loops.cu:[[@LINE+8]]:
// CHECK-NEXT:   thread (31,0,0) of block (0,0,0) read element 96 of X, which has 96
// CHECK-NOT:    bad accesses
KERNEL passing(const int *Ends, const int *Index, const int *X, int *Y) {
  int Sum = 0, Lane = threadIdx.x % 32;
  for (int Base = Ends[0]; Base < Ends[1]; Base += 32) {
    int Mine = Base + Lane < Ends[1] ? Index[Base + Lane] : 0;
    for (int J = 0; J < 32; ++J)
      Sum += X[__shfl_sync(AllLanes, Mine, J) + Lane];
  }
  Y[threadIdx.x] = Sum;
}

// Only one lane's range is bad.
// CHECK:      gpubounds: out-of-bounds write of 4 bytes in kernel storing(
// CHECK:        thread (31,0,0) of block (0,0,0) wrote element 96 of Y, which has 96
KERNEL storing(const int *Ends, int *Y) {
  for (int I = Ends[0] + threadIdx.x, Round = 0; Round < 3; ++Round, I += 32)
    Y[I] = __shfl_xor_sync(AllLanes, I, 1);
}

// Lanes that have made their last round leave the kernel, so none may wait for them.
KERNEL ragged(const int *Ends, const int *Index, const int *X, int *Y) {
  int Sum = 0;
  for (int I = threadIdx.x; I < Ends[1]; I += 32)
    Sum += __shfl_xor_sync(AllLanes, X[Index[I]], 1);
  Y[threadIdx.x] = Sum;
}

// Halves of a warp make different numbers of rounds.
KERNEL halves(const int *Ends, const int *Index, const int *X, int *Y) {
  int Sum = 0, Half = threadIdx.x / 16;
  for (int I = 0; I < Ends[Half]; ++I)
    Sum += __shfl_xor_sync(0xffff << 16 * Half, X[Index[I] + threadIdx.x], 1);
  Y[threadIdx.x] = Sum;
}

/// Element I is First + I.
int *counting(int Count, int First = 0) {
  std::vector<int> Values(Count);
  std::iota(Values.begin(), Values.end(), First);
  int *Copy = zeros(Count);
  OK(cudaMemcpy(Copy, Values.data(), Count * sizeof(int), cudaMemcpyHostToDevice));
  return Copy;
}

// RIGHT: all agree
void right() {
  int *X = counting(Size), *Y = zeros(Size);
  passing<<<1, 64>>>(holding({0, 65}), counting(65), X, Y);
  REQUIRE(fetch(Y) == 64 * 65 / 2 && fetch(Y + 63) == 64 * 65 / 2 + 96 * 31);
  storing<<<1, 32>>>(slotWith(0), Y);
  REQUIRE(fetch(Y + 95) == 94);
  ragged<<<1, 32>>>(holding({0, 40}), counting(40), X, Y);
  REQUIRE(fetch(Y + 7) == 6 + 38 && fetch(Y + 8) == 9);
  ragged<<<1, 16>>>(holding({0, 16}), counting(16), X, Y);
  REQUIRE(fetch(Y + 7) == 6);
  halves<<<1, 32>>>(holding({2, 3}), counting(3), X, Y);
  REQUIRE(fetch(Y) == 1 + 2 && fetch(Y + 16) == 17 + 18 + 19);
  fputs("all agree\n", stderr);
}

void wrong() {
  int *X = counting(Size), *Y = zeros(Size);
  passing<<<1, 32>>>(holding({0, 32}), counting(32, 34), X, Y);
  int Indices = (34 + 65) * 16;
  REQUIRE(fetch(Y) == Indices && fetch(Y + 31) == Indices + 32 * 31 - 96);
  storing<<<1, 32>>>(slotWith(1), Y);
  REQUIRE(fetch(Y + 95) == 96);
}

int main(int, char **Arguments) { return runScenarios(Arguments, {SCENARIO(right), SCENARIO(wrong)}); }
