// A lookup on the GPU knows only allocations. This tells which pointers may
// lead to a variable instead, and so would be allowed anything.
#pragma once

#include "Analysis/Addresses.h"

namespace gpubounds {

class EscapedVariables {
public:
  EscapedVariables(llvm::Function &Clean, const IntegerAddresses &Addresses);

  /// Whether \p Pointer is seen to be loaded or computed from the address of a
  /// variable.
  bool mayBeReachedBy(llvm::Value *Pointer) const;

private:
  /// An object, and an offset in it if that is fixed.
  using Slot = std::pair<llvm::Value *, std::optional<int64_t>>;

  bool holdsOne(Slot Where) const;
  bool isVariable(llvm::Value *Pointer) const;

  const llvm::Function &Clean;
  const IntegerAddresses &Addresses;
  llvm::DenseMap<llvm::Value *, llvm::SmallVector<std::optional<int64_t>, 1>>
      Holders;
};

} // namespace gpubounds
