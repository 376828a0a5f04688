#include "Instrument/DevicePass.h"
#include "Analysis/CallEffects.h"
#include "Analysis/Indexing.h"
#include "Analysis/Waiting.h"
#include "Format/Encoding.h"
#include "Instrument/Backend/Fallback.h"
#include "Instrument/Backend/Registers.h"
#include "Instrument/Calls.h"
#include "Instrument/Checks/Checks.h"
#include "Instrument/Dump.h"
#include "Instrument/OptOuts.h"
#include "Instrument/RepeatedCalls.h"
#include "Normalize/Bitcode.h"
#include "Normalize/Normalizer.h"
#include "Prover/Symbolic/KernelModel.h"
#include "Prover/Symbolic/LaunchObligations.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/Statistic.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/NVPTXAddrSpace.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

#define DEBUG_TYPE "gpubounds"
ALWAYS_ENABLED_STATISTIC(NumKernels, "Kernels");
ALWAYS_ENABLED_STATISTIC(NumVariants, "Variants of kernels");
ALWAYS_ENABLED_STATISTIC(NumCompact,
                         "Kernels whose variants keep repeated calls");
ALWAYS_ENABLED_STATISTIC(NumProved, "Accesses proved");
ALWAYS_ENABLED_STATISTIC(NumProvedAtLaunch, "Accesses proved at launch");
ALWAYS_ENABLED_STATISTIC(NumChecked, "Accesses checked");
ALWAYS_ENABLED_STATISTIC(NumUnchecked, "Accesses unchecked");

namespace gpubounds {
namespace {

constexpr uint8_t InspectBitcode[] = {
#include "Inspect.cpp.inc"
};
constexpr uint8_t TensorMapsBitcode[] = {
#include "TensorMaps.cpp.inc"
};
constexpr uint8_t LookUpBitcode[] = {
#include "LookUp.cpp.inc"
};

constexpr StringLiteral NoRoom = "its parameters leave no room for bounds";

class DeviceInstrumenter {
public:
  DeviceInstrumenter(Module &M, FunctionAnalysisManager &FAM,
                     const DeviceOptions &Options, Solver &Z3,
                     SourceMap &Sources, Diagnostics &Out,
                     const OptOuts &Unwanted)
      : M(M), FAM(FAM), Options(Options), Unwanted(Unwanted), Z3(Z3),
        Sources(Sources), Out(Out),
        Counts(addGlobal(ConstantInt::get(Type::getInt64Ty(M.getContext()), 0),
                         false)) {}

  ProvedCopy proveCopy(Function &Original, Function &Clean);
  /// What variants are to be made from: \p Whole, or a copy by \p Compacting.
  ProvedCopy compact(Function &Original, ProvedCopy Whole, Normalizer &Copies,
                     Normalizer &Compacting);
  void addKernel(Function &Original, ProvedCopy Copy);
  void addFunction(Function &Original, Function &Clean);
  Error finish();

  /// The functions that need a checked copy. Adding one may add more.
  SetVector<Function *> Called;

private:
  GlobalVariable *addGlobal(Constant *Content, bool IsConstant);
  bool wantsDetails() const {
    return !Options.DetailsFile.empty() || Options.Observer;
  }
  Kernel describe(Function &Original, const ProvedCopy &Copy);
  void addVariants(KernelAccesses &Accesses, const KernelProof &Proof,
                   Kernel &K);
  void addOperations(const RiskyOperations &Operations, Kernel &K);
  void remark(KernelAccesses &Accesses, const KernelProof &Proof,
              const Kernel &K);

  void addDetails(KernelAccesses &Accesses, const KernelProof &Proof,
                  const Kernel &K);

  struct UnnamedVariant {
    Function *Code;
    size_t Kernel;
    Variant Kind;
  };

