// Looks into GPU code that fatbinary has compressed, as it does under -g.
#pragma once

#include "llvm/ADT/StringRef.h"

#include <vector>

namespace gpubounds {

/// The distinct encoded descriptors anywhere in \p Bytes.
std::vector<std::string> descriptorsIn(llvm::StringRef Bytes);

} // namespace gpubounds
