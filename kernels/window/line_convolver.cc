#include "kernels/window/line_convolver.h"

#include <array>

#include <absl/strings/str_cat.h>

#include "kernels/loops/loops.h"

namespace sluice::internal {

std::optional<LineConvolver> LineConvolver::For(const Window& window, int64_t channels,
                                                const float* filter, const Epilogue& epilogue) {
  if (!IsUsualSquare(window)) return std::nullopt;
  const WindowAxis& across = window[1];
  LineConvolver convolver;
  convolver.loop_ = FindLoop<DepthwiseLoop>(absl::StrCat(across.window_size, " by ", across.stride),
                                            DType::kFloat);
  convolver.down_ = window[0];
  convolver.lines_.source_width = across.input_size;
  convolver.lines_.padding_before = across.padding_before;
  convolver.lines_.weights = filter;
  convolver.lines_.width = across.output_size;
  convolver.lines_.channels = channels;
  convolver.lines_.epilogue = epilogue;
  convolver.zeros_.resize(channels);
  return convolver;
}

int64_t LineConvolver::cost_per_line() const {
  return lines_.width * lines_.channels * down_.window_size;
}

void LineConvolver::Convolve(int64_t first, int64_t end,
                             absl::FunctionRef<const float*(int64_t)> source,
                             float* results) const {
  const int64_t line_size = lines_.width * lines_.channels;
  std::array<const float*, 7> sources = {};
  std::array<float*, 2> pair = {};
  LinePair lines = lines_;
  lines.source = sources.data();
  lines.results = pair.data();
  lines.zeros = zeros_.data();
  for (int64_t line = first; line < end; line += 2, results += 2 * line_size) {
    const bool has_second = line + 1 < end;
    const int64_t top = (line * down_.stride) - down_.padding_before;
    const int64_t bottom =
        std::min(top + down_.window_size + (has_second ? down_.stride : 0), down_.input_size);
    for (int64_t y = top; y < top + down_.window_size + down_.stride; ++y) {
      sources[y - top] = y >= 0 && y < bottom ? source(y) : nullptr;
    }
    pair = {results, has_second ? results + line_size : nullptr};
    loop_.run(lines);
  }
}

}  // namespace sluice::internal
