// A loop's fast copy does just what checking every access would. The oracle is
// the same code on the host, where a bad access is skipped and reads 0.
// DEFINE: %{check} = %t right 2>&1 | FileCheck %s --implicit-check-not=gpubounds: && \
// DEFINE:   env GPUBOUNDS_OPTIONS=halt_on_error=0:solver=0 not %t wrong 2>&1 | FileCheck %s
// RUN: %build -O2 -Xarch_host -fwrapv -mllvm -gpubounds-budget=0 %s -o %t && %{check}
// RUN: %build -O3 -Xarch_host -fwrapv %s -o %t && %{check}

// CHECK: every launch agrees with the oracle

#include "../Inputs/Helpers.h"

#include <climits>
#include <random>

struct Numbers {
  int A, B, C, Step;
};

// Each is the body of a function of X, Y, Index and the Numbers. On the host, FOR
// ends an endless loop, and that launch is then left out. The ends of `tail` are
// small, as ptxas 13.0 miscounts the rounds of such a loop if their distance overflows.
#define SHAPES(F) \
  F(less, FOR(int I = A, I < B, ++I) Sum += X[I];) \
  F(atMost, FOR(int I = A, I <= B, I += 3) Sum += X[I + 2] * 3 + X[I - 1];) \
  F(strided, FOR(int I = A, I < B, I += Step) Y[I] += X[I + C];) \
  F(falling, FOR(int I = B, I > A, I -= 2) Sum += X[I - C];) \
  F(fallingBy, FOR(int I = B, I >= A, I -= Step) Y[I] = Sum += X[I];) \
  F(swapped, FOR(int I = A, B > I, ++I) Sum += X[C - I];) \
  F(unequal, FOR(int I = A, I != B, ++I) Sum += X[I];) \
  F(overshoots, FOR(int I = A, I != B, ++I) if (Sum += X[I], I > 9) break;) \
  F(unequalDown, FOR(int I = B, I != A, --I) Sum += X[I];) \
  F(noSign, FOR(unsigned I = A, I < unsigned(B), I += Step) Sum += X[I + C];) \
  F(noSignDown, FOR(unsigned I = B, I > unsigned(A), I -= 3) Sum += X[I];) \
  F(wideBound, FOR(int I = A, I < size_t(B), ++I) Sum += X[I];) \
  F(longBound, FOR(unsigned I = A, I < B * 1LL + C, ++I) Sum += X[I];) \
  F(wide, FOR(long I = A, I < B, I += 2) Sum += X[I * C];) \
  F(narrow, FOR(long I = A, I < B, ++I) Sum += X[(signed char)(I * 64)];) \
  F(byte, FOR(int I = A, I < B, ++I) Sum += X[(unsigned char)(I + C) + 2];) \
  F(scaled, FOR(int I = 0, I < B, ++I) Sum += X[I * Step + A];) \
  F(backwards, FOR(int I = A, I < B, ++I) Sum += X[I * -2 + C];) \
  F(shifted, FOR(int I = A, I < B, ++I) Sum += X[I << 1] + X[I >> 1];) \
  F(divided, FOR(int I = A, I < B, ++I) Sum += X[I / 3] + X[unsigned(I) / 2];) \
  F(follower, int J = C; FOR(int I = A, I < B, (I += 2, J += Step)) Sum += X[J];) \
  F(follower64, long J = C; FOR(int I = A, I < B, (I += Step, --J)) Sum += X[J];) \
  F(moving, auto P = X + C; FOR(int I = A, I < B, (++I, P = P + 2)) Sum += P[1];) \
  F(nested, FOR(int I = 0, I < A, ++I) FOR(int J = 0, J < B, ++J) Sum += X[I * C + J];) \
  F(triangle, FOR(int I = A, I < B, ++I) FOR(int J = 0, J <= I, ++J) Y[I - J] += 1;) \
  F(afterInner, FOR(int I = 0, I < 2, ++I) { int J = A; FOR(, J < B, ++J) Sum += X[J]; Sum += X[J]; }) \
  F(beforeTest, FOR(int I = A, (Sum += X[I], I < B), ++I){}) \
  F(sparse, FOR(int J = Index[A], J < Index[A + 1], ++J) Sum += X[J] * X[Index[J]];) \
  F(twice, FOR(int J = A, J < B, ++J) Sum += X[Index[Index[J] + C]];) \
  F(inBody, FOR(int J = A, J < B, ++J) Sum += X[Index[C] + J];) \
  F(movingBound, FOR(int J = 0, J < Y[A] % 16, ++J) Y[J] += X[J] % 2;) \
  F(scatter, FOR(int J = A, J < B, ++J) Y[Index[J]] += X[J];) \
  F(leaving, FOR(int J = A, J < B, ++J) { if (X[Index[J]] % 4 == 0) break; Sum += X[J]; }) \
  F(sometimes, FOR(int J = A, J < B, ++J) if (J > C) Sum += X[J - 1];) \
  F(divisor, FOR(int J = A, J < B, ++J) Sum += 1000 / (X[Index[J]] + 1);) \
  F(guarded, FOR(int I = A, I < B, I += 4) if (I + Step < C + 8) Sum += X[I + Step];) \
  F(between, FOR(int I = A, I < B, ++I) if (I - 2 >= C && 9 >= I - 2) Y[I - 2] += X[I];) \
  F(noSignGuard, FOR(int I = A, I < B, ++I) if (unsigned(I - Step) < unsigned(C)) Sum += X[I - Step];) \
  F(otherwise, FOR(int I = A, I < B, ++I) { if (I * 2 > C) Sum += X[I * 2]; else Sum += Y[I * 2]; }) \
  F(sameIndex, FOR(int I = A, I < B, ++I) if (X[I] % 2) Y[I] += 1;) \
  F(clamped, FOR(int J = 0, J < B, ++J) Sum += X[Index[J] * Step];) \
  F(sums, Sum += (X + A)[C] + (X + Index[0] + B)[-2];) \
  F(noSignSums, Sum += (X + unsigned(A))[C] + 3 * (X + Step)[unsigned(B)];) \
  F(rowSums, auto P = X + Index[A]; FOR(int I = C, I < B, ++I) Sum += P[I] + 3 * (P + I)[1];) \
  F(tail, int I = A % 64; DO(Sum += X[I + C];, ++I < B % 64)) \
  F(tailUnequal, int I = A; DO(Y[I] += X[I + 1];, (I += 2) != B)) \
  F(tailDown, int I = B; auto P = X + A; DO(Sum += P[0]; P = P + Step;, --I != 0)) \
  F(tailChase, int I = A; int J = 0; DO(I = Index[I]; Sum += X[I];, I > 0 && ++J < B)) \
  F(wideSteps, long At = C * 0x40000000L * Step; FOR(int I = A, I < B, (++I, At += 1L * C * Step)) Sum += X[At];) \
  F(meeting, FOR(int I = A, I < B, ++I) { Sum += X[I + C] + 3 * X[I + C + 1]; MEET; }) \
  F(meetingDown, FOR(int I = B, I > A, I -= Step) { MEET; Sum += X[I]; Y[I + C] = Sum; }) \
  F(meetingTail, int I = A % 64; auto P = X + C; DO(Sum += P[0] + 3 * P[2]; P = P + Step; MEET;, ++I < B % 64)) \
  F(search, SEARCH(int, L <= H, (L + H) / 2, M + 1, M - 1)) \
  F(lowerBound, SEARCH(int, L < H, L + (H - L) / 2, M + 1, M)) \
  F(noSignSearch, SEARCH(unsigned, H > L, (L + H) >> 1, M + 1, M)) \
  F(wrappingSearch, SEARCH(unsigned, L <= H, L + ((H - L) >> 1), M + 1, M - 1)) \
  F(upperSearch, SEARCH(long, L < H, (L + H + 1) / 2, M, M - 1)) \
  F(strayingLow, SEARCH(int, L < H, (L + H) / 2, M + C, M)) \
  F(strayingHigh, SEARCH(int, L <= H, L + (H - L) / 2, M + 1, M + Step - 2)) \
  F(run, Sum += X[A - 1] + X[A] * 2; Y[A] = Sum; Y[A + 3] += X[A + 2];) \
  F(chain, int I = Index[A], J = Index[A + 1]; Sum = X[I] * 2; Sum += X[J] + X[J + 1];) \
  F(rewritten, Y[A] = B; int I = Y[C]; Sum = X[I]; Sum += X[I + 1] + X[C];)

