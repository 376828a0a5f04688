// A program that asks the driver for a buffer's size is not told of the padding.
// RUN: %build -O2 %s -o %t -L%toolkit/lib64/stubs -lcuda
// RUN: %t 2>&1 | count 0

#include "../Inputs/Helpers.h"

#include <cuda.h>

int main() {
  char *Y = zeros<char>(1000);
  CUdeviceptr Start;
  size_t Bytes = 0, Again = 0;
  REQUIRE(cuMemGetAddressRange(&Start, &Bytes, CUdeviceptr(Y + 5)) == CUDA_SUCCESS);
  CUpointer_attribute Size = CU_POINTER_ATTRIBUTE_RANGE_SIZE;
  void *Into = &Again;
  REQUIRE(cuPointerGetAttributes(1, &Size, &Into, Start) == CUDA_SUCCESS);
  REQUIRE(Start == CUdeviceptr(Y) && Bytes == 1000 && Again == 1000);
}
