// Finds the simple forms of a pointer that allow a cheaper check.
#pragma once

#include "Analysis/Accesses.h"

namespace gpubounds {

/// An access that lies within Buffer[the sum of Terms], counting in runs of \p
/// Elements.
struct ElementIndex {
  struct Term {
    llvm::Value *Index; ///< It has at most 32 bits.
    bool IsSigned;
  };

  unsigned Buffer;
  /// In the order in which the pointer takes them, but with a constant last.
  llvm::SmallVector<Term, 2> Terms;
  uint64_t Elements;
  /// For an object of fixed size, how many indices are good.
  std::optional<uint32_t> Count{};
};

/// \p Accessed is from accessedObjects.
std::optional<ElementIndex> elementIndexOf(const Access &A,
                                           Provenance &Pointers,
                                           llvm::ArrayRef<Object> Accessed);

/// Its objects, with what their accesses have in common.
std::vector<Object> accessedObjects(KernelAccesses &Kernel);

/// The earliest pointer that is aligned for \p A exactly when its own is.
llvm::Value *alignedBaseOf(const Access &A, Provenance &Pointers);

} // namespace gpubounds
