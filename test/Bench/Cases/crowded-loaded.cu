// The host cost of a launch with four pointers, with 100,000 allocations live,
// when one pointer leads to another.

#include "../TinyLaunches.h"

using namespace bench;

static void run(const Run &Bench) {
  Bench.crowd();
  timeLoaded<float>(Bench);
}

static const Registration Registered("crowded-loaded", run);
