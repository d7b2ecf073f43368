#include "core/runtime/sharing_trial.h"

#include <gtest/gtest.h>

namespace sluice::internal {
namespace {

// Makes 2,000 runs, whose microseconds depend on the way, and returns the share that were shared.
double ShareOfSharedRuns(SharingTrial& trial, int if_shared, int if_alone) {
  constexpr int kRuns = 2000;
  double shared = 0;
  for (int run = 0; run < kRuns; ++run) {
    const int hiccup = run % 5 == 0 ? 10'000 : 0;
    shared += trial.shares() ? 1 : 0;
    if (trial.wants_time()) {
      trial.Record(std::chrono::microseconds((trial.shares() ? if_shared : if_alone) + hiccup));
    } else {
      trial.Count();
    }
  }
  return shared / kRuns;
}

TEST(SharingTrial, KeepsTheFasterWayAndFollowsAChange) {
  SharingTrial trial;
  EXPECT_LT(ShareOfSharedRuns(trial, 250, 200), 0.04);
  ShareOfSharedRuns(trial, 150, 200);
  EXPECT_GT(ShareOfSharedRuns(trial, 150, 200), 0.96);
}

TEST(SharingTrial, AlwaysSharesInLongRuns) {
  SharingTrial trial;
  ShareOfSharedRuns(trial, 250, 200);
  ShareOfSharedRuns(trial, 9000, 8000);
  EXPECT_EQ(ShareOfSharedRuns(trial, 9000, 8000), 1);
}

}  // namespace
}  // namespace sluice::internal
