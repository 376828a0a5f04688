// Where a function still needs its values.
#pragma once

#include "llvm/ADT/SetVector.h"

namespace llvm {
class BasicBlock;
class Function;
class Instruction;
class Use;
class Value;
} // namespace llvm

namespace gpubounds {

/// Where \p U is read. For a phi, that is the end of the block it comes from.
llvm::Instruction *readerOf(const llvm::Use &U);

/// The blocks at whose start \p V is live. \p Home defines it.
llvm::SmallSetVector<llvm::BasicBlock *, 16>
blocksLiveInto(llvm::Value &V, const llvm::BasicBlock &Home);

/// How many of \p F's results are live before each of \p Places, in sum.
size_t countLiveValues(llvm::Function &F,
                       llvm::ArrayRef<const llvm::Instruction *> Places);

} // namespace gpubounds
