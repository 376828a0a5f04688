// Emits code that works out, before a span runs, the values that its
// integers will take.
#pragma once

#include "Analysis/Induction.h"
#include "Instrument/Versioning/CodeSpan.h"
#include "Instrument/Versioning/RangeArithmetic.h"
#include "Instrument/Versioning/Representatives.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"

namespace gpubounds {

class RangeBuilder : RangeArithmetic {
public:
  using LoadFilter = llvm::function_ref<bool(llvm::LoadInst &)>;

  RangeBuilder(const CodeSpan &Within, const llvm::LoopInfo &Loops,
               const llvm::DominatorTree &Dominators, llvm::IRBuilder<> &B,
               LoadFilter MayHoist)
      : RangeArithmetic(B), Within(Within), Loops(Loops),
        Dominators(Dominators), MayHoist(MayHoist) {}

  /// A copy of \p V that is computed before the span, or null if it varies.
  llvm::Value *invariant(llvm::Value *V);
  /// The values that the user of \p U sees.
  std::optional<ValueRange> rangeOf(llvm::Use &U);
  /// A number whose lowest set bit is no higher than that of any of \p V's
  /// values, or null.
  llvm::Value *lowBitsOf(llvm::Value *V, unsigned Steps = 8);
  /// Whether a guard in the span has narrowed a value that \p V is made from.
  bool isNarrowed(llvm::Value *V) const { return Narrowed.contains(V); }
  /// The values that the body of \p L sees in its counter.
  std::optional<ValueRange> rangeOfCounter(const CountedLoop &L);
  /// For when the filter has come to allow more loads.
  void forgetFailures() { Failed.clear(); }

  /// Adds the operations that cannot overflow unless \p V's range says so.
  void collectTested(llvm::Value *V,
                     llvm::SetVector<llvm::Instruction *> &Tested) const;
  const auto &hoisted() const { return Hoisted; }

  Representatives Alike;
  /// Ranges leave out this many last rounds of the span's loop. They then hold
  /// only while its counter is in its own range.
  unsigned SparedRounds = 0;

private:
  /// A counter's range, its last value, and what each round adds.
  struct Count {
    ValueRange Values;
    llvm::Value *Distance, *Stride;
  };

  bool isHoistable(llvm::Instruction &I);
  std::optional<ValueRange>
  remembered(llvm::Instruction &I,
             llvm::function_ref<std::optional<ValueRange>()> Find);
  std::optional<ValueRange> stepOf(const Induction &Variable);
  std::optional<Count> count(const CountedLoop &L);
  std::optional<ValueRange> ofInduction(llvm::PHINode &Phi,
                                        const CountedLoop &L);
  std::optional<ValueRange> ofCarried(llvm::PHINode &Phi,
                                      llvm::BasicBlock &UsedIn);
  bool boundEnds(const ClosingLoop &L);
  std::optional<ValueRange> ofMiddle(llvm::Instruction &I);
  void applyGuards(llvm::Use &U, ValueRange &R);
  std::optional<ValueRange> ofChoice(llvm::Instruction &I);
  std::optional<ValueRange> ofOperation(llvm::Instruction &I);

  const CodeSpan &Within;
  const llvm::LoopInfo &Loops;
  const llvm::DominatorTree &Dominators;
  LoadFilter MayHoist;
  llvm::MapVector<llvm::Instruction *, llvm::Value *> Hoisted;
  llvm::MapVector<llvm::Instruction *, ValueRange> Known;
  /// With whether it was a range that was asked for, or an invariant.
  llvm::DenseSet<std::pair<llvm::Instruction *, unsigned>> Failed;
  llvm::SmallPtrSet<llvm::Value *, 8> Narrowed;
  unsigned Depth = 0;
  /// In an index, a choice is often what keeps it in bounds.
  bool AllowsChoices = false;
};

} // namespace gpubounds
