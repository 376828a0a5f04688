// Follows addresses through integer arithmetic.
#pragma once

#include "Analysis/Signature.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/SmallVector.h"

namespace gpubounds {

/// The values between which a phi or a select chooses.
llvm::SmallVector<llvm::Value *, 4> mergedValues(llvm::Value *Merge);

class IntegerAddresses {
public:
  IntegerAddresses(llvm::Function &Clean, Signature &Params);

  /// The pointer, or the integer parameter, whose address \p Integer is, plus
  /// offsets and rounding. It dominates \p Integer. Null if there is not one.
  llvm::Value *sourceOf(llvm::Value *Integer);

  /// The pointers from whose addresses \p Integer is computed in any way.
  llvm::SmallVector<llvm::Value *, 2> termsOf(llvm::Value *Integer) const;

  /// If \p Offset may hold the distance from \p Base's object to another, as in
  /// a + (b - a) or old + (new_start - old_start), the roots of its ends. Code
  /// that adds it may mean to land in the other object.
  llvm::SmallVector<llvm::Value *, 2> endsOfHop(llvm::Value *Base,
                                                llvm::Value *Offset);

private:
  class Search;

  Signature &Params;
  /// By object and type, the pointers whose distance is stored there.
  llvm::DenseMap<std::pair<llvm::Value *, llvm::Type *>,
                 llvm::SmallVector<llvm::Value *, 2>>
      Kept;
};

} // namespace gpubounds
