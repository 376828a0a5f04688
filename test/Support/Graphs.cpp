// Graphs of kernels and child graphs, which run in the order they were made.
#include "Module.h"

#include <list>
#include <map>

using namespace cudadouble;

namespace {

struct KernelCall {
  KernelCall() = default;
  KernelCall(const LoadedKernel &K, const Shape &S, void **Arguments)
      : Code(&K), Launch(S) {
    for (auto [Offset, Size] : K.Code->Parameters)
      Values.emplace_back(static_cast<const char *>(*Arguments++), Size);
  }

  void **arguments() {
    Addresses.clear();
    for (std::string &Value : Values)
      Addresses.push_back(Value.data());
    return Addresses.data();
  }

  const LoadedKernel *Code = nullptr;
  Shape Launch;
  std::vector<std::string> Values;
  std::vector<void *> Addresses;
};

KernelCall callOf(const cudaKernelNodeParams &P, Context &C) {
  return {*kernelOf(P.func, C),
          {P.gridDim, P.blockDim, P.sharedMemBytes},
          P.kernelParams};
}

} // namespace

// Nothing is freed, so that a stale handle is an error and not a crash.
// NOLINTBEGIN(readability-identifier-naming)
struct CUgraphNode_st {
  std::vector<CUgraphNode> Before;
  KernelCall Kernel;
  CUgraph Child = nullptr;
  bool IsDestroyed = false;
};

struct CUgraph_st {
  std::list<CUgraphNode_st> Nodes;
  CUgraphNode Last = nullptr;
};

struct CUgraphExec_st {
  std::vector<std::pair<CUgraphNode, KernelCall>> Steps;
};
// NOLINTEND(readability-identifier-naming)

using Captures = std::map<cudaStream_t, CUgraph>;

static void flatten(CUgraph Graph, CUgraphExec_st &Into) {
  for (CUgraphNode_st &Node : Graph->Nodes)
    if (Node.Child)
      flatten(Node.Child, Into);
    else
      Into.Steps.emplace_back(&Node, Node.Kernel);
}

static cudaError_t setStep(CUgraphExec Exec, CUgraphNode Node,
                           const KernelCall &Call) {
  for (auto &[Origin, Step] : Exec->Steps)
    if (Origin == Node && !Node->IsDestroyed)
      return give(&Step, Call);
  return cudaErrorInvalidValue;
}

bool cudadouble::isCapturing(cudaStream_t Stream) {
  return immortal<Captures>().count(Stream);
}

void cudadouble::capture(const LoadedKernel &K, const Shape &S,
                         void **Arguments, cudaStream_t Stream) {
  std::list<CUgraphNode_st> &Nodes = immortal<Captures>()[Stream]->Nodes;
  Nodes.push_back(
      {Nodes.empty() ? std::vector<CUgraphNode>() : std::vector{&Nodes.back()},
       {K, S, Arguments}});
}

CUresult cuGraphGetNodes(CUgraph Graph, CUgraphNode *Nodes, size_t *Count) {
  size_t Given = 0;
  for (CUgraphNode_st &Node : Graph->Nodes)
    if (Nodes && Given < *Count)
      Nodes[Given++] = &Node;
  *Count = Nodes ? Given : Graph->Nodes.size();
  return CUDA_SUCCESS;
}

CUresult cuGraphNodeGetType(CUgraphNode Node, CUgraphNodeType *Type) {
  return query([&] {
    return give(Type, Node->Child ? CU_GRAPH_NODE_TYPE_GRAPH
                                  : CU_GRAPH_NODE_TYPE_KERNEL);
  });
}

#if CUDA_VERSION >= 12030
CUresult cuGraphNodeGetDependencies_v2(CUgraphNode Node, CUgraphNode *Before,
                                       CUgraphEdgeData *, size_t *Count) {
  if (Before)
    std::copy_n(Node->Before.begin(), std::min(*Count, Node->Before.size()),
                Before);
  *Count = Node->Before.size();
  return CUDA_SUCCESS;
}

CUresult cuStreamGetCaptureInfo_v3(CUstream Stream,
                                   CUstreamCaptureStatus *Status, cuuint64_t *,
                                   CUgraph *Graph, const CUgraphNode **Last,
                                   const CUgraphEdgeData **, size_t *Count) {
  return query([&] {
    if (!isCapturing(Stream))
      return give(Status, CU_STREAM_CAPTURE_STATUS_NONE);
    CUgraph Own = *Graph = immortal<Captures>()[Stream];
    *Count = !Own->Nodes.empty(), *Last = &Own->Last;
    Own->Last = *Count ? &Own->Nodes.back() : nullptr;
    return give(Status, CU_STREAM_CAPTURE_STATUS_ACTIVE);
  });
}
#endif

CUresult cuGraphChildGraphNodeGetGraph(CUgraphNode Node, CUgraph *Child) {
  return query([&] { return give(Child, Node->Child); });
}

CUresult cuGraphKernelNodeGetAttribute(CUgraphNode, CUkernelNodeAttrID,
                                       CUkernelNodeAttrValue *Value) {
  return query([&] { return give(Value, CUkernelNodeAttrValue{}); });
}

CUresult cuGraphKernelNodeGetParams(CUgraphNode Node,
                                    CUDA_KERNEL_NODE_PARAMS *P) {
  auto [Grid, Block, Shared] = Node->Kernel.Launch;
  *P = {reinterpret_cast<CUfunction>(
            const_cast<LoadedKernel *>(Node->Kernel.Code)),
        Grid.x,
        Grid.y,
        Grid.z,
        Block.x,
        Block.y,
        Block.z,
        unsigned(Shared),
        Node->Kernel.arguments()};
  return CUDA_SUCCESS;
}

