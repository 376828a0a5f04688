#include "Prover/Symbolic/LaunchObligations.h"
#include "Prover/Symbolic/SoundEncoder.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace gpubounds {
namespace {

/// Each list gets a translation of its own, and so only its own risks.
class Collector {
public:
  explicit Collector(KernelAccesses &Kernel)
      : Kernel(Kernel), Threads(Kernel, L) {}

  bool addAccess(const Access &A, bool MayDependOnData);
  void addSharedEnd(uint64_t Bytes) {
    Conditions.insert(
        L.sub(L.constant(Bytes - 1), L.input({InputKind::DynamicShared, 0})));
  }
  void addOperation(Instruction &I) { Threads.read(&I, true); }
  /// Moves the conditions into \p Kept. Empty if they are too many.
  std::vector<ExprId> finish(Logic &Kept);

private:
  KernelAccesses &Kernel;
  Logic L;
  SoundEncoder Threads;
  SetVector<ExprId> Conditions;
};

bool Collector::addAccess(const Access &A, bool MayDependOnData) {
  auto IsSized = [&](unsigned Index) {
    return isSizedAtLaunch(Kernel.Pointers.objects()[Index].Kind);
  };
  if (!Threads.isUsable() || !A.Pointer || A.Rank || A.IsBlock ||
      A.From.Objects.empty() || !A.From.Unknown.empty() ||
      !all_of(A.From.Objects, IsSized) ||
      (!MayDependOnData &&
       Threads.dependsOnData(Threads.read(A.Pointer, true))))
    return false;
  Conditions.insert(Threads.withEarlierRounds(Threads.faults(A)));
  return !Threads.isTooLarge();
}

std::vector<ExprId> Collector::finish(Logic &Kept) {
  constexpr size_t MostConditions = 256, MostExprs = 4000;
  // Asking how an operation is reached may bring up more.
  for (size_t Next = 0;
       Next < Threads.risks().size() && !Threads.isTooLarge();) {
    auto [Operation, Overflows] = Threads.risks().begin()[Next++];
    ExprId IsReached = Threads.reaches(Operation->getParent());
    Conditions.insert(Threads.withEarlierRounds(L.both(IsReached, Overflows)));
  }
  if (Threads.isTooLarge() || Conditions.size() > MostConditions ||
      L.all().size() > MostExprs)
    return {};
  Rewriter Keep(Kept, L.all(), [&](Input In) { return Kept.input(In); });
  std::vector<ExprId> Roots;
  for (ExprId Condition : Conditions)
    Roots.push_back(Keep(Condition));
  return Roots;
}

std::vector<ExprId> collect(KernelAccesses &Kernel, const KernelProof &Proof,
                            Verdict Wanted, Logic &Kept) {
  Collector All(Kernel);
  bool HasAny = false;
  uint64_t SharedEnd = 0;
  for (auto [A, J] : zip(Kernel.All, Proof.Judgements)) {
    if (J.Result != Wanted)
      continue;
    if (J.SharedEnd) {
      SharedEnd = std::max(SharedEnd, J.SharedEnd);
      continue;
    }
    // If guards could bound loaded data, the prover would have found that.
    if (!All.addAccess(A,
                       /*MayDependOnData=*/Wanted == Verdict::ProvedAtLaunch))
      return {};
    HasAny = true;
  }
  if (SharedEnd)
    All.addSharedEnd(SharedEnd);
  // The residual variant takes the contract to rule these overflows out.
  for (Instruction &I : instructions(Kernel.Clean))
    if (Wanted == Verdict::ProvedAtLaunch &&
        Proof.NoOverflow.lookup_or(&I, Verdict::Checked) == Wanted)
      All.addOperation(I);
  return HasAny ? All.finish(Kept) : std::vector<ExprId>();
}

} // namespace

LaunchObligations obligationsAtLaunch(KernelAccesses &Kernel,
                                      const KernelProof &Proof) {
  Logic Kept;
  LaunchObligations Result;
  Result.ForContract = collect(Kernel, Proof, Verdict::ProvedAtLaunch, Kept);
  Result.ForChecks = collect(Kernel, Proof, Verdict::Checked, Kept);
  Result.Exprs = Kept.all();
  return Result;
}

} // namespace gpubounds
