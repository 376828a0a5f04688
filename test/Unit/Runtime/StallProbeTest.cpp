#include "Runtime/Report/StallProbe.h"

#include <gtest/gtest.h>

using namespace gpubounds;
using namespace std::chrono_literals;

namespace {

class ProbeAllowanceTest : public testing::Test {
protected:
  using Clock = ProbeAllowance::Clock;

  /// The program waits every 50 µs for \p Span. Gives the count of probes.
  int probesIn(Clock::duration Span, Clock::duration Each) {
    int Count = 0;
    for (auto End = Now + Span; Now < End; Now += 50us)
      if (Allowance.isOpenAt(Now)) {
        Allowance.charge(Now, Now + Each);
        Now += Each, ++Count;
      }
    return Count;
  }

  ProbeAllowance Allowance;
  Clock::time_point Now{1h};
};

TEST_F(ProbeAllowanceTest, AHotLoopGivesProbesHalfAPercent) {
  EXPECT_EQ(probesIn(3ms, 15us), 32);
  EXPECT_NEAR(probesIn(3s, 15us), 1000, 30);
  Now += 1s;
  EXPECT_EQ(probesIn(3ms, 15us), 32);
}

TEST_F(ProbeAllowanceTest, ASlowProbeLeavesSomeToFollow) {
  EXPECT_EQ(probesIn(100us, 15us), 2);
  EXPECT_EQ(probesIn(20ms, 5ms), 4);
}

TEST_F(ProbeAllowanceTest, AFullGpuIsSeldomWaitedFor) {
  EXPECT_EQ(probesIn(50s, 250ms), 1);
}

} // namespace
