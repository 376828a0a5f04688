// Finds out, once an access has failed its check, whether an overflow led
// there.
#pragma once

#include "Instrument/Variants.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/IRBuilder.h"

namespace gpubounds {

/// Operations in a kernel's clean copy, by the numbers that reports use.
using RiskyOperations = llvm::SetVector<llvm::Instruction *>;

/// As in FaultRecord.
struct Overflow {
  llvm::Value *Operation, *Left, *Right;

  static Overflow none(llvm::IRBuilder<> &B) {
    return {B.getInt32(0), B.getInt64(0), B.getInt64(0)};
  }
};

/// As in inspection::Step.
struct OverflowStep {
  llvm::Value *Form, *Left, *Right;
};

class OverflowTracer {
public:
  using IsSafe = llvm::function_ref<bool(const llvm::Instruction &)>;

  /// Following values through phis adds work outside the fault path.
  OverflowTracer(KernelVariant &Variant, RiskyOperations &Numbered,
                 IsSafe CannotOverflow, bool FollowsPhis)
      : Variant(Variant), Numbered(Numbered), CannotOverflow(CannotOverflow),
        FollowsPhis(FollowsPhis) {}

  /// What may have overflowed on the way to \p Pointer, the earliest first.
  llvm::SmallVector<OverflowStep> stepsTo(llvm::Value *Pointer);

private:
  struct Step {
    llvm::Instruction *Operation;
    bool IsReadSigned;
  };
  void collect(llvm::Value *V, bool IsReadSigned, unsigned Depth,
               llvm::SmallVectorImpl<Step> &Steps);
  unsigned numberOf(llvm::Instruction &I);
  llvm::Value *rightOf(llvm::Instruction &I);
  /// The earliest overflow on the way to \p V, computed at \p B.
  Overflow trace(llvm::Value *V, bool IsReadSigned, llvm::IRBuilder<> &B);
  Overflow test(Step S, llvm::IRBuilder<> &B);
  Overflow carry(llvm::PHINode &Phi, bool IsReadSigned);

  KernelVariant &Variant;
  RiskyOperations &Numbered;
  IsSafe CannotOverflow;
  bool FollowsPhis;
  unsigned PhiDepth = 0;
  llvm::DenseMap<llvm::PHINode *, Overflow> Carried;
};

RiskyOperation describeOperation(const llvm::Instruction &I, Location Where);

} // namespace gpubounds
