// A guard on an argument holds in every launch, so it needs no contract.
// RUN: %verdicts %s %remarks

__device__ int A[64];

__global__ void guarded(unsigned U) {
  if (U < 64 + OFF)
    A[U] = 1; // proved
}

__global__ void negated(int I) {
  if (I > -64 - OFF && I <= 0)
    A[-I] = 1; // proved
}

__global__ void unguarded(unsigned U) {
  A[U] = 1; // proved-at-launch
}

// As in Thrust, whose iterators are returned inside one another.
struct Inner {
  int *Raw;
};
struct Outer {
  Inner Wrapped;
};
__device__ Inner unwrap(Outer O) { return O.Wrapped; }
__device__ Outer advance(Outer O, int By) { return {{O.Wrapped.Raw + By}}; }

__global__ void nested(Outer Start) {
  *unwrap(advance(Start, threadIdx.x)).Raw = 1; // proved-at-launch: Start.Wrapped.Raw
}

// As in CUB, whose agents keep pointers beside arrays.
struct Agent {
  int Items[4];
  int *Out;
};

__global__ void beside(int *Out) {
  Agent A;
  A.Out = Out;
  for (int I = 0; I < 4 + OFF; ++I)
    A.Items[I] = I; // proved
  A.Out[threadIdx.x] = A.Items[threadIdx.x % 4]; // proved-at-launch: in Out
}
