// Runs clang and the plugin on a file, to get its kernels and their comments.
#pragma once

#include "Tools/Verify/Comments.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

namespace gpubounds {

struct SourceFile {
  std::string Path;
  std::vector<std::string> Flags;
};

struct Toolchain {
  std::string Clang, Plugin, Architecture;
  /// These come before a file's own flags, and after them.
  std::vector<std::string> Defaults, Flags;
};

/// The CUDA files of a compile_commands.json, or of the one in a folder, with
/// the flags that decide what they mean. The commands may be nvcc's.
llvm::Expected<std::vector<SourceFile>>
readCompileCommands(llvm::StringRef Path);

/// What the pass wrote for -gpubounds-details.
llvm::Expected<Descriptor> readDescriptor(llvm::StringRef Path);

struct CompiledFile {
  Descriptor Described;
  std::vector<SourceComment> Comments;
};

llvm::Expected<CompiledFile> compile(const SourceFile &File,
                                     const Toolchain &Tools);

} // namespace gpubounds
