// The host half: sends launches and allocations through the runtime.
#pragma once

#include "Analysis/Diagnostics.h"
#include "Analysis/SourceMap.h"
#include "Solver/Solver.h"

#include "llvm/IR/PassManager.h"
#include "llvm/Support/Error.h"

namespace gpubounds {

enum class WarningLevel : uint8_t { None, Certain, Possible };

struct HostOptions {
  WarningLevel Warnings = WarningLevel::Certain;
  std::string RuntimePath;
};

/// Whether \p M calls CUDA or has device code. If not, it is left as it is.
bool usesCuda(llvm::Module &M);

llvm::Error instrumentHost(llvm::Module &M, llvm::FunctionAnalysisManager &FAM,
                           const HostOptions &Options, Solver &Z3,
                           SourceMap &Sources, Diagnostics &Out);

} // namespace gpubounds
