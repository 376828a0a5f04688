// Reads logs, results of gpubounds verify and instrumented binaries.
#pragma once

#include "Digest/Digest.h"

#include "llvm/ADT/ArrayRef.h"

namespace gpubounds {

/// A folder stands for the .jsonl files in it. False if something was bad,
/// which is then named in \p Messages; all the rest is still read.
bool readInputs(llvm::ArrayRef<std::string> Paths, Digest &Into,
                llvm::raw_ostream &Messages);

} // namespace gpubounds
