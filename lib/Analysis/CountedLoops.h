// Recognises loops that count. It reads no poison flag, and leaves it to its
// user to show that nothing wraps.
#pragma once

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Instructions.h"

namespace gpubounds {

/// A variable to which each round adds Step, or from which it takes it.
struct Induction {
  llvm::Use *Start;
  llvm::BinaryOperator *Increment;
  llvm::Value *Step;
};

std::optional<Induction> inductionOf(llvm::PHINode &Phi, const llvm::Loop &L);

/// A loop that enters its Body only while `Counter Predicate Bound` holds.
struct CountedLoop {
  llvm::PHINode *Counter;
  Induction Counting;
  llvm::CastInst *Widening; ///< Of the counter, if the bound is wider.
  llvm::CmpInst::Predicate Predicate;
  llvm::Value *Bound;
  llvm::BasicBlock *Test, *Body;
};

std::optional<CountedLoop> countedLoop(const llvm::Loop &L,
                                       const llvm::DominatorTree &Dominators);

} // namespace gpubounds
