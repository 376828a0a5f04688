#include "Runtime/Report/Tolerance.h"
#include "Format/ReportKinds.h"

#include <algorithm>

namespace gpubounds {

constexpr uint64_t AllSites = ~uint64_t(0);

bool Tolerance::mayCover(const std::string &Subject) const {
  return std::any_of(std::begin(ReportKinds), std::end(ReportKinds),
                     [&](const ReportKindInfo &Kind) {
                       return Kind.From == ReportKindInfo::Check &&
                              Rules.covers(Kind.Name, {Subject});
                     });
}

void Tolerance::noteHostTexts(std::string_view Texts) {
  while (!Rules.empty() && !NamesHost && !Texts.empty()) {
    std::string One(Texts.substr(0, Texts.find('\0')));
    Texts.remove_prefix(std::min(One.size() + 1, Texts.size()));
    if (!mayCover(One))
      continue;
    NamesHost = true;
    // Graphs and repeated launches are then planned again.
    Memory.noteLoss();
  }
}

uint64_t Tolerance::coveredSites(const Kernel &K, uint64_t Counters) const {
  if (mayCover(K.Name) || mayCover(K.Symbol))
    return AllSites;
  uint64_t Bits = 0;
  for (size_t I = 0; I < K.Sites.size(); ++I)
    if (const Location &At = K.Sites[I].Where;
        mayCover(Location{At.File, At.Line}.str()))
      Bits |=
          abi::toleranceBit(Counters + (K.FirstCounter + I) * sizeof(uint64_t));
  return Bits;
}

uint64_t Tolerance::sitesOf(LoadedKernel &K) {
  if (Rules.empty())
    return 0;
  std::call_once(K.ToleratedOnce, [&] {
    K.Tolerated = coveredSites(*K.Described, K.In->Counters);
    // Which functions it calls is not known, nor where their counters are.
    if (K.Described->checks(AccessKind::Call))
      for (const Image *Other : Code.images())
        for (const Kernel &Function : Other->Described.Functions)
          if (coveredSites(Function, 0))
            K.Tolerated = AllSites;
  });
  return NamesHost ? AllSites : K.Tolerated;
}

} // namespace gpubounds
