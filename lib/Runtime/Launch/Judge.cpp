#include "Runtime/Launch/Judge.h"

namespace gpubounds {

Variant Judge::askSolver(const Context &In, LoadedKernel &K, Variant ByContract,
                         Workspace &Work) {
  const LaunchObligations &Left = K.Described->AtLaunch;
  std::call_once(K.GoalsOnce, [&] {
    K.ForContract = Jit.goal(Left, Left.ForContract);
    K.ForChecks = Jit.goal(Left, Left.ForChecks);
  });
  auto IsProved = [&](Proofs::Goal *G) {
    if (!G)
      return false;
    Work.Values.clear();
    for (const Parameter &P : Proofs::parametersOf(*G))
      Work.Values.push_back(valueOf(P.Source, Work.Launch));
    return Jit.isProved(*G, Work.Values);
  };
  Variant Chosen = ByContract == Variant::Full && IsProved(K.ForContract)
                       ? K.IfContractHolds
                       : ByContract;
  if (Chosen == Variant::Residual && IsProved(K.ForChecks))
    Chosen = Variant::Original;
  // A graph may never be launched as it stands.
  if (Options.SolverWait && !Work.Launch.Graph &&
      Work.Bounds.Alternatives.empty() &&
      (Chosen == Variant::Full || (Chosen == Variant::Residual && K.ForChecks)))
    Foresee(In, Work.Launch, Jit.certainFaults(*K.Described, [&](Input I) {
      return valueOf(I, Work.Launch);
    }));
  return Chosen;
}

Variant Judge::choose(const Context &In, LoadedKernel &K, Workspace &Work,
                      std::string &Why) {
  Variant Chosen = Work.Bounds.ByContract;
  if (Options.Solver && Chosen != Variant::Original)
    Chosen = askSolver(In, K, Chosen, Work);
  if (Options.Trace)
    Why = Chosen == Variant::Full ? explainFailure(Work.Launch, K.Buffers) : "";
  return Chosen;
}

} // namespace gpubounds
