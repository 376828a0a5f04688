#include "Host/LaunchChecker.h"
#include "Format/Encoding.h"
#include "Host/HostModel.h"
#include "Normalize/Normalizer.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/InstrTypes.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace gpubounds {
namespace {

constexpr unsigned LargestCopy = 20000, SmallFunction = 80;
constexpr int QueriesPerLaunch = 300, QueriesPerFile = 3000;

using FunctionSet = SetVector<Function *>;

/// Adds the functions that call those in \p Set, directly or not.
void addCallers(FunctionSet &Set) {
  for (size_t I = 0; I < Set.size(); ++I)
    for (User *U : Set[I]->users())
      if (auto *Call = dyn_cast<CallBase>(U);
          Call && Call->getFunction()->getName() != "__cuda_register_globals")
        Set.insert(Call->getFunction());
}

/// Whether \p F and all that it calls are small and defined here.
bool isSmallThroughout(const Function &F,
                       DenseMap<const Function *, bool> &Known,
                       unsigned Depth = 32) {
  if (F.isDeclaration() || !Depth)
    return F.isIntrinsic();
  if (auto [It, IsNew] = Known.try_emplace(&F, false); !IsNew)
    return It->second;
  bool IsSmall = F.getInstructionCount() <= SmallFunction &&
                 all_of(instructions(F), [&](const Instruction &I) {
                   const auto *Call = dyn_cast<CallBase>(&I);
                   return !Call || Call->doesNotReturn() ||
                          (Call->getCalledFunction() &&
                           isSmallThroughout(*Call->getCalledFunction(), Known,
                                             Depth - 1));
                 });
  return Known[&F] = IsSmall;
}

class LaunchChecker {
public:
  LaunchChecker(WarningLevel Level, Solver &Z3, SourceMap &Sources,
                Diagnostics &Out)
      : Level(Level), Z3(Z3), Sources(Sources), Out(Out) {}

  void check(Module &M, FunctionAnalysisManager &FAM,
             const KernelsByStub &Kernels);

private:
  void check(const ModelledLaunch &Launch, Logic &L);
  void report(const ModelledLaunch &Launch, const Site &S,
              const Counterexample &C, bool IsCertain);
  void addNotes(const CallBase &Call, const std::string &Text,
                SmallVectorImpl<Note> &Notes);

