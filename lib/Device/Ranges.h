// Emits code that works out, before a region runs, the values that its
// integers will take.
#pragma once

#include "Analysis/CountedLoops.h"
#include "Device/Region.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/IRBuilder.h"

namespace gpubounds {

/// Unless Doubt is true, every value lies from Low to High, read as signed, and
/// no signed overflow lay on the way there.
struct Range {
  llvm::Value *Low, *High, *Doubt;
};

class RangeBuilder {
public:
  using LoadFilter = llvm::function_ref<bool(llvm::LoadInst &)>;

  RangeBuilder(const Region &Within, const llvm::LoopInfo &Loops,
               const llvm::DominatorTree &Dominators, llvm::IRBuilder<> &B,
               LoadFilter MayHoist)
      : Within(Within), Loops(Loops), Dominators(Dominators), B(B),
        MayHoist(MayHoist) {}

  /// A copy of \p V that is computed before the region, or null if it varies.
  llvm::Value *invariant(llvm::Value *V);
  /// The values that the user of \p U sees.
  std::optional<Range> rangeOf(llvm::Use &U);
  /// The values that the body of \p L sees in its counter.
  std::optional<Range> rangeOfCounter(const CountedLoop &L);
  /// For when the filter has come to allow more loads.
  void forgetFailures() { Failed.clear(); }

  /// Adds the operations that cannot overflow if \p V's range is not in doubt.
  void collectTested(llvm::Value *V,
                     llvm::SetVector<llvm::Instruction *> &Tested) const;
  const auto &hoisted() const { return Hoisted; }

private:
  /// A counter's range, its last value, and what each round adds.
  struct Count {
    Range Values;
    llvm::Value *Distance, *Stride;
  };

  bool isHoistable(llvm::Instruction &I);
  Range point(llvm::Value *V) { return {V, V, B.getFalse()}; }
  void doubt(Range &R, llvm::Value *Condition);
  llvm::Value *exact(llvm::Intrinsic::ID Operation, llvm::Value *Left,
                     llvm::Value *Right, Range &Result);
  Range add(const Range &Left, const Range &Right);
  Range subtract(const Range &Left, const Range &Right);
  Range scale(const Range &R, llvm::Value *Factor);
  Range convert(Range R, llvm::Instruction::CastOps Cast, llvm::Type *To);
  std::optional<Range> stepOf(const Induction &Variable);
  std::optional<Count> count(const CountedLoop &L);
  std::optional<Range> ofInduction(llvm::PHINode &Phi, const CountedLoop &L);
  std::optional<Range> ofOperation(llvm::Instruction &I);

  const Region &Within;
  const llvm::LoopInfo &Loops;
  const llvm::DominatorTree &Dominators;
  llvm::IRBuilder<> &B;
  LoadFilter MayHoist;
  llvm::MapVector<llvm::Instruction *, llvm::Value *> Hoisted;
  llvm::DenseMap<llvm::Instruction *, Range> Known;
  /// With whether it was a range that was asked for, or an invariant.
  llvm::DenseSet<std::pair<llvm::Instruction *, unsigned>> Failed;
  unsigned Depth = 0;
};

} // namespace gpubounds
