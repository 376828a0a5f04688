// The launches that the oracle and the CUDA program both read from stdin.
#pragma once

#include <stdio.h>
#include <stdlib.h>

constexpr int MostValues = 3, MostArrays = 3;

struct ArrayPlan {
  long long Before, After;
  /// The size of an element if the array holds input, else 0.
  int InputBytes;
  bool IsBuffer, IsDynamic;
};

struct Plan {
  int Kernel;
  bool IsWrittenOut;
  unsigned Grid[2], Block[2];
  int NumValues, NumArrays;
  long long Values[MostValues];
  ArrayPlan Arrays[MostArrays];
};

inline long long readNumber() {
  long long Number;
  if (scanf("%lld", &Number) != 1)
    abort();
  return Number;
}

inline bool readPlan(Plan &P) {
  if (scanf("%d", &P.Kernel) != 1)
    return false;
  P.IsWrittenOut = readNumber();
  P.Grid[0] = readNumber(), P.Grid[1] = readNumber();
  P.Block[0] = readNumber(), P.Block[1] = readNumber();
  P.NumValues = readNumber();
  for (int I = 0; I < P.NumValues; ++I)
    P.Values[I] = readNumber();
  P.NumArrays = readNumber();
  for (int I = 0; I < P.NumArrays; ++I)
    P.Arrays[I] = {readNumber(), readNumber(), int(readNumber()),
                   bool(readNumber()), bool(readNumber())};
  return true;
}

/// An input's element. It depends on the distance from the kernel's pointer
/// alone, so that resizing a buffer does not change what the kernel does.
inline long long inputAt(long long Index) {
  unsigned Mixed = (unsigned(Index) + 1) * 2654435761u >> 16;
  return Mixed % 61 == 0 ? 2147483647 : (long long)(Mixed % 29) - 4;
}
