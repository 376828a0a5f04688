#include "Instrument/Versioning/EntryTests.h"
#include "Instrument/Versioning/Parting.h"
#include "Instrument/Versioning/Ranges.h"
#include "Normalize/Marks.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/Loads.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace gpubounds {
namespace {

/// Each stage waits for the loads of the one before.
constexpr unsigned MostStages = 4;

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

  EntryTests run(bool HoistsLoads, unsigned SparedRounds = 0);

  /// The values of the loop's own counter for which the tests hold.
  std::optional<ValueRange> Covered;

private:
  bool isSureToRun(const Instruction &I) const;
  bool mayHoist(LoadInst &Load) const;
  void testCounters(RangeBuilder &Ranges);
  void test(ICmpInst &FailCondition, bool IsEveryRound, RangeBuilder &Ranges);
  bool isImplied(Value *Base, const Group &G) const;
  void test(const Group &G);
  void overflowsIf(Value *Condition) {
    MayOverflow = B.CreateOr(MayOverflow, Condition);
  }

  const CodeSpan &Within;
  const VariantFacts &Facts;
  SmallVector<Instruction *> Code;
  IRBuilder<> B;
  EntryTests Result;
  /// The test of the span's own loop, once a stage has seen it pass.
  BasicBlock *PassedTest = nullptr;
  /// Indices that some access takes in every round. No guard is about those.
  SmallPtrSet<Value *, 8> Unguarded;

  // Of the stage that is being built.
  Value *MayOverflow = nullptr;
  MapVector<std::pair<Value *, Value *>, Group> Groups;
  SmallVector<Instruction *> Clearing;
  BasicBlock *PassingTest = nullptr;
};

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
    // What other threads write shows after __syncwarp.
    if (meetingAt(*I) == Meeting::WholeWarp)
      return true;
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
    if (isa<ConstantInt>(Counted->Counting.onlyStep()->Amount) &&
        !Result.Extents.contains(L))
      Result.Extents[L] = B.CreateSub(Values->High, Values->Low);
    // Without this, the optimiser cannot count the rounds and unroll.
    if ((Counted->IsTestedLast ||
         isSignedOperation(*Counted->Counting.onlyStep()->At)) &&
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
    PassingTest = Counted->Test, Covered = Values;
  }
}

