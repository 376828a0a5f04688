// Reports are the same whether or not a loop has a fast copy, as at -O0.
// DEFINE: %{check} = env GPUBOUNDS_OPTIONS=halt_on_error=0 not %t 2>&1 \
// DEFINE:   | FileCheck %s --implicit-check-not=gpubounds: --implicit-check-not=failed:
// RUN: %build -O0 %s -o %t && %{check}
// RUN: %build -O2 %s -o %t && %{check}

#include "../Inputs/Helpers.h"

// The loop is run twice, and its faults are counted once.
// CHECK:      gpubounds: out-of-bounds read of 4 bytes in kernel sparse(
// CHECK-NEXT:   fast-paths.cu:[[@LINE+6]]:
// CHECK-NEXT:   read element 7 of X, which has 3
// CHECK:        2 bad accesses
KERNEL sparse(const int *Starts, const int *Columns, const int *X, int *Y) {
  int Sum = 0;
  for (int J = Starts[0]; J < Starts[1]; ++J)
    Sum += X[Columns[J]];
  *Y = Sum;
}
// CHECK:      gpubounds: out-of-bounds write of 4 bytes in kernel pastRow(
// CHECK:        wrote element 4 of Y, which has 4
// CHECK:        3 bad accesses
KERNEL pastRow(const int *End, int *Y) {
  for (int J = 0, N = *End; J < N; ++J)
    Y[J] = Y[0] + 1;
}
// CHECK:      gpubounds: misaligned read of 8 bytes in kernel skewed(
KERNEL skewed(const int *End, const long *X, long *Y) {
  long Sum = 0;
  for (int J = 0; J < *End; ++J)
    Sum += X[J];
  *Y = Sum;
}
// The first round is aligned, and the step is not.
// CHECK:      gpubounds: misaligned read of 8 bytes in kernel oddStep(
// CHECK:        2 bad accesses
KERNEL oddStep(const int *Ends, const int *X, long *Y) {
  long Sum = 0;
  for (int J = 0, End = Ends[0], Step = Ends[1]; J < End; J += Step)
    Sum += *reinterpret_cast<const long *>(X + J);
  *Y = Sum;
}
void loops() {
  int *Y = zeros(4);
  sparse<<<1, 1>>>(holding({0, 5}), holding({0, 7, 2, -1, 1}),
                   holding({1, 10, 100}), Y);
  REQUIRE(fetch(Y) == 111);
  pastRow<<<1, 1>>>(slotWith(7), Y);
  REQUIRE(fetch(Y + 3) == 113);
  skewed<<<1, 1>>>(slotWith(2), reinterpret_cast<long *>(zeros(8) + 1),
                   zeros<long>(1));
  finish();
  oddStep<<<1, 1>>>(holding({8, 2}), zeros(12), zeros<long>(1));
  oddStep<<<1, 1>>>(holding({10, 3}), zeros(12), zeros<long>(1));
  finish();
}

