// What the generated kernels have in common.
#pragma once

using Word = unsigned long long;

/// The length of In, Index, Coins, Floats and Doubles.
constexpr unsigned Size = 256;
/// Each kind of atomic has its own bins, since only like ones commute.
constexpr unsigned BinKinds = 6, BinsOfKind = 16;
/// No element of In has this value.
constexpr unsigned Never = ~0u;
constexpr unsigned AllLanes = ~0u;

struct Params {
  /// Each is 0 or 1.
  const unsigned *Coins;
  unsigned *Work[2];
  unsigned Zero, Rounds, Count;
  unsigned Small[4];
  float Scale;
  double Shift;
};

__device__ inline unsigned mix(unsigned Hash, unsigned Value) {
  return (Hash ^ Hash >> 15) * 2654435761u + Value;
}

/// Keeps clang from making a constant of the table that holds the address.
template <class T> __device__ T *atRunTime(T *Address) { return Address; }

__device__ inline Word bits(float Value) {
  return __builtin_bit_cast(unsigned, Value);
}
__device__ inline Word bits(double Value) {
  return __builtin_bit_cast(Word, Value);
}
