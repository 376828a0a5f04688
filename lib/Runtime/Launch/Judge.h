// Stage 3 of a launch: which variant it needs, by its contract and by the
// solver.
#pragma once

#include "Runtime/Launch/Resolve.h"

namespace gpubounds {

class Judge {
public:
  /// It is told of a fault that a launch is about to make.
  using Foresight = std::function<void(const Context &, const LaunchFacts &,
                                       const std::vector<CertainFault> &)>;

  Judge(const RuntimeOptions &Options, Proofs &Jit, Foresight Foresee)
      : Options(Options), Jit(Jit), Foresee(std::move(Foresee)) {}

  /// If launches are traced, \p Why is told why the full variant is needed.
  Variant choose(const Context &In, LoadedKernel &K, Workspace &Work,
                 std::string &Why);

private:
  Variant askSolver(const Context &In, LoadedKernel &K, Variant ByContract,
                    Workspace &Work);

  const RuntimeOptions &Options;
  Proofs &Jit;
  Foresight Foresee;
};

} // namespace gpubounds