// Loops as an optimiser leaves them, with the test at the end.
// CHECK:      gpubounds: out-of-bounds write of 4 bytes in kernel firstRound(
// CHECK:        wrote element 4 of Y, which has 4
KERNEL firstRound(const int *Ends, int *Y) {
  int J = Ends[0], End = Ends[1];
  do
    Y[J] = 1;
  while (++J < End);
}
// CHECK:      gpubounds: out-of-bounds read of 4 bytes in kernel missesEnd(
// CHECK:        read element 9 of X, which has 9
KERNEL missesEnd(const int *Ends, const int *X, int *Y) {
  int J = Ends[0], End = Ends[1], Rounds = 0;
  do {
    Y[0] += X[J];
    if (Y[0] == 0 && ++Rounds == 4)
      break;
  } while ((J += 3) != End);
}
// CHECK:      gpubounds: out-of-bounds write of 4 bytes in kernel twoSteps(
// CHECK:        wrote element 10 of Y, which has 10
KERNEL twoSteps(const int *Ends, int *Y) {
  int Left = Ends[0], Step = Ends[1], At = 0;
  do {
    Y[At] = 1, At += Step;
    Y[At] = 2, At += Step;
  } while (--Left != 0);
}
// The 0 of a skipped read would lead round and round.
// CHECK:      gpubounds: out-of-bounds read of 4 bytes in kernel chain(
// CHECK:        read element 7 of Next, which has 3
KERNEL chain(const int *Next, int *Y) {
  int At = 0, Hops = 0;
  do
    At = Next[At];
  while (At >= 0 && Hops++ < 5);
  *Y = Hops;
}
// A negative index fails the fast test, and is good. Its 0 must lead nowhere.
KERNEL behind(const int *Index, const int *Middle, const int *X, int *Y) {
  int J = 0, Sum = 0, End = Index[2];
  do
    if (Middle[Index[J]] == 0)
      Sum += 9 / X[Index[J]];
  while (++J < End);
  *Y = Sum + 5;
}
void testedLast() {
  int *Y = zeros(4);
  firstRound<<<1, 1>>>(holding({1, 4}), Y);
  firstRound<<<1, 1>>>(holding({4, 2}), Y);
  finish();
  missesEnd<<<1, 1>>>(holding({0, 9}), zeros(9), zeros(1));
  missesEnd<<<1, 1>>>(holding({0, 8}), zeros(9), zeros(1));
  finish();
  twoSteps<<<1, 1>>>(holding({3, 2}), zeros(11));
  twoSteps<<<1, 1>>>(holding({3, 2}), zeros(10));
  finish();
  chain<<<1, 1>>>(holding({2, -1, 1}), Y);
  REQUIRE(fetch(Y) == 2);
  chain<<<1, 1>>>(holding({2, -1, 7}), Y);
  finish();
  behind<<<1, 1>>>(holding({-1, -2, 2}), holding({1, 1, 1}) + 2, slotWith(1), Y);
  REQUIRE(fetch(Y) == 5);
}

// A skipped read gives 0, from which the optimiser must conclude nothing.
// CHECK: gpubounds: out-of-bounds read of 4 bytes in kernel divisor(
KERNEL divisor(const int *Index, const int *X, int *Y) { *Y = 9 / X[*Index]; }
// CHECK: gpubounds: out-of-bounds read of 4 bytes in kernel realDivisor(
KERNEL realDivisor(const int *Index, const float *X, int *Y) {
  *Y = 9 % int(X[*Index]);
}
void divisions() {
  divisor<<<1, 1>>>(slotWith(2), holding({1, 1}), zeros(1));
  finish();
  realDivisor<<<1, 1>>>(slotWith(2), holding<float>({1.0f, 1.0f}), zeros(1));
  finish();
}

// CHECK:      gpubounds: index-overflow read of 4 bytes in kernel wideProduct(
// CHECK:        3074457345618258603 * 3
KERNEL wideProduct(const long *Index, const int *X, int *Y) {
  *Y = X[*Index * 3 + 9];
}
// CHECK:      gpubounds: out-of-bounds read of 4 bytes in kernel almostWraps(
KERNEL almostWraps(const long *Index, const int *X, int *Y) {
  *Y = X[*Index * 3];
}
void products() {
  wideProduct<<<1, 1>>>(slotWith(3074457345618258603), zeros(1), zeros(1));
  finish();
  almostWraps<<<1, 1>>>(slotWith(3074457345618258602), zeros(1), zeros(1));
  finish();
}

// Pointers share hints, and tables come and go.
// CHECK:      gpubounds: out-of-bounds atomic {{.*}} in kernel manyRows(
// CHECK:        element 5 of {{.*}}, which has 5
// CHECK:        2 bad accesses
KERNEL manyRows(int **Rows, const int *Last) {
  atomicAdd(&Rows[blockIdx.x][Last[blockIdx.x]], 1);
}
void rows() {
  constexpr int Count = 300;
  std::vector<int *> Rows;
  std::vector<int> Last;
  for (int I = 0; I < Count; ++I)
    Rows.push_back(zeros(I + 1)), Last.push_back(I);
  manyRows<<<Count, 1>>>(holding(Rows), holding(Last));
  for (int I = 0; I < Count; I += 2) {
    OK(cudaFree(Rows[I]));
    Rows[I] = zeros(I + 1);
  }
  manyRows<<<Count, 1>>>(holding(Rows), holding(Last));
  REQUIRE(fetch(Rows[98] + 98) == 1 && fetch(Rows[99] + 99) == 2);
  Last[4] = 5;
  manyRows<<<Count, 2>>>(holding(Rows), holding(Last));
  finish();
}

int main(int, char **Arguments) {
  return runScenarios(Arguments, {SCENARIO(loops), SCENARIO(testedLast),
                                  SCENARIO(divisions), SCENARIO(products),
                                  SCENARIO(rows)});
}
