// Host code launches and shares as it does under nvcc.
// DEFINE: %{nvcc} = %prefix/bin/gpubounds-nvcc -arch=sm_90 -c %s -o %t.o
// RUN: %{nvcc} && llvm-nm -C %t.o | FileCheck %s --check-prefixes=CHECK,LEGACY
// RUN: llvm-readelf -sC %t.o | FileCheck %s --check-prefix=LINKAGE
// RUN: %{nvcc} -DCUDA_API_PER_THREAD_DEFAULT_STREAM && llvm-nm -C %t.o | FileCheck %s --check-prefixes=CHECK,OWN
// RUN: %{nvcc} --default-stream per-thread && llvm-nm -C %t.o | FileCheck %s --check-prefixes=CHECK,OWN
// CHECK:  U __cudaInitModule
// CHECK:  U __cudaRegisterManagedVar
// LEGACY: U cudaLaunchKernel{{$}}
// OWN:    U cudaLaunchKernel_ptsz
// LINKAGE-DAG: LOCAL DEFAULT {{.*}} __device_stub__instance<
// LINKAGE-DAG: GLOBAL PROTECTED {{.*}} __device_stub__plain(
//
// RUN: %{nvcc} -dc -DA=1,Z=1,Value=2 -DSECOND -o %t.second.o
// RUN: %{nvcc} -dc && %prefix/bin/gpubounds-nvcc -arch=sm_90 -dlto %t.o %t.second.o -o %t
//
// RUN: not %{nvcc} -DCONSTANT 2>&1 | FileCheck %s --check-prefix=CONSTANT
// CONSTANT: error: gpubounds: the __managed__ variable Total has no constant address, so it cannot be in the initialiser of Kept
// RUN: not %prefix/bin/gpubounds-clang++ -arch=sm_90 -fgpu-rdc -c %s -o %t.o 2>&1 | FileCheck %s --check-prefix=CMAKE
// CMAKE: error: gpubounds: the __managed__ variable Total cannot be in relocatable code that clang links

#ifdef SECOND
extern __managed__ int Total;
__global__ void second() { ++Total; }
int third() { return Total; }
#else

__managed__ int Total;
static __device__ int Step;
#ifdef CONSTANT
int *Kept = &Total;
#endif

__global__ void plain(int) { Total += Step; }
template <class T> __global__ void instance() {}

template <class T> struct Box {
  static constexpr int size() { return 1; }
};
template <class T> void operator<<(Box<T>, int) {}
template void operator<< <int>(Box<int>, int);

#define SHAPE(Grid, Block) << <Grid, Block>> >
using Nested = Box<Box<Box<int>> >;

int main() {
  int *Addresses[] = {&Total, &Total + 1};
  cudaMemcpyToSymbol(Step, Addresses[0], sizeof Step);
  plain << <1, 1 >> > (8 >> 1);
  plain<<<Box<Box<Box<int>> >::size(), 1 >> >(0);
  plain SHAPE(1, 2)(3);
  instance<Box<int>> <<
      <1, 1>>
      > ();
  static_assert(__LINE__ == 55);
}
#endif
