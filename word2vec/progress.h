// Showing how far training has come.
#pragma once

#include <chrono>
#include <cstdint>
#include <iosfwd>
#include <string>

namespace sluice::word2vec {

struct Console {
  std::ostream& results;
  std::ostream& messages;
  bool messages_go_to_terminal = false;
};

// On a terminal, a bar that is drawn again in place. Elsewhere, a line for each tenth of the work.
class Progress {
 public:
  // `unit` is what `total` counts, in the plural.
  Progress(const Console& console, int64_t total, std::string unit, int64_t done_before = 0);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { MakeWay(); }

  void Update(int64_t done, double loss);
  // Takes an unfinished bar off the screen, so that something else can be printed.
  void MakeWay();

 private:
  using Clock = std::chrono::steady_clock;

  std::string Describe(int64_t done, double loss, Clock::time_point now) const;

  Console console_;
  int64_t total_;
  std::string unit_;
  int64_t done_before_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point last_drawn_;
  int64_t tenths_shown_ = 0;
  bool bar_is_on_screen_ = false;
};

}  // namespace sluice::word2vec
