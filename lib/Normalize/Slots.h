// Lists what is done with a variable whose address stays in its function.
#pragma once

#include "llvm/IR/IRBuilder.h"

namespace gpubounds {

/// An access, and the bytes of the variable that it may touch.
struct SlotUse {
  llvm::Instruction *By;
  uint64_t Start, End;

  bool overlaps(const SlotUse &Other) const {
    return Start < Other.End && Other.Start < End;
  }
};

struct SlotUses {
  llvm::SmallVector<SlotUse> Reads, Writes;
};

/// \p Variable is a local, or a global that \p F uses only in instructions.
/// Nothing if its address escapes.
std::optional<SlotUses> usesOf(llvm::Value &Variable, llvm::Function &F);

/// An index made from addresses may lead into another object.
bool hasAddressInIndex(const llvm::Value *Step);

/// \p Address, an integer, as a pointer that the analyses take to come from
/// \p Root. A GEP by the difference would not do: LLVM folds that wrongly
/// across address spaces.
llvm::Value *pointerInto(llvm::Value *Root, llvm::Value *Address,
                         llvm::Type *Result, llvm::IRBuilderBase &B);

/// Notes that \p I does not let a pointer leave its object, though it looks so.
void markAsStaying(llvm::Instruction &I);

} // namespace gpubounds
