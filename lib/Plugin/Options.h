// The -mllvm -gpubounds-NAME options.
#pragma once

#include "Host/HostPass.h"
#include "Instrument/DevicePass.h"

namespace gpubounds {

struct Options {
  DeviceOptions Device;
  HostOptions Host;
  SolverOptions Solver;
  std::string LogFolder, DumpFolder;
  std::vector<std::string> PtxasFlags;
  bool FindingsAreErrors = false, PrintsStatistics = false;

  static Options fromCommandLine();
};

/// False where the plugin is loaded only to read code written for nvcc.
LLVM_ATTRIBUTE_VISIBILITY_DEFAULT bool addsChecks();

} // namespace gpubounds
