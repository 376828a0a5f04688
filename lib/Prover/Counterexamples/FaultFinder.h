// Puts a kernel's model together with a family of launches, and looks for
// faults.
#pragma once

#include "Format/ReportKinds.h"
#include "Format/Window.h"
#include "Format/Wording.h"
#include "Solver/Models.h"

namespace gpubounds {

/// Launches of one kernel, as expressions in symbols.
struct LaunchFamily {
  struct Extent {
    ExprId Before, After;
  };
  ExprId Premise = 0; ///< True of the symbols in every launch.
  std::array<ExprId, 3> Grid{}, Block{};
  ExprId SharedBytes = 0;
  std::vector<ExprId> Fields;
  std::map<uint32_t, Extent> Buffers; ///< By object, those whose size is known.

  /// What the hardware asks of any launch.
  ExprId isValid(Logic &L, unsigned MostThreads) const;
};

struct Counterexample {
  Triple Thread{}, BlockIndex{}, Grid{}, Block{};
  Wide SharedBytes = 0;
  std::vector<Wide> Fields;
  BadAccess Access{};
  /// The object, or the part of it, that the access leaves.
  Object Target;
  bool IsOverflow = false, IsOfPart = false;
  /// Whether the family holds other launches than this one.
  bool IsOneOfMany = false;
  /// A size of the object that would have held all the site's accesses.
  std::optional<Wide> EnoughBytes;

  const char *kind() const {
    return name(IsOverflow ? ReportKind::IndexOverflow
                           : ReportKind::OutOfBounds);
  }
  /// "out-of-bounds: write of 4 bytes in kernel scale(float*, int)".
  std::string headline(const Kernel &K, const Site &S) const;
  /// "thread (232,0,0) of block (3,0,0) writes element 1000 of y, ...".
  std::string access() const;
  /// "<<<4, 256>>> with n = 1000".
  std::string launch(const Kernel &K) const;
  /// "y has 4000 bytes; 4004 would be enough".
  std::string size() const;
};

class FaultFinder {
public:
  FaultFinder(Logic &L, ModelFinder &Models, const Kernel &K,
              LaunchFamily Launches)
      : L(L), Models(Models), K(K), Launches(std::move(Launches)) {}

  /// Whether the size of the object of \p S, or of one of its parts, is known.
  bool canJudge(const Site &S) const;
  /// Whether the contract holds for some launch of ordinary size. If so, its
  /// sites do not fault in every launch.
  bool contractCanHold();
  /// Whether Z3 shows that \p Contract holds in every launch.
  bool alwaysHolds(const ExprList &Contract);

  /// The smallest launch that was found to fault at \p S.
  std::optional<Counterexample> someFault(const Site &S) {
    return inAnyWindow(S, &FaultFinder::someFaultInWindow);
  }
  /// The same, if it is shown that every launch which reaches \p S faults
  /// there.
  std::optional<Counterexample> certainFault(const Site &S) {
    return inAnyWindow(S, &FaultFinder::certainFaultInWindow);
  }

private:
  struct Instance {
    ExprId Must, May, Offset, IsOutside, NoWrap;
    Window<ExprId> Room;
  };
  using ThreadInputs = std::function<ExprId(Input)>;

  using Search = std::optional<Counterexample> (FaultFinder::*)(const Site &);

  /// Tries the object of \p S, and then each of its parts.
  std::optional<Counterexample> inAnyWindow(const Site &S, Search Find);
  std::optional<Counterexample> someFaultInWindow(const Site &S);
  std::optional<Counterexample> certainFaultInWindow(const Site &S);
  bool hasWindow(const std::optional<SiteModel> &Model) const;
  ExprId launchInput(Input In);
  ExprId threadExists(const ThreadInputs &Thread);
  std::optional<Instance> instantiate(const Site &S, const ThreadInputs &Thread,
                                      bool AssumeNoWrap);
  std::optional<Instance> instantiate(const Site &S);
  ExprId fixSymbols(ExprId Id, const Assignment &Values);
  Solution ordinaryLaunch(ExprId Condition);
  Counterexample explain(const Site &S, const Instance &I,
                         const Assignment &Symbols);
  /// Witnesses.cpp: the launches in which one guessed thread faults at \p S.
  std::optional<ExprId> guessWitness(const Site &S,
                                     const std::vector<Assignment> &Seen);

  Logic &L;
  ModelFinder &Models;
  const Kernel &K;
  LaunchFamily Launches;
};

} // namespace gpubounds
