// The ways in which an instruction that does not branch is lifted.
#pragma once

#include "Frontend/Ptx/Frame.h"

namespace gpubounds::ptx {

/// False if \p S is not one of the operations on integers that proofs need.
bool liftInteger(const Statement &S, Frame &F);

bool liftShuffle(const Statement &S, Frame &F);

/// A compiler may widen loads to a vector that runs past their array. A pragma
/// then has a bit for each byte that the program asked for.
using UsedBytes = std::optional<uint64_t>;

/// A load or a store with no hint and no order, one in local memory or in
/// parameters, or a load that was widened.
bool isPlainAccess(const Statement &S, const Frame &F, UsedBytes Used);
/// It leaves the guard to the caller.
void liftPlainAccess(const Statement &S, Frame &F, UsedBytes Used);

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
