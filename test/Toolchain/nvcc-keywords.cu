// nvcc's keywords reach the PTX of a kernel and of its checked variant.
// DEFINE: %{nvcc} = %prefix/bin/gpubounds-nvcc -arch=sm_90 -Xcompiler -Werror
// RUN: %{nvcc} -ptx %s -o - | FileCheck %s --check-prefixes=CHECK,VARIANT --implicit-check-not=77777
// RUN: %{nvcc} -c %s -o %t.o -Rpass=gpubounds 2>&1 | FileCheck %s --check-prefix=VERDICT
//
// They do without checks too, as under CMake's -DGPUBOUNDS=OFF.
// RUN: %prefix/bin/gpubounds-clang++ -arch=sm_90 -ptx %s -o - | FileCheck %s --implicit-check-not=__gpubounds
//
// RUN: not %{nvcc} -w -arch=sm_80 -ptx %s -o %t 2>&1 | FileCheck %s --check-prefix=OLD
// OLD: error: gpubounds: __cluster_dims__ of void clustered<4>(int*) needs sm_90 or later
// RUN: not %plain_cuda -include %prefix/include/gpubounds/nvcc.h -fsyntax-only %s 2>&1 | FileCheck %s --check-prefix=BARE
// BARE: error: this keyword of nvcc's needs the gpubounds plugin

// CHECK: .attribute(.managed) .align 4 .u32 Shared = 3;
__managed__ int Shared = 3;
// CHECK: .shared .align 8 .b8 {{.*}}Dependent[80];
// CHECK: .shared .align 4 .b8 {{.*}}Plain[20];

// CHECK-LABEL: .entry _Z9clusteredILi4EEvPi(
// CHECK:       .explicitcluster
// CHECK-NEXT:  .reqnctapercluster 4, 2, 1
template <int Size> __global__ void __cluster_dims__(Size, 2) clustered(int *Y) { Y[*Y] = Shared; }
template __global__ void clustered<4>(int *);

// CHECK-LABEL: .entry sized(
// CHECK:       .reqntid 64, 2, 1
// CHECK-NEXT:  .reqnctapercluster 2, 1, 1
// CHECK-NEXT:  .blocksareclusters
extern "C" __global__ void __block_size__((64, 2, 1), (2, 1, 1)) sized(int *Y) {
  // The launch's own numbers would prove it.
  // VERDICT: gpubounds: checked: write of 4 bytes in Y, in kernel sized
  Y[threadIdx.x] = 1;
}

// CHECK-LABEL: .entry limited(
// CHECK:       .maxnreg 40
extern "C" __global__ void __maxnreg__(40) limited(int *Y);
extern "C" __global__ void limited(int *Y) { Y[*Y] = 1; }

// CHECK-LABEL: .entry bounded(
// CHECK:       .maxclusterrank 4
extern "C" __global__ void __launch_bounds__(128, 2, 4) bounded(int *Y) { Y[*Y] = 1; }

// No constructor runs, and a type that is never looked into has its size.
template <class T> struct Constructed {
  __device__ Constructed() { Values[0] = 77777; }
  T Values[5];
};
template <class T> __global__ void constructs(void **Y) {
  __shared__ Constructed<T> Dependent[2];
  __shared__ Constructed<int> Plain;
  Y[0] = &Dependent, Y[1] = &Plain;
}
template __global__ void constructs<double>(void **);

// VARIANT-LABEL: .entry __gpubounds_full_{{[0-9]+}}__Z9clusteredILi4EEvPi(
// VARIANT:       .reqnctapercluster 4, 2, 1
// VARIANT-LABEL: .entry __gpubounds_residual_{{[0-9]+}}_sized(
// VARIANT:       .blocksareclusters
// VARIANT-LABEL: .entry __gpubounds_full_{{[0-9]+}}_limited(
// VARIANT:       .maxnreg 40
// VARIANT-LABEL: .entry __gpubounds_full_{{[0-9]+}}_bounded(
// VARIANT:       .maxclusterrank 4

void launch(int *Y) { sized<<<3>>>(Y); }
