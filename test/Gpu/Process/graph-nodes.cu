// Each kind of node is followed, whether code with the plugin makes the graph or
// other code does, under gpubounds run.
// REQUIRES: gpu
// DEFINE: %{check} = FileCheck %s --implicit-check-not=gpubounds: --implicit-check-not=failed: \
// DEFINE:   --implicit-check-not=unchecked
// RUN: %build -O2 -c %s -DKERNELS -o %t.kernels.o
// RUN: %build -O2 %s %t.kernels.o %driver -o %t.own
// RUN: %plain_build -O2 %s %t.kernels.o %driver -o %t.foreign
// RUN: env GPUBOUNDS_OPTIONS=halt_on_error=0 not %t.own 2>&1 | %{check}
// RUN: env GPUBOUNDS_OPTIONS=halt_on_error=0 not %gpubounds run %t.own 2>&1 | %{check}
// RUN: env GPUBOUNDS_OPTIONS=halt_on_error=0 not %gpubounds run %t.foreign 2>&1 | %{check}

#include "../Inputs/Helpers.h"

#include <cuda.h>

void launch(int Which, cudaStream_t Stream, int *Y, const int *Index,
            int *Seen = nullptr);

#ifdef KERNELS
KERNEL inBody(int *Y, const int *Index) { Y[*Index] = 1; }
KERNEL updated(int *Y, const int *Index) { Y[*Index] = 2; }
KERNEL confined(int *Y, const int *Index, int *Seen) {
  Seen[__nvvm_read_ptx_sreg_smid() % 256] = 1;
  Y[*Index] = 3;
}
KERNEL beside(int *Y, const int *Index) { Y[*Index] = 4; }

void launch(int Which, cudaStream_t Stream, int *Y, const int *Index,
            int *Seen) {
  if (Which == 2)
    confined<<<4096, 32, 0, Stream>>>(Y, Index, Seen);
  else
    (Which == 0 ? inBody : Which == 1 ? updated : beside)<<<1, 1, 0, Stream>>>(
        Y, Index);
}
#else
#include "../Inputs/Graphs.h"

cudaGraphNode_t onlyNode(cudaGraph_t Graph) {
  cudaGraphNode_t Node;
  size_t Count = 1;
  OK(cudaGraphGetNodes(Graph, &Node, &Count));
  return Node;
}

// CHECK: gpubounds: out-of-bounds write of 4 bytes in kernel inBody(
// CHECK:   node 1 of the graph, captured
void conditional() {
  cudaGraph_t Graph;
  cudaGraphNode_t Node;
  cudaGraphNodeParams If{cudaGraphNodeTypeConditional};
  int *Y = zeros(4), *Index = slotWith(3);
  OK(cudaGraphCreate(&Graph, 0));
  OK(cudaGraphConditionalHandleCreate(&If.conditional.handle, Graph, 1,
                                      cudaGraphCondAssignDefault));
  If.conditional.type = cudaGraphCondTypeIf, If.conditional.size = 1;
  OK(cudaGraphAddNode(&Node, Graph, nullptr, nullptr, 0, &If));
  OK(cudaStreamBeginCaptureToGraph(Stream, If.conditional.phGraph_out[0],
                                   nullptr, nullptr, 0,
                                   cudaStreamCaptureModeGlobal));
  launch(0, Stream, Y, Index);
  OK(cudaStreamEndCapture(Stream, nullptr));
  cudaGraphExec_t Exec = instantiate(Graph);
  OK(cudaGraphDestroy(Graph));
  run(Exec);
  REQUIRE(fetch(Y + 3) == 1);
  OK(cudaMemset(Index, 1, 4));
  finish();
  run(Exec);
  OK(cudaGraphExecDestroy(Exec));
}

