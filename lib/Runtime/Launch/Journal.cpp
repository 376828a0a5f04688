#include "Runtime/Launch/Journal.h"

namespace gpubounds {

void KernelFacts::pack(const LaunchRequest &Request, char *Into) const {
  std::string_view Packed = packedArguments(Request.Extra);
  if (!Request.Arguments) {
    size_t Count = Packed.copy(Into, numBytes());
    std::memset(Into + Count, 0, numBytes() - Count);
    return;
  }
  void **Next = Request.Arguments;
  for (auto [Offset, Size] : Params)
    // The driver refuses a null one.
    if (const void *Value = *Next++)
      std::memcpy(Into + Offset, Value, Size);
}

KernelFacts &Journal::factsOf(CUfunction Function, const char *Symbol) {
  std::vector<std::pair<uint32_t, uint32_t>> Params;
  for (size_t Offset = 0, Size = 0;
       Cuda.ParamInfo &&
       Cuda.ParamInfo(Function, Params.size(), &Offset, &Size) ==
           CUDA_SUCCESS &&
       Offset + Size <= LargestArguments;)
    Params.emplace_back(Offset, Size);
  std::lock_guard Locked(Lock);
  std::list<KernelFacts> &Alike = Facts[Symbol];
  for (KernelFacts &Known : Alike)
    if (Known.Params == Params)
      return Known;
  KernelFacts &New = Alike.emplace_back();
  New.Symbol = Symbol, New.Params = std::move(Params);
  return New;
}

/// A ring's next place has long left the cache.
static void prefetch(const void *Start, size_t Bytes) {
  for (size_t At = 0; At < Bytes + 64; At += 64)
    __builtin_prefetch(static_cast<const char *>(Start) + At, /*rw=*/1);
}

void Journal::add(const PastLaunch &Launch, const LaunchRequest *Request) {
  std::lock_guard Locked(Lock);
  if (Entries.empty())
    Entries.resize(NumEntries), Bytes.resize(NumBytes + LargestArguments);
  Entries[NextEntry++ % NumEntries] = {Launch, NextByte};
  prefetch(&Entries[NextEntry % NumEntries], sizeof Entries[0]);
  if (!Request)
    return;
  Launch.Of->pack(*Request, &Bytes[NextByte % NumBytes]);
  NextByte += Launch.Of->numBytes();
  prefetch(&Bytes[NextByte % NumBytes], 512);
}

std::vector<Suspect> Journal::all() {
  std::lock_guard Locked(Lock);
  std::vector<Suspect> All;
  for (uint64_t I = NextEntry - std::min(NextEntry, NumEntries); I < NextEntry;
       ++I) {
    const auto &[Launch, At] = Entries[I % NumEntries];
    All.push_back({Launch});
    if (Launch.Of && NextByte - At <= NumBytes)
      All.back().Arguments.assign(&Bytes[At % NumBytes], Launch.Of->numBytes());
  }
  return All;
}

} // namespace gpubounds
