// The recipe of docs/pools.md, in a file that is built without the plugin.
// REQUIRES: gpu
// RUN: %build -O2 -c -DKERNEL_ONLY %s -o %t.kernel.o
// RUN: %plain_build -O2 -fPIE -pie -I%prefix/include %s %t.kernel.o %driver -o %t
// RUN: %t
// RUN: not %gpubounds run %t 2>&1 | FileCheck %s
// CHECK: gpubounds: out-of-bounds write of 4 bytes in kernel set(
// CHECK:   the region 'scratch', 4000000 bytes

#include "../Inputs/Helpers.h"

void launch(void *Y, int At);

#ifdef KERNEL_ONLY
KERNEL set(int *Y, int At) { Y[At] = 1; }
void launch(void *Y, int At) { set<<<1, 1>>>(static_cast<int *>(Y), At); }
#else
#include <cuda.h>
#include <gpubounds/gpubounds.h>

class Pool {
public:
  Pool() { REQUIRE(!cuMemAddressReserve(&Start, 1 << 30, 0, 0, 0)); }

  void *take(size_t Bytes) {
    void *Part = reinterpret_cast<void *>(Start + Used);
    for (Used += (Bytes + 127) / 128 * 128; Used > Mapped;)
      mapMore();
    gpubounds_region_add(Part, Bytes, "scratch");
    return Part;
  }
  void giveBack(void *Part) {
    gpubounds_region_remove(Part);
    Used = CUdeviceptr(Part) - Start;
  }

private:
  void mapMore() {
    constexpr size_t Page = 2 << 20;
    CUmemGenericAllocationHandle Memory;
    CUmemAllocationProp Kind{CU_MEM_ALLOCATION_TYPE_PINNED};
    Kind.location = {CU_MEM_LOCATION_TYPE_DEVICE, 0};
    CUmemAccessDesc Access{Kind.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    REQUIRE(!cuMemCreate(&Memory, Page, &Kind, 0) &&
            !cuMemMap(Start + Mapped, Page, 0, Memory, 0) &&
            !cuMemSetAccess(Start + Mapped, Page, &Access, 1));
    Mapped += Page;
  }

  CUdeviceptr Start = 0;
  size_t Used = 0, Mapped = 0;
};

int main() {
  OK(cudaFree(nullptr));
  Pool Scratch;
  launch(Scratch.take(400), 99);
  void *Small = Scratch.take(40);
  launch(Small, 9);
  Scratch.giveBack(Small);
  // It spans two mappings.
  void *Large = Scratch.take(4000000);
  launch(Scratch.take(400), 99);
  launch(Large, 999999);
  finish();
  launch(Large, 1000000);
  finish();
}
#endif
