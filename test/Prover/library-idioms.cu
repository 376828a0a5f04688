// What CUB and its kin are made of.
// RUN: %verdicts %s %remarks

#define KERNEL __global__ void

__device__ int Lanes[32], Threads[64];

KERNEL registers() {
  unsigned Lane, Z, Other;
  asm("mov.u32 %0, %%laneid;" : "=r"(Lane));
  asm volatile("mov.u32 %0, %%tid.z;" : "=r"(Z));
  asm("mov.u32 %0, %%laneid; add.u32 %0, %0, 1;" : "=r"(Other));
  Lanes[Lane + OFF] = 1; // proved
  Threads[Z + OFF] = 1; // proved
  Lanes[Other] = 1; // checked
}

struct Scanner {
  unsigned Lane;
  int Cached[4], Next;
};

template <int Count> __device__ void fill(int *Into) {
  for (int I = 0; I < Count; ++I)
    Into[I] = 99;
}

// A loop over a member must not keep the other members from being followed.
KERNEL steps() {
  Scanner S;
  S.Lane = threadIdx.x % 32, S.Next = 3;
  fill<3 + OFF>(S.Cached + 1);
  Lanes[S.Lane] = S.Cached[2]; // proved
  Lanes[S.Next] = 1; // proved
}

// This one runs on into Next, which then is no longer 3.
KERNEL runsOn() {
  Scanner S;
  S.Next = 3;
  fill<5>(S.Cached);
  Lanes[S.Next] = 1; // checked
}
