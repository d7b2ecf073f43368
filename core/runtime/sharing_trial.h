// Whether a plan gains from sharing its small loops among threads.
//
// That depends on how far apart the cores are, which a virtual machine neither tells nor keeps. So
// now and then a plan tries the other way for a few runs, and keeps the faster. The results are the
// same either way.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <optional>

namespace sluice::internal {

class SharingTrial {
 public:
  using Duration = std::chrono::nanoseconds;

  // These two are about the next run.
  bool shares() const { return shares_; }
  bool wants_time() const { return runs_to_wait_ == 0; }

  // Call one of these after each run.
  void Count() { --runs_to_wait_; }
  void Record(Duration time);

 private:
  static constexpr int kRunsEachWay = 7;

  bool shares_ = true;
  int64_t runs_to_wait_ = kRunsEachWay;  // The first runs are slowed by cold memory.
  std::array<Duration, kRunsEachWay> times_ = {};
  int num_times_ = 0;
  std::optional<Duration> time_to_beat_;  // Set while the other way is on trial.
};

}  // namespace sluice::internal
