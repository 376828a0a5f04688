// The reports that are drawn from the ledger of launches.
#pragma once

#include "Runtime/Launch/LaunchStats.h"
#include "Runtime/Report/Report.h"

namespace gpubounds {

/// For a fault that no check caught. \p Call returned it, as \p Error.
Report describeUncheckedFault(const std::string &Call, const std::string &Error,
                              const Place &Where,
                              std::vector<LaunchStats::Line> Suspects,
                              bool SeesAllLaunches, CallSites &Sites);

Summary summarise(const std::vector<LaunchStats::Line> &Lines,
                  const std::vector<std::pair<const char *, uint64_t>> &Leeway,
                  uint64_t NumMisses);

} // namespace gpubounds
