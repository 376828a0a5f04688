// Where gpubounds, clang and CUDA are on this machine.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

namespace gpubounds {

struct Installation {
  /// For a program in the installation's bin folder. What is not found is
  /// named by where it was expected.
  static Installation find(const char *Argv0);

  std::string plugin() const { return Prefix + "/lib/gpubounds.so"; }
  std::string runtime() const {
    return Prefix + "/lib/libgpubounds-runtime.so";
  }
  std::string solver() const {
    return Prefix + "/lib/gpubounds/gpubounds-solver";
  }
  std::string lifter() const { return Prefix + "/lib/gpubounds/gpubounds-ptx"; }
  /// Empty if the toolkit has none, or only its driver.
  std::string nvcc() const;
  /// As CUDA_VERSION, or 0 if it cannot be read.
  unsigned cudaVersion() const;

  std::string Prefix, Clang, Cuda;
};

/// Runs a program, and gives its exit status. With \p Output, what it prints
/// goes there. If it cannot be run, that is said in its place.
int execute(llvm::ArrayRef<std::string> Command, std::string *Output = nullptr,
            unsigned MostSeconds = 0);

} // namespace gpubounds
