#include "Prover/Prover.h"
#include "Analysis/DataDependence.h"
#include "Analysis/Deciding.h"
#include "Format/DeviceAbi.h"
#include "Format/Reasons.h"
#include "Normalize/Marks.h"
#include "Prover/Contracts/Alignment.h"
#include "Prover/Contracts/ObligationSolver.h"
#include "Prover/Contracts/Requirements.h"
#include "Prover/Sets/SharedReach.h"

#include "llvm/ADT/Statistic.h"
#include "llvm/IR/InstIterator.h"

#include <numeric>

using namespace llvm;

#define DEBUG_TYPE "gpubounds-prover"
ALWAYS_ENABLED_STATISTIC(NumAttempts, "Encodings of kernels and functions");
ALWAYS_ENABLED_STATISTIC(NumClauses, "Clauses in contracts");
ALWAYS_ENABLED_STATISTIC(NumOutOfBudget,
                         "Kernels and functions whose budget ran out");

namespace gpubounds {
namespace {

constexpr StringLiteral FoundNoBound =
    "the prover found no bound, though its index depends on no data";
constexpr StringLiteral SeveralObjects =
    "its pointer may point into several objects";

bool limitsBlock(const Function &Kernel) { return mostThreads(Kernel) < 1024; }

/// One attempt at a kernel, without the assumptions that earlier ones gave up.
class Attempt {
public:
  Attempt(KernelAccesses &Kernel, const DominatorTree &Dominators,
          const LoopInfo &Loops, const Assumptions &GivenUp,
          SharedReach &Shared, Solver &Z3, int64_t &Budget, bool WithDetails)
      : Kernel(Kernel), Shared(Shared), Budget(Budget),
        WithDetails(WithDetails), Encoded(Kernel, Dominators, Loops, GivenUp),
        Needs(Encoded, Z3, Budget), Contract(Encoded.Atoms) {
    for (const Access &A : Kernel.All)
      Proof.Judgements.push_back(judge(A));
    settleDoubtful();
  }

  size_t count(Verdict V) const {
    return count_if(Proof.Judgements,
                    [&](const Judgement &J) { return J.Result == V; });
  }
  const Assumptions &failedAssumptions() const {
    return Needs.failedAssumptions();
  }
  const Assumptions &causes() const { return Needs.causes(); }
  /// Whether an access is checked that a better prover could prove.
  bool leavesWork(const DominatorTree &Dominators) const;
  KernelProof finish();

private:
  Judgement judge(const Access &A);
  Judgement tryToProve(const Access &A, const AlignmentTerms &Terms);
  Judgement bySets(const Access &A);
  Judgement byPolynomials(const Access &A);
  bool addSizeAndRank(const Access &A, ObligationSet &Needed);
  bool suitsRoot(const Access &A) const;
  std::optional<ObligationSet> isAligned(const Access &A,
                                         const AlignmentTerms &Terms);
  Judgement settle(const ObligationSet &Needed, bool MayAskOfLaunch,
                   ArrayRef<uint32_t> Sites = {});
  void settleDoubtful();
  void ruleOutOverflows();

