// Gives loops, and runs of accesses, a second copy with fewer checks. A thread
// that fails the tests before it takes the first copy, which makes the reports.
#pragma once

#include "Instrument/Versioning/EntryTests.h"

#include "llvm/IR/PassManager.h"

namespace gpubounds {

struct FastPath {
  CodeSpan Where; ///< Not valid once the path is connected.
  EntryTests Entry;
  /// In a loop that only reads, a failed check starts it over in the first
  /// copy: at once, or after the loop if only its result depends on the load.
  llvm::SmallVector<const Check *> Restarting, Deferred;
  /// If the loop's course depends on a deferred load, its branch back. That is
  /// not taken once one has failed.
  llvm::BranchInst *CutShort = nullptr;
  bool StaysIfTrue = false;
  /// Those of the deferred that may read the first element instead.
  llvm::SmallPtrSet<const Check *, 2> Clamped;
  /// If its threads meet, a warp takes one copy, and starts over as a whole.
  bool IsVoted = false;
  /// What must be equal throughout the warp for that.
  llvm::SmallVector<llvm::Value *, 2> SameInWarp;

  /// The first copy starts in this empty block.
  llvm::BasicBlock *Slow = nullptr;
  llvm::SmallPtrSet<llvm::BasicBlock *, 4> Exits;
  /// The branches back of those loops that are not worth unrolling there.
  llvm::SmallVector<llvm::Instruction *, 2> ColdLatches;
};

/// Before the checks go in: chooses the spans, and puts their tests in place.
std::vector<FastPath> planFastPaths(llvm::Function &Variant,
                                    llvm::MutableArrayRef<Check> Checks,
                                    bool HasExactCopy,
                                    llvm::FunctionAnalysisManager &FAM);

/// After the checks are in: makes the second copy.
void addFastCopy(const FastPath &Path);

} // namespace gpubounds
