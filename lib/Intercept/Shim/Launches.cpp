// The calls that launch kernels and graphs, and that wait for them.
#include "Intercept/Shim/Shim.h"

// New in CUDA 12.3.
extern "C" __attribute__((weak)) int cudaFuncGetName(const char **,
                                                     const void *);

namespace __gpubounds_shim {

template <class Original>
static int launch(Launch Request, bool IsPerThread, Original LaunchOriginal) {
  Request.Config.Stream = streamOf(Request.Config.Stream, IsPerThread);
  Request.GetName = cudaFuncGetName;
  return Loaded && Loaded->LaunchVariant(Module, &Request, chain())
             ? 0
             : LaunchOriginal();
}

static int noteInstance(int Status, void **Exec, void *Graph, U64 Flags) {
  if (Loaded && Status == 0)
    Loaded->GraphInstantiated(*Exec, Graph, Flags, chain());
  return Status;
}

#define WRAP_LAUNCH(Name, IsCooperative, IsPerThread)                          \
  WRAP(Name, const void *Function, Dim3 Grid, Dim3 Block, void **Arguments,    \
       U64 Shared, void *Stream) {                                             \
    return launch(                                                             \
        {Function, Arguments, {Grid, Block, Shared, Stream}, IsCooperative},   \
        IsPerThread, [&] {                                                     \
          return Name(Function, Grid, Block, Arguments, Shared, Stream);       \
        });                                                                    \
  }

#define WRAP_STREAM_CALLS(Suffix, IsPerThread)                                 \
  WRAP_LAUNCH(cudaLaunchKernel##Suffix, false, IsPerThread)                    \
  WRAP_LAUNCH(cudaLaunchCooperativeKernel##Suffix, true, IsPerThread)          \
  WRAP(cudaLaunchKernelExC##Suffix, const LaunchConfig *Config,                \
       const void *Function, void **Arguments) {                               \
    auto Original = [&] {                                                      \
      return cudaLaunchKernelExC##Suffix(Config, Function, Arguments);         \
    };                                                                         \
    return Config                                                              \
               ? launch({Function, Arguments, *Config}, IsPerThread, Original) \
               : Original();                                                   \
  }                                                                            \
  WRAP(cuLaunchKernel##Suffix, void *Function, U32 GridX, U32 GridY,           \
       U32 GridZ, U32 X, U32 Y, U32 Z, U32 Shared, void *Stream,               \
       void **Arguments, void **Extra) {                                       \
    return launch(                                                             \
        driverLaunch({{GridX, GridY, GridZ}, {X, Y, Z}, Shared, Stream},       \
                     Function, Arguments, Extra),                              \
        IsPerThread, [&] {                                                     \
          return cuLaunchKernel##Suffix(Function, GridX, GridY, GridZ, X, Y,   \
                                        Z, Shared, Stream, Arguments, Extra);  \
        });                                                                    \
  }                                                                            \
  WRAP(cuLaunchCooperativeKernel##Suffix, void *Function, U32 GridX,           \
       U32 GridY, U32 GridZ, U32 X, U32 Y, U32 Z, U32 Shared, void *Stream,    \
       void **Arguments) {                                                     \
    return launch(                                                             \
        driverLaunch({{GridX, GridY, GridZ}, {X, Y, Z}, Shared, Stream},       \
                     Function, Arguments, nullptr, true),                      \
        IsPerThread, [&] {                                                     \
          return cuLaunchCooperativeKernel##Suffix(Function, GridX, GridY,     \
                                                   GridZ, X, Y, Z, Shared,     \
                                                   Stream, Arguments);         \
        });                                                                    \
  }                                                                            \
  WRAP(cuLaunchKernelEx##Suffix, const DriverConfig *Config, void *Function,   \
       void **Arguments, void **Extra) {                                       \
    auto Original = [&] {                                                      \
      return cuLaunchKernelEx##Suffix(Config, Function, Arguments, Extra);     \
    };                                                                         \
    return Config ? launch(driverLaunch(*Config, Function, Arguments, Extra),  \
                           IsPerThread, Original)                              \
                  : Original();                                                \
  }                                                                            \
  WRAP(cudaStreamSynchronize##Suffix, void *Stream) {                          \
    return synchronise("cudaStreamSynchronize",                                \
                       U64(streamOf(Stream, IsPerThread)),                     \
                       [&] { return cudaStreamSynchronize##Suffix(Stream); }); \
  }                                                                            \
  WRAP(cudaGraphLaunch##Suffix, void *Exec, void *Stream) {                    \
    auto Make = [&](U64) { return cudaGraphLaunch##Suffix(Exec, Stream); };    \
    Call Launching = callOf("cudaGraphLaunch", Make);                          \
    return Loaded ? Loaded->LaunchGraph(&Launching, Exec,                      \
                                        streamOf(Stream, IsPerThread))         \
                  : Make(0);                                                   \
  }                                                                            \
  /* The flags are the first of the parameters. */                             \
  WRAP(cudaGraphInstantiateWithParams##Suffix, void **Exec, void *Graph,       \
       U64 *Flags) {                                                           \
    return noteInstance(                                                       \
        cudaGraphInstantiateWithParams##Suffix(Exec, Graph, Flags), Exec,      \
        Graph, Flags ? *Flags : 0);                                            \
  }

WRAP_STREAM_CALLS(, false)
WRAP_STREAM_CALLS(_ptsz, true)

WRAP(cudaDeviceSynchronize, void) {
  return synchronise("cudaDeviceSynchronize", WholeDevice,
                     cudaDeviceSynchronize);
}
WRAP(cuCtxSynchronize, void) {
  return synchronise("cuCtxSynchronize", WholeDevice, cuCtxSynchronize);
}

#define WRAP_UNLOAD(Name)                                                      \
  WRAP(Name, void *Handle) {                                                   \
    if (Loaded)                                                                \
      Loaded->BeforeUnload();                                                  \
    return Name(Handle);                                                       \
  }
WRAP_UNLOAD(cuModuleUnload)
WRAP_UNLOAD(cuLibraryUnload)
WRAP_UNLOAD(cudaLibraryUnload)

WRAP(cudaGraphInstantiate, void **Exec, void *Graph, U64 Flags) {
  return noteInstance(cudaGraphInstantiate(Exec, Graph, Flags), Exec, Graph,
                      Flags);
}
WRAP(cudaGraphInstantiateWithFlags, void **Exec, void *Graph, U64 Flags) {
  return noteInstance(cudaGraphInstantiateWithFlags(Exec, Graph, Flags), Exec,
                      Graph, Flags);
}

static int noteUpdate(int Status, void *Exec, void *Child, void *Graph) {
  if (Loaded && Status == 0)
    Loaded->GraphUpdated(Exec, Child, Graph, chain());
  return Status;
}
WRAP(cudaGraphExecUpdate, void *Exec, void *Graph, void *Result) {
  return noteUpdate(cudaGraphExecUpdate(Exec, Graph, Result), Exec, nullptr,
                    Graph);
}
WRAP(cudaGraphExecChildGraphNodeSetParams, void *Exec, void *Node,
     void *Graph) {
  return noteUpdate(cudaGraphExecChildGraphNodeSetParams(Exec, Node, Graph),
                    Exec, Node, Graph);
}

/// Laid out as cudaKernelNodeParams.
struct KernelNode {
  const void *Function;
  Dim3 Grid, Block;
  U32 SharedBytes;
  void **Arguments;
};

/// Laid out as cudaGraphNodeParams.
struct AnyNode {
  enum : int { IsKernel = 0, IsChild = 4 } Type;
  int Reserved[3];
  union {
    KernelNode Kernel;
    void *Child;
  };
};

static int noteKernel(int Status, void *Exec, void *Node, const KernelNode *K) {
  if (Loaded && Status == 0) {
    Launch Request{
        K->Function, K->Arguments, {K->Grid, K->Block, K->SharedBytes},
        false,       false,        cudaFuncGetName};
    Loaded->GraphKernelChanged(Module, Exec, Node, &Request, chain());
  }
  return Status;
}
WRAP(cudaGraphExecKernelNodeSetParams, void *Exec, void *Node,
     const KernelNode *K) {
  return noteKernel(cudaGraphExecKernelNodeSetParams(Exec, Node, K), Exec, Node,
                    K);
}
WRAP(cudaGraphExecNodeSetParams, void *Exec, void *Node, AnyNode *Any) {
  int Status = cudaGraphExecNodeSetParams(Exec, Node, Any);
  if (Status == 0 && Any->Type == AnyNode::IsKernel)
    return noteKernel(0, Exec, Node, &Any->Kernel);
  if (Status == 0 && Any->Type == AnyNode::IsChild)
    return noteUpdate(0, Exec, Node, Any->Child);
  return Status;
}

#define WRAP_DRIVER_UPDATE(Name)                                               \
  WRAP(Name, void *Exec, void *Second, void *Third) {                          \
    if (Loaded)                                                                \
      Loaded->AbandonGraph(Exec);                                              \
    return Name(Exec, Second, Third);                                          \
  }
WRAP_DRIVER_UPDATE(cuGraphExecUpdate_v2)
WRAP_DRIVER_UPDATE(cuGraphExecNodeSetParams)
WRAP_DRIVER_UPDATE(cuGraphExecKernelNodeSetParams_v2)
WRAP_DRIVER_UPDATE(cuGraphExecChildGraphNodeSetParams)

#define WRAP_DESTRUCTION(Prefix)                                               \
  WRAP(Prefix##GraphDestroy, void *Graph) {                                    \
    return Loaded && Loaded->KeepsGraph(Graph) ? 0                             \
                                               : Prefix##GraphDestroy(Graph);  \
  }                                                                            \
  WRAP(Prefix##GraphExecDestroy, void *Exec) {                                 \
    if (Loaded)                                                                \
      Loaded->BeforeExecDestroyed(Exec);                                       \
    return Prefix##GraphExecDestroy(Exec);                                     \
  }                                                                            \
  WRAP(Prefix##GraphDestroyNode, void *Node) {                                 \
    if (Loaded)                                                                \
      Loaded->BeforeNodeDestroyed(Node);                                       \
    return Prefix##GraphDestroyNode(Node);                                     \
  }
WRAP_DESTRUCTION(cuda)
WRAP_DESTRUCTION(cu)

} // namespace __gpubounds_shim
