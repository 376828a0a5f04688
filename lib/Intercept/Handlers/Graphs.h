// The calls that instantiate, change, launch and destroy graphs.
#pragma once

#include "Intercept/Handlers/Handler.h"

namespace gpubounds::handlers {

inline int instantiate(const CudaCall &Call, CUgraphExec *Exec, CUgraph Graph,
                       uint64_t Flags) {
  return after(Call, [&] {
    runtime().graphs().instantiated(*Exec, Graph, Flags, *Call.Where);
  });
}

inline int instantiateWith(const CudaCall &Call, CUgraphExec *Exec,
                           CUgraph Graph, cudaGraphInstantiateParams *With) {
  return instantiate(Call, Exec, Graph, With ? With->flags : 0);
}

inline int launchGraph(const CudaCall &Call, CUgraphExec Exec,
                       CUstream Stream) {
  int Status = runtime().graphs().launch(Call, Exec, streamOf(Call, Stream));
  runtime().afterLaunch();
  return Status;
}

inline int setChild(const CudaCall &Call, CUgraphExec Exec, CUgraphNode Child,
                    CUgraph Graph) {
  return after(Call, [&] {
    runtime().graphs().updated(Exec, Child, Graph, *Call.Where);
  });
}

inline int updateGraph(const CudaCall &Call, CUgraphExec Exec, CUgraph Graph,
                       void *) {
  return setChild(Call, Exec, nullptr, Graph);
}

inline int setKernel(const CudaCall &Call, CUgraphExec Exec, CUgraphNode Node,
                     const cudaKernelNodeParams *K) {
  return after(Call, [&] {
    runtime().graphs().kernelChanged(
        Call, Exec, Node,
        {K->func,
         K->kernelParams,
         {dimensionsOf(K->gridDim), dimensionsOf(K->blockDim),
          K->sharedMemBytes}});
  });
}

inline int setNode(const CudaCall &Call, CUgraphExec Exec, CUgraphNode Node,
                   cudaGraphNodeParams *New) {
  // The newer struct starts as the older does.
  if (New && New->type == cudaGraphNodeTypeKernel)
    return setKernel(Call, Exec, Node,
                     reinterpret_cast<cudaKernelNodeParams *>(&New->kernel));
  if (New && New->type == cudaGraphNodeTypeGraph)
    return setChild(Call, Exec, Node, New->graph.graph);
  return Call();
}

inline int changeUnseen(const CudaCall &Call, CUgraphExec Exec, void *,
                        void *) {
  runtime().graphs().abandon(Exec);
  return Call();
}

inline int destroyGraph(const CudaCall &Call, CUgraph Graph) {
  return runtime().graphs().keeps(Graph) ? CUDA_SUCCESS : Call();
}

inline int destroyExec(const CudaCall &Call, CUgraphExec Exec) {
  runtime().graphs().beforeExecDestroyed(Exec);
  return Call();
}

inline int destroyNode(const CudaCall &Call, CUgraphNode Node) {
  runtime().graphs().beforeNodeDestroyed(Node);
  return Call();
}

} // namespace gpubounds::handlers
