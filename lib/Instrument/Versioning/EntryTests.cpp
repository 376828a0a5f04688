#include "Instrument/Versioning/EntryTests.h"
#include "Instrument/Versioning/Ranges.h"
#include "Normalize/Marks.h"

#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/Loads.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

#include <map>

using namespace llvm;

namespace gpubounds {
namespace {

/// Each stage waits for the loads of the one before.
constexpr unsigned MostStages = 4;

/// Gives one value for all that are computed alike.
class Representatives {
public:
  Value *of(Value *V, unsigned Depth = 12) {
    auto *I = dyn_cast<Instruction>(V);
    if (!I || !Depth || !isa<BinaryOperator, CastInst, IntrinsicInst>(I) ||
        I->mayReadOrWriteMemory())
      return V;
    if (Value *Known = ByValue.lookup(V))
      return Known;
    std::vector<Value *> Operands;
    for (Value *Operand : I->operands())
      Operands.push_back(of(Operand, Depth - 1));
    return ByValue[V] =
               ByForm.try_emplace({I->getOpcode(), I->getType(), Operands}, V)
                   .first->second;
  }

private:
  DenseMap<Value *, Value *> ByValue;
  std::map<std::tuple<unsigned, Type *, std::vector<Value *>>, Value *> ByForm;
};

/// Indices that differ by constants, and have one limit.
struct Group {
  ValueRange Base;
  Value *Limit;
  int64_t Least, Most;
};

class EntryTester {
public:
  EntryTester(const CodeSpan &Within, const VariantFacts &Facts)
      : Within(Within), Facts(Facts), Code(Within.instructions()),
        B(Code[0]->getContext()) {}

  EntryTests run();

private:
  bool runsEveryRound(BasicBlock *Block) const;
  bool isSureToRun(const Instruction &I) const;
  bool mayHoist(LoadInst &Load) const;
  void testCounters(RangeBuilder &Ranges);
  void test(ICmpInst &FailCondition, RangeBuilder &Ranges);
  void test(const Group &G);
  void overflowsIf(Value *Condition) {
    MayOverflow = B.CreateOr(MayOverflow, Condition);
  }

  const CodeSpan &Within;
  const VariantFacts &Facts;
  SmallVector<Instruction *> Code;
  IRBuilder<> B;
  EntryTests Result;
  Representatives Alike;
  /// The test of the span's own loop, once a stage has seen it pass.
  BasicBlock *PassedTest = nullptr;

