// The host cost of a launch with four pointers, when each differs from the
// last.

#include "../TinyLaunches.h"

using namespace bench;

static void run(const Run &Bench) {
  timeIndexed<float>(Bench, /*Varies=*/true);
}

static const Registration Registered("launch-varying", run);
