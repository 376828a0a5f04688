// One operation on known numbers. A pointer stands for its offset into a shared
// variable. LLVM's own folder would make a constant for each of millions.
#pragma once

#include "llvm/IR/DataLayout.h"
#include "llvm/IR/Value.h"

namespace gpubounds {

/// A pointer, or an integer of at most 64 bits.
bool isSmallNumber(const llvm::Type *T);

/// Empty if \p V cannot be folded.
llvm::SmallVector<llvm::Value *, 3> foldedOperands(llvm::Value *V);

/// Whether \p V turns a pointer into an address, or back.
bool takesAddress(const llvm::Value *V);

/// \p Address is the variable's. Nothing if the result is not defined.
std::optional<uint64_t> fold(llvm::Value *V, llvm::ArrayRef<uint64_t> Operands,
                             uint32_t Address, const llvm::DataLayout &DL);

} // namespace gpubounds
