// Launches that no contract covers are proved with their real values.
// RUN: %build -O2 %s -o %t && rm -rf %t.cache
// DEFINE: %{options} = env GPUBOUNDS_OPTIONS=trace=1:halt_on_error=0:cache_dir=%t.cache

// Each twin has one element fewer, and must not be proved.
// RUN: %{options}:solver_wait=1 %t exact 2>&1 | FileCheck %s -DSEEN='trace: original' --implicit-check-not=gpubounds:
// RUN: %{options}:solver_wait=1 not %t tooShort 2>&1 | FileCheck %s -DSEEN='in kernel'
// RUN: %{options} not %t tooShort 2>&1 | FileCheck %s -DSEEN='in kernel' --implicit-check-not='trace: original'

// Another process knows from its first launch, and needs no solver.
// RUN: %{options}:solver_path=/nonexistent %t exact 2>&1 | FileCheck %s -DSEEN='trace: original'
// RUN: %{options}:solver=0 %t exact 2>&1 | FileCheck %s --check-prefix=CHECKED

// A loop may use every element of its arrays.
// RUN: %{options}:solver_wait=1 not %t wholeArray 2>&1 | FileCheck %s --check-prefix=WHOLE
// WHOLE: trace: original fullRank(
// WHOLE: out-of-bounds read of 4 bytes in kernel fullRank(

// A launch decides which buffer a pointer takes, and whether an index is loaded.
// RUN: %{options}:solver_wait=1 %t choices 2>&1 | FileCheck %s --check-prefix=CHOICES --implicit-check-not=gpubounds:
// CHOICES-COUNT-8: trace: original
// CHOICES-NEXT:    trace: residual optionalIds(
// RUN: %{options}:solver_wait=1 not %t wrongChoices 2>&1 | FileCheck %s --check-prefix=WRONG --implicit-check-not='trace: original'
// WRONG-DAG: out-of-bounds read of 4 bytes in kernel optionalRow(
// WRONG-DAG: out-of-bounds read of 4 bytes in kernel steppedIfGiven(
// WRONG-DAG: out-of-bounds read of 4 bytes in kernel testedAsBits(
// WRONG-DAG: out-of-bounds write of 4 bytes in kernel either(
// WRONG-DAG: out-of-bounds write of 4 bytes in kernel optionalIds(
// WRONG-DAG: null-pointer read of 4 bytes in kernel unguardedRow(
// WRONG-DAG: out-of-bounds write of 4 bytes in kernel swapping(

// Two batch sizes stand for the others.
// RUN: %{options}:solver_wait=1 %t twoBatches
// RUN: %{options}:solver_path=/nonexistent %t otherBatches 2>&1 | FileCheck %s --check-prefix=BATCHES
// BATCHES-COUNT-4: trace: original permute(

// A damaged cache, a cache that cannot be written, or a worker that dies costs only speed.
// RUN: sh -c 'for f in "$0"/proofs/*; do printf X | dd of="$f" bs=1 seek=$(($(wc -c <"$f") - 20)) conv=notrunc; done' %t.cache
// RUN: %{options}:solver_path=/bin/false %t exact 2>&1 | FileCheck %s --check-prefix=CHECKED
// CHECKED-NOT: {{original|gpubounds:}}
// RUN: %{options}:solver_path=/bin/false:solver_wait=1 %t exact 2>&1 | FileCheck %s --check-prefix=DIED --implicit-check-not=gpubounds:
// DIED: trace: full fastDivision(
// RUN: %{options}:cache_dir=/dev/null/cache:solver_wait=1 %t exact 2>&1 | FileCheck %s -DSEEN='trace: original'

// With a worker that never answers, four shapes are searched for faults, but only two wait for a proof.
// RUN: printf '#!/bin/sh\necho started >>"$0.log"; exec sleep 60\n' >%t.mute && chmod +x %t.mute && rm -f %t.mute.log
// RUN: %{options}:cache_mb=0:solver_path=%t.mute:solver_wait=1 %t otherBatches 2>&1 | FileCheck %s --check-prefix=CHECKED
// RUN: count 6 <%t.mute.log