#define SEARCH(Type, Test, Middle, Low, High) \
  Type L = A, H = B; \
  FOR(, Test, ) { \
    Type M = Middle; \
    Sum = Sum * 3 + X[M]; \
    if (Sum % 2) \
      L = Low; \
    else \
      H = High; \
  }

#ifdef __CUDA_ARCH__
#define FOR(Start, Test, Next) for (Start; Test; Next)
#define DO(Body, Test) do { Body } while (Test);
#define MEET __syncthreads()
#else
int RoundsLeft;
#define FOR(Start, Test, Next) for (Start; (Test) && --RoundsLeft > 0; Next)
#define DO(Body, Test) do { Body } while ((Test) && --RoundsLeft > 0);
#define MEET
#endif

/// An array in the middle of its page, so that a bad access would show.
struct Guarded {
  static constexpr int Page = 1024, Start = 512;
  alignas(4096) int Cells[Page];
};
bool SawFault;

struct Checked {
  int *Cells;
  long Size, Offset;

  Checked operator+(long I) const { return {Cells, Size, Offset + I}; }
  int &operator[](long I) const {
    static int Lost[4], Next;
    // Addresses wrap at 64 bits.
    if (size_t At = (Offset + I) * sizeof(int) / sizeof(int); At < size_t(Size))
      return Cells[At];
    SawFault = true;
    return Lost[Next++ % 4] = 0;
  }
};