  Module &M;
  FunctionAnalysisManager &FAM;
  const DeviceOptions &Options;
  const OptOuts &Unwanted;
  Solver &Z3;
  SourceMap &Sources;
  Diagnostics &Out;
  GlobalVariable *Counts;
  Descriptor Described;
  InspectionTable Inspections;
  SmallVector<UnnamedVariant> Variants;
  unsigned NumCounters = 0;
};

GlobalVariable *DeviceInstrumenter::addGlobal(Constant *Content,
                                              bool IsConstant) {
  // ptxas numbers visible globals first, so a visible one of ours would change
  // how the originals address theirs.
  auto *Global =
      new GlobalVariable(M, Content->getType(), IsConstant,
                         Options.IsRelocatable ? GlobalValue::WeakODRLinkage
                                               : GlobalValue::InternalLinkage,
                         Content, "", nullptr, GlobalValue::NotThreadLocal,
                         NVPTXAS::ADDRESS_SPACE_GLOBAL);
  appendToCompilerUsed(M, Global);
  return Global;
}

uint32_t largestStride(const Access &A) {
  constexpr unsigned MostSteps = 8;
  uint64_t Largest = 0;
  auto *Step = dyn_cast<GetElementPtrInst>(A.Pointer);
  for (unsigned I = 0; Step && I < MostSteps; ++I) {
    if (Step->hasIndices() && !isa<Constant>(Step->getOperand(1)))
      Largest = std::max<uint64_t>(
          Largest,
          Step->getDataLayout().getTypeAllocSize(Step->getSourceElementType()));
    Step = dyn_cast<GetElementPtrInst>(Step->getPointerOperand());
  }
  return std::min<uint64_t>(Largest, UINT32_MAX);
}

void DeviceInstrumenter::remark(KernelAccesses &Accesses,
                                const KernelProof &Proof, const Kernel &K) {
  // Inlining copies an access. The source's gets the weakest copy's verdict.
  std::map<std::string, size_t> Weakest;
  std::vector<std::string> InOrder;
  for (auto [Index, A, S] : enumerate(Accesses.All, K.Sites)) {
    auto [It, IsNew] =
        Weakest.try_emplace(S.Where.str() + Accesses.describe(A), Index);
    if (IsNew)
      InOrder.push_back(It->first);
    else if (S.Result > K.Sites[It->second].Result)
      It->second = Index;
  }
  for (const std::string &Key : InOrder) {
    const Access &A = Accesses.All[Weakest[Key]];
    const Judgement &J = Proof.Judgements[Weakest[Key]];
    Out.remark(
        *A.First, J.Result,
        Accesses.describe(A) +
            (isKernel(Accesses.Clean) ? ", in kernel " : ", in function ") +
            K.Name + (J.Reason.empty() ? "" : ": ") + J.Reason);
  }
}

void DeviceInstrumenter::addVariants(KernelAccesses &Accesses,
                                     const KernelProof &Proof, Kernel &K) {
  RiskyOperations Operations;
  for (auto [Kind, Trusted] :
       {std::pair(Variant::Residual, Verdict::ProvedAtLaunch),
        std::pair(Variant::Full, Verdict::Proved)}) {
    if (K.variantFor(Kind == Variant::Residual) != Kind)
      continue;
    KernelVariant Copy(Accesses, {Counts, K.FirstCounter});
    insertChecks(Copy, Proof, K.Objects, Trusted, Operations, Inspections, FAM);
    setLaunchBounds(Copy, K, Options.IsRelocatable, Kind);
    ++NumVariants;
    Variants.push_back({&Copy.function(), Described.Kernels.size(), Kind});
  }
  addOperations(Operations, K);
}

void DeviceInstrumenter::addOperations(const RiskyOperations &Operations,
                                       Kernel &K) {
  for (Instruction *I : Operations)
    K.Operations.push_back(describeOperation(*I, Sources.locate(*I)));
}

void DeviceInstrumenter::addDetails(KernelAccesses &Accesses,
                                    const KernelProof &Proof, const Kernel &K) {
  KernelDetails D{Sources.locate(Accesses.Clean), mostThreads(Accesses.Clean),
                  Accesses.Params.declaredFields(), Proof.Requirements};
  for (auto [A, J] : zip(Accesses.All, Proof.Judgements)) {
    D.Descriptions.push_back(Accesses.describe(A));
    D.Reasons.push_back(J.Reason.str());
    D.Contracts.push_back(J.Contract);
  }
  if (Options.Observer)
    Options.Observer(K, D);
  if (!Options.DetailsFile.empty() && isKernel(Accesses.Clean))
    Described.Details.push_back(std::move(D));
}

Kernel DeviceInstrumenter::describe(Function &Original,
                                    const ProvedCopy &Copy) {
  KernelAccesses &Accesses = *Copy.Accesses;
  const KernelProof &Proof = Copy.Proof;
  Kernel K;
  K.Symbol = Original.getName();
  K.Name = demangle(Original.getName());
  for (auto [Offset, Bytes] : parameterLayout(Original)) {
    K.ParamOffsets.push_back(Offset);
    K.ParamBytes.push_back(Bytes);
  }
  K.Objects = Copy.Objects, K.AtLaunch = Copy.AtLaunch;
  K.Contract = Proof.Contract, K.Clauses = Proof.Clauses;
  K.IsOptedOut = all_of(Accesses.All, [](const Access &A) {
    return A.isCheckable() || OptOuts::isCauseFor(A);
  });
  K.LaunchesOthers = any_of(Accesses.All, [](const Access &A) {
    auto *Call = dyn_cast<CallBase>(A.First);
    Function *Callee = Call ? Call->getCalledFunction() : nullptr;
    return Callee && Callee->getName().ltrim('_').starts_with("cuda") &&
           Callee->getName().contains("Launch");
  });
  K.MayWait = mayWaitForOtherBlocks(Accesses.Clean);
  for (auto [A, J] : zip(Accesses.All, Proof.Judgements)) {
    Location Where = Sources.locate(*A.First);
    bool IsQuoted = Options.EmbedsSourceLines && J.Result != Verdict::Proved;
    K.Sites.push_back(
        {Where, IsQuoted ? Sources.text(Where) : "", A.Kind, J.Result});
    if (J.Result >= Verdict::Checked)
      K.Sites.back().Reason = J.Reason;
    if (J.Result != Verdict::Proved)
      K.Sites.back().Callers = Sources.callersOf(*A.First);
    for (const SubObject &Part : A.Within)
      K.Sites.back().Parts.push_back(
          {Part.Name.str(), uint32_t(Part.ElementBytes)});
    if (A.Kind == AccessKind::Call && J.Result != Verdict::Unchecked)
      Called.insert(cast<CallBase>(A.First)->getCalledFunction());
  }
  NumProved += K.count(Verdict::Proved);
  NumProvedAtLaunch += K.count(Verdict::ProvedAtLaunch);
  NumChecked += K.count(Verdict::Checked);
  NumUnchecked += K.count(Verdict::Unchecked);
  K.FirstCounter = NumCounters;
  NumCounters += K.numCounters();
  if (Out.wantsRemarks())
    remark(Accesses, Proof, K);
  Described.Architecture =
      Original.getFnAttribute("target-cpu").getValueAsString();
  return K;
}

ProvedCopy DeviceInstrumenter::proveCopy(Function &Original, Function &Clean) {
  ProvedCopy Copy;
  Copy.Accesses =
      std::make_unique<KernelAccesses>(Clean, Options.IsRelocatable);
  KernelAccesses &Accesses = *Copy.Accesses;
  Unwanted.apply(Original, Accesses);
  KernelProof &Proof = Copy.Proof =
      prove(Accesses, Z3, Options.Budget, isKernel(Clean) && wantsDetails());
  if (isKernel(Clean) && !roomForBuffers(Clean)) {
    Proof.Contract.clear(), Proof.Clauses.clear(), Proof.Requirements.clear();
    for (Judgement &J : Proof.Judgements)
      if (J.Result == Verdict::ProvedAtLaunch || J.Result == Verdict::Checked)
        J = {Verdict::Unchecked, NoRoom};
  }
  if (isKernel(Clean) && Options.Budget > 0)
    Copy.AtLaunch = obligationsAtLaunch(Accesses, Proof);
  Copy.Objects = accessedObjects(Accesses);
  for (auto [A, J] : zip(Accesses.All, Proof.Judgements))
    for (unsigned Index : A.From.Objects) {
      Object &O = Copy.Objects[Index];
      O.Alignment = std::max(O.Alignment, J.RootAlignment);
      O.Stride = std::max({O.Stride, O.ElementBytes, largestStride(A)});
    }
  return Copy;
}

ProvedCopy DeviceInstrumenter::compact(Function &Original, ProvedCopy Whole,
                                       Normalizer &Copies,
                                       Normalizer &Compacting) {
  // The verifier makes no machine code.
  if (!Options.DetailsFile.empty() || !mayBeCompacted(Original, Whole))
    return Whole;
  ProvedCopy Compact =
      proveCopy(Original, Compacting.cleanAndResolve(Original));
  if (!isWorthCompacting(Whole, *Compact.Accesses, Copies) ||
      !shareProof(Whole, Compact))
    return Whole;
  ++NumCompact;
  return Compact;
}

void DeviceInstrumenter::addKernel(Function &Original, ProvedCopy Copy) {
  KernelAccesses &Accesses = *Copy.Accesses;
  const KernelProof &Proof = Copy.Proof;
  Kernel K = describe(Original, Copy);
  K.LacksVariants = any_of(
      Proof.Judgements, [](const Judgement &J) { return J.Reason == NoRoom; });
  if (K.LacksVariants)
    Out.limitation(runsUnchecked(Original, NoRoom));
  addVariants(Accesses, Proof, K);
  addModel(Accesses, K, [&](const Access &A) {
    const DILocation *Frame = Sources.userFrame(*A.First);
    // Only the verifier is asked about a library's code.
    return Frame && !A.IsCompilers &&
           (!Options.DetailsFile.empty() || !Sources.isInSystemHeader(*Frame));
  });
  if (wantsDetails())
    addDetails(Accesses, Proof, K);
  K.Fields = Accesses.Params.fields();
  Described.Kernels.push_back(std::move(K));
  ++NumKernels;
}

bool isExported(const Function &F) {
  return F.hasExternalLinkage() || F.hasWeakODRLinkage();
}

void DeviceInstrumenter::addFunction(Function &Original, Function &Clean) {
  ProvedCopy Proved = proveCopy(Original, Clean);
  KernelAccesses &Accesses = *Proved.Accesses;
  const KernelProof &Proof = Proved.Proof;
  Kernel K = describe(Original, Proved);
  if (Options.Observer)
    addDetails(Accesses, Proof, K);
  Function &Checked = checkedFunction(Original);
  KernelVariant Copy(Accesses, {Counts, K.FirstCounter}, &Checked);
  RiskyOperations Operations;
  insertChecks(Copy, Proof, K.Objects, Verdict::Proved, Operations, Inspections,
               FAM);
  keepRegistersFixed(Checked);
  addOperations(Operations, K);
  if (K.checks(AccessKind::Call))
    limitStack(Checked, Original);
  Checked.setLinkage(Options.IsRelocatable && isExported(Original)
                         ? Original.getLinkage()
                         : GlobalValue::InternalLinkage);
  Described.Functions.push_back(std::move(K));
}

/// ptxas refuses a vtable with a pure function. The optimiser drops those of
/// abstract classes from the original, but checks can keep them in a variant.
void definePureVirtual(Module &M) {
  Function *Pure = M.getFunction("__cxa_pure_virtual");
  if (!Pure || !Pure->isDeclaration())
    return;
  Pure->setName("__gpubounds_pure_virtual");
  Pure->setLinkage(GlobalValue::InternalLinkage);
  IRBuilder<> B(BasicBlock::Create(M.getContext(), "", Pure));
  B.CreateIntrinsic(Intrinsic::trap, {});
  B.CreateUnreachable();
}

Error DeviceInstrumenter::finish() {
  LLVMContext &Context = M.getContext();
  std::string Encoded = encode(Described);
  if (!Options.DetailsFile.empty())
    if (Error Failure =
            writeToOutput(Options.DetailsFile, [&](raw_ostream &File) {
              File << Encoded;
              return Error::success();
            }))
      return Failure;
  uint64_t Id = descriptorId(Encoded);
  addGlobal(ConstantDataArray::getString(Context, Encoded, false), true)
      ->setName(descriptorSymbol(Id));
  addGlobal(ConstantInt::get(Type::getInt64Ty(Context), Id), true)
      ->setName(IdSymbol);
  Counts->replaceInitializer(Constant::getNullValue(
      ArrayType::get(Type::getInt64Ty(Context), NumCounters + 1)));
  Counts->setName(countersSymbol(Id));
  for (auto [Code, Index, Kind] : Variants)
    Code->setName(variantSymbol(Described.Kernels[Index], Kind, Id));

  Function *Anchor =
      Function::Create(FunctionType::get(Type::getVoidTy(Context), false),
                       GlobalValue::WeakODRLinkage, AnchorSymbol, M);
  Anchor->setCallingConv(CallingConv::PTX_Kernel);
  ReturnInst::Create(Context, BasicBlock::Create(Context, "", Anchor));
  if (Variants.empty() && Called.empty())
    return Error::success();
  definePureVirtual(M);
  for (ArrayRef<uint8_t> Bitcode :
       {ArrayRef(InspectBitcode), ArrayRef(LookUpBitcode),
        ArrayRef(TensorMapsBitcode)})
    if (Error Failure = linkBitcode(M, Bitcode))
      return Failure;
  bindInspections(M, Inspections, *Counts, Described.Architecture);
  return Error::success();
}

} // namespace

Error instrumentDevice(Module &M, FunctionAnalysisManager &FAM,
                       const DeviceOptions &Options, Solver &Z3,
                       SourceMap &Sources, Diagnostics &Out) {
  absorbNameAnnotations(M);
  scope_exit Tidy([&] { removeAnnotations(M); });
  SmallVector<Function *> Kernels, Exported;
  for (Function &F : M) {
    if (F.isDeclaration())
      continue;
    if (isKernel(F))
      Kernels.push_back(&F);
    else if (Options.IsRelocatable && isExported(F) && !F.isVarArg())
      Exported.push_back(&F);
  }
  if ((Kernels.empty() && Exported.empty()) || M.getFunction(AnchorSymbol))
    return Error::success();

  Expected<OptOuts> Unwanted = OptOuts::find(M, Sources, Options.IgnoreList);
  if (!Unwanted)
    return Unwanted.takeError();
  DeviceInstrumenter Instrumenter(M, FAM, Options, Z3, Sources, Out, *Unwanted);
  {
    Normalizer Copies(M, FAM, isWorthInlining, LargestKernel);
    Normalizer Compacting(Copies, std::not_fn(isKeptApart));
    auto CleanCopy = [&](Function &Original) -> Function & {
      Function &Clean = Copies.cleanAndResolve(Original);
      if (!Options.DumpPrefix.empty())
        if (Error Failure = startDump(Options.DumpPrefix, Original, Clean, Z3))
          Out.limitation("no dump is written: " + toString(std::move(Failure)));
      return Clean;
    };
    for (Function *Original : Kernels)
      Instrumenter.addKernel(
          *Original, Instrumenter.compact(*Original,
                                          Instrumenter.proveCopy(
                                              *Original, CleanCopy(*Original)),
                                          Copies, Compacting));
    Instrumenter.Called.insert_range(Exported);
    for (size_t Next = 0; Next < Instrumenter.Called.size();) {
      Function &Original = *Instrumenter.Called[Next++];
      if (Original.isDeclaration())
        defineWeakStandIn(Original);
      else
        Instrumenter.addFunction(Original, CleanCopy(Original));
    }
  }
  if (!Z3.problem().empty())
    Out.limitation(Z3.problem() + ". What is not proved is checked on the GPU");
  return Instrumenter.finish();
}

} // namespace gpubounds
