#include "Normalize/Normalizer.h"
#include "Normalize/ConstantOffsets.h"
#include "Normalize/Parts.h"
#include "Normalize/Rewrites.h"

#include "llvm/ADT/Statistic.h"
#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

#define DEBUG_TYPE "gpubounds-normalize"
ALWAYS_ENABLED_STATISTIC(NumCopies, "Clean copies");
ALWAYS_ENABLED_STATISTIC(NumInlined, "Calls inlined into clean copies");

namespace gpubounds {

Normalizer::Normalizer(Module &M, FunctionAnalysisManager &FAM,
                       InlineFilter ShouldInline, unsigned SizeLimit,
                       Hook BetweenRounds)
    : FAM(FAM), ShouldInline(std::move(ShouldInline)), SizeLimit(SizeLimit),
      BetweenRounds(std::move(BetweenRounds)) {
  for (Function &F : M)
    if (F.getCallingConv() != CallingConv::PTX_Kernel && F.hasAddressTaken() &&
        F.getName() != "__cxa_pure_virtual")
      AddressTaken.push_back(&F);
  // The inliner would fold a load past the end of a constant table to poison.
  for (GlobalVariable &Global : M.globals())
    if (Global.isConstant() && Global.hasDefinitiveInitializer()) {
      Global.setExternallyInitialized(true);
      HiddenConstants.insert(&Global);
    }
}

Normalizer::Normalizer(const Normalizer &Other, InlineFilter ShouldInline)
    : FAM(Other.FAM),
      ShouldInline([&Other, Own = std::move(ShouldInline)](const Function &F) {
        return Own(F) && Other.ShouldInline(F);
      }),
      SizeLimit(Other.SizeLimit), BetweenRounds(Other.BetweenRounds),
      AddressTaken(Other.AddressTaken), HiddenConstants(Other.HiddenConstants),
      RestoresConstants(false) {}

Normalizer::~Normalizer() {
  if (RestoresConstants)
    for (GlobalVariable *Global : HiddenConstants)
      Global->setExternallyInitialized(false);
  for (auto [Original, Copy] : Copies) {
    FAM.clear(*Copy, Copy->getName());
    Copy->eraseFromParent();
  }
}

Function &Normalizer::clean(Function &F) {
  if (Function *Known = Copies.lookup(&F))
    return *Known;
  ValueToValueMapTy Map;
  Function *Copy = CloneFunction(&F, Map);
  Copies[&F] = Copy;
  Copy->setComdat(nullptr);
  Copy->setLinkage(GlobalValue::InternalLinkage);
  Unfinished.insert(&F);

  ++NumCopies;
  for (Rewrite Step : {Rewrite::StripAssumptions, Rewrite::ExpandMasks,
                       Rewrite::SpecialRegisters, Rewrite::SharedTables,
                       Rewrite::MarkParts, Rewrite::FreezeLocals})
    apply(Step, *Copy, FAM);
  // Simplifying can turn an indirect call into one more that can be inlined.
  inlineCalls(*Copy);
  simplify(*Copy);
  if (inlineCalls(*Copy))
    simplify(*Copy);
  if (F.getCallingConv() == CallingConv::PTX_Kernel &&
      any_of(F.args(), [](Argument &A) { return A.hasByValAttr(); })) {
    apply(Rewrite::CopyParameters, *Copy, FAM);
    constexpr unsigned MostPeeled = 24;
    for (unsigned I = 0; I < MostPeeled && apply(Rewrite::PeelLoop, *Copy, FAM);
         ++I)
      foldConstants(*Copy);
    simplify(*Copy);
  }
  Unfinished.erase(&F);
  return *Copy;
}

Function &Normalizer::cleanAndResolve(Function &F) {
  // Most targets are never taken, so only small ones are worth their size.
  constexpr unsigned LargestTarget = 300;
  Function &Copy = clean(F);
  if (WithHiddenMarks.erase(&Copy))
    showMarks(Copy);
  if (promoteIndirectCalls(Copy, AddressTaken) &&
      inlineCalls(Copy, LargestTarget)) {
    simplify(Copy);
    promoteIndirectCalls(Copy, AddressTaken);
  }
  verifyAfter("resolving calls", Copy);
  apply(Rewrite::LocalPointers, Copy, FAM);
  apply(Rewrite::TagTables, Copy, FAM);
  return Copy;
}

static bool isRecursive(Function &Original, Function &Copy) {
  return any_of(Original.users(), [&](User *U) {
    auto *Call = dyn_cast<CallBase>(U);
    return Call && Call->getCalledFunction() == &Original &&
           Call->getFunction() == &Copy;
  });
}

bool Normalizer::inlineCalls(Function &Copy, unsigned LargestCallee) {
  // Cleaning a callee recurses. A call that is left here may yet be inlined in
  // a caller's second round.
  constexpr unsigned MostUnfinished = 64;
  if (Unfinished.size() >= MostUnfinished)
    return false;
  SmallVector<CallBase *> Calls;
  for (Instruction &I : instructions(Copy))
    if (auto *Call = dyn_cast<CallBase>(&I))
      Calls.push_back(Call);

  bool Changed = false;
  unsigned Size = Copy.getInstructionCount();
  // Inlining splits the call's block, which is cheapest from the end.
  for (CallBase *Call : reverse(Calls)) {
    Function *Callee = Call->getCalledFunction();
    if (!Callee || Callee->isDeclaration() || Callee->isInterposable() ||
        Callee->isVarArg() || Unfinished.contains(Callee) ||
        !ShouldInline(*Callee))
      continue;
    Function &Clean = clean(*Callee);
    unsigned Growth = Clean.getInstructionCount();
    if (Growth > LargestCallee || Size + Growth > SizeLimit ||
        isRecursive(*Callee, Clean))
      continue;
    if (WithHiddenMarks.insert(&Clean).second)
      hideMarks(Clean);
    Call->setCalledFunction(&Clean);
    InlineFunctionInfo Info;
    if (InlineFunction(*Call, Info).isSuccess()) {
      Size += Growth, ++NumInlined;
      Changed = true;
    } else {
      Call->setCalledFunction(Callee);
    }
  }
  if (Changed) {
    showMarks(Copy);
    verifyAfter("inlining", Copy);
  }
  return Changed;
}

void Normalizer::simplify(Function &Copy) {
  constexpr unsigned MostRounds = 8;
  apply(Rewrite::UnreachableGuards, Copy, FAM);
  foldConstants(Copy);
  for (unsigned Round = 0; Round < MostRounds; ++Round) {
    bool Changed = BetweenRounds && BetweenRounds(Copy);
    Changed |= apply(Rewrite::SplitArrays, Copy, FAM);
    Changed |= apply(Rewrite::PromoteLocals, Copy, FAM);
    if (!foldConstants(Copy) && !Changed)
      break;
  }
  // SROA makes address arithmetic of its own, with flags.
  apply(Rewrite::StripAssumptions, Copy, FAM);
}

/// The value that SROA packed into \p Packed from bit \p Low on, if there is
/// one.
static Value *unpack(Value *Packed, unsigned Low, IntegerType *Wanted,
                     unsigned Depth = 8) {
  using namespace PatternMatch;
  unsigned Bits = Packed->getType()->getIntegerBitWidth();
  unsigned High = Low + Wanted->getBitWidth();
  Value *A, *B;
  const APInt *C;
  if (High > Bits || !Depth--)
    return nullptr;
  if (Packed->getType() == Wanted)
    return Packed;
  if (match(Packed, m_APInt(C)))
    return ConstantInt::get(Wanted, C->extractBits(High - Low, Low));
  Constant *Zero = ConstantInt::get(Wanted, 0);
  if (match(Packed, m_ZExt(m_Value(A))))
    return Low >= A->getType()->getIntegerBitWidth()
               ? Zero
               : unpack(A, Low, Wanted, Depth);
  if (match(Packed, m_LShr(m_Value(A), m_APInt(C))) && C->ult(Bits))
    return unpack(A, Low + C->getZExtValue(), Wanted, Depth);
  if (match(Packed, m_Shl(m_Value(A), m_APInt(C))) && C->ult(Bits))
    return C->uge(High)  ? Zero
           : C->ule(Low) ? unpack(A, Low - C->getZExtValue(), Wanted, Depth)
                         : nullptr;
  if (match(Packed, m_And(m_Value(A), m_APInt(C)))) {
    APInt Mask = C->extractBits(High - Low, Low);
    return Mask.isZero()      ? Zero
           : Mask.isAllOnes() ? unpack(A, Low, Wanted, Depth)
                              : nullptr;
  }
  if (!match(Packed, m_Or(m_Value(A), m_Value(B))))
    return nullptr;
  A = unpack(A, Low, Wanted, Depth), B = unpack(B, Low, Wanted, Depth);
  return A == Zero ? B : B == Zero ? A : nullptr;
}

Value *Normalizer::fold(Instruction &I) {
  const DataLayout &DL = I.getDataLayout();
  if (auto *Load = dyn_cast<LoadInst>(&I)) {
    APInt Offset(DL.getIndexTypeSizeInBits(Load->getPointerOperandType()), 0);
    auto *Table = dyn_cast<GlobalVariable>(
        stripConstantOffsets(Load->getPointerOperand(), DL, Offset));
    if (!Load->isSimple() || !HiddenConstants.contains(Table) ||
        Offset.getActiveBits() > 32 ||
        Offset.getZExtValue() + DL.getTypeStoreSize(Load->getType()) >
            DL.getTypeAllocSize(Table->getValueType()))
      return nullptr;
    return ConstantFoldLoadFromConst(Table->getInitializer(), Load->getType(),
                                     Offset, DL);
  }
  if (auto *Extract = dyn_cast<ExtractValueInst>(&I))
    return FindInsertedValue(Extract->getAggregateOperand(),
                             Extract->getIndices());
  if (auto *Phi = dyn_cast<PHINode>(&I))
    return all_equal(Phi->incoming_values()) ? Phi->getIncomingValue(0)
                                             : nullptr;
  if (auto *Select = dyn_cast<SelectInst>(&I))
    if (auto *Condition = dyn_cast<ConstantInt>(Select->getCondition()))
      return Select->getOperand(Condition->isOne() ? 1 : 2);
  if (!I.getType()->isIntegerTy() || isa<FreezeInst>(I))
    return nullptr;
  if (isa<TruncInst>(I))
    return unpack(I.getOperand(0), 0, cast<IntegerType>(I.getType()));
  return dyn_cast_or_null<ConstantInt>(ConstantFoldInstruction(&I, DL));
}

bool Normalizer::foldConstants(Function &Copy) {
  bool Changed = EliminateUnreachableBlocks(Copy);
  for (BasicBlock &Block : Copy) {
    for (Instruction &I : make_early_inc_range(Block)) {
      Value *Folded = fold(I);
      if (Folded && Folded != &I) {
        I.replaceAllUsesWith(Folded);
        I.eraseFromParent();
        Changed = true;
      } else if (!isa<LoadInst>(I) && isInstructionTriviallyDead(&I)) {
        I.eraseFromParent();
      }
    }
    Changed |= ConstantFoldTerminator(&Block);
  }
  Changed |= EliminateUnreachableBlocks(Copy);
  for (BasicBlock &Block : make_early_inc_range(Copy))
    MergeBlockIntoPredecessor(&Block);
  if (Changed)
    verifyAfter("folding", Copy);
  return Changed;
}

} // namespace gpubounds
