// States what must be shown of a launch for its checks to be left out.
#pragma once

#include "Prover/Prover.h"

namespace gpubounds {

LaunchObligations obligationsAtLaunch(KernelAccesses &Kernel,
                                      const KernelProof &Proof);

} // namespace gpubounds