CUresult cuGraphExecKernelNodeSetParams(CUgraphExec Exec, CUgraphNode Node,
                                        const CUDA_KERNEL_NODE_PARAMS *P) {
  Shape S{{P->gridDimX, P->gridDimY, P->gridDimZ},
          {P->blockDimX, P->blockDimY, P->blockDimZ},
          P->sharedMemBytes};
  return query([&] {
    return setStep(
        Exec, Node,
        {*reinterpret_cast<LoadedKernel *>(P->func), S, P->kernelParams});
  });
}

CUresult cuGraphDestroy(CUgraph Graph) {
  for (CUgraphNode_st &Node : Graph->Nodes) {
    Node.IsDestroyed = true;
    if (Node.Child)
      cuGraphDestroy(Node.Child);
  }
  return CUDA_SUCCESS;
}

extern "C" {

cudaError_t cudaGraphCreate(cudaGraph_t *Graph, unsigned) {
  return give(Graph, new CUgraph_st);
}

cudaError_t cudaGraphDestroy(cudaGraph_t Graph) {
  return cudaError_t(cuGraphDestroy(Graph));
}

cudaError_t cudaStreamBeginCapture(cudaStream_t Stream, cudaStreamCaptureMode) {
  return cudartCall(Stream, [&](Context &) {
    return cudaGraphCreate(&immortal<Captures>()[Stream], 0);
  });
}

cudaError_t cudaStreamEndCapture(cudaStream_t Stream, cudaGraph_t *Graph) {
  return cudartCall(Stream, [&](Context &) {
    auto Ended = immortal<Captures>().extract(Stream);
    return Ended ? give(Graph, Ended.mapped()) : cudaErrorIllegalState;
  });
}

cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t *Node, cudaGraph_t Graph,
                                   const cudaGraphNode_t *Before, size_t Count,
                                   const cudaKernelNodeParams *P) {
  return cudartCall([&](Context &C) {
    return give(Node, &Graph->Nodes.emplace_back(CUgraphNode_st{
                          {Before, Before + Count}, callOf(*P, C)}));
  });
}

cudaError_t cudaGraphAddChildGraphNode(cudaGraphNode_t *Node, cudaGraph_t Graph,
                                       const cudaGraphNode_t *Before,
                                       size_t Count, cudaGraph_t Child) {
  return give(Node, &Graph->Nodes.emplace_back(CUgraphNode_st{
                        {Before, Before + Count}, {}, new CUgraph_st(*Child)}));
}

cudaError_t cudaGraphGetNodes(cudaGraph_t Graph, cudaGraphNode_t *Nodes,
                              size_t *Count) {
  return cudaError_t(cuGraphGetNodes(Graph, Nodes, Count));
}

cudaError_t cudaGraphKernelNodeGetParams(cudaGraphNode_t Node,
                                         cudaKernelNodeParams *P) {
  auto [Grid, Block, Shared] = Node->Kernel.Launch;
  *P = {const_cast<void *>(stubOf(*Node->Kernel.Code)), Grid, Block,
        unsigned(Shared), Node->Kernel.arguments()};
  return cudaSuccess;
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t *Exec, cudaGraph_t Graph,
                                 unsigned long long) {
  flatten(Graph, *(*Exec = new CUgraphExec_st));
  return cudaSuccess;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t Exec) {
  delete Exec;
  return cudaSuccess;
}

cudaError_t cudaGraphExecKernelNodeSetParams(cudaGraphExec_t Exec,
                                             cudaGraphNode_t Node,
                                             const cudaKernelNodeParams *P) {
  return cudartCall(
      [&](Context &C) { return setStep(Exec, Node, callOf(*P, C)); });
}

/// As on a GPU, the nodes keep the handles of the graph that was instantiated.
cudaError_t cudaGraphExecUpdate(cudaGraphExec_t Exec, cudaGraph_t Graph,
                                cudaGraphExecUpdateResultInfo *) {
  CUgraphExec_st New;
  flatten(Graph, New);
  if (New.Steps.size() != Exec->Steps.size())
    return cudaErrorGraphExecUpdateFailure;
  for (size_t I = 0; I < New.Steps.size(); ++I)
    Exec->Steps[I].second = New.Steps[I].second;
  return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t Exec, cudaStream_t Stream) {
  return cudartCall(Stream, [&](Context &C) {
    for (auto &[Origin, Step] : Exec->Steps)
      if (cudaError_t Status = C.Sticky ? cudaSuccess
                                        : launch(*Step.Code, Step.Launch,
                                                 Step.arguments(), Stream))
        return Status;
    return cudaSuccess;
  });
}

} // extern "C"

CUresult cuStreamBeginCapture(CUstream Stream, CUstreamCaptureMode Mode) {
  return CUresult(cudaStreamBeginCapture(Stream, cudaStreamCaptureMode(Mode)));
}

CUresult cuStreamEndCapture(CUstream Stream, CUgraph *Graph) {
  return CUresult(cudaStreamEndCapture(Stream, Graph));
}

CUresult cuGraphInstantiate(CUgraphExec *Exec, CUgraph Graph,
                            unsigned long long Flags) {
  return CUresult(cudaGraphInstantiate(Exec, Graph, Flags));
}

CUresult cuGraphLaunch(CUgraphExec Exec, CUstream Stream) {
  return CUresult(cudaGraphLaunch(Exec, Stream));
}