#define UNPACK auto [A, B, C, Step] = N
#define DEFINE(Name, ...) \
  KERNEL Name(const int *X, int *Y, const int *Index, Numbers N, unsigned *Out) { \
    UNPACK; \
    unsigned Sum = 0; \
    __VA_ARGS__ \
    *Out = Sum; \
  } \
  unsigned Name##Oracle(Checked X, Checked Y, Checked Index, Numbers N) { \
    UNPACK; \
    unsigned Sum = 0; \
    __VA_ARGS__ \
    return Sum; \
  }
SHAPES(DEFINE)

struct Shape {
  const char *Name;
  decltype(&less) Kernel;
  decltype(&lessOracle) Oracle;
};
#define LIST(Name, ...) {#Name, Name, Name##Oracle},
Shape Shapes[] = {SHAPES(LIST)};

#ifndef __CUDA_ARCH__
constexpr int Sizes[] = {1, 5, 12, 13, 30, 100};
Guarded Arrays[3][std::size(Sizes)];
std::mt19937 Random(1);

int pick(int Low, int High) { return Low + Random() % (High - Low + 1); }

int number(int Most) {
  constexpr int Edges[] = {INT_MAX, INT_MIN, 1 << 30, -(1 << 30)};
  return pick(0, 9)   ? pick(-2, Most)
         : pick(0, 1) ? pick(-Most, 0)
                      : Edges[pick(0, 3)] + pick(-3, 3);
}

/// False if the launch is not of the wanted kind.
bool tryLaunch(const Shape &S, bool WantsFault, unsigned *Out) {
  Guarded *Real[3], Expected[3];
  Checked Views[3];
  for (int I = 0; I < 3; ++I) {
    int Choice = pick(0, std::size(Sizes) - 1), Size = Sizes[Choice];
    Real[I] = &Arrays[I][Choice];
    for (int J = -40; J < Size + 40; ++J)
      Real[I]->Cells[Guarded::Start + J] = I == 2 ? pick(-1, 13) : pick(1, 99);
    Expected[I] = *Real[I];
    Views[I] = {Expected[I].Cells + Guarded::Start, Size,
                pick(0, 3) ? 0 : pick(0, Size - 1)};
  }
  Numbers N{number(6), number(14), number(6), number(4)};
  if (!pick(0, 9))
    N.B = N.A + pick(0, 4), N.C = pick(0, 1) ? N.C : N.C - N.A;
  SawFault = false, RoundsLeft = 500;
  unsigned Sum = S.Oracle(Views[0], Views[1], Views[2], N);
  if (RoundsLeft <= 0 || SawFault != WantsFault)
    return false;

  auto Pointer = [&](int I) {
    return Real[I]->Cells + Guarded::Start + Views[I].Offset;
  };
  S.Kernel<<<1, 1>>>(Pointer(0), Pointer(1), Pointer(2), N, Out);
  if (fetch(Out) != Sum || memcmp(Real[1], &Expected[1], sizeof(Guarded))) {
    fprintf(stderr, "%s differs for A = %d, B = %d, C = %d, Step = %d\n",
            S.Name, N.A, N.B, N.C, N.Step);
    _Exit(99);
  }
  return true;
}

void tryAll(bool WantsFault) {
  for (auto &Kind : Arrays)
    for (size_t I = 0; I < std::size(Sizes); ++I) {
      memset(Kind[I].Cells, 1, sizeof(Guarded));
      OK(cudaHostRegister(Kind[I].Cells + Guarded::Start,
                          Sizes[I] * sizeof(int), cudaHostRegisterMapped));
    }
  unsigned *Out = zeros<unsigned>(1);
  for (const Shape &S : Shapes)
    for (int Made = 0, Tries = 0; Made < 1500; ++Tries) {
      REQUIRE(Tries < 1000000);
      Made += tryLaunch(S, WantsFault, Out);
    }
  fputs("every launch agrees with the oracle\n", stderr);
}

void right() { tryAll(false); }
void wrong() { tryAll(true); }

int main(int, char **Arguments) {
  return runScenarios(Arguments, {SCENARIO(right), SCENARIO(wrong)});
}
#endif
