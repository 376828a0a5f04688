// Evaluates a kernel's contract on a launch, and readies the variant that it
// calls for.
#pragma once

#include "Runtime/Launch/Contexts.h"
#include "Runtime/Launch/History.h"

namespace gpubounds {

/// A contract's last inputs, and what they gave.
struct ContractMemo {
  ContractMemo() = default;
  explicit ContractMemo(const Kernel &K);

  std::vector<Input> Inputs;
  std::vector<Wide> LastValues;
  std::optional<bool> LastHeld;
};

/// The memory that planning reuses, so that a launch allocates none.
struct Workspace {
  LaunchFacts Launch;
  bool HasUnknownPointer = false;
  Pointers::Cache Recent;
  std::vector<Wide> Values;
  std::vector<uint64_t> Extras;
  std::vector<void *> Arguments;
};

/// Lists a variant's arguments: the kernel's \p Own, then the \p Extras.
void joinArguments(const Kernel &K, void **Own, std::vector<uint64_t> &Extras,
                   std::vector<void *> &All);

class Planner {
public:
  /// It is told of a fault that a launch is about to make.
  using Foresight = std::function<void(const Context &, const LaunchFacts &,
                                       const std::vector<CertainFault> &)>;

  Planner(const Driver &Cuda, const RuntimeOptions &Options, Pointers &Reach,
          Proofs &Jit, Foresight Foresee)
      : Cuda(Cuda), Options(Options), Reach(Reach), Jit(Jit),
        Foresee(std::move(Foresee)) {}

  /// It fills in \p Work's launch, whose configuration must be set.
  Variant choose(const Context &In, LoadedKernel &K, void **Arguments,
                 ContractMemo &Memo, Workspace &Work);

  /// The launch goes into a graph, and is planned later.
  void noteCapture(const Context &In, const LoadedKernel &K, void **Arguments);

  /// Null if the original must run. Where that is a loss, it says so once. A
  /// block that is too large for the residual variant gets the full one.
  CUfunction load(Context &In, LoadedKernel &K, Variant &Chosen,
                  const abi::LaunchConfig &Config);
  /// Gives \p Work the arguments of the variant that load() gave.
  void setArguments(Context &In, const LoadedKernel &K, void **Own,
                    uint64_t Number, CUdeviceptr Table, Workspace &Work) const;

  /// What the program set on the original must hold for whatever runs.
  bool copyAttributes(LoadedKernel &K, CUfunction To) const;
  static void giveUp(LoadedKernel &K, Variant Chosen, const std::string &Why);

  /// Rises when kernels must be looked up, and their attributes copied, again.
  uint64_t epoch() const { return Epoch.load(std::memory_order_acquire); }
  void invalidate() { ++Epoch; }

private:
  Variant askSolver(const Context &In, LoadedKernel &K, Variant ByContract,
                    Workspace &Work);

  const Driver &Cuda;
  const RuntimeOptions &Options;
  Pointers &Reach;
  Proofs &Jit;
  Foresight Foresee;
  std::atomic<uint64_t> Epoch{1};
};

} // namespace gpubounds
