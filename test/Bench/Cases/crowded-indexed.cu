// The host cost of a repeated launch with four pointers, with 100,000
// allocations live.

#include "../TinyLaunches.h"

using namespace bench;

static void run(const Run &Bench) {
  Bench.crowd();
  timeIndexed<float>(Bench);
}

static const Registration Registered("crowded-indexed", run);
