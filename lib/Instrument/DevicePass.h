// The device half: proves each kernel, and adds its variants and a descriptor.
#pragma once

#include "Analysis/Diagnostics.h"
#include "Analysis/SourceMap.h"
#include "Solver/Solver.h"

#include "llvm/IR/PassManager.h"
#include "llvm/Support/Error.h"

namespace gpubounds {

/// Inlining stops once a clean copy has this many instructions.
constexpr unsigned LargestKernel = 200000;

struct DeviceOptions {
  /// The prover's steps for each kernel. With none, every access is checked.
  int64_t Budget = 0;
  bool EmbedsSourceLines = true;
  /// Whether the GPU code may yet be linked with more, as under -fgpu-rdc.
  bool IsRelocatable = true;
  /// Where to write the descriptor, with its details, for the verifier.
  std::string DetailsFile;
  std::string IgnoreList;
  /// If it is not empty, each clean copy and query goes to a file that starts
  /// so.
  std::string DumpPrefix;
  /// If set, it is shown each kernel and function.
  std::function<void(const Kernel &, const KernelDetails &)> Observer;
};

llvm::Error instrumentDevice(llvm::Module &M,
                             llvm::FunctionAnalysisManager &FAM,
                             const DeviceOptions &Options, Solver &Z3,
                             SourceMap &Sources, Diagnostics &Out);

} // namespace gpubounds
