// gpubounds run -- PROGRAM
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

namespace gpubounds {

/// Becomes \p Command, which so gets the signals and gives the exit status. If
/// it cannot, it says why and returns a status, as a shell does.
int runChecked(llvm::StringRef Prefix, llvm::ArrayRef<const char *> Command);

} // namespace gpubounds
