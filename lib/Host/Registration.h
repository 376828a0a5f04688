// How clang registers a translation unit's kernels with CUDA.
#pragma once

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringRef.h"

#include <string>

namespace llvm {
class Constant;
class Function;
class Module;
} // namespace llvm

namespace gpubounds {

struct Registration {
  /// Each kernel's host stub, and its symbol on the device.
  llvm::MapVector<llvm::Function *, llvm::StringRef> Stubs;
  /// The encoded descriptors that the device compilations left.
  std::vector<std::string> Descriptors;
};

Registration readRegistration(llvm::Module &M);

/// Registers the anchor kernel as clang does the others, and gives its host
/// symbol. There must be another kernel.
llvm::Constant *registerAnchor(llvm::Module &M);

} // namespace gpubounds
