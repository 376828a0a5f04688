// The steps that make a clean copy. Each is a pass in opt too.
#pragma once

#include "llvm/IR/PassManager.h"

namespace gpubounds {

enum class Rewrite : uint8_t {
#define REWRITE(Id, Name, ...) Id,
#include "Normalize/Rewrites.def"
};

/// The one whose pass is named \p Wanted.
std::optional<Rewrite> rewriteNamed(llvm::StringRef Wanted);

/// Returns whether \p F may have changed.
bool apply(Rewrite Step, llvm::Function &F, llvm::FunctionAnalysisManager &FAM);

/// In a build with assertions, these end the compilation if the IR is broken.
void verifyAfter(llvm::StringRef Step, const llvm::Function &F);
void verifyAfter(llvm::StringRef Step, const llvm::Module &M);

} // namespace gpubounds
