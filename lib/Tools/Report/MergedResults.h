// Verdicts and faults from many builds and runs, each counted once.
#pragma once

#include "Format/Descriptor.h"
#include "Format/ReportKinds.h"

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/raw_ostream.h"

#include <map>
#include <set>

namespace gpubounds {

struct JudgedAccess {
  Location Where;
  std::string Description, Reason, Source;
  Verdict Result = Verdict::Unchecked;
};

struct JudgedKernel {
  std::string Name;
  Location Where; ///< Its line is not known if only a binary told of it.
  std::vector<std::string> Needs;
  std::vector<JudgedAccess> Accesses;
};

struct LaunchedKernel {
  std::map<std::string, uint64_t> Launches; ///< By how they ran.
  /// Why some of them were not proved, besides its accesses' verdicts.
  std::set<std::string> Reasons;
};

/// Where an access fell, in bytes from its object's start.
struct Placement {
  std::string Object;
  int64_t Offset = 0, Bytes = 0, ObjectBytes = 0;
};

struct Problem {
  std::string Kind, Kernel, Source;
  Location Where;
  std::string Headline;
  std::vector<std::string> Lines;
  std::optional<Placement> Placed;
  /// Those that reported it. Empty if no run did.
  std::set<std::string> Processes;
  std::set<int64_t> Ranks;
  /// When it was first reported, in microseconds. The latest if it is not
  /// known.
  int64_t Time = INT64_MAX;
  uint64_t NumAccesses = 0;
  bool IsForeseen = false; ///< Whether a build or gpubounds verify found it.
};

class MergedResults {
public:
  void add(JudgedKernel K);
  /// Those of one kind, kernel and line become one. It needs BuildFolders
  /// whole, to know when two names are of one file.
  void add(std::vector<Problem> FromRuns, std::vector<Problem> Foreseen);

  /// The absolute path of \p File, which a compiler was given.
  std::string locate(llvm::StringRef File) const;
  /// \p File as short as SourceRoot allows.
  std::string shortName(llvm::StringRef File) const;
  std::string shortName(const Location &Where) const {
    return Location{shortName(Where.File), Where.Line, Where.Column}.str();
  }
  /// The lines of \p File, or nothing if it cannot be read.
  std::optional<std::vector<std::string>> read(llvm::StringRef File) const;
  size_t count(Verdict V) const;
  /// The earliest first, as the others may only follow from it.
  std::vector<std::reference_wrapper<const Problem>> inOrder() const;
  /// "in 2 processes, with 16 bad accesses", or "found without running".
  static std::string describeExtent(const Problem &P);
  /// "2 faults", with what keeps that from being the whole truth.
  std::string describeFaults() const;

  /// By name and file.
  std::map<std::pair<std::string, std::string>, JudgedKernel> Kernels;
  /// By file, line, kind and what else tells them apart.
  std::map<std::tuple<std::string, uint32_t, std::string, std::string>, Problem>
      Problems;
  std::map<std::string, uint64_t> Launches;       ///< By how they ran.
  std::map<std::string, LaunchedKernel> Launched; ///< By name.
  /// The names of kernels that a binary has with no verdicts.
  std::set<std::string> Unjudged;
  std::string SourceRoot;
  std::set<std::string> BuildFolders;
  bool HasBadInput = false;
  /// Whether any input tells of an access that was proved or checked.
  bool HasJudged = false;
};

void printSummary(const MergedResults &All, llvm::raw_ostream &Out);
void printSarif(const MergedResults &All, llvm::raw_ostream &Out);
void printHtml(const MergedResults &All, llvm::raw_ostream &Out);

} // namespace gpubounds
