// A translation unit's device code, compiled for the host. Implemented by
// Retarget.cpp and Jit.cpp, the only files that see LLVM IR.
#pragma once

#include "Context.h"

#include "llvm/ADT/StringRef.h"

#include <functional>
#include <string>

namespace llvm {
class DataLayout;
class Module;
} // namespace llvm

namespace cudadouble {

struct Kernel {
  struct Parameter {
    size_t Offset, Size;
  };

  std::string Name;
  std::string EntrySymbol; ///< Names a KernelEntry.
  std::vector<Parameter> Parameters;
  size_t ParameterBytes = 0;
  size_t StaticShared = 0;
  unsigned MaxThreads = MaxThreadsPerBlock;
  std::string Unsupported; ///< Why it cannot run, or empty.
};

struct Variable {
  std::string Name;
  size_t Size;
  bool IsConstant;
};

struct Image {
  std::vector<Kernel> Kernels;
  std::vector<Variable> Variables;
  std::string Object;
};

/// Rewrites NVPTX IR in place for the host. Fills all but Image::Object.
Image retarget(llvm::Module &M, const llvm::DataLayout &HostLayout);

Image compileImage(llvm::StringRef Bitcode);

/// Loads a fresh copy, with its own variables, and returns its symbol lookup.
std::function<void *(llvm::StringRef)> linkImage(const Image &I);

} // namespace cudadouble
