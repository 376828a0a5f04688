// The host cost of a launch with four pointers, when an index depends on data.

#include "../TinyLaunches.h"

using namespace bench;

static void run(const Run &Bench) { timeIndexed<float>(Bench); }

static const Registration Registered("launch-indexed", run);
