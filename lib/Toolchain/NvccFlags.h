// Reads a command line of nvcc's. What it does not know, it takes for clang's.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

#include <set>

namespace gpubounds {

using Words = std::vector<std::string>;

struct NvccCommand {
  struct Item {
    std::string Text;
    bool IsFile;
  };

  Words ClangFlags;
  /// Files, libraries and clang's flags for the linker, in their order.
  std::vector<Item> Inputs;
  /// The flags that nvcc itself would need, to link relocatable code.
  Words NvccFlags;
  std::set<std::string> Architectures, WithPtx; ///< As sm_90.
  std::string Output, Language, Cudart = "static";
  bool Links = true, NeedsNvccToLink = false, IsDebug = false;
  bool WantsVersion = false, WantsHelp = false, IsDryRun = false;
};

/// \p Given must have had its response files expanded.
llvm::Expected<NvccCommand> readNvccCommand(llvm::ArrayRef<const char *> Given);

} // namespace gpubounds
