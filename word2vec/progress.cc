#include "word2vec/progress.h"

#include <algorithm>
#include <cmath>
#include <ostream>
#include <utility>

#include <absl/strings/str_format.h>

namespace sluice::word2vec {
namespace {

constexpr auto kRedrawTime = std::chrono::milliseconds(100);
constexpr int kBarWidth = 20;
constexpr absl::string_view kEraseLine = "\r\x1B[K";

std::string MinutesAndSeconds(double seconds) {
  const int64_t whole = std::llround(seconds);
  return absl::StrFormat("%d:%02d", whole / 60, whole % 60);
}

}  // namespace

Progress::Progress(const Console& console, int64_t total, std::string unit, int64_t done_before)
    : console_(console), total_(total), unit_(std::move(unit)), done_before_(done_before) {}

void Progress::Update(int64_t done, double loss) {
  const Clock::time_point now = Clock::now();
  if (!console_.messages_go_to_terminal) {
    const int64_t tenths = 10 * done / total_;
    if (std::exchange(tenths_shown_, tenths) != tenths) {
      console_.messages << Describe(done, loss, now) + "\n";
    }
  } else if (done == total_ || now - last_drawn_ >= kRedrawTime) {
    last_drawn_ = now;
    bar_is_on_screen_ = done < total_;
    console_.messages << absl::StrFormat("%s[%-*s] %s%s", kEraseLine, kBarWidth,
                                         std::string(kBarWidth * done / total_, '#'),
                                         Describe(done, loss, now), bar_is_on_screen_ ? "" : "\n");
  }
}

void Progress::MakeWay() {
  if (std::exchange(bar_is_on_screen_, false)) console_.messages << kEraseLine;
}

std::string Progress::Describe(int64_t done, double loss, Clock::time_point now) const {
  const double seconds = std::max(std::chrono::duration<double>(now - start_).count(), 1e-9);
  const double rate = static_cast<double>(done - done_before_) / seconds;
  const std::string time =
      done == total_ ? "took " + MinutesAndSeconds(seconds)
                     : MinutesAndSeconds(static_cast<double>(total_ - done) / rate) + " left";
  const std::string speed =
      rate < 999.5 ? absl::StrFormat("%.3g", rate) : absl::StrFormat("%.1fk", rate / 1000);
  return absl::StrFormat("%3d%%  %s %s/s  loss %.3f  %s", 100 * done / total_, speed, unit_, loss,
                         time);
}

}  // namespace sluice::word2vec
