// The driver's own allocations, copies and fills are checked as cudart's are.
// REQUIRES: gpu
// DEFINE: %{check} = FileCheck %s --implicit-check-not=gpubounds: --implicit-check-not=failed:
// RUN: %build -O2 -DKEEPS_FREED %s %driver -o %t.own
// RUN: env GPUBOUNDS_OPTIONS=halt_on_error=0 not %t.own 2>&1 | %{check} --check-prefixes=CHECK,KEPT
// RUN: %plain_build -O2 %s %driver -o %t.foreign
// RUN: env GPUBOUNDS_OPTIONS=halt_on_error=0 not %gpubounds run %t.foreign 2>&1 | %{check}
// RUN: %plain_build -O2 -DCUDA_API_PER_THREAD_DEFAULT_STREAM %s %driver -o %t.thread
// RUN: env GPUBOUNDS_OPTIONS=halt_on_error=0 not %gpubounds run %t.thread 2>&1 | %{check}

#include "../Inputs/Helpers.h"

#include <cuda.h>

/// \p Call takes a count, which fits up to \p Most.
#define LIMIT(Most, Call)                                                      \
  for (size_t Count : {size_t(Most), size_t(Most) + 1})                        \
  REQUIRE(int(Call) == (Count == (Most) ? 0 : CUDA_ERROR_INVALID_VALUE))

int main() {
  static char Host[4096];
  CUdeviceptr Plain, Managed, Pooled, Pitched;
  void *Pinned;
  size_t Pitch, Bytes;
  OK(cudaFree(nullptr));
  REQUIRE(!cuMemAlloc(&Plain, 400) &&
          !cuMemAllocManaged(&Managed, 404, CU_MEM_ATTACH_GLOBAL) &&
          !cuMemAllocAsync(&Pooled, 408, nullptr) &&
          !cuMemAllocHost(&Pinned, 100) &&
          !cuMemAllocPitch(&Pitched, &Pitch, 100, 3, 4));
  REQUIRE(!cuMemGetAddressRange(nullptr, &Bytes, Plain) && Bytes == 400);

  // CHECK: gpubounds: out-of-bounds write of 401 bytes in cuMemcpyHtoD{{$}}
  LIMIT(400, cuMemcpyHtoD(Plain, Host, Count));
  // CHECK: gpubounds: out-of-bounds write of 101 bytes in cuMemcpyDtoHAsync
  LIMIT(100, cuMemcpyDtoHAsync(Pinned, Plain, Count, nullptr));
  // CHECK: gpubounds: out-of-bounds read of 405 bytes in cuMemcpy{{$}}
  LIMIT(404, cuMemcpy(Pooled, Managed, Count));
  // CHECK: gpubounds: out-of-bounds write of 412 bytes in cuMemsetD32Async
  LIMIT(102, cuMemsetD32Async(Pooled, 0, Count, nullptr));
  // CHECK: gpubounds: out-of-bounds write of {{.*}} bytes in cuMemsetD2D16
  LIMIT(3, cuMemsetD2D16(Pitched, Pitch, 0, 50, Count));
  // CHECK: gpubounds: out-of-bounds read of {{.*}} bytes in cuMemcpy2D
  CUDA_MEMCPY2D Rows{0, 1, CU_MEMORYTYPE_DEVICE};
  Rows.srcDevice = Pitched, Rows.srcPitch = Pitch, Rows.WidthInBytes = 100;
  Rows.dstMemoryType = CU_MEMORYTYPE_HOST, Rows.dstHost = Host;
  Rows.dstPitch = 100;
  LIMIT(2, (Rows.Height = Count, cuMemcpy2D(&Rows)));
  // CHECK: gpubounds: out-of-bounds write of 401 bytes in cu{{.*}}Memset
  LIMIT(400, cudaMemset(reinterpret_cast<void *>(Plain), 0, Count));

#ifdef KEEPS_FREED
  // KEPT: gpubounds: use-after-free read of 4 bytes in cuMemcpyDtoD
  // KEPT:   freed by cuMemFreeAsync
  REQUIRE(!cuMemFreeAsync(Pooled, nullptr));
  REQUIRE(cuMemcpyDtoD(Plain, Pooled, 4) == CUDA_ERROR_INVALID_VALUE);
  // KEPT: gpubounds: double-free
  REQUIRE(!cuMemFree(Plain) && cuMemFree(Plain) == CUDA_ERROR_INVALID_VALUE);
#endif
  REQUIRE(!cuMemFree(Managed) && !cuMemFree(Pitched) && !cuMemFreeHost(Pinned));
}
