// Showing how far training has come.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <iosfwd>
#include <string>

namespace sluice::word2vec {

struct Console {
  std::ostream& results;
  std::ostream& messages;
  // The width of the terminal that the messages go to, just now. Unset if they go elsewhere.
  std::function<int()> columns = {};
  // Gets the share of the work that is done, and returns false to stop it. It may be unset.
  std::function<bool(double)> keep_going = {};
};

// On a terminal, a bar that is drawn again in place. Elsewhere, a line for each tenth of the work.
class Progress {
 public:
  // `unit` is what `total` counts, in the plural.
  Progress(Console console, int64_t total, std::string unit, int64_t done_before = 0);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { MakeWay(); }

  void Update(int64_t done, double loss);
  // Whether the console wants more, as of the last update.
  bool should_go_on() const { return should_go_on_; }
  // Takes an unfinished bar off the screen, so that something else can be printed.
  void MakeWay();

 private:
  using Clock = std::chrono::steady_clock;

  // At most `columns` wide. What matters least is left out first.
  std::string Describe(int64_t done, double loss, Clock::time_point now, int columns) const;

  Console console_;
  int64_t total_;
  std::string unit_;
  int64_t done_before_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point last_drawn_;
  int64_t tenths_shown_ = 0;
  bool bar_is_on_screen_ = false;
  bool should_go_on_ = true;
};

}  // namespace sluice::word2vec
