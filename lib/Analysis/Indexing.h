// Finds the simple forms of a pointer that allow a cheaper check.
#pragma once

#include "Analysis/Accesses.h"

namespace gpubounds {

/// An access that lies within Buffer[Index], counting in runs of \p Elements.
struct ElementIndex {
  unsigned Buffer;
  llvm::Value *Index; ///< It has at most 32 bits.
  bool IsSigned;
  uint64_t Elements; ///< A power of two.
  /// For an object of fixed size, how many indices are good.
  std::optional<uint32_t> Count{};
};

std::optional<ElementIndex> elementIndexOf(const Access &A,
                                           Provenance &Pointers);

/// Its objects, with what their accesses have in common.
std::vector<Object> accessedObjects(const KernelAccesses &Kernel);

/// The earliest pointer that is aligned for \p A exactly when its own is.
llvm::Value *alignedBaseOf(const Access &A, Provenance &Pointers);

} // namespace gpubounds
