// The ways in which an instruction that does not branch is lifted.
#pragma once

#include "Frontend/Ptx/Frame.h"

namespace gpubounds::ptx {

/// False if \p S is not one of the operations on integers that proofs need.
bool liftInteger(const Statement &S, Frame &F);

bool liftShuffle(const Statement &S, Frame &F);

/// A load or a store with no hint and no order, or one in local memory or in
/// parameters.
bool isPlainAccess(const Statement &S, const Frame &F);
/// It leaves the guard to the caller.
void liftPlainAccess(const Statement &S, Frame &F);

/// Keeps any other instruction as inline PTX.
class PassThrough {
public:
  explicit PassThrough(Frame &F) : F(F) {}
  void add(const Statement &S);
  void finish();

private:
  Frame &F;
  /// The registers that wgmma uses in the background, and the places from and
  /// up to which it may.
  llvm::SetVector<llvm::AllocaInst *> InFlight;
  llvm::SmallVector<llvm::CallInst *> Fences, Waits;
};

} // namespace gpubounds::ptx
