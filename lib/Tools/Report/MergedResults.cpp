#include "Tools/Report/MergedResults.h"
#include "Format/Wording.h"
#include "Support/PlainText.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace gpubounds {

void MergedResults::add(JudgedKernel K) {
  std::string File =
      K.Accesses.empty() ? K.Where.File : K.Accesses[0].Where.File;
  JudgedKernel &Kept = Kernels[{K.Name, sys::path::filename(File).str()}];
  // A log says more than a binary does.
  if (!K.Where.Line && Kept.Where.Line)
    return;
  if (K.Where.Line && !Kept.Where.Line)
    Kept.Accesses.clear();
  Kept.Name = K.Name, Kept.Where = K.Where;
  for (std::string &Need : K.Needs)
    if (!is_contained(Kept.Needs, Need))
      Kept.Needs.push_back(std::move(Need));

  // Inlining and other architectures repeat an access. The weakest one counts.
  auto KeyOf = [](const JudgedAccess &A) {
    return std::tuple(sys::path::filename(A.Where.File), A.Where.Line,
                      A.Where.Column, StringRef(A.Description));
  };
  append_range(Kept.Accesses, K.Accesses);
  sort(Kept.Accesses, [&](auto &Left, auto &Right) {
    return std::pair(KeyOf(Left), Right.Result) <
           std::pair(KeyOf(Right), Left.Result);
  });
  Kept.Accesses.erase(unique(Kept.Accesses,
                             [&](auto &Left, auto &Right) {
                               return KeyOf(Left) == KeyOf(Right);
                             }),
                      Kept.Accesses.end());
}

/// What tells problems at one line apart.
static std::string subjectOf(const Problem &P) {
  // A free's headline has an address, which differs between runs.
  return !P.Kernel.empty() || P.Where.Line ? P.Kernel : P.Headline;
}

void MergedResults::add(std::vector<Problem> FromRuns,
                        std::vector<Problem> Foreseen) {
  std::set<std::pair<const Problem *, uint32_t>> ColumnsShown;
  // The words of a run lead, since they tell what did happen.
  std::multimap<int64_t, Problem &> ByTime;
  for (Problem &P : concat<Problem>(FromRuns, Foreseen))
    ByTime.emplace(P.Time, P);
  for (Problem &P : make_second_range(ByTime)) {
    // A run may not see the overflow that a build names as the cause.
    std::string Kind = P.Kind == name(ReportKind::IndexOverflow)
                           ? name(ReportKind::OutOfBounds)
                           : P.Kind;
    auto [It, IsNew] = Problems.try_emplace(
        {shortName(P.Where.File), P.Where.Line, Kind, subjectOf(P)}, P);
    Problem &Kept = It->second;
    bool IsOtherAccess = ColumnsShown.emplace(&Kept, P.Where.Column).second;
    if (IsNew)
      continue;
    Kept.Processes.merge(P.Processes);
    Kept.Ranks.merge(P.Ranks);
    Kept.NumAccesses += P.NumAccesses;
    Kept.IsForeseen |= P.IsForeseen;
    if (!IsOtherAccess)
      continue;
    Kept.Lines.push_back("and at column " + std::to_string(P.Where.Column) +
                         ": " + P.Headline);
    for (const std::string &Line : P.Lines)
      Kept.Lines.push_back("  " + Line);
  }
}

std::string MergedResults::locate(StringRef File) const {
  auto Within = [&](StringRef Folder) {
    SmallString<256> Path(File);
    sys::path::make_absolute(Folder, Path);
    sys::path::remove_dots(Path, /*remove_dot_dot=*/true);
    return std::string(Path);
  };
  for (const std::string &Folder : BuildFolders)
    if (sys::fs::exists(Within(Folder)))
      return Within(Folder);
  return Within(SourceRoot);
}

std::string MergedResults::shortName(StringRef File) const {
  std::string Path = File.empty() ? "" : locate(File);
  StringRef Rest = Path;
  return Rest.consume_front(SourceRoot) && Rest.consume_front("/") ? Rest.str()
                                                                   : Path;
}

std::optional<std::vector<std::string>>
MergedResults::read(StringRef File) const {
  constexpr uint64_t MostBytes = 16 << 20;
  std::string Path = locate(File);
  if (sys::fs::file_status Status; !sys::fs::status(Path, Status) &&
                                   sys::fs::is_regular_file(Status) &&
                                   Status.getSize() <= MostBytes)
    if (auto Read = MemoryBuffer::getFile(Path)) {
      std::vector<std::string_view> Lines =
          linesOf((*Read)->getBuffer().rtrim());
      return std::vector<std::string>(Lines.begin(), Lines.end());
    }
  return std::nullopt;
}

size_t MergedResults::count(Verdict V) const {
  size_t Count = 0;
  for (const JudgedKernel &K : make_second_range(Kernels))
    Count += count_if(K.Accesses, [&](auto &A) { return A.Result == V; });
  return Count;
}

std::vector<std::reference_wrapper<const Problem>>
MergedResults::inOrder() const {
  std::multimap<int64_t, const Problem &> ByTime;
  for (const Problem &P : make_second_range(Problems))
    ByTime.emplace(P.Time, P);
  auto All = make_second_range(ByTime);
  return {All.begin(), All.end()};
}

/// " (ranks 0-3, 6)", or nothing.
static std::string describeRanks(const std::set<int64_t> &Ranks) {
  std::string Text;
  for (int64_t Rank : Ranks)
    if (!Ranks.count(Rank - 1))
      Text += (Text.empty() ? "" : ", ") + std::to_string(Rank);
    else if (!Ranks.count(Rank + 1))
      Text += "-" + std::to_string(Rank);
  return Ranks.empty()
             ? ""
             : (Ranks.size() == 1 ? " (rank " : " (ranks ") + Text + ")";
}

std::string MergedResults::describeExtent(const Problem &P) {
  if (P.Processes.empty())
    return "found without running";
  std::string Text = "in " + std::to_string(P.Processes.size()) +
                     (P.Processes.size() == 1 ? " process" : " processes") +
                     describeRanks(P.Ranks);
  if (P.NumAccesses)
    Text += ", with " + std::to_string(P.NumAccesses) +
            (P.NumAccesses == 1 ? " bad access" : " bad accesses");
  return P.IsForeseen ? Text + "; also found without running" : Text;
}

std::string MergedResults::describeFaults() const {
  if (!HasJudged)
    return "nothing was checked";
  return countOf(Problems.size(), "fault") +
         (HasBadInput ? ", but some input was bad" : "");
}

} // namespace gpubounds
