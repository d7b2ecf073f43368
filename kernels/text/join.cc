// Kernels that join strings.
#include <numeric>

#include <absl/strings/str_join.h>

#include "kernels/blocks.h"
#include "kernels/indices.h"
#include "kernels/text/map_strings.h"
#include "kernels/text/registration.h"

namespace sluice::internal {
namespace {

absl::Status JoinAcrossInputs(KernelContext& c) {
  SLUICE_ASSIGN_OR_RETURN(Tensor* const output, c.AllocateOutput(0));
  const auto separator = AttrOf<std::string>(c, "separator");
  const absl::Span<std::string> joined = output->mutable_values<std::string>();
  for (int input = 0; input < c.num_inputs(); ++input) {
    const absl::Span<const std::string> parts = StringsOf(c.input(input));
    for (size_t i = 0; i < joined.size(); ++i) {
      joined[i]
          .append(input > 0 ? separator : "")
          .append(parts[c.input(input).rank() == 0 ? 0 : i]);
    }
  }
  return absl::OkStatus();
}

// The axis that is listed first varies fastest.
absl::Status JoinAlongAxes(KernelContext& c) {
  SLUICE_ASSIGN_OR_RETURN(Tensor* const output, c.AllocateOutput(0));
  if (output->size() == 0) return absl::OkStatus();
  const int rank = c.input(0).rank();
  Dims order(rank);
  std::iota(order.begin(), order.end(), 0);
  const Dims axes = ToDims(c.input(1));
  for (const Dim axis : Dims(axes.rbegin(), axes.rend())) {
    auto* const place = std::ranges::find(order, (axis + rank) % rank);
    std::rotate(place, place + 1, order.end());
  }
  SLUICE_ASSIGN_OR_RETURN(const Tensor grouped, Transposed(c, c.input(0), order));
  const int64_t count = grouped.size() / output->size();
  const auto separator = AttrOf<std::string>(c, "separator");
  for (int64_t i = 0; i < output->size(); ++i) {
    MutableElements<std::string>(*output)[i] =
        absl::StrJoin(StringsOf(grouped).subspan(i * count, count), separator);
  }
  return absl::OkStatus();
}

// As in TensorFlow, empty strings at the start of a segment get no separator.
absl::Status JoinBySegment(KernelContext& c) {
  SLUICE_ASSIGN_OR_RETURN(Tensor* const output, c.AllocateOutput(0));
  SLUICE_ASSIGN_OR_RETURN(const Indices ids, Indices::FromInput(c, 1, output->dim(0)));
  if (output->size() == 0) return absl::OkStatus();
  const int64_t width = output->size() / output->dim(0);
  const auto separator = AttrOf<std::string>(c, "separator");
  const auto* part = Elements<std::string>(c.input(0));
  for (const int64_t id : ids) {
    for (std::string& text : output->mutable_values<std::string>().subspan(id * width, width)) {
      text.append(text.empty() ? "" : separator).append(*part++);
    }
  }
  return absl::OkStatus();
}

class NGramsKernel final : public Kernel {
 public:
  explicit NGramsKernel(const Attrs& attrs)
      : widths_(attrs.get<std::vector<int64_t>>("ngram_widths")),
        separator_(attrs.get<std::string>("separator")),
        left_pad_(attrs.get<std::string>("left_pad")),
        right_pad_(attrs.get<std::string>("right_pad")),
        pad_width_(attrs.get<int64_t>("pad_width")),
        keeps_short_rows_(attrs.get<bool>("preserve_short_sequences")) {}

  absl::Status Compute(KernelContext& c) const override {
    const auto is_width = [](int64_t width) { return width > 0 && width <= INT32_MAX; };
    if (!std::ranges::all_of(widths_, is_width) || pad_width_ > INT32_MAX) {
      return InvalidArgument(
          "each of ngram_widths must be a positive int32, and pad_width an int32");
    }
    const absl::Span<const std::string> words = StringsOf(c.input(0));
    const Dims splits = ToDims(c.input(1));
    if (splits.empty() || splits.front() != 0 || splits.back() != std::ssize(words) ||
        !std::ranges::is_sorted(splits)) {
      return InvalidArgument("data_splits must rise from 0 to %d, the number of words",
                             words.size());
    }
    std::vector<std::string> ngrams;
    std::vector<int64_t> ngram_splits = {0};
    for (size_t row = 0; row + 1 < splits.size(); ++row) {
      // TensorFlow pads an empty row, unless all rows are empty.
      if (!words.empty()) {
        SLUICE_RETURN_IF_ERROR(
            AddRow(words.subspan(splits[row], splits[row + 1] - splits[row]), ngrams));
      }
      ngram_splits.push_back(std::ssize(ngrams));
    }
    c.SetOutput(0, Tensor::Vector<std::string>(ngrams));
    return SetOutput(c, 1, IntegerVector(OutputType(c, 1), ngram_splits));
  }

 private:
  absl::Status AddRow(absl::Span<const std::string> words, std::vector<std::string>& ngrams) const {
    const size_t before = ngrams.size();
    for (const int64_t width : widths_) SLUICE_RETURN_IF_ERROR(AddWindows(words, width, ngrams));
    if (keeps_short_rows_ && ngrams.size() == before && !words.empty()) {
      return AddWindows(words, std::ssize(words) + (2 * std::max<int64_t>(pad_width_, 0)), ngrams);
    }
    return absl::OkStatus();
  }

  absl::Status AddWindows(absl::Span<const std::string> words, int64_t width,
                          std::vector<std::string>& ngrams) const {
    const int64_t padding = pad_width_ < 0 ? width - 1 : std::min(pad_width_, width - 1);
    const int64_t count = std::ssize(words) + (2 * padding) - width + 1;
    if (count <= 0) return absl::OkStatus();
    const int64_t word_bytes =
        std::ssize(separator_) +
        std::max({std::ssize(left_pad_), std::ssize(right_pad_), ptrdiff_t{1}});
    SLUICE_RETURN_IF_ERROR(
        CheckRoomFor(std::ssize(ngrams) + count, "n-grams", {width, word_bytes}));
    for (int64_t first = -padding; first < count - padding; ++first) {
      std::string& ngram = ngrams.emplace_back();
      for (int64_t i = first; i < first + width; ++i) {
        const std::string& pad = i < 0 ? left_pad_ : right_pad_;
        ngram.append(i > first ? separator_ : "")
            .append(i >= 0 && i < std::ssize(words) ? words[i] : pad);
      }
    }
    return absl::OkStatus();
  }

  std::vector<int64_t> widths_;
  std::string separator_;
  std::string left_pad_;
  std::string right_pad_;
  int64_t pad_width_;
  bool keeps_short_rows_;
};

}  // namespace

void RegisterStringJoinKernels(KernelRegistry& kernels) {
  kernels.Add("StringJoin", JoinAcrossInputs);
  kernels.Add("ReduceJoin", JoinAlongAxes);
  kernels.Add("UnsortedSegmentJoin", JoinBySegment);
  kernels.Add<NGramsKernel>("StringNGrams");
}

}  // namespace sluice::internal
