#include "Tools/Verify/Verifier.h"
#include "Format/Reasons.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace gpubounds {

constexpr int QueriesPerAccess = 400;

bool isNamed(const Kernel &K, StringRef Name) {
  StringRef Full = K.Name;
  for (size_t At = Full.find(Name); At != StringRef::npos;
       At = Full.find(Name, At + 1)) {
    StringRef Before = Full.take_front(At),
              After = Full.drop_front(At + Name.size());
    if ((Before.empty() || Before == "void " ||
         (Before.ends_with("::") && Before.count('(') == Before.count(')') &&
          !Before.contains('<'))) &&
        (After.empty() || After.front() == '(' || After.front() == '<'))
      return true;
  }
  return Name == K.Symbol;
}

/// What the description would have to say for a fault at \p S to be the
/// kernel's.
static std::string missingFor(const Site &S, const Kernel &K,
                              const DescribedLaunch &Launch) {
  if (S.Model) {
    const Object &O = K.Objects[S.Model->Object];
    if (O.Kind == ObjectKind::Buffer &&
        !Launch.Family.Buffers.count(S.Model->Object))
      return "what " + O.Name + " holds";
    if (O.Kind == ObjectKind::DynamicShared && !Launch.HasShared)
      return "what shared is";
  }
  return !Launch.HasBlock  ? "what block is"
         : !Launch.HasGrid ? "what grid is"
                           : "";
}

static bool dependsOnShared(const Counterexample &Fault, const Kernel &K) {
  return Fault.Target.Kind == ObjectKind::DynamicShared ||
         any_of(K.Model, [](const Expr &E) {
           return E.Operation == Op::Input &&
                  E.Source.Kind == InputKind::DynamicShared;
         });
}

static void judge(AccessResult &A, const Site &S, const ExprList &Contract,
                  const Kernel &K, const DescribedLaunch &Launch,
                  FaultFinder &Finder) {
  if (S.Result == Verdict::Proved ||
      (S.Result == Verdict::ProvedAtLaunch && Finder.alwaysHolds(Contract))) {
    A.Result = Outcome::Proved;
    return;
  }
  std::string Missing = missingFor(S, K, Launch);
  A.Fault = Missing.empty() ? Finder.someFault(S) : Finder.certainFault(S);
  if (A.Fault) {
    A.Result = Outcome::Violated;
    A.Reason.clear();
    // The solver gives any size to memory that plays no part.
    if (!Launch.HasShared && !dependsOnShared(*A.Fault, K))
      A.Fault->SharedBytes = 0;
    A.FaultInWords = {A.Fault->access(), "launched as " + A.Fault->launch(K),
                      A.Fault->size()};
    for (auto [F, Value] : zip(K.Fields, A.Fault->Fields))
      if (!F.IsPointer)
        A.Arguments.emplace_back(F.Name, Value);
  } else if (S.Result == Verdict::ProvedAtLaunch) {
    A.Reason = Missing.empty()
                   ? "the description was not shown to meet the kernel's needs"
                   : "the description does not say " + Missing;
  } else {
    A.Reason =
        std::string("it is ") + name(S.Result) + " at run time, as " + A.Reason;
  }
}

Expected<KernelResult> verifyKernel(const Kernel &K,
                                    const KernelDetails &Details,
                                    ArrayRef<SourceComment> Comments,
                                    ArrayRef<std::string> Given, Solver &Z3,
                                    const PtxFacts *Ptx) {
  Names Known(K, Details, Ptx);
  std::vector<DescriptionLine> Lines;
  if (Ptx && !Ptx->Block.empty())
    Lines.push_back(
        {{".reqntid"}, formatv("block is ({0})", iterator_range(Ptx->Block))});
  for (const SourceComment &Comment : Comments)
    if (const SourceComment::Instance *Own = Comment.instanceFor(K)) {
      Known.add(Own->Names);
      Expected<std::vector<DescriptionLine>> More =
          descriptionIn(Comment, Known);
      if (!More)
        return More.takeError();
      append_range(Lines, *More);
    }
  for (auto [Index, Text] : enumerate(Given))
    append_range(Lines, descriptionIn(
                            Text, {"--launch", uint32_t(Index + 1), 1}, Known));

  Logic L;
  int QueriesLeft = QueriesPerAccess;
  ModelFinder Models(L, Z3, QueriesLeft);
  Expected<DescribedLaunch> Launch =
      readDescription(Lines, K, Details, Known, L, Models);
  if (!Launch)
    return Launch.takeError();
  FaultFinder Finder(L, Models, K, Launch->Family);

  KernelResult Result{K.Name, Details.Where, Details.Requirements};
  // Inlining copies an access. The source's gets the worst copy's result.
  std::map<std::tuple<std::string, uint32_t, uint32_t, std::string>,
           AccessResult>
      ByPlace;
  for (auto [S, Description, Reason, Contract] :
       zip(K.Sites, Details.Descriptions, Details.Reasons, Details.Contracts)) {
    if (Ptx && Ptx->IsTritons &&
        (Reason == OnlyCompilerIndexes || Reason == ReadsByDescriptor)) {
      ++Result.NumLeftOut;
      continue;
    }
    AccessResult A{S.Where, Description, S.Result, Outcome::Undecided, Reason};
    QueriesLeft = QueriesPerAccess;
    judge(A, S, Contract, K, *Launch, Finder);
    auto [It, IsNew] = ByPlace.try_emplace(
        {S.Where.File, S.Where.Line, S.Where.Column, Description}, A);
    if (std::pair(A.Result, A.Compiled) >
        std::pair(It->second.Result, It->second.Compiled))
      It->second = A;
  }
  append_range(Result.Accesses, make_second_range(ByPlace));
  return Result;
}

} // namespace gpubounds
