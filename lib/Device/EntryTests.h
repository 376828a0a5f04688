// Decides which of a region's checks a few tests before it can stand in for.
#pragma once

#include "Device/Region.h"

#include "llvm/ADT/SetVector.h"

namespace llvm {
class AAResults;
} // namespace llvm

namespace gpubounds {

/// What the choice of fast paths knows of a variant before its checks go in.
struct VariantFacts {
  llvm::MutableArrayRef<Guard> Guards;
  const llvm::LoopInfo &Loops;
  const llvm::DominatorTree &Dominators;
  llvm::AAResults &Aliases;
};

struct EntryTests {
  /// Blocks that nothing leads to yet, and the doubt that each works out. One
  /// may run only if those before it had no doubt.
  llvm::SmallVector<std::pair<llvm::BasicBlock *, llvm::Value *>, 2> Stages;

  // The rest holds in the region if no stage has a doubt.

  /// Suspicions that are false.
  llvm::SetVector<llvm::Instruction *> Cleared;
  /// Operations that have no signed overflow, and change no number by a cast.
  llvm::SetVector<llvm::Instruction *> Tested;
  /// Loads and lookups, each with the copy in a stage that must replace it.
  llvm::SmallVector<std::pair<llvm::Instruction *, llvm::Value *>> Hoisted;

  bool clears(const Guard &G) const {
    return all_of(G.Suspicions,
                  [&](llvm::ICmpInst *S) { return Cleared.contains(S); });
  }
  /// Erases the stages.
  void discard();
};

EntryTests buildEntryTests(const Region &Within, const VariantFacts &Facts);

} // namespace gpubounds
