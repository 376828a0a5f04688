// Looks into GPU code that fatbinary has compressed.
#pragma once

#include "Format/Images.h"

#include "llvm/ADT/StringRef.h"

namespace gpubounds {

/// Empty if it is damaged.
std::string expand(const CodePart &Part);

/// The parts of each fat binary that lies anywhere in \p Bytes.
std::vector<std::vector<CodePart>> fatBinariesIn(llvm::StringRef Bytes);

/// The distinct encoded descriptors anywhere in \p Bytes.
std::vector<std::string> descriptorsIn(llvm::StringRef Bytes);

} // namespace gpubounds
