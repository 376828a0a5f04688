// Explains a fault that has ended a context: by the kernel that the driver's
// dump names, or else by a list of suspects.
#pragma once

#include "Runtime/Graph/Graphs.h"

namespace gpubounds {

class Culprits {
public:
  Culprits(const LaunchStages &Stages, Graphs &Replays, Reporter &Reports)
      : Stages(Stages), Replays(Replays), Reports(Reports) {}

  /// \p Call has given \p Status, which is some error.
  void afterError(int Status, const char *Call, const abi::CallChain &Where);
  /// For a fault that no call has returned.
  void explainUnheard();

private:
  struct Messenger {
    const char *Call;
    Place Where;
  };
  void explain(const CoreDumps::Outcome &Failure, const Messenger *By);
  std::vector<Suspect> launchesOf(const DumpedFault &Dumped);
  struct PointerArgument {
    size_t Parameter;
    std::optional<uint32_t> Offset; ///< If that is a struct.
    Recollection Memory;
  };
  std::vector<PointerArgument> pointersOf(const Suspect &S);
  void addLaunch(Report &R, const std::vector<Suspect> &Launches,
                 const DumpedFault &Dumped);
  void addArguments(Report &R, const Suspect &S);
  Report describe(CUresult Error, const DumpedFault &Dumped);

  const LaunchStages &Stages;
  Graphs &Replays;
  Reporter &Reports;
  std::mutex Lock;
  std::set<unsigned> Explained; ///< By their dumps, or 0 if they had none.
};

} // namespace gpubounds
