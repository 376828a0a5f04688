// The passes print<gpubounds-NAME>, which show what an analysis finds in the
// clean copy of each kernel.
#pragma once

#include "llvm/IR/PassManager.h"

namespace gpubounds {

class KernelAccesses;

struct PrinterPass : llvm::PassInfoMixin<PrinterPass> {
  static std::optional<PrinterPass> named(llvm::StringRef Name);
  llvm::PreservedAnalyses run(llvm::Module &M,
                              llvm::ModuleAnalysisManager &MAM);
  static bool isRequired() { return true; }

  void (*Print)(KernelAccesses &, llvm::raw_ostream &);
};

} // namespace gpubounds
