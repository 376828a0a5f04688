// A fault that no check caught is traced to the launches that may have caused it.
// RUN: %plain_build -O2 -c %s -DFOREIGN -o %t.foreign.o
// RUN: %build -O2 %s %t.foreign.o -o %t
// RUN: not %t 2>&1 | FileCheck %s --implicit-check-not=earlier( --implicit-check-not=waitedFor(

// CHECK:      gpubounds: unchecked-fault that no check caught: CUDA_ERROR_ILLEGAL_ADDRESS
// CHECK-NEXT:   at {{.*}}unchecked-fault.cu:{{[0-9]+}} is only the messenger
// CHECK-NEXT:   launched since the last clean synchronisation
// CHECK-NEXT:     foreign(int*) at {{.*}}unchecked-fault.cu:{{[0-9]+}} as <<<1, 2>>>: unchecked, as it was not built with gpubounds
// CHECK-NEXT:     innocent(int*) at {{.*}}: proved

// A trap is the program's own doing.
// RUN: %t trap 2>&1 | count 0

#ifdef FOREIGN
__global__ void foreign(int *Y) { Y[1l << 36] = 1; }
const void *foreignKernel() { return reinterpret_cast<const void *>(foreign); }
#else
#include "../Inputs/Helpers.h"

const void *foreignKernel();
KERNEL earlier(int *Y) { *Y = 1; }
KERNEL waitedFor(int *Y) { *Y = 1; }
KERNEL innocent(int *Y) { *Y = 1; }
KERNEL trap() { __builtin_trap(); }

int main(int Count, char **) {
  if (Count > 1) {
    trap<<<1, 1>>>();
    return cudaDeviceSynchronize() == cudaSuccess;
  }
  int *Y = zeros(1);
  cudaStream_t Stream;
  OK(cudaStreamCreate(&Stream));
  earlier<<<1, 1>>>(Y);
  finish();
  waitedFor<<<1, 1, 0, Stream>>>(Y);
  OK(cudaStreamSynchronize(Stream));
  // However many launches there are, they do not crowd the culprit out.
  for (int I = 0; I < 5000; ++I)
    innocent<<<1, 1>>>(Y);
  void *Values[] = {&Y};
  cudaLaunchKernel(foreignKernel(), 1, 2, Values);
  cudaDeviceSynchronize();
}
#endif
