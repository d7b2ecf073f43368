#include "cli/monitor.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cmath>
#include <iostream>
#include <utility>

#include <absl/strings/escaping.h>
#include <absl/strings/str_format.h>

#include "cli/messages.h"

namespace sluice::cli {
namespace {

// A job that is over sooner shows no bar.
constexpr std::chrono::milliseconds kTimeBeforeBar(500);
constexpr std::chrono::milliseconds kTimePerDrawing(100);
constexpr int kBarWidth = 20;
constexpr const char* kEraseLine = "\r\x1B[K";

// A line that wraps could not be erased.
size_t ColumnsOfTerminal() {
  constexpr size_t kUsual = 80;
  winsize size = {};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : kUsual;
}

}  // namespace

Monitor::Monitor(Options options)
    : options_(std::move(options)),
      draws_bar_(!options_.is_silent && isatty(STDERR_FILENO) != 0),
      next_drawing_(start_ + kTimeBeforeBar),
      values_(options_.watched.size()) {}

Monitor::~Monitor() {
  if (!draws_bar_ || step_ == 0 || (!bar_is_on_screen_ && values_.empty())) return;
  DrawBar();
  std::cerr << "\n";
}

absl::Status Monitor::NoteStep(int64_t step, absl::Span<const Tensor> fetched) {
  step_ = step;
  for (size_t i = 0; i < values_.size(); ++i) {
    const absl::StatusOr<Tensor> number = fetched[i].Cast(DType::kDouble);
    if (!number.ok() || number->size() != 1) {
      return InvalidArgument("--watch %s: it is %s%s, but must be one number",
                             Quoted(options_.watched[i]), fetched[i].dtype(), fetched[i].shape());
    }
    values_[i] = number->scalar<double>();
  }
  if (draws_bar_ && Clock::now() >= next_drawing_) DrawBar();
  if (!Logs(step)) return absl::OkStatus();
  if (!draws_bar_ && !options_.is_silent && !values_.empty()) std::cerr << Describe() + "\n";
  return options_.writer ? WriteEvents(fetched.subspan(values_.size())) : absl::OkStatus();
}

void Monitor::MakeWay() {
  if (std::exchange(bar_is_on_screen_, false)) std::cerr << kEraseLine;
}

absl::Status Monitor::WriteEvents(absl::Span<const Tensor> summaries) const {
  for (size_t i = 0; i < values_.size(); ++i) {
    SLUICE_RETURN_IF_ERROR(options_.writer->WriteScalar(options_.watched[i], values_[i], step_));
  }
  for (const Tensor& summary : summaries) {
    SLUICE_RETURN_IF_ERROR(options_.writer->WriteSummary(summary, step_));
  }
  return absl::OkStatus();
}

// "step 300 of 1000  85.2 steps/s  loss 0.417251  0:08 left"
std::string Monitor::Describe() const {
  const double seconds = std::chrono::duration<double>(Clock::now() - start_).count();
  const double rate = static_cast<double>(step_ - options_.steps_before) / std::max(seconds, 1e-9);
  std::string text = absl::StrCat("step ", step_);
  if (options_.last_step) absl::StrAppend(&text, " of ", *options_.last_step);
  absl::StrAppendFormat(&text, "  %.*f steps/s", rate < 100 ? 2 : 0, rate);
  for (size_t i = 0; i < values_.size(); ++i) {
    absl::StrAppendFormat(&text, "  %s %g", absl::Utf8SafeCHexEscape(options_.watched[i]),
                          values_[i]);
  }
  if (options_.last_step > step_) {
    const double left = std::round(static_cast<double>(*options_.last_step - step_) / rate);
    absl::StrAppendFormat(&text, "  %.0f:%02.0f left", std::floor(left / 60), std::fmod(left, 60));
  }
  return text;
}

void Monitor::DrawBar() {
  std::string line = Describe();
  if (options_.last_step) {
    const double part = static_cast<double>(step_) / static_cast<double>(*options_.last_step);
    line = absl::StrFormat("[%-*s] %s", kBarWidth,
                           std::string(static_cast<size_t>(part * kBarWidth), '#'), line);
  }
  std::cerr << kEraseLine + line.substr(0, ColumnsOfTerminal() - 1);
  bar_is_on_screen_ = true;
  next_drawing_ = Clock::now() + kTimePerDrawing;
}

}  // namespace sluice::cli
