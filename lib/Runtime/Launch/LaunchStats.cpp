#include "Runtime/Launch/LaunchStats.h"
#include "Runtime/Report/Output.h"

#include <algorithm>
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

namespace gpubounds {

bool LaunchKind::operator<(const LaunchKind &Other) const {
  return std::tie(In, Name, Described, How, HadUnknownPointer, Why) <
         std::tie(Other.In, Other.Name, Other.Described, Other.How,
                  Other.HadUnknownPointer, Other.Why);
}

LaunchStats::LaunchStats() {
  const char *Path = secure_getenv(TallyVariable);
  int File = Path ? open(Path, O_RDWR | O_CLOEXEC) : -1;
  if (File < 0)
    return;
  // If gpubounds run has ended, the path may lead to any other file.
  if (struct stat Facts{};
      fcntl(File, F_GET_SEALS) == (F_SEAL_GROW | F_SEAL_SHRINK) &&
      !fstat(File, &Facts) && Facts.st_size == sizeof(Tally))
    if (void *Mapped = mmap(nullptr, sizeof(Tally), PROT_READ | PROT_WRITE,
                            MAP_SHARED, File, 0);
        Mapped != MAP_FAILED)
      Shared = static_cast<Tally *>(Mapped);
  close(File);
}

void trace(Ran How, const std::string &Name, const std::string &WhyFull) {
  print(std::string("gpubounds-trace: ") + name(How) + " " + Name +
        (How == Ran::Full && !WhyFull.empty() ? ": " + WhyFull : "") + "\n");
}

uint64_t streamKey(uint64_t Stream) {
  if (Stream == uintptr_t(CU_STREAM_PER_THREAD))
    return pthread_self();
  return Stream == uintptr_t(CU_STREAM_LEGACY) ? 0 : Stream;
}

LaunchStats::Entry &LaunchStats::entry(const LaunchKind &Kind) {
  std::lock_guard Locked(Lock);
  auto [It, IsNew] = Entries.try_emplace(Kind);
  if (IsNew) {
    It->second.Kind = &It->first;
    It->second.How = Kind.How, It->second.Why = Kind.Why;
    It->second.CleanUpTo = &Clean[Kind.In].WholeDevice;
  }
  return It->second;
}

void LaunchStats::note(Entry &E, const Place &Where, const LaunchConfig &Config,
                       uint64_t Count) {
  constexpr auto Relaxed = std::memory_order_relaxed;
  E.Count.fetch_add(Count, Relaxed);
  if (Shared)
    Shared->add(E.How, E.Why, E.Kind->Name, Count);
  uint64_t Stream = streamKey(uintptr_t(Config.Stream)),
           Now = Period.load(Relaxed);
  uint64_t Then = E.Period.load(Relaxed);
  // Once it is in two streams, waiting for either tells nothing.
  if (Stream != E.Stream.load(Relaxed))
    E.Stream.store(Then > E.CleanUpTo->load(Relaxed) ? WholeDevice : Stream,
                   Relaxed);
  if (Then == Now || E.IsBusy.test_and_set(std::memory_order_acquire))
    return;
  E.Last = {Where, Config, ++NumNoted};
  E.Period.store(Now, Relaxed);
  E.IsBusy.clear(std::memory_order_release);
}

void LaunchStats::noteLate() {
  if (Shared)
    Shared->add(Ran::Unchecked, Loss::AtExit, "an exit handler", 1);
  else if (!HasToldLate.exchange(true))
    print(std::string("gpubounds summary: a launch ran unchecked, as ") +
          explain(Loss::AtExit) + "\n");
}

std::vector<std::pair<const char *, uint64_t>> LaunchStats::leeway() const {
  std::vector<std::pair<const char *, uint64_t>> Counts;
  for (size_t Rule = 0; Rule < NumBoundsRules; ++Rule)
    if (uint64_t Count = ByRule[Rule])
      Counts.emplace_back(name(BoundsRule(Rule)), Count);
  return Counts;
}

void LaunchStats::synchronised(CUcontext In, uint64_t Stream, uint64_t Ended) {
  constexpr size_t MostStreams = 4096;
  std::lock_guard Locked(Lock);
  Marks &Own = Clean[In];
  if (Stream == WholeDevice || Own.ByStream.size() == MostStreams)
    Own.ByStream.clear();
  if (Stream == WholeDevice)
    Own.WholeDevice = Ended;
  else
    Own.ByStream[streamKey(Stream)] = Ended;
}

std::vector<LaunchStats::Line> LaunchStats::all() {
  std::lock_guard Locked(Lock);
  std::vector<Line> Lines;
  for (auto &[Kind, E] : Entries) {
    while (E.IsBusy.test_and_set(std::memory_order_acquire))
      sched_yield();
    if (E.Period)
      Lines.push_back({Kind, E.Count, E.Period, E.Stream, E.Last});
    E.IsBusy.clear(std::memory_order_release);
  }
  return Lines;
}

bool LaunchStats::hasEnded(CUcontext In, uint64_t Stream, uint64_t During) {
  std::lock_guard Locked(Lock);
  Marks &Own = Clean[In];
  auto InStream = Own.ByStream.find(Stream);
  return During <= Own.WholeDevice ||
         (InStream != Own.ByStream.end() && During <= InStream->second);
}

std::vector<LaunchStats::Line> LaunchStats::since(CUcontext In) {
  std::vector<Line> Lines = all();
  auto HasEnded = [&](const Line &L) {
    return (In && L.Kind.In != In) || hasEnded(L.Kind.In, L.Stream, L.Period);
  };
  Lines.erase(std::remove_if(Lines.begin(), Lines.end(), HasEnded),
              Lines.end());
  return Lines;
}

} // namespace gpubounds
