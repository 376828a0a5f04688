// Makes the copies of a kernel that carry checks.
#pragma once

#include "Analysis/Accesses.h"

#include "llvm/Transforms/Utils/ValueMapper.h"

namespace gpubounds {

/// A copy of a clean kernel with the extra parameters that Abi.h lists.
class KernelVariant {
public:
  explicit KernelVariant(KernelAccesses &Kernel);

  llvm::Function &function() const { return *Copy; }
  /// What stands here for \p InClean.
  llvm::Value *operator()(llvm::Value *InClean);

  llvm::Value *faultLog() const { return extra(0); }
  llvm::Value *launchNumber() const { return extra(1); }
  llvm::Value *bytesBefore(unsigned Buffer) const;
  llvm::Value *bufferBytes(unsigned Buffer) const;

  /// Whether the extra parameters still fit.
  static bool isPossible(const KernelAccesses &Kernel);

  KernelAccesses &Kernel;

private:
  llvm::Value *extra(unsigned Index) const;
  void separateSharedMemory();

  llvm::Function *Copy;
  llvm::ValueToValueMapTy Map;
  llvm::DenseMap<unsigned, unsigned> FirstExtraOfBuffer;
};

} // namespace gpubounds
