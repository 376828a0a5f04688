// The -mllvm -gpubounds-NAME options.
#pragma once

#include "Device/DevicePass.h"
#include "Host/HostPass.h"

namespace gpubounds {

struct Options {
  DeviceOptions Device;
  HostOptions Host;
  SolverOptions Solver;
  std::string LogFolder;
  std::vector<std::string> PtxasFlags;
  bool FindingsAreErrors = false;

  static Options fromCommandLine();
};

/// False where the plugin is loaded only to read code written for nvcc.
bool addsChecks();

} // namespace gpubounds
