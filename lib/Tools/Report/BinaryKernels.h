// Which kernels a binary has, whoever built them.
#pragma once

#include "llvm/ADT/StringRef.h"

#include <set>

namespace gpubounds {

/// Their symbols, from each fat binary in \p Bytes. What gpubounds has added is
/// left out.
std::set<std::string> kernelsInBinary(llvm::StringRef Bytes);

} // namespace gpubounds
