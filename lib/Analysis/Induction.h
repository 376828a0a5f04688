// Recognises the variables that a loop steps. It reads no poison flag, and
// leaves it to its user to show that nothing wraps.
#pragma once

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Instructions.h"

namespace gpubounds {

struct Induction {
  /// An addition, a subtraction or a GEP, which adds Amount times Scale. An
  /// amount that is narrower than the result is read as signed.
  struct Step {
    llvm::Instruction *At;
    llvm::Value *Amount;
    int64_t Scale;
  };

  enum : uint8_t { Adds, Doubles, Halves } Kind;
  llvm::Use *Start;
  llvm::Value *Next; ///< What the back edge brings.
  /// Their sum is congruent to what a round adds. It may differ between rounds.
  llvm::SmallVector<Step, 1> Steps;

  /// The step, if Next is the integer variable itself plus or minus an amount.
  const Step *onlyStep() const;
};

std::optional<Induction> inductionOf(llvm::PHINode &Phi, const llvm::Loop &L);

/// Whether \p V is the same in every round of \p L, given that all which \p
/// IsFixed are.
bool isInvariant(llvm::Value *V, const llvm::Loop &L,
                 llvm::function_ref<bool(llvm::Value *)> IsFixed);

/// A loop that enters its Body only while `Counter Predicate Bound` holds.
struct CountedLoop {
  llvm::PHINode *Counter;
  Induction Counting;       ///< It has an only step.
  llvm::CastInst *Widening; ///< Of the counter, if the bound is wider.
  llvm::CmpInst::Predicate Predicate;
  llvm::Value *Bound;
  llvm::BasicBlock *Test, *Body;
  /// The test is of the next round's counter, as an optimiser leaves it. So the
  /// first round runs whether it holds or not.
  bool IsTestedLast = false;
};

std::optional<CountedLoop> countedLoop(const llvm::Loop &L,
                                       const llvm::DominatorTree &Dominators);

/// The conditions that each round of \p L has passed before the next, with the
/// value that lets it pass.
llvm::SmallVector<std::pair<llvm::Value *, bool>, 2>
conditionsToStay(const llvm::Loop &L, const llvm::DominatorTree &Dominators);
/// The pairs of integers or pointers among those that must differ.
llvm::SmallVector<std::pair<llvm::Value *, llvm::Value *>, 1>
equalitiesThatEnd(const llvm::Loop &L, const llvm::DominatorTree &Dominators);

/// A loop that enters its Body only while `Low Stays High` holds, and carries
/// both, as a binary search does.
struct ClosingLoop {
  llvm::PHINode *Low, *High;
  llvm::CmpInst::Predicate Stays; ///< Less, or less or equal.
  llvm::BasicBlock *Entry, *Body, *Latch;
};

std::optional<ClosingLoop> closingLoop(const llvm::Loop &L);

} // namespace gpubounds