/// Splits a small constant off \p Index, which then is the rest.
int64_t splitConstant(Use *&Index) {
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

/// An access under a condition is often there because it would be bad for some
/// rounds. Testing it for all would send every thread down the slow path.
void EntryTester::test(ICmpInst &FailCondition, bool IsEveryRound,
                       RangeBuilder &Ranges) {
  Value *Address, *Mask;
  if (match(FailCondition.getOperand(1), m_One()) &&
      match(FailCondition.getOperand(0),
            m_And(m_Value(Address),
                  m_CombineAnd(m_LowBitMask(), m_Value(Mask))))) {
    if (Value *Bits = IsEveryRound ? Ranges.lowBitsOf(Address) : nullptr) {
      overflowsIf(B.CreateIsNotNull(B.CreateAnd(Bits, Mask)));
      Clearing.push_back(&FailCondition);
    }
    return;
  }
  Use *Base = &FailCondition.getOperandUse(0);
  int64_t Term = splitConstant(Base);
  Value *Limit = Ranges.invariant(FailCondition.getOperand(1));
  Result.Limits[&FailCondition] = Limit;
  std::optional<ValueRange> Values =
      Limit ? Ranges.rangeOf(*Base) : std::nullopt;
  bool IsNarrowed = Values && Ranges.isNarrowed(Base->getUser());
  Value *Index = Ranges.Alike.of(*Base);
  if (!Values || !(IsEveryRound || IsNarrowed || Unguarded.contains(Index)))
    return;
  if (IsEveryRound)
    Unguarded.insert(Index);
  // Each guard gives its own range.
  Group &G = Groups
                 .try_emplace({IsNarrowed ? &FailCondition : Index,
                               Ranges.Alike.of(FailCondition.getOperand(1))},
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

/// A test of the sign alone adds nothing to one with a limit.
bool EntryTester::isImplied(Value *Base, const Group &G) const {
  return match(G.Limit, m_SignMask()) && any_of(Groups, [&](const auto &Other) {
           return Other.first.first == Base && &Other.second != &G &&
                  Other.second.Least <= G.Least && Other.second.Most >= G.Most;
         });
}

void EntryTester::test(const Group &G) {
  Type *Int = G.Limit->getType();
  if (G.Base.Low == G.Base.High && G.Least >= 0) {
    Value *First = B.CreateAdd(G.Base.Low, ConstantInt::get(Int, G.Least));
    Value *Width = ConstantInt::get(Int, G.Most - G.Least);
    return overflowsIf(B.CreateICmpUGE(
        First, B.CreateBinaryIntrinsic(Intrinsic::usub_sat, G.Limit, Width)));
  }
  overflowsIf(
      B.CreateICmpSLT(G.Base.Low, ConstantInt::getSigned(Int, -G.Least)));
  // If that passed, this sum is not negative, and so is exact as unsigned.
  overflowsIf(B.CreateICmpUGE(
      B.CreateAdd(G.Base.High, ConstantInt::getSigned(Int, G.Most)), G.Limit));
}

EntryTests EntryTester::run(bool HoistsLoads, unsigned SparedRounds) {
  auto MayHoist = [&](LoadInst &Load) { return HoistsLoads && mayHoist(Load); };
  RangeBuilder Ranges(Within, Facts.Loops, Facts.Dominators, B, MayHoist);
  Ranges.SparedRounds = SparedRounds;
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
    for (bool IsEveryRound : {true, false})
      for (const Check &G : Facts.Checks)
        if (Within.contains(*G.First) &&
            runsEveryRound(G.First->getParent(), Within, Facts) == IsEveryRound)
          for (ICmpInst *FailCondition : G.FailConditions)
            if (!Result.Cleared.contains(FailCondition) &&
                (Within.Loop || !Facts.HasExactCopy ||
                 FailCondition->getOperand(0)->getType()->isIntegerTy(32)))
              test(*FailCondition, IsEveryRound, Ranges);
    for (const auto &[Key, G] : Groups)
      if (!isImplied(Key.first, G))
        test(G);
    Groups.clear();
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

/// Moves stages that make no load to \p B, and gives whether any fails.
Value *inlineStages(const EntryTests &Tests, IRBuilder<> &B) {
  Value *Fails = B.getFalse();
  for (auto [Stage, MayFail] : Tests.Stages) {
    B.GetInsertBlock()->splice(B.GetInsertPoint(), Stage, Stage->begin(),
                               Stage->getTerminator()->getIterator());
    Fails = B.CreateOr(MayFail, Fails);
  }
  return Fails;
}

} // namespace

bool runsEveryRound(BasicBlock *Block, const CodeSpan &Within,
                    const VariantFacts &Facts) {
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

void EntryTests::discard() {
  DeleteDeadBlocks(to_vector(make_first_range(Stages)));
  Stages.clear();
}

EntryTests buildEntryTests(const CodeSpan &Within, const VariantFacts &Facts) {
  return EntryTester(Within, Facts).run(/*HoistsLoads=*/true);
}

std::optional<EntryTests> buildTestsBeforeLoop(const CodeSpan &Run,
                                               Loop &Around,
                                               const VariantFacts &Facts,
                                               size_t Least) {
  // A pipelined loop loads this far ahead, under masks that ranges do not see.
  constexpr unsigned RoundsAhead = 4;
  std::optional<CountedLoop> Counted = countedLoop(Around, Facts.Dominators);
  BasicBlock *Before = Around.getLoopPredecessor();
  if (!Counted || Facts.Loops.getLoopFor(Before) != Around.getParentLoop())
    return std::nullopt;
  SmallVector<Check> Own;
  copy_if(Facts.Checks, std::back_inserter(Own),
          [&](const Check &G) { return Run.contains(*G.First); });
  VariantFacts OfRun = Facts;
  OfRun.Checks = Own;
  CodeSpan Whole{&Around};
  EntryTester Shorter(Whole, OfRun);
  EntryTests All = EntryTester(Whole, OfRun).run(/*HoistsLoads=*/false),
             Early = Shorter.run(/*HoistsLoads=*/false, RoundsAhead);
  scope_exit Discards([&] { All.discard(), Early.discard(); });
  size_t Count = count_if(Own, [&](const Check &G) { return All.clears(G); });
  // The loop would have to use the copy of a frozen value.
  if (Count < Least || !Shorter.Covered || All.Cleared != Early.Cleared ||
      any_of(make_first_range(All.Hoisted), IsaPred<FreezeInst>))
    return std::nullopt;

  IRBuilder<> B(Before->getTerminator());
  Value *AnyFails = inlineStages(All, B), *EarlyFails = inlineStages(Early, B);
  auto [Low, High, MayOverflow] = *Shorter.Covered;
  Type *Int = Low->getType();
  // How many of the counter's values are covered, from Low on.
  Value *Width = B.CreateSelect(
      B.CreateOr({EarlyFails, MayOverflow, B.CreateICmpSLT(High, Low)}),
      ConstantInt::get(Int, 0),
      B.CreateAdd(B.CreateSub(High, Low), ConstantInt::get(Int, 1)));
  BasicBlock *Stage = Early.Stages.pop_back_val().first;
  B.SetInsertPoint(Stage->getTerminator());
  Value *IsLate = B.CreateICmpUGE(B.CreateSub(Counted->Counter, Low), Width);
  return EntryTests{{{Stage, B.CreateAnd(AnyFails, IsLate)}}, All.Cleared};
}

} // namespace gpubounds