// By default a launch does not wait, and a later one is faster.
// RUN: %{options}:cache_mb=0 %t warmsUp 2>&1 | FileCheck %s --check-prefix=WARM
// WARM: trace: {{residual|full}} fastDivision(
// WARM: trace: original fastDivision(
// WARM: no child is left

// A graph has more shapes than are queued at once, and only its last has a proof.
// RUN: %{options}:cache_mb=0 %t crowded 2>&1 | tail -n 31 | FileCheck %s --check-prefix=CROWDED
// CROWDED-COUNT-30: trace: residual optionalIds(
// CROWDED: trace: original optionalIds(

// A proof for one tensor in a block holds for those near it, but not for one that runs past the end.
// RUN: %{options}:solver_wait=1 %t firstInBlock
// RUN: %{options}:solver_path=/nonexistent not %t laterInBlock 2>&1 | FileCheck %s --check-prefix=BLOCK
// BLOCK:      trace: original optionalIds(
// BLOCK-NEXT: trace: residual optionalIds(
// BLOCK:      out-of-bounds write of 4 bytes in kernel optionalIds(

// RUN: env GPUBOUNDS_OPTIONS=solver_wait=1 not %t foreseen 2>&1 | FileCheck %s --check-prefix=FORESEEN
// FORESEEN:     gpubounds: out-of-bounds write of 4 bytes in kernel plain(
// FORESEEN:       thread (4,0,0) of block (0,0,0) writes element 4 of Y, which has 4
// FORESEEN:       the solver found this before the kernel started
// FORESEEN-NOT: launched!

#include "../Inputs/Helpers.h"

#include <sys/wait.h>
#include <unistd.h>

struct Tensor {
  int Rank, Sizes[6], Strides[6];
};

KERNEL permute(int *Out, const int *In, Tensor T, int N) {
  int I = GLOBAL_ID, Rest = I, From = 0;
  if (I >= N)
    return;
  for (int D = T.Rank - 1; D >= 0; --D) {
    From += Rest % T.Sizes[D] * T.Strides[D];
    Rest /= T.Sizes[D];
  }
  Out[I] = In[From];
}

KERNEL fullRank(int *Out, const int *In, Tensor T, int N) {
  int I = GLOBAL_ID, Rest = I, From = 0;
  for (int D = 5; D >= 0; --D) {
    From += Rest % T.Sizes[D] * T.Strides[D];
    Rest /= T.Sizes[D];
  }
  if (I < N)
    Out[I] = In[From];
}

/// A division by a multiplication, whose multiplier has 33 bits. Only the solver
/// finds a divisor that does not lie beside it.
struct Divisor {
  explicit Divisor(unsigned Value) : Value(Value) {
    while (1ul << Shift < Value)
      ++Shift;
    Multiplier = (1ul << 32) * ((1ul << Shift) - Value) / Value + 1;
  }
  __device__ unsigned divide(unsigned X) const { return (__umulhi(X, Multiplier) + X) >> Shift; }
  unsigned Value, Unused[2] = {}, Multiplier, Shift = 0;
};

KERNEL fastDivision(int *Y, Divisor Inner, Divisor Middle, unsigned Outer, unsigned N) {
  unsigned I = GLOBAL_ID, Row = Inner.divide(I), Plane = Middle.divide(Row);
  if (I < N)
    Y[((I - Row * Inner.Value) * Middle.Value + Row - Plane * Middle.Value) * Outer + Plane] = 1;
}

/// The same with a multiplier of 32 bits, and a special case for 1.
KERNEL shortMultiplier(int *Y, int Width, unsigned Multiplier, int Shift, int Height) {
  int I = GLOBAL_ID, Row = Width == 1 ? I : __umulhi(I, Multiplier) >> Shift;
  if (I < Width * Height)
    Y[(I - Row * Width) * Height + Row] = 1;
}

