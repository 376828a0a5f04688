#include "Runtime/Memory/LiveMemory.h"

#include <cerrno>
#include <sys/syscall.h>
#include <unistd.h>

namespace gpubounds {

bool isHostMemory(uint64_t Address) {
  // The kernel reads the signal set before it refuses the request.
  constexpr int NoSuchRequest = -1;
  constexpr uint64_t SetBytes = 8;
  int Saved = errno;
  bool IsReadable = syscall(SYS_rt_sigprocmask, NoSuchRequest,
                            Address & -SetBytes, nullptr, SetBytes) < 0 &&
                    errno == EINVAL;
  errno = Saved;
  return IsReadable;
}

/// The driver has two ways to say it, and either will do.
bool LiveMemory::isReachable(uint64_t Address) const {
  CUpointer_attribute Wanted[] = {CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
                                  CU_POINTER_ATTRIBUTE_ACCESS_FLAGS};
  uint64_t Mapped = 0, Access = 0;
  void *Into[] = {&Mapped, &Access};
  return Cuda.cuPointerGetAttributes(std::size(Wanted), Wanted, Into,
                                     Address) != CUDA_SUCCESS ||
         Mapped || Access;
}

PointerState LiveMemory::stateOf(const Allocation &A) {
  if (A.IsFreed)
    return PointerState::Freed;
  bool IsElsewhere = A.Device != From.Ordinal && A.Kind != MemoryKind::Pinned &&
                     A.Kind != MemoryKind::Managed;
  return IsElsewhere && !isReachable(A.Start) ? PointerState::OnOtherDevice
                                              : PointerState::Live;
}

bool LiveMemory::isStillGone(uint64_t Address) const {
  return !All.mayBeUndescribed() &&
         !(From.ReachesPageableMemory && isHostMemory(Address));
}

std::optional<Allocation> LiveMemory::goneFrom(uint64_t Address) {
  std::optional<Allocation> Gone = All.goneFrom(Address);
  return Gone && isStillGone(Address) ? Gone : std::nullopt;
}

void LiveMemory::locate(uint64_t Pointer, Buffer &Found) {
  if (!Recent)
    return MemoryMap::locate(Pointer, Found);
  const RecentAnswers::Answer &Known = Recent->find(Pointer);
  uint64_t Losses = All.numLosses();
  if (Known.Found.Pointer == Pointer && Known.NumLosses == Losses &&
      Known.Device == From.Ordinal &&
      Known.Found.Owner.Id == (Pointer ? idAt(Pointer) : 0)) {
    Found = Known.Found;
    return;
  }
  MemoryMap::locate(Pointer, Found);
  // The way back from host memory depends on the latest allocation.
  if (Found.Owner.Id ? Found.restsOnOwnerAlone(From.Ordinal)
                     : Found.State != PointerState::OnHost)
    Recent->keep({Found, Losses, From.Ordinal});
}

void LiveMemory::noteCapture(uint64_t Pointer) {
  Buffer B;
  if (locate(Pointer, B); B.State == PointerState::Live)
    All.regions().noteCapture(InGraph, Pointer, B.Owner);
}

} // namespace gpubounds
