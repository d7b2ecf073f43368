// Putting off Ctrl-C until there is a good moment to stop.
#pragma once

#include <csignal>
#include <utility>
#include <vector>

namespace sluice::word2vec {

// While one lives, SIGINT, SIGTERM and SIGHUP are only noted. A write to a closed pipe, or past the
// limit on a file's size, fails and does not end the process.
class Interruption {
 public:
  Interruption();
  Interruption(const Interruption&) = delete;
  Interruption& operator=(const Interruption&) = delete;
  ~Interruption();

  static bool has_come();

 private:
  void Handle(int signal, void (*handler)(int));

  std::vector<std::pair<int, struct sigaction>> earlier_;
};

}  // namespace sluice::word2vec
