// Reads logs, results of gpubounds verify and instrumented binaries.
#pragma once

#include "Tools/Report/MergedResults.h"

#include "llvm/ADT/ArrayRef.h"

namespace gpubounds {

/// A folder stands for the .jsonl files in it. What is bad is named in \p
/// Messages, and all the rest is still read. It is bad, too, if a folder, GPU
/// code or the inputs as a whole show nothing that was proved or checked.
void readInputs(llvm::ArrayRef<std::string> Paths, MergedResults &Into,
                llvm::raw_ostream &Messages);

} // namespace gpubounds
