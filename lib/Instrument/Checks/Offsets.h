// Computes, in a variant, where in its object a pointer points. It follows the
// indices and takes no address, which would keep local arrays out of registers.
#pragma once

#include "Instrument/Variants.h"

namespace gpubounds {

class OffsetBuilder {
public:
  explicit OffsetBuilder(KernelVariant &Variant)
      : Variant(Variant),
        FirstOriginal(&Variant.function().getEntryBlock().front()) {}

  /// \p Pointer is in the clean copy. From an unknown origin, anything is in
  /// reach.
  Position positionOf(llvm::Value *Pointer);

private:
  Position ofFixed(unsigned Object);
  Position ofRoot(llvm::Value *Root);
  Position ofHop(llvm::Value *Step, const Derivation &D);
  Position ofPhi(llvm::PHINode &Phi);
  /// The positions that \p Pointer's is made from must be known.
  Position compute(llvm::Value *Pointer);
  /// Leaves the phis on the way unfilled.
  Position follow(llvm::Value *Pointer);
  llvm::BasicBlock::iterator after(llvm::Value *InClean);

  KernelVariant &Variant;
  llvm::Instruction *FirstOriginal;
  llvm::DenseMap<llvm::Value *, Position> Known;
  /// Phis whose incoming positions are still to be filled in.
  llvm::SmallVector<llvm::PHINode *> Unfilled;
};

/// \p Offset less \p Start, without the terms that both have. A range of their
/// plain difference would count those twice.
llvm::Value *distanceFrom(llvm::Value *Start, llvm::Value *Offset,
                          llvm::IRBuilder<> &B);

/// Whether \p I finds a loaded pointer's buffer, which is safe for any value.
bool isLookUp(const llvm::Instruction &I);

} // namespace gpubounds
