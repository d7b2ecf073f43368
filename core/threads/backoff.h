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
    if (++pauses_ < kPausesAwake) {
      std::this_thread::yield();
    } else {
      sleep();
    }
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

  int64_t pauses_ = 0;
};

}  // namespace sluice::internal
