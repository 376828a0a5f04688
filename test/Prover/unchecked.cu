// What cannot be checked is listed with its reason.
// RUN: %verdicts %s %remarks -fgpu-rdc

#define KERNEL __global__ void

extern __device__ int Elsewhere[];

KERNEL bareShared(unsigned Address) {
  *static_cast<int *>(__cvta_shared_to_generic(Address)) = 1; // unchecked: bare address
}

KERNEL unsized() {
  Elsewhere[1] = 1; // unchecked: size of its array is not known
}

KERNEL assembly(int *P) {
  asm volatile("{.reg .u64 t; add.u64 t, %0, 8; st.u32 [t], 1;}" ::"l"(P)); // unchecked: computes the address
  asm volatile("{.reg .pred p; setp.gt.u64 p, %0, 8; @p st.u32 [%0], 1;}" ::"l"(P)); // unchecked: whether to run
  asm volatile("discard.global.L2 [%0], 128;" ::"l"(P)); // unchecked: extent of discard.global.L2
}

KERNEL texture(cudaTextureObject_t Image, float *Out) {
  float Value = tex1Dfetch<float>(Image, 3); // unchecked: a texture
  *Out = Value;
}

KERNEL builtin(long *Barrier) {
  __nvvm_mbarrier_init(Barrier, 1); // proved-at-launch
}

KERNEL indirect(void (*Function)(int *), int *P) {
  Function(P); // unchecked: called through a pointer
}

__device__ __attribute__((weak)) void replaceable(int *) {}
__device__ void variadic(int *, ...) {}

KERNEL calls(int *P) {
  replaceable(P + 1); // unchecked: linker may replace
  variadic(P, 1); // unchecked: variadic
}

struct Largest {
  char Bytes[32752];
};

KERNEL noRoom(int *P, Largest) {
  *P = 1; // unchecked: no room for bounds
}
