// Decides which of a span's checks a few tests before it can stand in for.
#pragma once

#include "Instrument/Versioning/CodeSpan.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"

namespace llvm {
class AAResults;
} // namespace llvm

namespace gpubounds {

/// What the choice of fast paths knows of a variant before its checks go in.
struct VariantFacts {
  llvm::MutableArrayRef<Check> Checks;
  const llvm::LoopInfo &Loops;
  const llvm::DominatorTree &Dominators;
  llvm::AAResults &Aliases;
  bool HasExactCopy;
};

struct EntryTests {
  /// Blocks that nothing leads to yet, each with whether its tests fail. One
  /// may run only if those before it have passed.
  llvm::SmallVector<std::pair<llvm::BasicBlock *, llvm::Value *>, 2> Stages;

  // The rest holds in the span if all stages pass.

  /// Fail conditions that are false.
  llvm::SetVector<llvm::Instruction *> Cleared;
  /// Operations that have no signed overflow, and change no number by a cast.
  llvm::SetVector<llvm::Instruction *> Tested;
  /// Loads and lookups, each with the copy in a stage that must replace it.
  llvm::SmallVector<std::pair<llvm::Instruction *, llvm::Value *>> Hoisted;

  /// The limits of fail conditions, as the stages have them.
  llvm::MapVector<llvm::Instruction *, llvm::Value *> Limits;
  /// For each loop with a fixed step, how far its counter goes.
  llvm::MapVector<llvm::Loop *, llvm::Value *> Extents;

  bool clears(const Check &G) const {
    return all_of(G.FailConditions,
                  [&](llvm::ICmpInst *S) { return Cleared.contains(S); });
  }
  /// Erases the stages.
  void discard();
};

/// Whether \p Block is under no condition within the span.
bool runsEveryRound(llvm::BasicBlock *Block, const CodeSpan &Within,
                    const VariantFacts &Facts);

EntryTests buildEntryTests(const CodeSpan &Within, const VariantFacts &Facts);

/// For a run in a loop that has no fast copy. Tests before \p Around cover
/// all its rounds, or else all but the last few, and the one stage only looks
/// at their result. Nothing unless they clear at least \p Least checks.
std::optional<EntryTests> buildTestsBeforeLoop(const CodeSpan &Run,
                                               llvm::Loop &Around,
                                               const VariantFacts &Facts,
                                               size_t Least);

} // namespace gpubounds
