// Names and descriptions of the errors that the double returns.
#include <cuda.h>
#include <cuda_runtime_api.h>

namespace {

struct ErrorText {
  int Code;
  const char *CudartName, *DriverName, *Description;
};

// The double returns one number from both APIs, so they must agree.
#define BOTH(Cudart, Driver, Description)                                      \
  {sameCode<Cudart, Driver>(), #Cudart, #Driver, Description}
#define CUDART(Cudart, Description) {Cudart, #Cudart, nullptr, Description}

template <int Cudart, int Driver> constexpr int sameCode() {
  static_assert(Cudart == Driver);
  return Cudart;
}

constexpr ErrorText Errors[] = {
    BOTH(cudaSuccess, CUDA_SUCCESS, "no error"),
    BOTH(cudaErrorInvalidValue, CUDA_ERROR_INVALID_VALUE, "invalid argument"),
    BOTH(cudaErrorMemoryAllocation, CUDA_ERROR_OUT_OF_MEMORY, "out of memory"),
    BOTH(cudaErrorInvalidDevice, CUDA_ERROR_INVALID_DEVICE,
         "invalid device ordinal"),
    BOTH(cudaErrorDeviceUninitialized, CUDA_ERROR_INVALID_CONTEXT,
         "invalid device context"),
    BOTH(cudaErrorInvalidResourceHandle, CUDA_ERROR_INVALID_HANDLE,
         "invalid resource handle"),
    BOTH(cudaErrorSymbolNotFound, CUDA_ERROR_NOT_FOUND,
         "named symbol not found"),
    BOTH(cudaErrorIllegalAddress, CUDA_ERROR_ILLEGAL_ADDRESS,
         "an illegal memory access was encountered"),
    BOTH(cudaErrorAssert, CUDA_ERROR_ASSERT, "device-side assert triggered"),
    BOTH(cudaErrorLaunchFailure, CUDA_ERROR_LAUNCH_FAILED,
         "unspecified launch failure"),
    BOTH(cudaErrorNotSupported, CUDA_ERROR_NOT_SUPPORTED,
         "operation not supported"),
    CUDART(cudaErrorInvalidConfiguration, "invalid configuration argument"),
    CUDART(cudaErrorInvalidSymbol, "invalid device symbol"),
    CUDART(cudaErrorInvalidDeviceFunction, "invalid device function"),
    CUDART(cudaErrorMissingConfiguration,
           "__global__ function call is not configured"),
    CUDART(cudaErrorHostMemoryAlreadyRegistered,
           "part or all of the requested memory range is already mapped"),
    CUDART(cudaErrorHostMemoryNotRegistered,
           "pointer does not correspond to a registered memory region")};

ErrorText textOf(int Code) {
  for (const ErrorText &E : Errors)
    if (E.Code == Code)
      return E;
  return {Code, "unrecognized error code", nullptr, "unrecognized error code"};
}

} // namespace

const char *cudaGetErrorName(cudaError_t Error) {
  return textOf(Error).CudartName;
}

const char *cudaGetErrorString(cudaError_t Error) {
  return textOf(Error).Description;
}

CUresult cuGetErrorName(CUresult Error, const char **Name) {
  *Name = textOf(Error).DriverName;
  return *Name ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorString(CUresult Error, const char **Description) {
  ErrorText Text = textOf(Error);
  *Description = Text.DriverName ? Text.Description : nullptr;
  return *Description ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}
