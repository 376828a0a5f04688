// What is checked because its object is known only on the GPU.
// RUN: %verdicts %s %remarks -fgpu-rdc

#define KERNEL __global__ void

KERNEL loaded(int **Rows, const size_t *Address) {
  int *Row = Rows[0]; // proved-at-launch
  Row[1] = 1; // checked: the buffer that Rows leads to
  *reinterpret_cast<int *>(*Address * 4) = 1; // checked: looked up
}

KERNEL heap() {
  int *P = static_cast<int *>(malloc(8)); // checked: heap's blocks are tracked
  P[1] = 1; // checked: a block from malloc
}

__device__ void external(int *P);
__device__ int Table[8];

__device__ void visit(int *P, int Depth) {
  *P = 1; // checked: in function visit
  Table[Depth & (7 + OFF)] = 1; // proved
  if (Depth)
    visit(P + 1, Depth - 1); // checked: checked copy
}

KERNEL calls(int *P, int Depth) {
  visit(P, Depth); // checked: checked copy
  external(P); // checked: checked copy
}
