// A program without the plugin compiles kernels, or loads ones built ahead.
// REQUIRES: gpu, nvrtc
// RUN: %cuda -O2 --cuda-device-only -S -DAHEAD %s -o %t.ptx
// RUN: %cuda -O2 --cuda-device-only -c -DAHEAD %s -o %t.cubin
// RUN: %plain_build -O2 %s -o %t -lnvrtc -Wl,-rpath,%toolkit/lib64 -L%toolkit/lib64/stubs -lcuda
// RUN: %gpubounds run -- %t 3 %t.ptx %t.cubin 2>&1 | count 0
// RUN: env GPUBOUNDS_OPTIONS=halt_on_error=0 not %gpubounds run -- %t 4 %t.ptx %t.cubin 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=gpubounds:

// CHECK:      gpubounds: out-of-bounds read of 4 bytes in kernel put
// CHECK-NEXT:   asModule.cu:2:{{[0-9]+}} y[i] += 1;
// CHECK-NEXT:   read bytes 16 to 19 of parameter 1, which has 16
// CHECK:      gpubounds: out-of-bounds read of 4 bytes in kernel put
// CHECK-NEXT:   asLibrary.cu:2 y[i] += 1;
// CHECK:      gpubounds: out-of-bounds read of 4 bytes in kernel first
// CHECK:      gpubounds: out-of-bounds read of 4 bytes in kernel second

// A launch by cudart, in code without the plugin, is named.
// RUN: not %gpubounds run -- %t 2>&1 | FileCheck %s --check-prefix=CLOSED
// CLOSED: gpubounds: unchecked-fault {{.*}} in kernel closed(int*)
// CLOSED: launched as <<<1, 1>>>

#ifdef AHEAD
extern "C" __global__ void first(int *Y, int I) { Y[I] += 1; }
extern "C" __global__ void second(int *Y, int I) { Y[I] += 1; }
#else
#include "../Inputs/Helpers.h"

#include <cuda.h>
#include <nvrtc.h>
#include <string>

KERNEL closed(int *Y) { Y[1l << 36] = 1; }

std::string compile(const char *Name, bool AsCubin) {
  int Major, Minor;
  OK(cudaDeviceGetAttribute(&Major, cudaDevAttrComputeCapabilityMajor, 0));
  OK(cudaDeviceGetAttribute(&Minor, cudaDevAttrComputeCapabilityMinor, 0));
  std::string Architecture = (AsCubin ? "-arch=sm_" : "-arch=compute_") + std::to_string(10 * Major + Minor);
  const char *Options[] = {Architecture.c_str()};
  nvrtcProgram Program;
  size_t Bytes;
  REQUIRE(!nvrtcCreateProgram(&Program, "extern \"C\" __global__ void put(int *y, int i) {\n y[i] += 1;\n}", Name, 0, nullptr, nullptr));
  REQUIRE(!nvrtcCompileProgram(Program, 1, Options));
  REQUIRE(!(AsCubin ? nvrtcGetCUBINSize : nvrtcGetPTXSize)(Program, &Bytes));
  std::string Code(Bytes, 0);
  REQUIRE(!(AsCubin ? nvrtcGetCUBIN : nvrtcGetPTX)(Program, Code.data()));
  REQUIRE(!nvrtcDestroyProgram(&Program));
  return Code;
}

int main(int Count, char **Arguments) {
  int *Y = zeros(4);
  if (Count == 1) {
    closed<<<1, 1>>>(Y);
    return cudaDeviceSynchronize(), 0;
  }
  int I = atoi(Arguments[1]);
  void *Values[] = {&Y, &I};
  decltype(&cuLaunchKernel) Found;
  REQUIRE(!cuGetProcAddress("cuLaunchKernel", reinterpret_cast<void **>(&Found), 12000, 0, nullptr));
  auto Run = [&](CUmodule Module, const char *Name) {
    CUfunction Function;
    REQUIRE(!cuModuleGetFunction(&Function, Module, Name));
    REQUIRE(!Found(Function, 1, 1, 1, 1, 1, 1, 0, nullptr, Values, nullptr));
    REQUIRE(!cuCtxSynchronize() && !cuModuleUnload(Module));
  };

  CUmodule Module;
  REQUIRE(!cuModuleLoadData(&Module, compile("asModule.cu", false).data()));
  Run(Module, "put");

  cudaLibrary_t Library;
  cudaKernel_t Kernel;
  std::string Cubin = compile("asLibrary.cu", true);
  OK(cudaLibraryLoadData(&Library, Cubin.data(), nullptr, nullptr, 0, nullptr, nullptr, 0));
  OK(cudaLibraryGetKernel(&Kernel, Library, "put"));
  OK(cudaLaunchKernel(reinterpret_cast<void *>(Kernel), 1, 1, Values));
  finish();
  OK(cudaLibraryUnload(Library));

  REQUIRE(!cuModuleLoad(&Module, Arguments[2]));
  Run(Module, "first");
  REQUIRE(!cuModuleLoad(&Module, Arguments[3]));
  Run(Module, "second");
  REQUIRE(fetch(Y + 3) == (I == 3 ? 4 : 0));
}
#endif
