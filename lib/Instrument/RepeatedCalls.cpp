#include "Instrument/RepeatedCalls.h"
#include "Analysis/CallEffects.h"
#include "Analysis/Waiting.h"
#include "Instrument/Backend/Assembler.h"

#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"

#include <set>

using namespace llvm;

namespace gpubounds {

/// In instructions. Variants of so many take about as long to compile as a
/// small file does.
constexpr unsigned LeastSaving = 1000;

bool isKeptApart(const Function &F) {
  // At -O0, clang marks every function so.
  return F.hasFnAttribute(Attribute::NoInline) && !F.hasOptNone();
}

static size_t count(const ProvedCopy &Copy, Verdict V) {
  return count_if(Copy.Proof.Judgements,
                  [&](const Judgement &J) { return J.Result == V; });
}

bool mayBeCompacted(Function &Original, const ProvedCopy &Whole) {
  const KernelAccesses &Kernel = *Whole.Accesses;
  // A call does not tell its function of parts.
  return Kernel.Clean.getInstructionCount() > LeastSaving &&
         count(Whole, Verdict::ProvedAtLaunch) +
                 count(Whole, Verdict::Checked) >
             0 &&
         any_of(reachedFrom(&Original),
                [](GlobalValue *Global) {
                  auto *F = dyn_cast<Function>(Global);
                  return F && isWorthInlining(*F) && isKeptApart(*F);
                }) &&
         !maySignalOtherKernels(Kernel.Clean) &&
         all_of(Kernel.All, [](const Access &A) {
           return A.isCheckable() && A.Within.empty();
         });
}

static bool holdsPointer(Type *T) {
  return T->isPointerTy() || any_of(T->subtypes(), holdsPointer);
}

/// Only parameters bring their bounds along. Any other pointer is looked up.
static bool knowsAllBounds(const Function &Clean) {
  return !holdsPointer(Clean.getReturnType()) &&
         none_of(instructions(Clean), [](const Instruction &I) {
           return isa<LoadInst, IntToPtrInst, ExtractValueInst, CallBase>(I) &&
                  holdsPointer(I.getType());
         });
}

bool isWorthCompacting(const ProvedCopy &Whole, const KernelAccesses &Compact,
                       Normalizer &Copies) {
  SetVector<Function *> Callees;
  size_t NumOwn = 0;
  for (const Access &A : Compact.All) {
    if (!A.isCheckable())
      return false;
    if (A.Kind == AccessKind::Call)
      Callees.insert(cast<CallBase>(A.First)->getCalledFunction());
    else
      ++NumOwn;
  }
  // Where only the kernel's own accesses keep checks, its residual variant is
  // faster with the proved ones inlined.
  if (size_t NumChecked = count(Whole, Verdict::Checked);
      (NumChecked && NumChecked <= NumOwn) ||
      mayWaitForOtherBlocks(Compact.Clean))
    return false;
  // A look-up finds no local or shared array.
  if (any_of(Compact.Pointers.objects(),
             [](const Object &O) { return O.Kind == ObjectKind::Loaded; }))
    return false;
  size_t Size = Compact.Clean.getInstructionCount();
  for (Function *Callee : Callees) {
    if (Callee->isDeclaration())
      continue;
    const Function &Clean = Copies.clean(*Callee);
    if (!knowsAllBounds(Clean))
      return false;
    Size += Clean.getInstructionCount();
  }
  return Size + LeastSaving < Whole.Accesses->Clean.getInstructionCount();
}

namespace {

/// Two copies of a kernel number its fields and objects as they meet them.
class Renumbering {
public:
  /// Nothing if \p To lacks a buffer of \p From, or reads a field otherwise.
  static std::optional<Renumbering> between(const KernelAccesses &From,
                                            KernelAccesses &To);
  ExprList operator()(ExprList Exprs) const;

