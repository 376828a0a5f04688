// Kernels in graphs are checked, and the program still sees its own functions.
// DEFINE: %{check} = env GPUBOUNDS_OPTIONS=halt_on_error=0 not %t 2>&1 \
// DEFINE:   | FileCheck %s --implicit-check-not=gpubounds: --implicit-check-not=failed:
// RUN: %build -O0 %s -o %t && %{check}
// RUN: %build -O2 %s -o %t && %{check}

#include "../Inputs/Graphs.h"

KERNEL add(int *Y, const int *Index, int Value) { Y[*Index] += Value; }

// CHECK:      gpubounds: out-of-bounds write of 4 bytes in kernel onData(
// CHECK:        wrote element 4 of Y, which has 4
// CHECK:        launched in a graph at {{.*}}Graphs.h:{{[0-9]+}}, called from {{.*}}graphs.cu:[[@LINE+14]]{{.*}} as <<<1, 1>>>
KERNEL onData(int *Y, const int *Index) { Y[*Index] = 1; }
void replayed() {
  int *Y = zeros(4), *Index = holding({3}), Bad = 4;
  cudaGraph_t Graph = capture([&] {
    onData<<<1, 1, 0, Stream>>>(Y, Index);
    add<<<1, 1, 0, Stream>>>(Y, Y, 0);
  });
  cudaGraphExec_t Exec = instantiate(Graph);
  OK(cudaGraphDestroy(Graph));
  run(Exec);
  REQUIRE(fetch(Y + 3) == 1);
  OK(cudaMemcpy(Index, &Bad, 4, cudaMemcpyHostToDevice));
  finish();
  run(Exec);
  OK(cudaGraphExecDestroy(Exec));
}

// CHECK:      gpubounds: use-after-free write of 4 bytes in kernel proved(
KERNEL proved(int *Y) { *Y = 1; }
// CHECK:      gpubounds: use-after-free write of 4 bytes in kernel loaded(
KERNEL loaded(int **Slot) { **Slot = 1; }
void freed() {
  int *A = zeros(1), *B = zeros(1), **Slot = slotWith(B);
  cudaGraph_t Graph = capture([&] {
    proved<<<1, 1, 0, Stream>>>(A);
    loaded<<<1, 1, 0, Stream>>>(Slot);
  });
  cudaGraphExec_t Exec = instantiate(Graph);
  OK(cudaGraphDestroy(Graph));
  run(Exec);
  OK(cudaFree(A));
  run(Exec);
  OK(cudaFree(B));
  run(Exec);
}

// CHECK:      gpubounds: out-of-bounds write of 4 bytes in kernel patched(
// CHECK:        as <<<1, 5>>>
KERNEL patched(int *Y, const int *Index, int Value) { Y[Index[0] + threadIdx.x] = Value; }
void patchedNode() {
  int *Y = zeros(4), *Index = zeros(1), Value = 7;
  cudaGraph_t Graph = capture([&] { patched<<<1, 1, 0, Stream>>>(Y, Index, 1); });
  cudaGraphExec_t Exec = instantiate(Graph);
  cudaGraphNode_t Node;
  size_t Count = 1;
  cudaKernelNodeParams Params;
  OK(cudaGraphGetNodes(Graph, &Node, &Count));
  OK(cudaGraphKernelNodeGetParams(Node, &Params));
  REQUIRE(Params.func == patched);
  void *Values[] = {&Y, &Index, &Value};
  Params.kernelParams = Values;
  for (unsigned Threads : {4, 5}) {
    Params.blockDim = Threads;
    OK(cudaGraphExecKernelNodeSetParams(Exec, Node, &Params));
    // A free makes the runtime look at the node again.
    OK(cudaFree(zeros(1)));
    run(Exec);
    REQUIRE(fetch(Y + 3) == 7);
  }
}

// CHECK:      gpubounds: out-of-bounds write of 4 bytes in kernel updated(
// CHECK:        with I = 2
KERNEL updated(int *Y, int I) { Y[I] = 9; }
void wholeUpdate() {
  int *Old = zeros(4), *New = zeros(2), *Index = zeros(1);
  auto Build = [&](int *Y, int I) {
    return capture([&] {
      add<<<1, 1, 0, Stream>>>(Y, Index, 1);
      updated<<<1, 1, 0, Stream>>>(Y, I);
      add<<<1, 1, 0, Stream>>>(Y, Index, 10);
    });
  };
  cudaGraphExec_t Exec = instantiate(Build(Old, 3));
  run(Exec);
  for (int I : {1, 2}) {
    cudaGraph_t Graph = Build(New, opaque(I));
    cudaGraphExecUpdateResultInfo Result;
    OK(cudaGraphExecUpdate(Exec, Graph, &Result));
    OK(cudaGraphDestroy(Graph));
    if (I == 1)
      OK(cudaFree(Old));
    run(Exec);
    REQUIRE(fetch(New) == 11 * I && fetch(New + 1) == 9);
  }
}

// CHECK:      gpubounds: out-of-bounds write of 4 bytes in kernel inChild(
KERNEL inChild(int *Y) { Y[threadIdx.x] = 1; }
void builtByHand() {
  int *Y = zeros(4);
  void *Values[] = {&Y};
  cudaKernelNodeParams Params{reinterpret_cast<void *>(inChild), 1, 5, 0, Values};
  cudaGraph_t Child, Parent;
  cudaGraphNode_t Node;
  OK(cudaGraphCreate(&Child, 0));
  OK(cudaGraphCreate(&Parent, 0));
  OK(cudaGraphAddKernelNode(&Node, Child, nullptr, 0, &Params));
  OK(cudaGraphAddChildGraphNode(&Node, Parent, nullptr, 0, Child));
  run(instantiate(Parent));
}

void start() { OK(cudaStreamCreate(&Stream)); }

// CHECK: reached the end
int main() {
  start();
  replayed();
  freed();
  patchedNode();
  wholeUpdate();
  builtByHand();
  fputs("reached the end\n", stderr);
}
