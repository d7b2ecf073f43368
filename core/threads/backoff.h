// Paces a thread that has nothing to do but poll.
#pragma once

#include <chrono>
#include <cstdint>
#include <thread>

namespace sluice::internal {

class Backoff {
 public:
  static constexpr std::chrono::microseconds kNap{50};

  // At first it only yields, since waking a thread costs more than most waits last.
  template <typename Sleep>
  void Pause(const Sleep& sleep) {
    // On a busy machine a yield gives away a whole time slice, where a sleeper is woken at once.
    static thread_local int waits_to_sleep_through = 0;
    if (pauses_ == 0 && waits_to_sleep_through > 0) {
      --waits_to_sleep_through;
      pauses_ = kPausesAwake;
    }
    if (++pauses_ >= kPausesAwake) {
      sleep();
      return;
    }
    const auto start = std::chrono::steady_clock::now();
    std::this_thread::yield();
    if (std::chrono::steady_clock::now() - start < kTimeSlice) return;
    waits_to_sleep_through = kWaitsAsleep;
    pauses_ = kPausesAwake;
  }
  void Pause() {
    Pause([] { std::this_thread::sleep_for(kNap); });
  }

  // For a wait that is about to end. A thread gives up its core only after many turns, in case the
  // one that it waits for needs that.
  static void Spin(int64_t turn) {
    if (turn >= kTurnsOnCore) std::this_thread::yield();
#ifdef __x86_64__
    __builtin_ia32_pause();
#endif
  }

 private:
  static constexpr int64_t kTurnsOnCore = 4096;
  static constexpr int64_t kPausesAwake = 2000;
  static constexpr std::chrono::microseconds kTimeSlice{700};  // The shortest that Linux gives.
  static constexpr int kWaitsAsleep = 256;

  int64_t pauses_ = 0;
};

}  // namespace sluice::internal
