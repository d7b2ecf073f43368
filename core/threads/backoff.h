// Paces a thread that has nothing to do but poll.
#pragma once

#include <chrono>
#include <cstdint>
#include <thread>

namespace sluice::internal {

class Backoff {
 public:
  void Pause() {
    if (++pauses_ < kPausesAwake) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(std::chrono::microseconds(50));
    }
  }

 private:
  static constexpr int64_t kPausesAwake = 2000;

  int64_t pauses_ = 0;
};

}  // namespace sluice::internal