  KernelAccesses &Kernel;
  SharedReach &Shared;
  int64_t &Budget;
  bool WithDetails;
  PolynomialEncoder Encoded;
  ObligationSolver Needs;
  ContractBuilder Contract;
  KernelProof Proof;
  /// Sites whose clauses ask for room that right launches may not have, as a
  /// loaded number keeps them in bounds or a bound is loose. Each has a reason.
  std::vector<std::tuple<uint32_t, ObligationSet, StringRef>> Doubtful;
};

bool Attempt::leavesWork(const DominatorTree &Dominators) const {
  for (auto [A, J] : zip(Kernel.All, Proof.Judgements))
    if (J.Reason == FoundNoBound && roleOfData(A, Dominators) == DataRole::None)
      return true;
  return false;
}

/// Nothing if no launch can show it.
std::optional<ObligationSet> Attempt::isAligned(const Access &A,
                                                const AlignmentTerms &Terms) {
  ObligationSet Needed;
  for (const Term &T : Terms.Values) {
    if (T.Value.asConstant())
      return std::nullopt;
    Wide Common =
        std::gcd(unsigned(T.Value.content() % A.Alignment), A.Alignment);
    Needed |= T.Needs;
    Needed.insert(Encoded.require(
        -Encoded.Atoms.modulo(T.Value.quotient(Common), A.Alignment / Common),
        ProgramPoint(A)));
  }
  return Needed;
}

Judgement Attempt::settle(const ObligationSet &Needed, bool MayAskOfLaunch,
                          ArrayRef<uint32_t> Sites) {
  std::optional<std::vector<const Clause *>> Clauses = Needs.clausesFor(Needed);
  if (!Clauses || (!Clauses->empty() && !MayAskOfLaunch))
    return {Verdict::Checked};
  ContractBuilder Own(Encoded.Atoms);
  for (const Clause *C : *Clauses) {
    Contract.add(*C, Sites);
    if (WithDetails)
      Own.add(*C);
  }
  return {Clauses->empty() ? Verdict::Proved : Verdict::ProvedAtLaunch, "",
          Own.finish()};
}

/// False if no launch can show them.
bool Attempt::addSizeAndRank(const Access &A, ObligationSet &Needed) {
  if (A.IsLengthAligned) {
    std::optional<ObligationSet> Aligned =
        isAligned(A, alignmentTerms(A, A.Length, Kernel.Pointers, Encoded));
    if (!Aligned)
      return false;
    Needed |= *Aligned;
  }
  if (A.Rank) {
    const Reach *Known = Shared.of(A);
    if (!Known || !Known->Cluster)
      return false;
    Needed |= Encoded.hasClusterOf(Known->Cluster->Least, Known->Cluster->Unit);
    if (Known->NeedsFlatBlock)
      Needed.insert(Encoded.hasFlatBlock());
  }
  return true;
}

/// Kernels trust the layout of their arrays as far as a type's alignment, but
/// a box needs more than any type does.
bool Attempt::suitsRoot(const Access &A) const {
  return A.Alignment <= abi::WidestType ||
         all_of(A.From.Objects, [&](unsigned Index) {
           return Shared.alignmentOf(Index) >= A.Alignment;
         });
}

Judgement Attempt::bySets(const Access &A) {
  const Reach *Known = Budget > 0 && A.Within.empty() ? Shared.of(A) : nullptr;
  if (!Known || !Known->IsKnown || Known->Least < 0 || !suitsRoot(A))
    return {};
  // A launch with smaller blocks brings less memory.
  if (Known->NeedsLargeBlock && !limitsBlock(Kernel.Clean) &&
      Kernel.Pointers.objects()[A.From.Objects[0]].Kind ==
          ObjectKind::DynamicShared)
    return {};
  Wide End = Wide(Known->Most) + Known->Longest.value_or(0);
  ObligationSet Needed =
      Encoded.endsInside(A, End, Known->Longest ? nullptr : A.Length);
  if (Known->NeedsFlatBlock)
    Needed.insert(Encoded.hasFlatBlock());
  if ((!Known->Longest || A.Rank) && !addSizeAndRank(A, Needed))
    return {};
  Judgement J = settle(Needed, /*MayAskOfLaunch=*/true, &A - Kernel.All.data());
  if (J.Result != Verdict::Checked && Known->Longest && Known->Cluster &&
      Known->Cluster->Least == 1 && !Known->NeedsFlatBlock)
    J.SharedEnd = End;
  return J;
}

Judgement Attempt::tryToProve(const Access &A, const AlignmentTerms &Terms) {
  auto KindOf = [&](unsigned Index) {
    return Kernel.Pointers.objects()[Index].Kind;
  };
  if (A.From.Objects.empty())
    return {Verdict::Checked, SeveralObjects};
  for (ObjectKind Kind : map_range(A.From.Objects, KindOf))
    if (!isSizedAtLaunch(Kind))
      return {Verdict::Checked, Kind == ObjectKind::Loaded
                                    ? "its pointer is looked up on the GPU"
                                    : "its object is known only on the GPU"};
  if (Budget <= 0)
    return {Verdict::Checked, "the prover's budget ran out"};
  // With no guard, each buffer would need room for what all threads touch.
  std::vector<Side> Sides = Encoded.sidesOf(A);
  auto IsBuffer = [&](const Side &S) {
    return KindOf(S.Object) == ObjectKind::Buffer;
  };
  if (Sides.empty() ||
      any_of(Sides, [&](const Side &S) { return IsBuffer(S) && !S.IsGuarded; }))
    return {Verdict::Checked, SeveralObjects};

  Access Whole = A;
  if (A.Hull)
    Whole.Pointer = cast<User>(A.Pointer)->getOperand(0), Whole.Length = A.Hull;
  ObligationSet Needed;
  for (const Side &S : Sides)
    Needed |= Encoded.staysInside(Whole, S);
  bool IsBounded = Needs.clausesFor(Needed).has_value();
  if (IsBounded && !addSizeAndRank(A, Needed))
    return {Verdict::Checked,
            A.Rank ? "its rank was not shown to be in the cluster"
                   : "its size was not shown to be aligned"};
  std::optional<ObligationSet> Aligned = isAligned(A, Terms);
  bool HasRoot = Terms.HasRoot;
  // Parts that are not aligned may add up to an offset that is.
  if (IsBounded && !Terms.Values.empty() && A.From.Objects.size() == 1)
    if (Polynomial Offset =
            Encoded.offsetIn(A.From.Objects[0], A.Pointer, ProgramPoint(A))
                .Value;
        !Offset.isTooLarge() && Offset.content() % A.Alignment == 0)
      Aligned.emplace(), HasRoot = true;
  if (IsBounded && Aligned) {
    Needed |= *Aligned;
    uint32_t Site = &A - Kernel.All.data();
    auto Clauses = Needs.clausesFor(Needed);
    Judgement J{Verdict::ProvedAtLaunch};
    StringRef Doubt;
    if (Clauses && !Clauses->empty() && isKernel(Kernel.Clean)) {
      if (any_of(Sides, [&](const Side &S) {
            return IsBuffer(S) && Encoded.isLimitedByData(A, S);
          }))
        Doubt = "a loaded number limits its index";
      else if (any_of(*Clauses, [&](const Clause *C) {
                 return Needs.needsRoomBefore(*C);
               }))
        Doubt = FoundNoBound;
    }
    if (!Doubt.empty())
      Doubtful.emplace_back(Site, Needed, Doubt);
    else
      J = settle(Needed, isKernel(Kernel.Clean), Site);
    if (J.Result == Verdict::ProvedAtLaunch && HasRoot &&
        any_of(Sides, IsBuffer))
      J.RootAlignment = A.Alignment;
    if (J.Result != Verdict::Checked)
      return J;
  }
  return {Verdict::Checked, Budget <= 0 ? "the prover's budget ran out"
                            : IsBounded && !Terms.Values.empty()
                                ? "it was not shown to be aligned"
                                : FoundNoBound};
}

Judgement Attempt::judge(const Access &A) {
  if (!A.isCheckable())
    return {Verdict::Unchecked, A.From.Unknown};
  if (!A.Pointer)
    return {Verdict::Checked, A.Kind != AccessKind::Call
                                  ? "the device heap's blocks are tracked"
                                  : "the function has a checked copy, if its "
                                    "file is built with gpubounds"};
  if (A.IsCompilers) {
    Judgement J = bySets(A);
    if (J.Result == Verdict::Checked && !A.IsBox)
      J.Result = Verdict::Unchecked;
    J.Reason = J.Result == Verdict::Checked ? "its box was not shown to fit"
                                            : OnlyCompilerIndexes;
    return J;
  }
  // Sets take less time, but know nothing of the launch.
  if (limitsBlock(Kernel.Clean) && A.IfBad != Sequel::Skip) {
    Judgement J = bySets(A);
    return J.Result == Verdict::Checked ? byPolynomials(A) : J;
  }
  Judgement J = byPolynomials(A);
  if (J.Result != Verdict::Checked)
    return J;
  Judgement Other = bySets(A);
  Other.IsAlignedWithRoot = J.IsAlignedWithRoot;
  return Other.Result == Verdict::Checked ? J : Other;
}

Judgement Attempt::byPolynomials(const Access &A) {
  if (!suitsRoot(A))
    return {Verdict::Checked, "its array was not shown to be aligned"};
  AlignmentTerms Terms = alignmentTerms(A, A.Pointer, Kernel.Pointers, Encoded);
  Judgement J = tryToProve(A, Terms);
  J.IsAlignedWithRoot = Terms.Values.empty();
  return J;
}

/// If the original cannot run anyway, their checks cost less than a contract
/// that fails.
void Attempt::settleDoubtful() {
  bool MayAskOfLaunch = !count(Verdict::Checked);
  for (const auto &[Site, Needed, Reason] : Doubtful) {
    Judgement &J = Proof.Judgements[Site];
    Judgement Final = settle(Needed, MayAskOfLaunch, Site);
    Final.IsAlignedWithRoot = J.IsAlignedWithRoot;
    if (Final.Result == Verdict::Checked)
      Final.Reason = Reason;
    else
      Final.RootAlignment = J.RootAlignment;
    J = std::move(Final);
  }
}

/// This only speeds up the residual variant. So it asks more of a launch only
/// for an operation that would otherwise lose its flags there.
void Attempt::ruleOutOverflows() {
  SmallVector<const Access *> Checked;
  for (auto [A, J] : zip(Kernel.All, Proof.Judgements))
    if (A.Pointer && J.Result == Verdict::Checked)
      Checked.push_back(&A);
  auto Deciding = decidingInstructions(Kernel, Checked);
  bool HasContract = count(Verdict::ProvedAtLaunch);
  for (Instruction &I : instructions(Kernel.Clean))
    if (Budget > 0 && isSignedOperation(I) && I.getType()->isIntegerTy() &&
        I.getType()->getIntegerBitWidth() <= 64)
      if (Verdict V = settle(Encoded.settled(&I, I.getParent()).Needs,
                             HasContract && Deciding.contains(&I))
                          .Result;
          V != Verdict::Checked)
        Proof.NoOverflow[&I] = V;
}

KernelProof Attempt::finish() {
  if (count(Verdict::Checked))
    ruleOutOverflows();
  Proof.Contract = Contract.finish(&Proof.Clauses);
  ContractWords Words =
      describeClauses(Contract.clauses(), Encoded.Atoms, Kernel);
  for (auto [C, Text] : zip_equal(Proof.Clauses, Words.ByClause))
    C.Text = std::move(Text);
  Proof.Requirements = std::move(Words.Requirements);
  // That each pointer suits its own type goes without saying.
  std::map<unsigned, unsigned> Alignments;
  for (auto [A, J] : zip(Kernel.All, Proof.Judgements))
    for (unsigned Index : A.From.Objects)
      Alignments[Index] = std::max(Alignments[Index], J.RootAlignment);
  for (auto [Index, Bytes] : Alignments)
    if (const Object &O = Kernel.Pointers.objects()[Index];
        O.Kind == ObjectKind::Buffer && Bytes > std::max(O.ElementBytes, 1u))
      Proof.Requirements.push_back(O.Name + " is aligned to " +
                                   std::to_string(Bytes) + " bytes");
  NumClauses += Proof.Clauses.size();
  return std::move(Proof);
}

} // namespace

/// Says where no prover could have done better.
static void blameData(KernelAccesses &Kernel, const DominatorTree &Dominators,
                      KernelProof &Proof) {
  for (auto [A, J] : zip(Kernel.All, Proof.Judgements))
    if (J.Result == Verdict::Checked &&
        (J.Reason == FoundNoBound || J.Reason == SeveralObjects))
      if (DataRole Role = roleOfData(A, Dominators); Role != DataRole::None)
        J.Reason = Role == DataRole::Indexes ? "its index comes from data"
                                             : "only data limits its index";
}

KernelProof prove(KernelAccesses &Kernel, Solver &Z3, int64_t Budget,
                  bool WithDetails) {
  unsigned MostAttempts = 4;
  DominatorTree Dominators(Kernel.Clean);
  LoopInfo Loops(Dominators);
  SharedReach Shared(Kernel, Dominators);
  // An encoder reads its assumptions for as long as it lives.
  std::deque<Assumptions> GivenUp(1);
  std::unique_ptr<Attempt> Best;
  do {
    ++NumAttempts;
    auto Next =
        std::make_unique<Attempt>(Kernel, Dominators, Loops, GivenUp.back(),
                                  Shared, Z3, Budget, WithDetails);
    Assumptions More = GivenUp.back();
    More.insert(Next->failedAssumptions().begin(),
                Next->failedAssumptions().end());
    // The others may hold once their causes are given up.
    if (!Best && !Next->causes().empty() && Next->causes() != More &&
        Next->leavesWork(Dominators))
      More = Next->causes(), ++MostAttempts;
    if (!Best || Next->count(Verdict::Checked) < Best->count(Verdict::Checked))
      Best = std::move(Next);
    if (More == GivenUp.back())
      break;
    GivenUp.push_back(std::move(More));
  } while (Best->count(Verdict::Checked) && Budget > 0 &&
           GivenUp.size() <= MostAttempts);
  NumOutOfBudget += Budget <= 0;
  KernelProof Proof = Best->finish();
  blameData(Kernel, Dominators, Proof);
  return Proof;
}

} // namespace gpubounds
