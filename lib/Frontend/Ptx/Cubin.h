// A cubin that is built with -lineinfo keeps its PTX, though NVIDIA does not
// document that.
#pragma once

#include "Ptx/Syntax.h"

namespace gpubounds::ptx {

llvm::Expected<std::string> textInCubin(llvm::StringRef Cubin);

/// Their symbols. It needs no PTX.
llvm::Expected<std::vector<std::string>> kernelsInCubin(llvm::StringRef Cubin);

/// 0 if the cubin does not say.
unsigned registersInCubin(llvm::StringRef Cubin, llvm::StringRef Kernel);

/// That text has no .loc and no .file. So this gives the statements of \p Whole
/// their positions from the line tables.
void addSourcePositions(Listing &Whole, llvm::StringRef Cubin);

/// Where in the file the variable \p Name has its first value.
std::optional<uint64_t> offsetInCubin(llvm::StringRef Cubin,
                                      llvm::StringRef Name);

} // namespace gpubounds::ptx
