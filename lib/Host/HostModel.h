// Follows allocation sizes and launch shapes through a clean copy of host code.
#pragma once

#include "Prover/Counterexamples/FaultFinder.h"

#include "llvm/ADT/DenseMap.h"

namespace llvm {
class CallBase;
class Function;
class Module;
} // namespace llvm

namespace gpubounds {

using KernelsByStub = llvm::DenseMap<const llvm::Function *, const Kernel *>;

struct ModelledLaunch {
  const Kernel *Launched;
  const llvm::CallBase *Call;
  LaunchFamily Family;
  std::map<uint32_t, const llvm::CallBase *> Allocations; ///< By object.
};

/// CUDA takes its arguments through memory, which hides them from SROA. In the
/// copies, markers that take values stand in for those calls.
class HostModel {
public:
  HostModel(llvm::Module &M, const KernelsByStub &Kernels);
  HostModel(const HostModel &) = delete;
  /// The copies must be gone by now.
  ~HostModel();

  static bool isAllocator(const llvm::Function &F);
  /// Returns whether it changed \p Copy.
  bool insertMarkers(llvm::Function &Copy);
  std::vector<ModelledLaunch> launchesIn(llvm::Function &Clean, Logic &L) const;

private:
  void markAllocation(llvm::CallBase &Call);
  bool markLaunch(llvm::CallBase &Call);

  const KernelsByStub &Kernels;
  llvm::Function *AllocationMarker, *LaunchMarker;
};

} // namespace gpubounds
