// Launches each kernel twice on the same inputs, and prints what it wrote.
// usage: PROGRAM exact|rounded KERNEL...
#pragma once

#include "Device.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct Kernel {
  const char *Name;
  void (*Function)(const unsigned *In, const unsigned *Index,
                   const unsigned *Peer, const float *Floats,
                   const double *Doubles, Word *Out, unsigned *A, unsigned *B,
                   unsigned *const *Rows, unsigned *Bins, Params P, int Far);
  unsigned Seed, Blocks, Threads, DynamicBytes, Slots;
};

#ifndef __CUDA_ARCH__
static void check(cudaError_t Status) {
  if (Status == cudaSuccess)
    return;
  printf("CUDA failed: %s\n", cudaGetErrorString(Status));
  exit(1);
}

/// Has no byte to spare, so that a check that is too strict reports.
template <class T> struct Buffer {
  T *Device;
  unsigned Count;

  template <class Source>
  Buffer(unsigned Count, Source ValueAt) : Count(Count) {
    T *Values = new T[Count];
    for (unsigned I = 0; I < Count; ++I)
      Values[I] = ValueAt(I);
    check(cudaMalloc(&Device, Count * sizeof(T)));
    check(cudaMemcpy(Device, Values, Count * sizeof(T), cudaMemcpyDefault));
    delete[] Values;
  }
  Buffer(const Buffer &) = delete;
  ~Buffer() { check(cudaFree(Device)); }

  void print(const char *Name) const {
    T *Values = new T[Count];
    check(cudaMemcpy(Values, Device, Count * sizeof(T), cudaMemcpyDefault));
    printf("buffer %s", Name);
    for (unsigned I = 0; I < Count; ++I)
      printf(" %llx", Word(Values[I]));
    puts("");
    delete[] Values;
  }
};

static void launch(const Kernel &K, bool IsExact, int Far) {
  printf("launch %s\n", K.Name);
  fflush(stdout);
  srand48(K.Seed);
  auto Below = [](unsigned Limit) {
    return [=](unsigned) { return unsigned(lrand48() % Limit); };
  };
  // Small integers give the same sums whether or not products are fused.
  auto Real = [=](unsigned) {
    return IsExact ? double(lrand48() % 17 - 8) : drand48() * 4 - 2;
  };
  auto Any = Below(1u << 31);
  unsigned Total = K.Blocks * K.Threads, Turn = Any(0) % K.Threads;

  Buffer<unsigned> In(Size, Any), Index(Size, Below(Size)),
      Coins(Size, Below(2));
  // A permutation of each block's threads, as 7 divides no block's size.
  Buffer<unsigned> Peer(Total,
                        [&](unsigned I) { return (I * 7 + Turn) % K.Threads; });
  Buffer<float> Floats(Size, Real);
  Buffer<double> Doubles(Size, Real);
  Buffer<Word> Out(K.Slots * Total, [](unsigned) { return 0; });
  Buffer<unsigned> A(Total, Any), B(Total, Any), Work0(Total, Any),
      Work1(Total, Any), Row0(Total, Any), Row1(Total, Any),
      Bins(BinKinds * BinsOfKind, Any);
  Buffer<unsigned *> Rows(
      2, [&](unsigned I) { return I ? Row1.Device : Row0.Device; });
  Params P{Coins.Device,
           {Work0.Device, Work1.Device},
           0,
           2 + Any(0) % 2,
           Size,
           {Any(0), Any(0), Any(0), Any(0)},
           float(Real(0)),
           Real(0)};

  K.Function<<<K.Blocks, K.Threads, K.DynamicBytes>>>(
      In.Device, Index.Device, Peer.Device, Floats.Device, Doubles.Device,
      Out.Device, A.Device, B.Device, Rows.Device, Bins.Device, P, Far);
  check(cudaGetLastError());
  check(cudaDeviceSynchronize());

  Out.print("Out");
  A.print("A");
  B.print("B");
  Work0.print("P.Work[0]");
  Work1.print("P.Work[1]");
  Row0.print("Rows[0]");
  Row1.print("Rows[1]");
  Bins.print("Bins");
  fflush(stdout);
}

template <unsigned Count>
int launchNamed(const Kernel (&Kernels)[Count], char **Arguments) {
  // ptxas cannot size the stack for recursion or for calls through pointers.
  check(cudaDeviceSetLimit(cudaLimitStackSize, 8192));
  bool IsExact = !strcmp(Arguments[1], "exact");
  for (char **Name = Arguments + 2; *Name; ++Name)
    for (const Kernel &K : Kernels)
      if (!strcmp(K.Name, *Name))
        // No thread makes the access at Far, but the second breaks the
        // contract.
        for (int Far : {0, 1 << 20})
          launch(K, IsExact, Far);
  return 0;
}
#endif