  WarningLevel Level;
  Solver &Z3;
  SourceMap &Sources;
  Diagnostics &Out;
  StringSet<> Reported;
  int QueriesLeft = QueriesPerFile;
};

void LaunchChecker::addNotes(const CallBase &Call, const std::string &Text,
                             SmallVectorImpl<Note> &Notes) {
  size_t Before = Notes.size();
  for (const DILocation *Frame = Call.getDebugLoc(); Frame;
       Frame = Frame->getInlinedAt())
    if (Frame->getLine() && !Sources.isInSystemHeader(*Frame))
      Notes.push_back({Sources.locate(*Frame),
                       Notes.size() > Before ? "called from here" : Text});
  if (Notes.size() == Before)
    Notes.push_back({Sources.locate(Call), Text});
}

void LaunchChecker::report(const ModelledLaunch &Launch, const Site &S,
                           const Counterexample &C, bool IsCertain) {
  const Kernel &K = *Launch.Launched;
  SmallVector<Note> Notes{{S.Where, C.access()}};
  if (auto It = C.IsOfPart ? Launch.Allocations.end()
                           : Launch.Allocations.find(S.Model->Object);
      It != Launch.Allocations.end())
    addNotes(*It->second, "allocated here: " + C.size(), Notes);
  else
    Notes.push_back({S.Where, C.size()});
  addNotes(*Launch.Call,
           (!IsCertain ? "launched here; the smallest launch found to fault is "
            : C.IsOneOfMany ? "launched here; every launch that reaches the "
                              "access faults, such as "
                            : "launched here as ") +
               C.launch(K),
           Notes);
  Out.finding(S.Where, C.headline(K, S) + (IsCertain ? "" : ", for some sizes"),
              Notes);
}

void LaunchChecker::check(const ModelledLaunch &Launch, Logic &L) {
  const Kernel &K = *Launch.Launched;
  int Granted = std::min(QueriesLeft, QueriesPerLaunch), Left = Granted;
  ModelFinder Models(L, Z3, Left);
  FaultFinder Finder(L, Models, K, Launch.Family);
  bool IsUsuallyRight =
      any_of(K.Sites,
             [&](const Site &S) {
               return S.Result == Verdict::ProvedAtLaunch && Finder.canJudge(S);
             }) &&
      Finder.contractCanHold();
  for (const Site &S : K.Sites) {
    std::string Key = S.Where.str();
    if (Reported.contains(Key))
      continue;
    std::optional<Counterexample> Found;
    if (!IsUsuallyRight || S.Result != Verdict::ProvedAtLaunch)
      Found = Finder.certainFault(S);
    bool IsCertain = Found.has_value();
    if (!Found && Level == WarningLevel::Possible)
      Found = Finder.someFault(S);
    if (Found && Reported.insert(Key).second)
      report(Launch, S, *Found, IsCertain);
  }
  QueriesLeft -= Granted - Left;
}

void LaunchChecker::check(Module &M, FunctionAnalysisManager &FAM,
                          const KernelsByStub &Kernels) {
  FunctionSet Launching, Relevant;
  for (Function &F : M) {
    if (Kernels.count(&F))
      Launching.insert(&F);
    if (HostModel::isAllocator(F) || F.getName() == "cudaFree" ||
        F.getName() == "cudaLaunchKernel")
      Relevant.insert(&F);
  }
  addCallers(Launching);
  addCallers(Relevant);
  // A helper's launches are judged in its callers, which know more.
  SmallVector<Function *> Roots;
  for (Function &F : M)
    if (Launching.contains(&F) && !Kernels.count(&F) &&
        none_of(F.users(), [&](User *U) {
          auto *Call = dyn_cast<CallBase>(U);
          return Call && Call->getFunction() != &F;
        }))
      Roots.push_back(&F);

  DenseMap<const Function *, bool> Closed;
  auto ShouldInline = [&](const Function &F) {
    // Of the standard library, accessors such as unique_ptr's, not containers.
    return Relevant.contains(const_cast<Function *>(&F)) ||
           (Sources.isInSystemHeader(F)
                ? isSmallThroughout(F, Closed)
                : F.getInstructionCount() <= SmallFunction);
  };
  HostModel Host(M, Kernels);
  Normalizer Copies(M, FAM, ShouldInline, LargestCopy,
                    [&](Function &Copy) { return Host.insertMarkers(Copy); });
  for (Function *Root : Roots) {
    Logic L;
    for (const ModelledLaunch &Launch : Host.launchesIn(Copies.clean(*Root), L))
      check(Launch, L);
  }
}

} // namespace

void checkLaunches(Module &M, FunctionAnalysisManager &FAM,
                   const Registration &Kernels, WarningLevel Level, Solver &Z3,
                   SourceMap &Sources, Diagnostics &Out) {
  // Every build pays for this search, and most find nothing.
  if (Level == WarningLevel::Certain)
    Z3.bePatientOnce();
  LaunchChecker Checker(Level, Z3, Sources, Out);
  for (std::string_view Encoded : Kernels.Descriptors) {
    std::string Problem;
    std::optional<Descriptor> Decoded = decode(Encoded, Problem);
    if (!Decoded) {
      Out.limitation(Problem);
      continue;
    }
    StringMap<const Kernel *> BySymbol;
    for (const Kernel &K : Decoded->Kernels)
      if (!K.Model.empty())
        BySymbol[K.Symbol] = &K;
    KernelsByStub ByStub;
    for (auto [Stub, Symbol] : Kernels.Stubs)
      if (const Kernel *K = BySymbol.lookup(Symbol))
        ByStub[Stub] = K;
    if (!ByStub.empty())
      Checker.check(M, FAM, ByStub);
  }
}

} // namespace gpubounds
