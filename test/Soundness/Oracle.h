// Runs kernels as host C++, one thread after another, with checked arrays.
// Like a checked kernel it wraps on overflow, skips a bad access and reads 0.
#pragma once

#include "Plan.h"

#include <setjmp.h>
#include <string.h>

struct uint2 {
  unsigned x, y;
};
struct uint4 {
  unsigned x, y, z, w;
};

static uint2 threadIdx, blockIdx, blockDim, gridDim;
static unsigned Sink;

constexpr int MostLines = 1 << 12, MostRounds = 20000;
enum LineState : char { Unreached, Reached, Faulted };

static Plan Current;
static jmp_buf Abandon;
static struct {
  int Rounds;
  bool Overflowed;
  long long Low[MostArrays], High[MostArrays];
  LineState Lines[MostLines];
} Seen;

// Clang's -fsanitize checks call these. After the last two, no result is right.
extern "C" {
void __ubsan_handle_add_overflow_minimal() { Seen.Overflowed = true; }
void __ubsan_handle_sub_overflow_minimal() { Seen.Overflowed = true; }
void __ubsan_handle_mul_overflow_minimal() { Seen.Overflowed = true; }
void __ubsan_handle_negate_overflow_minimal() { Seen.Overflowed = true; }
void __ubsan_handle_divrem_overflow_minimal() { longjmp(Abandon, 1); }
void __ubsan_handle_shift_out_of_bounds_minimal() { longjmp(Abandon, 1); }
}

static bool countRound() {
  if (++Seen.Rounds > MostRounds)
    longjmp(Abandon, 1);
  return true;
}

template <class T> static T stepOf(T Step) {
#ifdef LIFTED
  // nvcc divides by a do loop's step to count its rounds, and so makes 2^32.
  if (!Step)
    longjmp(Abandon, 1);
#endif
  return Step;
}

static bool isInside(int Array, long long Offset, int Bytes, int Line) {
  const ArrayPlan &A = Current.Arrays[Array];
  if (Offset < -A.Before || Offset > A.After - Bytes) {
    Seen.Lines[Line] = Faulted;
#ifdef LIFTED
    // nvcc's offsets into variables have 32 bits, so this may land inside.
    Seen.Overflowed |= !A.IsBuffer && Offset != static_cast<int>(Offset);
#endif
    return false;
  }
  if (Seen.Lines[Line] == Unreached)
    Seen.Lines[Line] = Reached;
  if (Offset < Seen.Low[Array])
    Seen.Low[Array] = Offset;
  if (Offset + Bytes > Seen.High[Array])
    Seen.High[Array] = Offset + Bytes;
  return true;
}

/// Any integer, extended as in pointer arithmetic, and the line that used it.
struct Index {
  Index(size_t Value, int Line = __builtin_LINE()) : Value(Value), Line(Line) {}
  size_t Value;
  int Line;
};

/// Offsets wrap at 64 bits, as addresses do.
template <class T> struct Pointer {
  int Array;
  size_t Offset = 0;
  /// The part of the array that it may reach, if it has one.
  bool HasPart = false;
  size_t PartStart = 0, PartBytes = 0;

  Pointer operator+(Index I) const {
    return {Array, Offset + I.Value * sizeof(T), HasPart, PartStart, PartBytes};
  }
  Pointer only(size_t Count) const {
    return {Array, Offset, true, Offset, Count * sizeof(T)};
  }
  bool reaches(size_t At, size_t Bytes, int Line) const {
    if (!HasPart || (Bytes <= PartBytes && At - PartStart <= PartBytes - Bytes))
      return isInside(Array, At, Bytes, Line);
    Seen.Lines[Line] = Faulted;
    return false;
  }
  void operator+=(Index I) { Offset += I.Value * sizeof(T); }
  void operator-=(Index I) { Offset -= I.Value * sizeof(T); }
  bool operator<(Pointer Other) const { return Offset < Other.Offset; }

  /// Only inputs have contents, since no index depends on anything else.
  T &operator[](Index I) const {
    static T Cell;
    Cell = {};
    long long At = (*this + I).Offset;
    if (reaches(At, sizeof(T), I.Line))
      if (int Bytes = Current.Arrays[Array].InputBytes) {
        long long Value = inputAt(At / Bytes);
        memcpy(&Cell, &Value, Bytes);
      }
    return Cell;
  }
};

template <class T, size_t Columns> struct Pointer<T[Columns]> {
  int Array;
  Pointer<T> operator[](Index I) const {
    return (first() + I.Value * Columns).only(Columns);
  }
  Pointer<T> first() const { return {Array}; }
};

#define VIEW(T, P) (Pointer<T>{(P).Array, (P).Offset})

#define NONE(A) decltype((A) + 0){-1}
#define IS_GIVEN(P) ((P).Array >= 0)
#define KEEP(A)
#define STEP(S) stepOf(S)
#define FIRST_ROW(A) (A).first()
#define PART partOf
#define MEMBER(P, I) ((P) + (Index(I).Value * 8 + 1)).only(5)

template <class T> Pointer<T> partOf(Pointer<T> P, Index Count) {
  if (Count.Value)
    P.reaches(P.Offset, Count.Value * sizeof(T), Count.Line);
  return P.only(Count.Value);
}
template <class T> T unfolded(T Value) { return Value; }
template <class P> P viaTable(P Even, P Odd, size_t Which) {
  return Which % 2 ? Odd : Even;
}
template <class P> P viaInteger(P From, bool Moves, size_t By) {
  return Moves ? From + By : From;
}

template <class T> T min(T A, T B) { return A < B ? A : B; }
template <class T> T max(T A, T B) { return A > B ? A : B; }
static int magnitude(int A) { return A < 0 ? -A : A; }
static void atomicAdd(unsigned *, unsigned) {}
static void __syncthreads() {}

using Kernel = void (*)(const long long *);
extern const Kernel Kernels[];

static void runGrid() {
  gridDim = {Current.Grid[0], Current.Grid[1]};
  blockDim = {Current.Block[0], Current.Block[1]};
  for (blockIdx.y = 0; blockIdx.y < gridDim.y; ++blockIdx.y)
    for (blockIdx.x = 0; blockIdx.x < gridDim.x; ++blockIdx.x)
      for (threadIdx.y = 0; threadIdx.y < blockDim.y; ++threadIdx.y)
        for (threadIdx.x = 0; threadIdx.x < blockDim.x; ++threadIdx.x)
          Kernels[Current.Kernel](Current.Values);
}

/// Prints a line for each launch: whether it overflowed, the bytes touched on
/// either side of each pointer, and the lines reached, negated if they faulted.
int main() {
  while (readPlan(Current)) {
    memset(&Seen, 0, sizeof Seen);
    if (setjmp(Abandon)) {
      puts("abandoned");
      continue;
    }
    runGrid();
    printf("%d", Seen.Overflowed);
    for (int I = 0; I < Current.NumArrays; ++I)
      printf(" %lld %lld", -Seen.Low[I], Seen.High[I]);
    for (int Line = 0; Line < MostLines; ++Line)
      if (Seen.Lines[Line])
        printf(" %d", Seen.Lines[Line] == Faulted ? -Line : Line);
    puts("");
  }
}

#define abs magnitude
// Loops count their rounds, so that an endless one abandons its launch.
#define for(...)                                                               \
  for (__VA_ARGS__)                                                            \
    if (countRound())
#define while(...) while (countRound() && (__VA_ARGS__))