/// It is right only for a block whose size is a power of two.
KERNEL doubling(int *Y) {
  for (unsigned Step = 1; Step < blockDim.x; Step *= 2)
    if (threadIdx.x % (2 * Step) == 0)
      Y[threadIdx.x + Step] = 1;
}

KERNEL optionalRow(int *Y, const int *X, int Width) {
  const int *Row = X ? X + blockIdx.x * Width : nullptr;
  Y[GLOBAL_ID] = Row ? Row[threadIdx.x] : 0;
}

KERNEL unguardedRow(int *Y, const int *X, int Width) {
  const int *Row = Width > 1 ? X + blockIdx.x * Width : nullptr;
  Y[GLOBAL_ID] = X ? Row[threadIdx.x] : 0;
}

KERNEL steppedIfGiven(int *Y, const int *X, int Width) {
  X += blockIdx.x * Width * (X != nullptr);
  Y[GLOBAL_ID] = X ? X[threadIdx.x] : 0;
}

/// As PTX tests a pointer.
KERNEL testedAsBits(int *Y, const int *X, int Width) {
  const int *Row = reinterpret_cast<unsigned long>(X) ? X + Width : nullptr;
  Y[GLOBAL_ID] = reinterpret_cast<unsigned long>(Row) ? Row[threadIdx.x] : 0;
}

KERNEL either(int *Head, int *Tail, int Split) {
  int *To = int(blockIdx.x) < Split ? Head : Tail;
  for (int I = 0; I <= int(blockIdx.x); ++I)
    *To++ = 1;
}

KERNEL swapping(int *A, int *B, int Rounds) {
  for (int Round = 0; Round < Rounds; ++Round) {
    int *Old = A;
    A[threadIdx.x] = Round, A = B, B = Old;
  }
}

KERNEL optionalIds(int *Y, const int *Ids) { Y[Ids ? Ids[threadIdx.x] : threadIdx.x] = 1; }

KERNEL plain(int *Y) { Y[threadIdx.x] = 1; }

void permuteBatch(int Batch, int Short = 0) {
  int N = opaque(Batch * 3 * 5 * 7 * 11);
  Tensor T{5, {Batch, 11, 3, 7, 5}, {1155, 1, 385, 11, 77}};
  permute<<<(N + 63) / 64, 64>>>(zeros(N), zeros(N - Short), T, N);
  finish();
}

void divideFast(int Short = 0) {
  fastDivision<<<4096, 64>>>(zeros(7 * 100 * 371 - Short), Divisor(7), Divisor(100), 371, opaque(7 * 100 * 371));
  finish();
}

void all(int Short) {
  // CHECK: [[SEEN]] permute(
  permuteBatch(2, Short);
  // CHECK: [[SEEN]] fastDivision(
  divideFast(Short);
  // CHECK: [[SEEN]] shortMultiplier(
  shortMultiplier<<<64, 64>>>(zeros(37 * 100 - Short), opaque(37), ((1ul << 37) + 36) / 37, 5, 100);
  finish();
  // CHECK: [[SEEN]] doubling(
  doubling<<<1, opaque(64)>>>(zeros(64 - Short));
  finish();
}

void exact() { all(0); }
void tooShort() { all(1); }

void wholeArray() {
  for (int Short : {0, 1})
    fullRank<<<3, 64>>>(zeros(144), zeros(144 - Short), {6, {2, 3, 2, 2, 3, 2}, {1, 2, 6, 12, 24, 72}}, opaque(144));
  finish();
}

void choices() {
  optionalRow<<<2, 4>>>(zeros(8), zeros(9), 5);
  optionalRow<<<2, 4>>>(zeros(8), opaque<int *>(nullptr), 5);
  steppedIfGiven<<<2, 4>>>(zeros(8), zeros(9), 5);
  steppedIfGiven<<<2, 4>>>(zeros(8), opaque<int *>(nullptr), 5);
  testedAsBits<<<1, 4>>>(zeros(4), zeros(9), 5);
  testedAsBits<<<1, 4>>>(zeros(4), opaque<int *>(nullptr), 5);
  either<<<6, 1>>>(zeros(2), zeros(6), 2);
  optionalIds<<<1, 4>>>(zeros(4), opaque<int *>(nullptr));
  optionalIds<<<1, 4>>>(zeros(4), zeros(4));
  finish();
}

