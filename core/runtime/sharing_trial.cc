#include "core/runtime/sharing_trial.h"

#include <algorithm>

namespace sluice::internal {
namespace {

constexpr int64_t kRunsBetweenTrials = 500;
// In a longer run, noise hides what its small loops cost.
constexpr auto kLongestRunToTry = std::chrono::milliseconds(2);

}  // namespace

void SharingTrial::Record(Duration time) {
  times_[num_times_++] = time;
  if (num_times_ < kRunsEachWay) return;
  num_times_ = 0;
  std::ranges::sort(times_);
  const Duration median = times_[kRunsEachWay / 2];
  if (time_to_beat_) {
    if (median >= *time_to_beat_) shares_ = !shares_;
    time_to_beat_.reset();
  } else if (median <= kLongestRunToTry) {
    shares_ = !shares_;
    time_to_beat_ = median;
    runs_to_wait_ = kRunsEachWay;  // For threads to wake, and tensors to move to their caches.
    return;
  } else {
    shares_ = true;
  }
  runs_to_wait_ = kRunsBetweenTrials;
}

}  // namespace sluice::internal
