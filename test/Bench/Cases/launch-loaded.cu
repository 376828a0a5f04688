// The host cost of a launch with four pointers, when one leads to another.

#include "../TinyLaunches.h"

using namespace bench;

static void run(const Run &Bench) { timeLoaded<float>(Bench); }

static const Registration Registered("launch-loaded", run);
