// The calls that instantiate, change, launch and destroy graphs.
#pragma once

#include "Intercept/Handlers/Handler.h"
#include "Runtime/Memory/Spans.h"

namespace gpubounds::handlers {

template <class... Ts> int beginCapture(const CudaCall &Call, Ts...) {
  return after(Call, [] { ++runtime().captures().NumUnderWay; });
}

inline int endCapture(const CudaCall &Call, CUstream Stream, CUgraph *) {
  runtime().captures().claim();
  if (!runtime().hasHooks())
    return Call();
  // One that has gone wrong ends too, with an error.
  auto IsCapturing = [&] {
    return runtime().driver().isCapturing(streamOf(Call, Stream));
  };
  bool Was = IsCapturing();
  int Status = Call();
  if (Was && !IsCapturing())
    --runtime().captures().NumUnderWay;
  return Status;
}

/// As CUgraphNodeParams and cudaGraphNodeParams, which are new in CUDA 12.2 and
/// gain members.
struct NodeParams {
  int Type, Reserved[3];
  template <class T> const T *as() const {
    return reinterpret_cast<const T *>(this + 1);
  }
};

inline int addNode(const CudaCall &Call, CUgraphNode *Node, CUgraph Graph,
                   const void *, size_t, void *Given) {
  struct Branches {
    uint64_t Handle;
    unsigned Type, Count;
    CUgraph *Bodies;
  };
  return after(Call, [&] {
    if (const auto *New = static_cast<NodeParams *>(Given);
        New->Type == ConditionalNode) {
      const Branches &B = *New->as<Branches>();
      runtime().graphs().conditionalAdded(
          *Node, {Graph, {B.Bodies, B.Bodies + B.Count}});
    }
  });
}

inline int addNodeWithEdges(const CudaCall &Call, CUgraphNode *Node,
                            CUgraph Graph, const void *, const void *, size_t,
                            void *Given) {
  return addNode(Call, Node, Graph, nullptr, 0, Given);
}

/// Before CUDA 13 this symbol has no edges, so the count's place has a pointer.
inline int addCudartNode(const CudaCall &Call, CUgraphNode *Node, CUgraph Graph,
                         const void *, const void *, size_t Count,
                         void *Given) {
  return addNode(Call, Node, Graph, nullptr, 0,
                 isHostMemory(Count) ? reinterpret_cast<void *>(Count) : Given);
}

inline int instantiate(const CudaCall &Call, CUgraphExec *Exec, CUgraph Graph,
                       uint64_t Flags) {
  return after(Call, [&] {
    runtime().graphs().instantiated(*Exec, Graph, Flags, *Call.Where);
  });
}

inline int instantiateWithLog(const CudaCall &Call, CUgraphExec *Exec,
                              CUgraph Graph, void *, char *, size_t) {
  return instantiate(Call, Exec, Graph, 0);
}

template <class Params>
int instantiateWith(const CudaCall &Call, CUgraphExec *Exec, CUgraph Graph,
                    Params *With) {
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

template <class... Ts>
int updateGraph(const CudaCall &Call, CUgraphExec Exec, CUgraph Graph, Ts...) {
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
          K->sharedMemBytes},
         false,
         K->extra});
  });
}

inline int setDriverKernel(const CudaCall &Call, CUgraphExec Exec,
                           CUgraphNode Node, const CUDA_KERNEL_NODE_PARAMS *K) {
  // The oldest struct ends before kern, but then has a function.
  return after(Call, [&] {
    runtime().graphs().kernelChanged(
        Call, Exec, Node,
        {K->func ? static_cast<void *>(K->func) : K->kern,
         K->kernelParams,
         {{K->gridDimX, K->gridDimY, K->gridDimZ},
          {K->blockDimX, K->blockDimY, K->blockDimZ},
          K->sharedMemBytes},
         false,
         K->extra});
  });
}

template <class Params, class... Ts>
int setTransfer(const CudaCall &Call, CUgraphExec Exec, CUgraphNode Node,
                const Params *New, Ts...) {
  return after(Call, [&] {
    runtime().graphs().transferChanged(Call, Exec, Node, spansOf(*New));
  });
}

/// The sides of a copy that are no symbols.
enum class Sides { Both, Source, Target };

template <Sides Own, class... Ts>
int setCopy(const CudaCall &Call, CUgraphExec Exec, CUgraphNode Node,
            const void *To, const void *From, size_t Bytes, Ts...) {
  return after(Call, [&] {
    runtime().graphs().transferChanged(
        Call, Exec, Node,
        {target(To, Own == Sides::Source ? 0 : Bytes),
         source(From, Own == Sides::Target ? 0 : Bytes)});
  });
}

/// The newer structs start as the older do, but for a copy's.
template <class Kernel, class Copy, class Function>
int setAnyNode(const CudaCall &Call, CUgraphExec Exec, CUgraphNode Node,
               const NodeParams *New, Function SetKernel) {
  struct CopyNode {
    int Flags, Reserved[3];
    Copy Params;
  };
  switch (New ? New->Type : CU_GRAPH_NODE_TYPE_EMPTY) {
  case CU_GRAPH_NODE_TYPE_KERNEL:
    return SetKernel(Call, Exec, Node, New->as<Kernel>());
  case CU_GRAPH_NODE_TYPE_MEMCPY:
    return setTransfer(Call, Exec, Node, &New->as<CopyNode>()->Params);
  case CU_GRAPH_NODE_TYPE_MEMSET:
    return setTransfer(Call, Exec, Node, New->as<CUDA_MEMSET_NODE_PARAMS>());
  case CU_GRAPH_NODE_TYPE_GRAPH:
    return setChild(Call, Exec, Node, *New->as<CUgraph>());
  default:
    return Call();
  }
}

inline int setNode(const CudaCall &Call, CUgraphExec Exec, CUgraphNode Node,
                   void *New) {
  return setAnyNode<cudaKernelNodeParams, cudaMemcpy3DParms>(
      Call, Exec, Node, static_cast<NodeParams *>(New), setKernel);
}

inline int setDriverNode(const CudaCall &Call, CUgraphExec Exec,
                         CUgraphNode Node, void *New) {
  return setAnyNode<CUDA_KERNEL_NODE_PARAMS, CUDA_MEMCPY3D>(
      Call, Exec, Node, static_cast<NodeParams *>(New), setDriverKernel);
}

inline int setEnabled(const CudaCall &Call, CUgraphExec Exec, CUgraphNode Node,
                      unsigned IsEnabled) {
  return after(Call,
               [&] { runtime().graphs().setEnabled(Exec, Node, IsEnabled); });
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
