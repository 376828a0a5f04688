// What cannot be checked is listed with its reason.
// RUN: %verdicts %s %remarks -fgpu-rdc

#define KERNEL __global__ void

extern __device__ int Elsewhere[];
__device__ void external(int *P);

KERNEL loaded(int **Rows) {
  int *Row = Rows[0]; // proved-at-launch
  Row[1] = 1; // unchecked: loaded from memory
}

KERNEL returned() {
  int *P = static_cast<int *>(malloc(8));
  P[1] = 1; // unchecked: returned by a call
  free(P);
}

KERNEL fromInteger(const size_t *Address) {
  int *P = reinterpret_cast<int *>(*Address * 4);
  *P = 1; // unchecked: made from an integer
}

KERNEL unsized() {
  Elsewhere[1] = 1; // unchecked: size of its array is not known
}

KERNEL assembly(int *P) {
  asm volatile("st.u32 [%0], 1;" ::"l"(P)); // unchecked: inline assembly
}

KERNEL texture(cudaTextureObject_t Image, float *Out) {
  float Value = tex1Dfetch<float>(Image, 3); // unchecked
  *Out = Value;
}

KERNEL builtin(int *Global) {
  __shared__ int Staged[4];
  auto *To = (__attribute__((address_space(3))) void *)Staged;
  auto *From = (__attribute__((address_space(1))) void *)Global;
  __nvvm_cp_async_ca_shared_global_4(To, From); // unchecked: extent of this builtin
}

KERNEL indirect(void (*Function)(int *), int *P) {
  Function(P); // unchecked: called through a pointer
}

KERNEL anotherFile(int *P) {
  external(P); // unchecked: defined in another file
}

__device__ void visit(int *P, int Depth) {
  if (Depth)
    visit(P + *P, Depth - 1);
}

KERNEL recursive(int *P, int Depth) {
  visit(P, Depth); // unchecked: recursive
}

struct Largest {
  char Bytes[32752];
};

KERNEL noRoom(int *P, Largest) {
  *P = 1; // unchecked: no room for bounds
}
