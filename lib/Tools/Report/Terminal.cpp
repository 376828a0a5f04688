#include "Format/Wording.h"
#include "Support/PlainText.h"
#include "Tools/Report/MergedResults.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/WithColor.h"

using namespace llvm;

namespace gpubounds {

static void printFirstOf(const std::set<std::string> &Lines, StringRef Rest,
                         raw_ostream &Out) {
  constexpr size_t MostListed = 10;
  for (auto [Index, Line] : enumerate(Lines))
    if (Index < MostListed)
      Out << printable(Line) << "\n";
  if (Lines.size() > MostListed)
    Out << "and " << Lines.size() - MostListed << " more, " << Rest << "\n";
  if (!Lines.empty())
    Out << "\n";
}

static void printUnchecked(const MergedResults &All, raw_ostream &Out) {
  std::set<std::string> Lines;
  for (const JudgedKernel &K : make_second_range(All.Kernels))
    for (const JudgedAccess &A : K.Accesses)
      if (A.Result == Verdict::Unchecked)
        Lines.insert(All.shortName(A.Where) + ": unchecked: " + A.Description +
                     (A.Reason.empty() ? "" : ": " + A.Reason));
  printFirstOf(Lines, "which --html and --sarif list", Out);
  Lines.clear();
  for (const std::string &Name : All.Unjudged)
    Lines.insert("kernel " + shortened(Name) + " got no checks in its build");
  printFirstOf(Lines, "which --html lists", Out);
}

void printSummary(const MergedResults &All, raw_ostream &Out) {
  for (const Problem &P : All.inOrder()) {
    if (!P.Where.File.empty())
      Out << printable(All.shortName(P.Where)) << ": ";
    WithColor(Out, raw_ostream::RED, /*Bold=*/true) << printable(P.Headline);
    Out << "\n";
    for (const std::string &Line : P.Lines)
      Out << "  " << printable(Line) << "\n";
    Out << "  " << MergedResults::describeExtent(P) << "\n\n";
  }
  printUnchecked(All, Out);

  if (!All.Kernels.empty()) {
    Out << "accesses in " << countOf(All.Kernels.size(), "kernel") << ": ";
    ListSeparator Comma;
    for (Verdict V : {Verdict::Proved, Verdict::ProvedAtLaunch,
                      Verdict::Checked, Verdict::Unchecked})
      Out << Comma << All.count(V) << " " << name(V);
    Out << "\n";
  }
  if (!All.Launches.empty()) {
    Out << "launches: ";
    ListSeparator Comma;
    for (const auto &[How, Count] : All.Launches)
      Out << Comma << Count << " " << printable(How);
    Out << "\n";
  }
  bool IsClean = All.Problems.empty() && !All.HasBadInput;
  WithColor(Out, IsClean ? raw_ostream::GREEN : raw_ostream::RED, /*Bold=*/true)
      << All.describeFaults();
  Out << "\n";
}

} // namespace gpubounds
