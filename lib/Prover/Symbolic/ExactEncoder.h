// Translates a clean copy into exact expressions, for showing faults. Where the
// encoder may widen what can happen, this says when it does not know.
#pragma once

#include "Analysis/Accesses.h"
#include "Support/Logic.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/Instructions.h"

namespace gpubounds {

class ExactEncoder {
public:
  /// While IsExact is true, Value is congruent to the bits. A pointer's value
  /// is an address.
  struct Number {
    ExprId Value, IsExact;
  };
  /// True if Must is, and false if May is.
  struct Truth {
    ExprId Must, May;
  };

  ExactEncoder(llvm::Function &Clean, Logic &L)
      : L(L), Dominators(Clean), Loops(Dominators) {}
  virtual ~ExactEncoder() = default;

  /// Works out when each block is reached. It comes before the rest.
  void run(llvm::Function &Clean);
  /// Whether a thread gets to \p I, in the rounds that the loop counters give.
  Truth reaches(const llvm::Instruction &I) const;
  /// Whether it makes \p A too.
  Truth makes(const Access &A);
  Number number(llvm::Value *V, const llvm::BasicBlock *UsedIn);
  Number read(llvm::Value *V, bool IsSigned, const llvm::BasicBlock *UsedIn);

protected:
  /// The inputs: what \p V stands for, if it is one.
  virtual std::optional<Number> input(llvm::Value *V) = 0;
  /// What stands for a value that is not modelled.
  virtual Number unknown(unsigned Bits) = 0;
  /// Whether what follows \p I is sure to run.
  virtual bool falls(const llvm::Instruction &I) const = 0;

  Number exact(ExprId Value) { return {Value, L.truth(true)}; }
  Logic &L;

private:
  class Algebra;

  Number translate(llvm::Value *V, const llvm::BasicBlock *In);
  Number merge(llvm::PHINode &Phi);
  Number carried(llvm::PHINode &Phi, const llvm::Loop &Around);
  Truth truth(llvm::Value *Condition, const llvm::BasicBlock *UsedIn);
  Truth negate(Truth T) { return {L.negate(T.May), L.negate(T.Must)}; }
  Truth edge(const llvm::BasicBlock *From, const llvm::BasicBlock *To);
  Truth enter(const llvm::BasicBlock &Block);
  const llvm::BranchInst *onlyExit(const llvm::Loop &Around) const;
  ExprId counter(const llvm::Loop &Around);
  ExprId survives(const llvm::Loop &Around);
  unsigned bitsOf(const llvm::Value *V) const;

  llvm::DominatorTree Dominators;
  llvm::LoopInfo Loops;
  llvm::DenseMap<llvm::Value *, Number> Numbers;
  llvm::DenseMap<llvm::Value *, Truth> Truths;
  llvm::DenseMap<const llvm::BasicBlock *, Truth> Reached;
  /// The first instruction of a block after which a thread may have stopped.
  llvm::DenseMap<const llvm::BasicBlock *, const llvm::Instruction *> Stops;
  llvm::DenseMap<const llvm::Loop *, unsigned> Counters;
  unsigned Depth = 0;
};

} // namespace gpubounds
