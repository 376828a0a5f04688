// Users' text for LLVM's JSON, which takes only UTF-8.
#pragma once

#include "llvm/Support/JSON.h"

namespace gpubounds {

inline std::string asUtf8(llvm::StringRef Text) {
  return llvm::json::isUTF8(Text) ? Text.str() : llvm::json::fixUTF8(Text);
}

} // namespace gpubounds
