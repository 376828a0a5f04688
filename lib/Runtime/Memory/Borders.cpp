#include "Runtime/Memory/Borders.h"
#include "Support/Arithmetic.h"

namespace gpubounds {

/// The memory that each of many such allocations takes.
static uint64_t footprintOf(uint64_t Bytes) {
  return Bytes > Page ? roundUp(Bytes, Page)
                      : Page / (Page / roundUp(Bytes, Granule));
}

Border borderFor(uint64_t Bytes, uint64_t Extra, MemoryKind Kind,
                 size_t NumLive) {
  // Beyond these, the padding would add up.
  constexpr size_t MostPadded = 1 << 15, MostPaddedDearly = 1 << 10;
  constexpr uint64_t CheapPercent = 7, Huge = uint64_t(1) << 56;
  if (!Bytes || Bytes > Huge || Extra > Huge)
    return Border::None;
  // A pool knows no pages, and a managed page that is not touched costs
  // nothing.
  bool IsCheap = Kind == MemoryKind::Pool ||
                 (Kind == MemoryKind::Managed && Bytes > Page / 2) ||
                 footprintOf(Bytes + Extra) * 100 <=
                     footprintOf(Bytes) * (100 + CheapPercent);
  // Two allocations of 1 MiB share a page only as long as they are not padded.
  bool SharesPage = Bytes + Extra <= Page / 2;
  if (NumLive < (IsCheap || Bytes < Page / 32 ? MostPadded
                 : SharesPage                 ? MostPaddedDearly
                                              : 0))
    return Border::Padded;
  return Bytes % Page == 0 && Kind != MemoryKind::Pool ? Border::Guarded
                                                       : Border::None;
}

std::shared_ptr<void> guardAt(uint64_t End, const Driver &Cuda) {
  CUdeviceptr Given = 0;
  if (RelaxedCapture Relaxed(Cuda);
      !Cuda.ReserveAddresses || !Cuda.FreeAddresses || End % Page ||
      Cuda.ReserveAddresses(&Given, Page, 0, End, 0) != CUDA_SUCCESS)
    return nullptr;
  std::shared_ptr<void> Guard(nullptr, [&Cuda, Given](void *) {
    RelaxedCapture Relaxed(Cuda);
    Cuda.FreeAddresses(Given, Page);
  });
  return Given == End ? Guard : nullptr;
}

} // namespace gpubounds
