// Undoes what an optimiser has done to indices and addresses, so that they are
// as plain to the prover and the checks as in a source. Each step keeps every
// result exactly, and adds no poison flag.
#pragma once

#include "llvm/ADT/DenseMap.h"
#include "llvm/Support/KnownBits.h"

namespace llvm {
class Function;
class Value;
} // namespace llvm

namespace gpubounds::ptx {

using BitFacts = llvm::DenseMap<const llvm::Value *, llvm::KnownBits>;

/// Where nothing uses a signed quotient's top bits, the optimiser has cleared
/// them. That hides the division.
void restoreTopBits(llvm::Function &F);

/// An int that a loop steps and then widens is often kept in the top half of a
/// wider register. It becomes an int again.
void recoverTopHalves(llvm::Function &F);

/// An `or` of numbers that share no bit becomes a sum, and a mask that clears
/// no bit goes. Gives what is known of each integer's bits.
BitFacts recoverSums(llvm::Function &F);

/// Products and shifts that stand for a division or a remainder become one.
void recoverDivisions(llvm::Function &F, const BitFacts &Bits);

/// Sums of an address and offsets become steps of a pointer.
void recoverPointers(llvm::Function &F);

} // namespace gpubounds::ptx
