// 1,000 rounds of one allocation and one launch of a kernel that loads
// pointers.

#include "../TinyLaunches.h"

using namespace bench;

static void run(const Run &Bench) { timeRounds<float>(Bench, 1000); }

static const Registration Registered("rounds-1000", run);
