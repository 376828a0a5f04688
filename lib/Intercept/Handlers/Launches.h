// The calls that launch kernels, and that wait for them.
#pragma once

#include "Intercept/Handlers/Handler.h"

namespace gpubounds::handlers {

inline int launch(const CudaCall &Call, LaunchRequest Request) {
  void *&Stream = Request.Config.Stream;
  Stream = streamOf(Call, static_cast<CUstream>(Stream));
  LaunchConfig &C = Request.Config;
  const auto *Given = static_cast<const CUlaunchAttribute *>(C.Attributes);
  for (uint32_t I = 0; Given && I < C.NumAttributes; ++I)
    if (Given[I].id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
      C.setCluster(Given[I].value.clusterDim);
  Request.Origins = Call.Origins;
  int Status = runtime().launcher().launch(Call, Request);
  runtime().afterLaunch();
  return Status;
}

template <bool IsCooperative>
int launchStub(const CudaCall &Call, const void *Function, dim3 Grid,
               dim3 Block, void **Arguments, size_t Shared, CUstream Stream) {
  return launch(Call,
                {Function,
                 Arguments,
                 {dimensionsOf(Grid), dimensionsOf(Block), Shared, Stream},
                 IsCooperative});
}

inline int launchStubEx(const CudaCall &Call, const cudaLaunchConfig_t *C,
                        const void *Function, void **Arguments) {
  return C ? launch(Call,
                    {Function,
                     Arguments,
                     {dimensionsOf(C->gridDim), dimensionsOf(C->blockDim),
                      C->dynamicSmemBytes, C->stream, C->attrs, C->numAttrs}})
           : Call();
}

template <bool IsCooperative>
int launchHandle(const CudaCall &Call, CUfunction Function, unsigned GridX,
                 unsigned GridY, unsigned GridZ, unsigned X, unsigned Y,
                 unsigned Z, unsigned Shared, CUstream Stream, void **Arguments,
                 void **Extra = nullptr) {
  return launch(Call, {Function,
                       Arguments,
                       {{GridX, GridY, GridZ}, {X, Y, Z}, Shared, Stream},
                       IsCooperative,
                       Extra});
}

inline int launchHandleEx(const CudaCall &Call, const CUlaunchConfig *C,
                          CUfunction Function, void **Arguments, void **Extra) {
  return C ? launch(Call, {Function,
                           Arguments,
                           {{C->gridDimX, C->gridDimY, C->gridDimZ},
                            {C->blockDimX, C->blockDimY, C->blockDimZ},
                            C->sharedMemBytes,
                            C->hStream,
                            C->attrs,
                            C->numAttrs},
                           false,
                           Extra})
           : Call();
}

inline int awaitDevice(const CudaCall &Call, CUcontext In = nullptr) {
  return runtime().synchronise(Call, WholeDevice, In);
}

inline int awaitStream(const CudaCall &Call, CUstream Stream) {
  return runtime().synchronise(Call, uintptr_t(streamOf(Call, Stream)));
}

} // namespace gpubounds::handlers
