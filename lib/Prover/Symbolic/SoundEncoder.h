// Translates a clean copy into expressions that cover everything a thread can
// do: each moment of each execution gives the inputs values for which they are
// right. What is not modelled becomes a symbol, which may be any integer.
//
// It takes the operations in risks() not to overflow. A proof must show that
// too, and then holds by induction over the execution.
#pragma once

#include "Analysis/Accesses.h"
#include "Support/Logic.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/Instructions.h"

namespace gpubounds {

class SoundEncoder {
public:
  SoundEncoder(KernelAccesses &Kernel, Logic &L);

  /// False if its loops are not of a kind that can be followed.
  bool isUsable() const { return IsReducible; }
  /// True if the thread is in \p Block, or has been through it in this round.
  ExprId reaches(const llvm::BasicBlock *Block);
  /// True if the thread makes \p A, and that is out of bounds or misaligned.
  ExprId faults(const Access &A);
  /// The number that \p V's bits stand for. For a pointer, that is its offset
  /// from where its object is entered.
  ExprId read(llvm::Value *V, bool IsSigned);

  /// The operations that the expressions so far rest on, each with the
  /// condition under which it overflows.
  const llvm::MapVector<llvm::Instruction *, ExprId> &risks() const {
    return Risks;
  }
  /// \p Condition, and what the earlier rounds of its loops have shown.
  ExprId withEarlierRounds(ExprId Condition);
  /// Whether \p Number depends on data, whatever a launch's values are.
  bool dependsOnData(ExprId Number) const;
  bool isTooLarge() const { return IsTooDeep || L.all().size() > 20000; }

private:
  class Algebra;

  ExprId value(llvm::Value *V);
  ExprId translate(llvm::Value *V);
  ExprId symbol();
  /// For a case that ordinary launches do not come to.
  ExprId unlikelySymbol();
  ExprId parameterElement(llvm::LoadInst &Load);
  ExprId offset(llvm::Value *Pointer);
  bool isChoice(const llvm::Value *V) const;
  /// What \p Of gives for the value that \p Choice takes.
  ExprId chosen(llvm::Value *Choice,
                llvm::function_ref<ExprId(llvm::Value *)> Of);
  /// The number of the object from which \p Pointer was made.
  ExprId origin(llvm::Value *Pointer);
  /// Nothing if \p V is neither a pointer nor a pointer's bits.
  std::optional<ExprId> isNull(llvm::Value *V);
  /// Gives what \p Make does, once for each value.
  ExprId once(llvm::DenseMap<const llvm::Value *, ExprId> &Known,
              llvm::Value *V, llvm::function_ref<ExprId()> Make);
  ExprId truth(llvm::Value *Condition);
  ExprId comparison(llvm::ICmpInst &Compare);
  ExprId edge(const llvm::BasicBlock *From, const llvm::BasicBlock *To);

  ExprId counter(const llvm::Loop &Around);
  ExprId stayedIn(const llvm::Loop &Around);
  ExprId inRound(const llvm::Loop &Around, ExprId Own, ExprId Round);
  ExprId carried(llvm::PHINode &Phi);
  ExprId fits(ExprId Value, unsigned Bits, bool IsSigned);

  KernelAccesses &Kernel;
  Logic &L;
  llvm::DominatorTree Dominators;
  llvm::LoopInfo Loops;
  bool IsReducible, IsTooDeep = false;
  unsigned Depth = 0;
  llvm::DenseMap<const llvm::Value *, ExprId> Values, Origins, Nulls;
  llvm::DenseMap<const llvm::BasicBlock *, ExprId> Reached;
  /// By the numbers of their counters.
  llvm::SetVector<const llvm::Loop *> Counted;
  llvm::DenseMap<const llvm::Loop *, ExprId> Stayed;
  /// The block of what is being translated, and that of each symbol. Null if it
  /// has none.
  const llvm::BasicBlock *Current = nullptr;
  std::vector<const llvm::BasicBlock *> SymbolsIn;
  /// For a loop's variable, what follows from its not having overflowed yet.
  llvm::DenseMap<const llvm::Value *, ExprId> InRange;
  llvm::MapVector<llvm::Instruction *, ExprId> Risks;
  llvm::DenseSet<uint32_t> Unlikely;
  /// Selections that are the same for all threads of a launch.
  llvm::DenseSet<ExprId> ByLaunch;
};

} // namespace gpubounds
