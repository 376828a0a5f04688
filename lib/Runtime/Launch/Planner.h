// Evaluates a kernel's contract on a launch, and gives the variant that it
// calls for its bounds.
#pragma once

#include "Runtime/Launch/Contexts.h"
#include "Runtime/Launch/LaunchRecords.h"
#include "Runtime/Report/Tolerance.h"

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
  /// An allocation that nobody sees being made could change the bounds.
  bool RestsOnNeighbours = false;
  /// By rising object, the other buffer that its pointer may belong to.
  std::vector<std::pair<uint32_t, Buffer>> Alternatives;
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

  Planner(const RuntimeOptions &Options, Pointers &Reach, Proofs &Jit,
          Tolerance &Tolerated, Foresight Foresee)
      : Options(Options), Reach(Reach), Jit(Jit), Tolerated(Tolerated),
        Foresee(std::move(Foresee)) {}

  /// It fills in \p Work's launch, whose configuration must be set.
  Variant choose(const Context &In, LoadedKernel &K, void **Arguments,
                 ContractMemo &Memo, Workspace &Work);

  /// The launch goes into a graph, and is planned later.
  void noteCapture(const Context &In, const LoadedKernel &K, void **Arguments);

  /// Gives \p Work the arguments of a variant.
  void setArguments(Context &In, LoadedKernel &K, void **Own, uint64_t Number,
                    CUdeviceptr Table, Workspace &Work) const;

private:
  void findAlternatives(const Context &In, const LoadedKernel &K,
                        Variant Chosen, Workspace &Work);
  Variant askSolver(const Context &In, LoadedKernel &K, Variant ByContract,
                    Workspace &Work);

  const RuntimeOptions &Options;
  Pointers &Reach;
  Proofs &Jit;
  Tolerance &Tolerated;
  Foresight Foresee;
};

} // namespace gpubounds