void wrongChoices() {
  optionalRow<<<2, 4>>>(zeros(8), zeros(8), 5);
  steppedIfGiven<<<2, 4>>>(zeros(8), zeros(8), 5);
  testedAsBits<<<1, 4>>>(zeros(4), zeros(8), 5);
  either<<<6, 1>>>(zeros(2), zeros(6), 3);
  either<<<6, 1>>>(zeros(6), zeros(5), 2);
  optionalIds<<<1, 4>>>(zeros(3), opaque<int *>(nullptr));
  optionalIds<<<1, 1>>>(zeros(4), slotWith(4));
  unguardedRow<<<1, 1>>>(zeros(1), zeros(1), opaque(1));
  swapping<<<1, 4>>>(zeros(4), zeros(3), opaque(2));
  finish();
}

void twoBatches() { permuteBatch(4), permuteBatch(6); }
void otherBatches() {
  for (int Batch : {1, 5, 7, 20})
    permuteBatch(Batch);
}

/// The worker starts, answers, and ends once it is idle.
template <class Function> void untilWorkerEnds(Function Meanwhile) {
  bool HasStarted = false;
  for (int Tries = 0; Tries < 6000; ++Tries, usleep(10000)) {
    bool IsRunning = waitpid(-1, nullptr, WNOHANG) == 0;
    if (HasStarted && !IsRunning)
      return;
    HasStarted |= IsRunning;
    Meanwhile();
  }
  REQUIRE(false);
}

void warmsUp() {
  int *Y = zeros(42);
  auto Repeat = [&] { fastDivision<<<1, 64>>>(Y, Divisor(7), Divisor(3), 2, opaque(42)); };
  for (int I = 0; I < opaque(3); ++I)
    Repeat();
  untilWorkerEnds(Repeat);
  fputs("no child is left\n", stderr);
}

void crowded() {
  int *Y = zeros(42), *Ids = zeros(30);
  cudaStream_t Stream;
  cudaGraph_t Graph;
  cudaGraphExec_t Exec;
  OK(cudaStreamCreate(&Stream));
  OK(cudaStreamBeginCapture(Stream, cudaStreamCaptureModeGlobal));
  for (int Threads = 1; Threads <= 30; ++Threads)
    optionalIds<<<1, Threads, 0, Stream>>>(Y, Ids);
  optionalIds<<<1, 42, 0, Stream>>>(Y, opaque<int *>(nullptr));
  OK(cudaStreamEndCapture(Stream, &Graph));
  OK(cudaGraphInstantiate(&Exec, Graph));
  auto Replay = [&] { OK(cudaGraphLaunch(Exec, Stream)), finish(); };
  untilWorkerEnds(Replay);
  Replay();
}

void inBlock(std::initializer_list<int> Starts) {
  int *Block = zeros(2000);
  for (int Start : Starts)
    optionalIds<<<1, 100>>>(Block + opaque(Start), opaque<int *>(nullptr));
  finish();
}
void firstInBlock() { inBlock({100}); }
void laterInBlock() { inBlock({900, 1904}); }

void foreseen() {
  plain<<<1, opaque(5)>>>(zeros(4));
  fputs("launched!\n", stderr);
}

int main(int, char **Arguments) {
  return runScenarios(Arguments, {SCENARIO(exact), SCENARIO(tooShort), SCENARIO(wholeArray), SCENARIO(twoBatches),
                                  SCENARIO(choices), SCENARIO(wrongChoices),
                                  SCENARIO(otherBatches), SCENARIO(warmsUp), SCENARIO(crowded),
                                  SCENARIO(firstInBlock), SCENARIO(laterInBlock), SCENARIO(foreseen)});
}
