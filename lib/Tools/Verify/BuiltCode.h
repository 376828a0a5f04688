// Finds the kernels in a file that is not source: PTX, a cubin, a fat binary,
// or a host's object, archive, library or program.
#pragma once

#include "Frontend/Ptx/Source.h"

namespace gpubounds {

/// By its content, or else by its extension.
bool isBuiltCode(llvm::StringRef Path);

/// One compilation's code, for one architecture.
struct BuiltModule {
  std::vector<std::string> Kernels; ///< Their symbols.
  std::string Code;                 ///< PTX or a cubin, not compressed.
  /// Null if it has no PTX.
  std::unique_ptr<PtxSource> Source;
  std::string Problem; ///< Why a kernel may be missing from Source.
};

struct BuiltFile {
  std::string Path;
  bool IsText = false;
  std::vector<BuiltModule> Modules;
  /// Such as "sm_80": it has kernels for these too.
  std::vector<std::string> PassedOver;
};

/// Of a fat binary, it takes the newest code that is not newer than
/// \p Architecture. If there is none, any will do unless that \p IsRequired.
llvm::Expected<BuiltFile> readBuiltCode(llvm::StringRef Path,
                                        llvm::StringRef Architecture,
                                        bool IsRequired);

} // namespace gpubounds
