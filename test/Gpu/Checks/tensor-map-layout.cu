// The hardware is the oracle for what gpubounds reads in a tensor map.
// REQUIRES: hopper
// RUN: %plain_build -O2 -I%S/../../../lib %s %driver -o %t && %t

#include "../Inputs/Helpers.h"
#include "Format/TensorMap.h"

#include <cuda.h>
#include <random>
#include <string_view>

using gpubounds::abi::TensorMap;

constexpr unsigned SharedBytes = 32768, GlobalBytes = 1 << 20;
struct Corner {
  TensorMap::Corner At;
};

/// Loads a box of ones and zeros over twos, and stores threes in its place.
KERNEL copy(const __grid_constant__ CUtensorMap Map, Corner C, unsigned Moved, unsigned *End) {
  __shared__ __align__(1024) char Tile[SharedBytes];
  __shared__ unsigned long long Arrived;
  unsigned At = __cvta_generic_to_shared(Tile), Barrier = __cvta_generic_to_shared(&Arrived), IsDone = 0;
  memset(Tile, 2, SharedBytes);
  asm volatile("mbarrier.init.shared::cta.b64 [%0], 1; fence.proxy.async;"
               "mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;"
               "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes [%2], [%3, {%4, %5, %6}], [%0];"
               ::"r"(Barrier), "r"(Moved), "r"(At), "l"(&Map), "r"(C.At[0]), "r"(C.At[1]), "r"(C.At[2]) : "memory");
  for (long long Start = clock64(); !IsDone && clock64() - Start < 10000000;)
    asm volatile("{.reg .pred p; mbarrier.test_wait.parity.shared::cta.b64 p, [%1], 0; selp.u32 %0, 1, 0, p;}" : "=r"(IsDone) : "r"(Barrier) : "memory");
  for (*End = IsDone ? SharedBytes : 0; *End && Tile[*End - 1] == 2;)
    --*End;
  memset(Tile, 3, SharedBytes);
  asm volatile("fence.proxy.async; cp.async.bulk.tensor.3d.global.shared::cta.bulk_group [%0, {%1, %2, %3}], [%4];"
                 "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;"
                 ::"l"(&Map), "r"(C.At[0]), "r"(C.At[1]), "r"(C.At[2]), "r"(At) : "memory");
}

int main() {
  std::mt19937 Random(1);
  auto UpTo = [&](unsigned Most) { return unsigned(1 + Random() % Most); };
  char *Y = zeros<char>(GlobalBytes);
  unsigned *End = zeros<unsigned>(1), NumWrong = 0, NumWritten = 0;
  std::vector<char> Seen(GlobalBytes);
  const unsigned BytesOf[] = {1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4};
  for (int Round = 0; Round < 300; ++Round) {
    unsigned Type = Round % 13, Element = BytesOf[Type], Swizzle = UpTo(4) - 1, Unit = 16 / Element;
    cuuint64_t Sizes[] = {UpTo(40), UpTo(12), UpTo(6)}, Row = (Sizes[0] * Element / 16 + UpTo(3)) * 16,
               Strides[] = {Row, Row * (Sizes[1] + UpTo(2) - 1)};
    cuuint32_t Box[] = {UpTo(Swizzle ? 1 << Swizzle : 8) * Unit, UpTo(9), UpTo(4)}, Steps[] = {1, Round % 3 ? 1 : UpTo(3), 1};
    CUtensorMap Map;
    REQUIRE(!cuTensorMapEncodeTiled(&Map, CUtensorMapDataType(Type), 3, Y, Sizes, Strides, Box, Steps, {}, CUtensorMapSwizzle(Swizzle), {}, {}));
    TensorMap Read;
    memcpy(&Read, &Map, sizeof Read);
    REQUIRE(Read.Address == size_t(Y) && Read.elementBytes() == Element);
    REQUIRE(Read.span(false) == (Sizes[2] - 1) * Strides[1] + (Sizes[1] - 1) * Row + Sizes[0] * Element);

    Corner C{{int((UpTo(3) - 1) * Unit), int(UpTo(10) - 1), int(UpTo(4) - 1)}};
    OK(cudaMemset(Y, 1, GlobalBytes));
    copy<<<1, 1>>>(Map, C, Read.boxBytes(), End);
    finish();
    OK(cudaMemcpy(Seen.data(), Y, GlobalBytes, cudaMemcpyDeviceToHost));
    std::string_view Text(Seen.data(), Read.span(true) + 4096);
    size_t Last = Text.rfind(3) + 1, First = Last ? Text.find(3) : 0;
    TensorMap::Reach Said = Read.reach(C.At, true);
    NumWritten += Last != 0;
    // A swizzle may leave the end of the last row alone.
    unsigned Used = fetch(End), Spare = Swizzle ? (16 << Swizzle) - 16 : 0;
    if (Said.First != First || Said.End != Last || Used > Read.sharedBytes() || Used + Spare < Read.sharedBytes())
      ++NumWrong, printf("type %u, swizzle %u, box %u %u %u, step %u: shared %u for %u, global %zu to %zu for %zu to %zu\n", Type, Swizzle, Box[0], Box[1], Box[2],
                         Steps[1], Used, unsigned(Read.sharedBytes()), First, Last, size_t(Said.First), size_t(Said.End));
  }
  REQUIRE(!NumWrong && NumWritten > 50);
}
