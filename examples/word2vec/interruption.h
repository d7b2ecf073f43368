// Putting off Ctrl-C until there is a good moment to stop.
#pragma once

#include <atomic>
#include <csignal>

namespace word2vec {

// While one lives, SIGINT and SIGTERM are only noted.
class Interruption {
 public:
  Interruption() {
    flag() = false;
    on_interrupt_ = std::signal(SIGINT, Note);
    on_terminate_ = std::signal(SIGTERM, Note);
  }
  Interruption(const Interruption&) = delete;
  Interruption& operator=(const Interruption&) = delete;
  ~Interruption() {
    static_cast<void>(std::signal(SIGINT, on_interrupt_));
    static_cast<void>(std::signal(SIGTERM, on_terminate_));
  }

  static bool has_come() { return flag(); }

 private:
  static std::atomic<bool>& flag() {
    static constinit std::atomic<bool> value = false;
    return value;
  }
  static void Note(int /*signal*/) { flag() = true; }

  void (*on_interrupt_)(int);
  void (*on_terminate_)(int);
};

}  // namespace word2vec