  SmallVector<unsigned> Fields;
  std::map<unsigned, unsigned> Buffers;
};

std::optional<Renumbering> Renumbering::between(const KernelAccesses &From,
                                                KernelAccesses &To) {
  Renumbering New;
  LLVMContext &Context = To.Clean.getContext();
  for (const Field &F : From.Params.fields()) {
    std::optional<unsigned> Index = To.Params.fieldAt(
        *To.Clean.getArg(F.Param), APInt(64, F.Offset),
        F.IsPointer ? cast<Type>(PointerType::getUnqual(Context))
                    : IntegerType::get(Context, 8 * F.Bytes),
        F.How);
    if (!Index || To.Params.fields()[*Index].Bytes != F.Bytes ||
        To.Params.fields()[*Index].IsSigned != F.IsSigned)
      return std::nullopt;
    New.Fields.push_back(*Index);
  }
  ArrayRef<Object> Known = To.Pointers.objects();
  for (auto [Index, O] : enumerate(From.Pointers.objects())) {
    if (O.Kind != ObjectKind::Buffer)
      continue;
    const Object *Same =
        find_if(Known, [Field = New.Fields[O.Field]](const Object &Other) {
          return Other.Kind == ObjectKind::Buffer && Other.Field == Field;
        });
    if (Same == Known.end())
      return std::nullopt;
    New.Buffers[Index] = Same - Known.begin();
  }
  return New;
}

ExprList Renumbering::operator()(ExprList Exprs) const {
  for (Expr &E : Exprs) {
    if (E.Operation != Op::Input)
      continue;
    auto &[Kind, Index] = E.Source;
    if (Kind == InputKind::Field)
      Index = Fields[Index];
    else if (Kind == InputKind::BytesBefore || Kind == InputKind::BytesAfter ||
             Kind == InputKind::Skew)
      Index = Buffers.at(Index);
  }
  return Exprs;
}

using SourcePosition = std::pair<unsigned, unsigned>;

/// The line and column of \p A, or of the kernel's call that leads to it.
SourcePosition positionInKernel(const Access &A) {
  SourcePosition At;
  for (const DILocation *Frame = A.First->getDebugLoc(); Frame;
       Frame = Frame->getInlinedAt())
    At = {Frame->getLine(), Frame->getColumn()};
  return At;
}

} // namespace

bool shareProof(const ProvedCopy &Whole, ProvedCopy &Compact) {
  if (count(Whole, Verdict::Checked))
    return true;
  std::optional<Renumbering> New =
      Renumbering::between(*Whole.Accesses, *Compact.Accesses);
  if (!New)
    return false;
  // Both copies make the same accesses, so under the contract all are safe.
  KernelProof &Proof = Compact.Proof;
  std::map<SourcePosition, std::vector<uint32_t>> SitesAt;
  for (auto [Site, J] : enumerate(Proof.Judgements))
    if (J.Result != Verdict::Proved) {
      J.Result = Verdict::ProvedAtLaunch, J.Reason = "", J.Contract.clear();
      SitesAt[positionInKernel(Compact.Accesses->All[Site])].push_back(Site);
    }
  Proof.Contract = (*New)(Whole.Proof.Contract);
  Proof.Clauses = Whole.Proof.Clauses;
  for (ContractClause &C : Proof.Clauses) {
    std::set<SourcePosition> Positions;
    for (uint32_t Site : std::exchange(C.Sites, {}))
      Positions.insert(positionInKernel(Whole.Accesses->All[Site]));
    for (SourcePosition At : Positions)
      append_range(C.Sites, SitesAt[At]);
  }
  Proof.Requirements = Whole.Proof.Requirements;
  // They may rest on the contract that is gone.
  Proof.NoOverflow.clear();
  for (auto [Old, Own] : New->Buffers) {
    Compact.Objects[Own].Alignment = Whole.Objects[Old].Alignment;
    Compact.Objects[Own].Stride = Whole.Objects[Old].Stride;
  }
  Compact.AtLaunch = Whole.AtLaunch;
  Compact.AtLaunch.Exprs = (*New)(Whole.AtLaunch.Exprs);
  return true;
}

} // namespace gpubounds
