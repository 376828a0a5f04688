// ptxas moves no load past a branch. With a branch before each, a thread would
// wait for its loads one by one.
#pragma once

namespace llvm {
class Function;
} // namespace llvm

namespace gpubounds {

/// After the optimiser: gives checks that follow each other one branch, before
/// the first.
void mergeExits(llvm::Function &Variant, const llvm::Function &ExactCopy);

} // namespace gpubounds
