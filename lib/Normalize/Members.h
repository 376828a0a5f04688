// Notes which indexing is into an array inside a struct. Inlining erases that,
// as it drops steps that do not move a pointer.
#pragma once

#include "llvm/ADT/StringRef.h"

namespace llvm {
class Function;
class Value;
} // namespace llvm

namespace gpubounds {

/// A trailing array is not marked, since programs allocate room after it.
void markMemberArrays(llvm::Function &F);

/// The struct's name, if \p Step is a GEP from the start of a marked array.
llvm::StringRef structIndexedBy(const llvm::Value &Step);

} // namespace gpubounds