// A free makes gpubounds set the node again, which must not undo an update.
// CHECK: gpubounds: out-of-bounds write of 4 bytes in kernel updated(
// CHECK:   wrote element 5 of Y, which has 5
void updates() {
  int *First = zeros(4), *Second = zeros(6), *Third = zeros(5);
  int *Index = slotWith(5), *Zero = zeros(1);
  cudaGraph_t Graph = capture([&] { launch(1, Stream, First, Zero); });
  cudaGraphExec_t Exec = instantiate(Graph);
  cudaGraphExecUpdateResultInfo Result;
  OK(cudaGraphExecUpdate(
      Exec, capture([&] { launch(1, Stream, Second, Index); }), &Result));
  OK(cudaFree(First));
  run(Exec);
  REQUIRE(fetch(Second + 5) == 2);

  CUDA_KERNEL_NODE_PARAMS Kernel;
  void *Values[] = {&Third, &Index};
  REQUIRE(!cuGraphKernelNodeGetParams(onlyNode(Graph), &Kernel));
  Kernel.kernelParams = Values;
  REQUIRE(!cuGraphExecKernelNodeSetParams(Exec, onlyNode(Graph), &Kernel));
  OK(cudaFree(Second));
  REQUIRE(!cuGraphLaunch(Exec, Stream));
  finish();
}

// CHECK:      gpubounds: use-after-free read of 400 bytes in cu{{(da)?}}GraphLaunch
// CHECK:        node 0 of the graph, captured
// CHECK:      gpubounds: use-after-free write of 134217728 bytes in cu{{(da)?}}GraphLaunch
void transfers() {
  int *From = zeros(100), *To = zeros(100), *Other = zeros(100);
  cudaGraph_t Graph = capture([&] {
    OK(cudaMemcpyAsync(To, From, 400, cudaMemcpyDeviceToDevice, Stream));
  });
  cudaGraphExec_t Exec = instantiate(Graph);
  run(Exec);
  OK(cudaFree(From));
  REQUIRE(cudaGraphLaunch(Exec, Stream) == cudaErrorInvalidValue);
  cudaGetLastError();
  OK(cudaGraphNodeSetEnabled(Exec, onlyNode(Graph), 0));
  run(Exec);
  OK(cudaGraphNodeSetEnabled(Exec, onlyNode(Graph), 1));
  OK(cudaGraphExecMemcpyNodeSetParams1D(Exec, onlyNode(Graph), To, Other, 400,
                                        cudaMemcpyDeviceToDevice));
  run(Exec);

  // It is too large for the quarantine.
  int *Large = zeros(1 << 25);
  Exec = instantiate(
      capture([&] { OK(cudaMemsetAsync(Large, 0, 1 << 27, Stream)); }));
  OK(cudaFree(Large));
  REQUIRE(cudaGraphLaunch(Exec, Stream) == cudaErrorInvalidValue);
  cudaGetLastError();
}

// CHECK: gpubounds: out-of-bounds write of 4 bytes in kernel confined(
// CHECK: gpubounds: out-of-bounds write of 4 bytes in kernel beside(
void green() {
  CUdevResource All, Part;
  CUdevResourceDesc Described;
  CUgreenCtx Green;
  unsigned Count = 1;
  int *Y = zeros(4), *Index = slotWith(4), *Seen = zeros(256), NumUsed = 0;
  finish();
  REQUIRE(!cuDeviceGetDevResource(0, &All, CU_DEV_RESOURCE_TYPE_SM) &&
          !cuDevSmResourceSplitByCount(&Part, &Count, &All, nullptr, 0, 16) &&
          !cuDevResourceGenerateDesc(&Described, &Part, 1) &&
          !cuGreenCtxCreate(&Green, Described, 0, CU_GREEN_CTX_DEFAULT_STREAM) &&
          !cuGreenCtxStreamCreate(&Stream, Green, CU_STREAM_NON_BLOCKING, 0));
  cudaGraphExec_t Exec =
      instantiate(capture([&] { launch(2, Stream, Y, Index, Seen); }));
  run(Exec);
  for (int I = 0; I < 256; ++I)
    NumUsed += fetch(Seen + I);
  REQUIRE(NumUsed > 0 && NumUsed <= int(Part.sm.smCount));
  launch(3, Stream, Y, Index);
  OK(cudaStreamSynchronize(Stream));
  OK(cudaGraphExecDestroy(Exec));
  REQUIRE(!cuStreamDestroy(Stream) && !cuGreenCtxDestroy(Green));
  launch(3, nullptr, Y, zeros(1));
  REQUIRE(fetch(Y) == 4);
}

int main(int, char **Arguments) {
  OK(cudaStreamCreate(&Stream));
  return runScenarios(Arguments, {SCENARIO(conditional), SCENARIO(updates),
                                  SCENARIO(transfers), SCENARIO(green)});
}
#endif
