#include "Memory.h"

#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/MathExtras.h"

#include <atomic>
#include <cstdarg>
#include <cstring>
#include <dlfcn.h>
#include <map>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

using llvm::alignTo;

namespace cudadouble {
namespace {

constexpr size_t DevicePage = 2 << 20;

/// First fit with no headers, so that blocks touch and addresses come back.
template <size_t Capacity, size_t Alignment> class Arena {
public:
  char *take(size_t Size) {
    if (Size > Capacity)
      return nullptr;
    Size = alignTo(Size, Alignment);
    for (auto [Offset, Room] : Free) {
      if (Room < Size)
        continue;
      if (!mapUpTo(Offset + Size))
        return nullptr;
      Free.erase(Offset);
      if (Room > Size)
        Free[Offset + Size] = Room - Size;
      Used[Base + Offset] = Size;
      return Base + Offset;
    }
    return nullptr;
  }

  bool give(char *Start) {
    auto Block = Used.extract(Start);
    if (!Block)
      return false;
    auto It = Free.emplace(Start - Base, Block.mapped()).first;
    mergeWithNext(It);
    if (It != Free.begin())
      mergeWithNext(std::prev(It));
    return true;
  }

  size_t room() const {
    size_t Total = 0;
    for (auto [Offset, Room] : Free)
      Total += Room;
    return Total;
  }

  bool spans(uintptr_t Address) const {
    return Address + DevicePage - uintptr_t(Base) < Capacity + 2 * DevicePage;
  }

private:
  void mergeWithNext(std::map<size_t, size_t>::iterator It) {
    if (auto Next = Free.extract(It->first + It->second))
      It->second += Next.mapped();
  }

  // As on a GPU, a near miss goes unnoticed and a far one faults.
  bool mapUpTo(size_t End) {
    if (End <= Mapped)
      return true;
    End = alignTo(End, DevicePage);
    if (mprotect(Base + Mapped, End - Mapped, PROT_READ | PROT_WRITE))
      return false;
    Mapped = End;
    return true;
  }

  char *Base = reserve(Capacity + 2 * DevicePage, PROT_NONE) + DevicePage;
  size_t Mapped = 0;
  std::map<size_t, size_t> Free{{0, Capacity}};
  std::map<char *, size_t> Used;
};

using DeviceArena = Arena<DeviceBytes, Granule>;
using HeapArena = Arena<8 << 20, 16>;
using Registry = std::map<const void *, Allocation>;

unsigned long long NextBufferId = 1;

Registry::iterator discard(Registry::iterator It) {
  const Allocation &A = It->second;
  if (A.Kind == MemoryKind::Pinned)
    munmap(A.Start, A.Size);
  else if (A.Kind == MemoryKind::Device || A.Kind == MemoryKind::Managed)
    immortal<DeviceArena>().give(A.Start);
  return immortal<Registry>().erase(It);
}

bool isValidRange(const void *Address, size_t Size, bool MustBeKnown) {
  const Allocation *A = findAllocation(Address);
  if (!A)
    return Address && !MustBeKnown;
  return Size <= A->Size - (static_cast<const char *>(Address) - A->Start);
}

} // namespace

char *reserve(size_t Size, int Protection) {
  void *Start = mmap(nullptr, Size, Protection,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (Start == MAP_FAILED)
    llvm::reportFatalUsageError("cuda-double: out of address space");
  return static_cast<char *>(Start);
}

cudaError_t allocate(void **Result, size_t Size, MemoryKind Kind, Context &C) {
  if (!Result)
    return cudaErrorInvalidValue;
  *Result = nullptr;
  if (!Size)
    return cudaSuccess;
  void *Start = Kind == MemoryKind::Pinned
                    ? mmap(nullptr, Size, PROT_READ | PROT_WRITE,
                           MAP_SHARED | MAP_ANONYMOUS, -1, 0)
                    : immortal<DeviceArena>().take(Size);
  if (!Start || Start == MAP_FAILED)
    return cudaErrorMemoryAllocation;
  adopt(Start, Size, Kind, C);
  *Result = Start;
  return cudaSuccess;
}

void adopt(void *Start, size_t Size, MemoryKind Kind, Context &C) {
  immortal<Registry>()[Start] = {static_cast<char *>(Start), Size, Kind, &C,
                                 NextBufferId++};
}

cudaError_t release(void *Start, MemoryKind Kind) {
  if (!Start)
    return cudaSuccess;
  auto It = immortal<Registry>().find(Start);
  if (It == immortal<Registry>().end())
    return cudaErrorInvalidValue;
  MemoryKind Actual = It->second.Kind;
  if (Kind != (Actual == MemoryKind::Managed ? MemoryKind::Device : Actual))
    return cudaErrorInvalidValue;
  discard(It);
  return cudaSuccess;
}

void releaseAll(Context &C) {
  Registry &All = immortal<Registry>();
  for (auto It = All.begin(); It != All.end();)
    It = It->second.Owner == &C ? discard(It) : std::next(It);
}

const Allocation *findAllocation(const void *Address) {
  Registry &All = immortal<Registry>();
  auto It = All.upper_bound(Address);
  if (It == All.begin())
    return nullptr;
  const Allocation &A = std::prev(It)->second;
  return Address < A.Start + A.Size ? &A : nullptr;
}

cudaError_t copy(void *To, const void *From, size_t Size, cudaMemcpyKind Kind) {
  if (!Size)
    return cudaSuccess;
  bool Both = Kind == cudaMemcpyDeviceToDevice;
  if (!isValidRange(To, Size, Both || Kind == cudaMemcpyHostToDevice) ||
      !isValidRange(From, Size, Both || Kind == cudaMemcpyDeviceToHost))
    return cudaErrorInvalidValue;
  std::memmove(To, From, Size);
  return cudaSuccess;
}

cudaError_t fill(void *To, int Byte, size_t Size) {
  if (!Size)
    return cudaSuccess;
  if (!isValidRange(To, Size, /*MustBeKnown=*/true))
    return cudaErrorInvalidValue;
  // Dropping pages zeroes them, so tests of 64-bit offsets need little memory.
  auto *Bytes = static_cast<char *>(To);
  if (!Byte && Size >= 2 * DevicePage &&
      findAllocation(To)->Kind == MemoryKind::Device) {
    size_t Head = -reinterpret_cast<uintptr_t>(To) % DevicePage;
    size_t Whole = llvm::alignDown(Size - Head, DevicePage);
    if (madvise(Bytes + Head, Whole, MADV_DONTNEED) == 0) {
      std::memset(Bytes, 0, Head);
      Bytes += Head + Whole;
      Size -= Head + Whole;
    }
  }
  std::memset(Bytes, Byte, Size);
  return cudaSuccess;
}

size_t freeDeviceBytes() { return immortal<DeviceArena>().room(); }

void *heapAllocate(size_t Size) {
  // The GPU's blocks have a header between them.
  constexpr size_t Header = 32;
  return Size && Size < DeviceBytes ? immortal<HeapArena>().take(Size + Header)
                                    : nullptr;
}

bool heapRelease(void *Start) {
  return !Start || immortal<HeapArena>().give(static_cast<char *>(Start));
}

} // namespace cudadouble

/// The host cannot read a real GPU's memory. This is how gpubounds tries to.
long syscall(long Number, ...) noexcept {
  using namespace cudadouble;
  long A[6];
  va_list Rest;
  va_start(Rest, Number);
  for (long &Argument : A)
    Argument = va_arg(Rest, long);
  va_end(Rest);
  if (Number == SYS_rt_sigprocmask && (immortal<DeviceArena>().spans(A[1]) ||
                                       immortal<HeapArena>().spans(A[1]))) {
    errno = EFAULT;
    return -1;
  }
  // A guarded static would wait for another thread by calling this again.
  static std::atomic<decltype(&syscall)> Real;
  if (!Real)
    Real = reinterpret_cast<decltype(&syscall)>(dlsym(RTLD_NEXT, "syscall"));
  return Real.load()(Number, A[0], A[1], A[2], A[3], A[4], A[5]);
}
