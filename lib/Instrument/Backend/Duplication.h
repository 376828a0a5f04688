// Copies code that is already optimised, so that paths need not meet.
#pragma once

namespace llvm {
class BasicBlock;
class Instruction;
class Value;
} // namespace llvm

namespace gpubounds {

/// Each use of \p Own takes whichever of the two definitions ran last.
void mergeDefinitions(llvm::Instruction &Own, llvm::BasicBlock &Elsewhere,
                      llvm::Value &Other);

/// Has \p From go on with a copy of its only successor.
void duplicateSuccessor(llvm::BasicBlock &From);

} // namespace gpubounds
