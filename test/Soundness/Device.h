// Launches a batch's kernels, and marks on stderr where each launch starts.
#pragma once

#include "Plan.h"

#include "../../include/gpubounds/gpubounds.h"

#include <string.h>

#define VIEW(T, P) reinterpret_cast<T *>(P)

#define NONE(A) nullptr
#define IS_GIVEN(P) (P)
#define KEEP(A) asm volatile("" ::"l"(A) : "memory")
#define STEP(S) (S)
#define FIRST_ROW(A) (A)[0]
#define PART GPUBOUNDS_PART
#define MEMBER(P, I) cellsAt(P)[I].Values

template <class T> struct Cell {
  T Before, Values[5], After[2];
};
template <class T> __device__ Cell<T> *cellsAt(T *P) {
  return reinterpret_cast<Cell<T> *>(P);
}

/// Keeps clang from folding a subscript.
template <class T> __device__ T unfolded(T Value) { return Value; }

template <class T> __device__ T *viaTable(T *Even, T *Odd, size_t Which) {
  T *Table[2] = {Even, Odd};
  return Table[Which % 2];
}

template <class T> __device__ T *viaInteger(T *P, bool Moves, size_t By) {
  size_t Address = reinterpret_cast<size_t>(P);
  if (Moves)
    Address += By * sizeof(T);
  return reinterpret_cast<T *>(Address / sizeof(T) * sizeof(T));
}

/// Keeps what the kernels read alive.
__device__ unsigned Sink;

struct Kernel {
  const void *Function;
  void (*WrittenOut)();
};
// Not const, or clang would copy it to the device.
extern Kernel Kernels[];

static void check(cudaError_t Status) {
  if (Status == cudaSuccess)
    return;
  fprintf(stderr, "CUDA failed: %s\n", cudaGetErrorString(Status));
  exit(1);
}

/// Also makes the runtime report, before the next launch is marked.
static void finish() {
  check(cudaGetLastError());
  check(cudaDeviceSynchronize());
}

static int opaque(int Value) {
  static volatile int Hidden;
  Hidden = Value;
  return Hidden;
}

static void fill(void *Buffer, ArrayPlan A) {
  long long Bytes = A.Before + A.After;
  if (!Bytes)
    return;
  char *Data = static_cast<char *>(malloc(Bytes));
  for (long long At = 0; At < Bytes; At += A.InputBytes) {
    long long Value = inputAt((At - A.Before) / A.InputBytes);
    memcpy(Data + At, &Value, A.InputBytes);
  }
  check(cudaMemcpy(Buffer, Data, Bytes, cudaMemcpyHostToDevice));
  free(Data);
}

static void launch(Plan &P) {
  char *Buffers[MostArrays] = {}, *Pointers[MostArrays];
  void *Arguments[MostArrays + MostValues], **Next = Arguments;
  size_t Shared = 0;
  for (int I = 0; I < P.NumArrays; ++I) {
    const ArrayPlan &A = P.Arrays[I];
    if (A.IsDynamic)
      Shared = A.After;
    if (!A.IsBuffer)
      continue;
    check(cudaMalloc(&Buffers[I], A.Before + A.After));
    if (A.InputBytes)
      fill(Buffers[I], A);
    Pointers[I] = Buffers[I] + A.Before;
    *Next++ = &Pointers[I];
  }
  // A narrower parameter takes the low bytes.
  for (int I = 0; I < P.NumValues; ++I)
    *Next++ = &P.Values[I];
  check(cudaLaunchKernel(Kernels[P.Kernel].Function, dim3(P.Grid[0], P.Grid[1]),
                         dim3(P.Block[0], P.Block[1]), Arguments, Shared));
  finish();
  for (char *Buffer : Buffers)
    check(cudaFree(Buffer));
}

int main() {
  // Otherwise the driver would map and unmap a page for every launch.
  void *KeepsPageMapped;
  check(cudaMalloc(&KeepsPageMapped, 1));
  for (Plan P; readPlan(P);) {
    fputs("soundness: launch\n", stderr);
    if (P.IsWrittenOut)
      Kernels[P.Kernel].WrittenOut();
    else
      launch(P);
  }
  fputs("soundness: done\n", stderr);
}
