#include "Runtime/Report/HostText.h"
#include "Format/Wording.h"
#include "Runtime/Memory/LiveMemory.h"
#include "Runtime/Report/Output.h"

namespace gpubounds {

Report HostText::start(ReportKind Kind, const std::string &What,
                       const CudaCall &Call) {
  Report R{Kind, What + " in " + Call.Name};
  R.Facts.set("call", R.Subjects.emplace_back(Call.Name));
  R.addPlace("called", "called", Sites.describe(Sites.here(*Call.Where, 2)));
  return R;
}

Report HostText::badFree(const FreeCall &Call,
                         const std::optional<Allocation> &A) {
  uint64_t Pointer = Call.Pointer;
  bool IsStart = A && A->Start == Pointer;
  Report R = start(IsStart && A->IsFreed ? ReportKind::DoubleFree
                                         : ReportKind::InvalidFree,
                   " of " + hex(Pointer), Call);
  R.Facts.set("address", hex(Pointer));
  if (!A)
    R.Lines.emplace_back(isHostMemory(Pointer)
                             ? "the pointer is to ordinary host memory, which "
                               "CUDA did not allocate"
                             : "the pointer is in no allocation; it may not be "
                               "initialised, or was freed long ago");
  else if (!IsStart)
    R.Lines.emplace_back("the pointer is not the one that the allocation gave");
  else if (A->IsFreed)
    R.Lines.emplace_back("the pointer was freed already");
  else if (!A->IsSeen)
    R.Lines.emplace_back("this call cannot free such memory; it may be a "
                         "symbol's, or registered");
  else
    R.Lines.push_back(
        std::string("free this memory with ") +
        (A->Kind == MemoryKind::Pinned ? "cudaFreeHost" : "cudaFree"));
  if (A)
    addAllocation(R, "the pointer", Pointer, *A, Memory, Sites);
  return R;
}

Report HostText::badPart(const CudaCall &Call, const Buffer &Parent,
                         uint64_t Bytes) {
  Report R = start(ReportKind::OutOfBounds,
                   " part of " + countOf(Bytes, "byte"), Call);
  R.Facts.set("access", std::string(name(AccessKind::Part)))
      .set("bytes", Bytes)
      .set("address", hex(Parent.Pointer));
  R.Lines.push_back(
      "it " + describe({AccessKind::Part, int64_t(Parent.Pointer - Parent.Low),
                        Bytes, 0, Parent.High - Parent.Low},
                       {ObjectKind::Buffer, Parent.By == BoundsRule::Part
                                                ? "the part around it"
                                                : "its buffer"},
                       /*HasHappened=*/false));
  addAllocation(R, "the part", Parent.Pointer, Parent.Owner, Memory, Sites);
  return R;
}

Report HostText::badTransfer(const CudaCall &Call, const Span &S,
                             const std::optional<Allocation> &A) {
  uint64_t Base = uintptr_t(S.Base);
  AccessKind Access = S.IsWritten ? AccessKind::Write : AccessKind::Read;
  std::string Side = S.IsWritten ? "the destination" : "the source";
  bool IsNull = Base < abi::NullPage, IsOnHost = !A && isHostMemory(Base);
  bool IsFreed = A && A->IsFreed && A->holds(Base);
  Report R =
      start(IsNull     ? ReportKind::NullPointer
            : IsFreed  ? ReportKind::UseAfterFree
            : IsOnHost ? ReportKind::HostPointer
                       : ReportKind::OutOfBounds,
            std::string(" ") + name(Access) + " of " + countOf(S.Bytes, "byte"),
            Call);
  R.Facts.set("access", std::string(name(Access)))
      .set("bytes", S.Bytes)
      .set("address", hex(Base + S.Offset));
  if (IsNull)
    R.Lines.push_back(Side + " is null");
  else if (IsFreed)
    R.Lines.push_back(Side + " was freed");
  else if (IsOnHost)
    R.Lines.push_back(
        Side +
        " is in pageable host memory, but the call takes it for device memory");
  else if (!A)
    R.Lines.push_back(Side + ", " + hex(Base) + ", is in no allocation");
  else
    R.Lines.push_back(
        "it " +
        describe(
            {Access, Wide(Base - A->Start) + S.Offset, S.Bytes, 0, A->Bytes},
            {ObjectKind::Buffer,
             A->holds(Base) ? Side + "'s buffer" : "the nearest buffer"},
            /*HasHappened=*/false));
  if (A)
    addAllocation(R, Side, Base, *A, Memory, Sites);
  else
    addFailedAllocation(R, Memory, Sites);
  return R;
}

Report HostText::badOperand(const CudaCall &Call, const LibraryOperand &O,
                            const Buffer &Reach) {
  Wide Far = Wide(O.Count - 1) * O.Stride, Offset = std::min<Wide>(Far, 0),
       Bytes = (Far < 0 ? -Far : Far) + O.Bytes;
  AccessKind Access = O.IsWritten ? AccessKind::Write : AccessKind::Read;
  bool IsNull = Reach.State == PointerState::Null,
       IsFreed = Reach.State == PointerState::Freed,
       IsOnHost = Reach.State == PointerState::OnHost;
  Report R = start(
      IsNull     ? ReportKind::NullPointer
      : IsFreed  ? ReportKind::UseAfterFree
      : IsOnHost ? ReportKind::HostPointer
                 : ReportKind::OutOfBounds,
      std::string(" ") + name(Access) + " of " + countOf(Bytes, "byte"), Call);
  R.Facts.set("access", std::string(name(Access)))
      .set("bytes", Bytes)
      .set("address", hex(Reach.Pointer))
      .set("operand", std::string(O.Name));
  std::string Name = O.Name;
  R.Lines.push_back(IsNull    ? Name + " is null"
                    : IsFreed ? Name + " was freed"
                    : IsOnHost
                        ? Name + " is in pageable host memory"
                        : "by the sizes in the call, it " +
                              describe({Access, Offset, Bytes,
                                        int64_t(Reach.Pointer - Reach.Low),
                                        int64_t(Reach.High - Reach.Pointer)},
                                       {ObjectKind::Buffer, Name},
                                       /*HasHappened=*/false));
  if (Reach.Owner.Id)
    addAllocation(R, Name, Reach.Pointer, Reach.Owner, Memory, Sites);
  else
    addFailedAllocation(R, Memory, Sites);
  return R;
}

} // namespace gpubounds
