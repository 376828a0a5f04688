#include "Runtime/Launch/Stages.h"

namespace gpubounds {

Variant LaunchStages::judge(const Context &In, LoadedKernel &K, Workspace &Work,
                            std::string &Why) const {
  Variant ByContract = Work.Bounds.ByContract;
  if (ByContract == Variant::Original)
    return ByContract;
  const LaunchObligations &Left = K.Described->AtLaunch;
  std::call_once(K.GoalsOnce, [&] {
    K.ForContract = Jit.goal(Left, Left.ForContract);
    K.ForChecks = Jit.goal(Left, Left.ForChecks);
  });
  auto IsProved = [&](Proofs::Goal *G) {
    if (!G || !Options.Solver)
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
  if (Options.Solver && Options.SolverWait && !Work.Launch.Graph &&
      Work.Bounds.Alternatives.empty() &&
      (Chosen == Variant::Full || (Chosen == Variant::Residual && K.ForChecks)))
    Faults.foresee(In, Work.Launch,
                   Jit.certainFaults(*K.Described, [&](Input I) {
                     return valueOf(I, Work.Launch);
                   }));
  if (Options.Trace && Chosen == Variant::Full)
    Why = explainFailure(Work.Launch, K.Buffers);
  return Chosen;
}

} // namespace gpubounds
