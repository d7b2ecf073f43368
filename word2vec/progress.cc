#include "word2vec/progress.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <ostream>
#include <utility>

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>

namespace sluice::word2vec {
namespace {

constexpr auto kRedrawTime = std::chrono::milliseconds(100);
constexpr int kWidestBar = 20;
constexpr int kNarrowestBar = 5;
constexpr absl::string_view kEraseLine = "\r\x1B[K";

std::string MinutesAndSeconds(double seconds) {
  const int64_t whole = std::llround(seconds);
  return absl::StrFormat("%d:%02d", whole / 60, whole % 60);
}

}  // namespace

Progress::Progress(Console console, int64_t total, std::string unit, int64_t done_before)
    : console_(std::move(console)),
      total_(total),
      unit_(std::move(unit)),
      done_before_(done_before) {}

void Progress::Update(int64_t done, double loss) {
  const Clock::time_point now = Clock::now();
  if (console_.keep_going)
    should_go_on_ = console_.keep_going(static_cast<double>(done) / static_cast<double>(total_));
  if (!console_.columns) {
    const int64_t tenths = 10 * done / total_;
    if (std::exchange(tenths_shown_, tenths) != tenths) {
      console_.messages << Describe(done, loss, now, INT32_MAX) + "\n";
    }
  } else if (done == total_ || now - last_drawn_ >= kRedrawTime) {
    last_drawn_ = now;
    bar_is_on_screen_ = done < total_;
    // A line that reaches the last column may wrap, and then it cannot be drawn again in place.
    const int columns = std::max(console_.columns() - 1, 0);
    std::string line = Describe(done, loss, now, columns);
    const int width = std::min(columns - static_cast<int>(line.size() + strlen("[] ")), kWidestBar);
    if (width >= kNarrowestBar)
      line = absl::StrFormat("[%-*s] %s", width, std::string(width * done / total_, '#'), line);
    console_.messages << absl::StrCat(kEraseLine, line, bar_is_on_screen_ ? "" : "\n");
  }
}

void Progress::MakeWay() {
  if (std::exchange(bar_is_on_screen_, false)) console_.messages << kEraseLine;
}

std::string Progress::Describe(int64_t done, double loss, Clock::time_point now,
                               int columns) const {
  const double seconds = std::max(std::chrono::duration<double>(now - start_).count(), 1e-9);
  const double rate = static_cast<double>(done - done_before_) / seconds;
  const std::string time =
      done == total_ ? "took " + MinutesAndSeconds(seconds)
                     : MinutesAndSeconds(static_cast<double>(total_ - done) / rate) + " left";
  const std::string speed =
      rate < 999.5 ? absl::StrFormat("%.3g", rate) : absl::StrFormat("%.1fk", rate / 1000);
  const std::string share = absl::StrFormat("%3d%%", 100 * done / total_);
  const std::string of_loss = absl::StrFormat("  loss %.3f  ", loss);
  for (const std::string& line :
       {absl::StrCat(share, "  ", speed, " ", unit_, "/s", of_loss, time),
        absl::StrCat(share, of_loss, time), absl::StrCat(share, "  ", time)}) {
    if (std::ssize(line) <= columns) return line;
  }
  return share.substr(0, columns);
}

}  // namespace sluice::word2vec
