// Readies a kernel's variants, so that one can run wherever the original would.
#pragma once

#include "Format/Tally.h"
#include "Runtime/Launch/Contexts.h"

namespace gpubounds {

class VariantLoader {
public:
  VariantLoader(const Driver &Cuda, const RuntimeOptions &Options)
      : Cuda(Cuda), Options(Options) {}

  /// Does all that may wait for the GPU. It is for when the program loads the
  /// original, which may wait too.
  void preload(Context &In, LoadedKernel &K, bool IsLaunched) const;

  struct Loaded {
    CUfunction Function = nullptr; ///< Null if the original must run.
    Loss Why = Loss::None;
  };
  /// A block that is too large for the residual variant gets the full one. If
  /// \p KeepsResidency, a grid that the original fits on the GPU must fit too.
  Loaded load(Context &In, LoadedKernel &K, Variant &Chosen,
              const LaunchConfig &Config, bool KeepsResidency) const;
  /// Whether all of a grid's blocks can run at once.
  bool isResident(const Context &In, CUfunction Function,
                  const LaunchConfig &Config) const;

  /// What the program set on the original must hold for whatever runs.
  bool copyAttributes(LoadedKernel &K, CUfunction To) const;

  /// Rises when kernels must be looked up, and their attributes copied, again.
  uint64_t epoch() const { return Epoch.load(std::memory_order_acquire); }
  void invalidate() { ++Epoch; }

private:
  bool refresh(Context &In, LoadedKernel &K, Variant Kind) const;
  void launchAnchor(Context &In, const LoadedKernel &K) const;
  StackLimit::Need stackOf(const LoadedKernel &K, Variant Kind) const;

  const Driver &Cuda;
  const RuntimeOptions &Options;
  std::atomic<uint64_t> Epoch{1};
};

} // namespace gpubounds