  // Of the stage that is being built.
  Value *MayOverflow = nullptr;
  MapVector<std::pair<Value *, Value *>, Group> Groups;
  SmallVector<Instruction *> Clearing;
  BasicBlock *PassingTest = nullptr;
};

/// An access under a condition is often there because it would be bad for some
/// rounds. Testing it for all would send every thread down the slow path.
bool EntryTester::runsEveryRound(BasicBlock *Block) const {
  if (!Within.Loop)
    return true;
  for (Loop *L = Facts.Loops.getLoopFor(Block);
       L != Within.Loop->getParentLoop(); L = L->getParentLoop()) {
    if (!L->getLoopLatch() ||
        !Facts.Dominators.dominates(Block, L->getLoopLatch()))
      return false;
    Block = L->getHeader();
  }
  return true;
}

bool EntryTester::isSureToRun(const Instruction &I) const {
  if (!Within.Loop)
    return true;
  SmallVector<BasicBlock *> Ends;
  Within.Loop->getExitingBlocks(Ends);
  erase(Ends, PassedTest);
  Within.Loop->getLoopLatches(Ends);
  return all_of(Ends, [&](BasicBlock *End) {
    return Facts.Dominators.dominates(I.getParent(), End);
  });
}

bool EntryTester::mayHoist(LoadInst &Load) const {
  auto StillGuards = [&](const Check &G) {
    return CodeSpan{nullptr, G.First, G.Last}.contains(Load) &&
           !Result.clears(G);
  };
  if (!Load.isSimple() || any_of(Facts.Checks, StillGuards))
    return false;
  // Passing a check is not enough, as a pointer to unknown memory passes all.
  if (!isSureToRun(Load) && !isDereferenceableAndAlignedPointer(
                                Load.getPointerOperand(), Load.getType(),
                                Load.getAlign(), Load.getDataLayout()))
    return false;
  // A scope from an inlined function says nothing of other rounds.
  MemoryLocation Read = MemoryLocation::get(&Load);
  Read.AATags.Scope = Read.AATags.NoAlias = nullptr;
  return none_of(Code, [&](Instruction *I) {
    return I->mayWriteToMemory() && (Within.Loop || I->comesBefore(&Load)) &&
           isModSet(Facts.Aliases.getModRefInfo(I, Read));
  });
}

void EntryTester::testCounters(RangeBuilder &Ranges) {
  for (Loop *L : Within.Loop->getLoopsInPreorder()) {
    std::optional<CountedLoop> Counted = countedLoop(*L, Facts.Dominators);
    std::optional<ValueRange> Values =
        Counted ? Ranges.rangeOfCounter(*Counted) : std::nullopt;
    if (!Counted || !Values)
      continue;
    // Without this, the optimiser cannot count the rounds and unroll.
    if (isSignedOperation(*Counted->Counting.onlyStep()->At) &&
        !Result.Tested.contains(Counted->Counter)) {
      overflowsIf(Values->MayOverflow);
      Ranges.collectTested(Counted->Counter, Result.Tested);
    }
    if (L != Within.Loop || PassedTest)
      continue;
    Value *Start = Ranges.invariant(*Counted->Counting.Start),
          *Bound = Ranges.invariant(Counted->Bound);
    if (Counted->Widening)
      Start =
          B.CreateCast(Counted->Widening->getOpcode(), Start, Bound->getType());
    overflowsIf(B.CreateNot(B.CreateICmp(Counted->Predicate, Start, Bound)));
    PassingTest = Counted->Test;
  }
}

/// Splits a small constant off \p Index, which then is the rest.
int64_t splitConstant(Use *&Index) {
  using namespace PatternMatch;
  auto *Sum = dyn_cast<BinaryOperator>(Index->get());
  const APInt *Term;
  if (!Sum ||
      !match(Sum, m_CombineOr(m_c_Add(m_Value(), m_APInt(Term)),
                              m_Sub(m_Value(), m_APInt(Term)))) ||
      !Term->isSignedIntN(30))
    return 0;
  bool IsTaken = Sum->getOpcode() == Instruction::Sub;
  Index = &Sum->getOperandUse(!isa<ConstantInt>(Sum->getOperand(1)));
  return IsTaken ? -Term->getSExtValue() : Term->getSExtValue();
}

void EntryTester::test(ICmpInst &FailCondition, RangeBuilder &Ranges) {
  Use *Base = &FailCondition.getOperandUse(0);
  int64_t Term = splitConstant(Base);
  Value *Limit = Ranges.invariant(FailCondition.getOperand(1));
  std::optional<ValueRange> Values =
      Limit ? Ranges.rangeOf(*Base) : std::nullopt;
  if (!Values)
    return;
  Group &G =
      Groups
          .try_emplace({Alike.of(*Base), Alike.of(FailCondition.getOperand(1))},
                       Group{*Values, Limit, Term, Term})
          .first->second;
  G.Least = std::min(G.Least, Term), G.Most = std::max(G.Most, Term);
  // Two values that are computed alike may differ in how much of it is hoisted.
  overflowsIf(Values->MayOverflow);
  Ranges.collectTested(*Base, Result.Tested);
  if (auto *Sum = cast<Instruction>(Base->getUser());
      Sum != &FailCondition && Within.contains(*Sum))
    Result.Tested.insert(Sum);
  Clearing.push_back(&FailCondition);
}

void EntryTester::test(const Group &G) {
  Type *Int = G.Limit->getType();
  if (G.Base.Low != G.Base.High || G.Least || G.Most)
    overflowsIf(
        B.CreateICmpSLT(G.Base.Low, ConstantInt::getSigned(Int, -G.Least)));
  // If that passed, this sum is not negative, and so is exact as unsigned.
  overflowsIf(B.CreateICmpUGE(
      B.CreateAdd(G.Base.High, ConstantInt::getSigned(Int, G.Most)), G.Limit));
}

EntryTests EntryTester::run() {
  auto MayHoist = [&](LoadInst &Load) { return mayHoist(Load); };
  RangeBuilder Ranges(Within, Facts.Loops, Facts.Dominators, B, MayHoist);
  B.SetCurrentDebugLocation(Within.Loop ? Within.Loop->getStartLoc()
                                        : Within.First->getDebugLoc());
  while (Result.Stages.size() < MostStages) {
    auto *Stage =
        BasicBlock::Create(B.getContext(), "", Code[0]->getFunction());
    B.SetInsertPoint(
        Stage, (new UnreachableInst(B.getContext(), Stage))->getIterator());
    MayOverflow = B.getFalse();
    if (Within.Loop)
      testCounters(Ranges);
    for (const Check &G : Facts.Checks)
      if (Within.contains(*G.First) && runsEveryRound(G.First->getParent()))
        for (ICmpInst *FailCondition : G.FailConditions)
          if (!Result.Cleared.contains(FailCondition) &&
              (Within.Loop || !Facts.HasExactCopy ||
               FailCondition->getOperand(0)->getType()->isIntegerTy(32)))
            test(*FailCondition, Ranges);
    for (const auto &[Key, G] : Groups.takeVector())
      test(G);
    Result.Stages.emplace_back(Stage, MayOverflow);
    if (Clearing.empty() && PassingTest == PassedTest)
      break;
    Result.Cleared.insert_range(std::exchange(Clearing, {}));
    PassedTest = PassingTest;
    Ranges.forgetFailures();
  }
  // Another thread may write between two loads, so the tested one must be used.
  for (auto [Own, Copy] : Ranges.hoisted())
    if (isa<LoadInst, CallInst, FreezeInst>(Own))
      Result.Hoisted.emplace_back(Own, Copy);
  return std::move(Result);
}

} // namespace

void EntryTests::discard() {
  DeleteDeadBlocks(to_vector(make_first_range(Stages)));
  Stages.clear();
}

EntryTests buildEntryTests(const CodeSpan &Within, const VariantFacts &Facts) {
  return EntryTester(Within, Facts).run();
}

} // namespace gpubounds
