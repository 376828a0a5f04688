// Host code launches and shares as it does under nvcc.
// DEFINE: %{nvcc} = %prefix/bin/gpubounds-nvcc --use-clang -arch=sm_90 -c %s -o %t.o
// RUN: %{nvcc} && llvm-nm -C %t.o | FileCheck %s --check-prefixes=CHECK,LEGACY
// RUN: llvm-readelf -sC %t.o | FileCheck %s --check-prefix=LINKAGE
// RUN: %{nvcc} -DCUDA_API_PER_THREAD_DEFAULT_STREAM && llvm-nm -C %t.o | FileCheck %s --check-prefixes=CHECK,OWN
// RUN: %{nvcc} --default-stream per-thread && llvm-nm -C %t.o | FileCheck %s --check-prefixes=CHECK,OWN
// CHECK:  U __cudaRegisterVar
// LEGACY: U cudaLaunchKernel{{$}}
// OWN:    U cudaLaunchKernel_ptsz
// LINKAGE-DAG: LOCAL DEFAULT {{.*}} __device_stub__instance<
// LINKAGE-DAG: GLOBAL PROTECTED {{.*}} __device_stub__plain(
//
// RUN: %{nvcc} -dc -DA=1,Z=1,Value=2 -DSECOND -o %t.second.o
// RUN: %{nvcc} -dc && %prefix/bin/gpubounds-nvcc --use-clang -arch=sm_90 -dlto %t.o %t.second.o -o %t

#ifdef SECOND
extern __device__ int Total;
__global__ void second() { ++Total; }
#else

__device__ int Total;
static __device__ int Step;

__global__ void plain(int) { Total += Step; }
template <class T> __global__ void instance() {}

template <class T> struct Box {};

int main() {
  int One = 1;
  cudaMemcpyToSymbol(Step, &One, sizeof Step);
  plain<<<1, 1>>>(4);
  instance<Box<int>><<<1, 1>>>();
}
#endif
