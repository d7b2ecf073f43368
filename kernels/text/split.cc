// Kernels that split strings.
#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include "kernels/text/map_strings.h"
#include "kernels/text/registration.h"

namespace sluice::internal {
namespace {

using Tokens = std::vector<std::string>;

// Sets the three outputs to a sparse tensor with a row for each string.
absl::Status SplitEach(KernelContext& c, absl::FunctionRef<Tokens(const std::string&)> split) {
  std::vector<int64_t> indices;
  Tokens all;
  int64_t row = 0;
  int64_t widest = 0;
  for (const std::string& text : StringsOf(c.input(0))) {
    int64_t column = 0;
    for (std::string& token : split(text)) {
      indices.insert(indices.end(), {row, column++});
      all.push_back(std::move(token));
    }
    widest = std::max(widest, column);
    ++row;
  }
  c.SetOutput(0, Tensor::Of<int64_t>({std::ssize(all), 2}, indices));
  c.SetOutput(1, Tensor::Vector<std::string>(all));
  c.SetOutput(2, Tensor::Vector<int64_t>({row, widest}));
  return absl::OkStatus();
}

absl::Status SplitAtAnyByte(KernelContext& c) {
  const auto delimiters = c.input(1).scalar<std::string>();
  const auto is_kept = [skips = AttrOf<bool>(c, "skip_empty")](absl::string_view token) {
    return !skips || !token.empty();
  };
  return SplitEach(c, [&](const std::string& text) -> Tokens {
    if (text.empty()) return {};
    return absl::StrSplit(text, absl::ByAnyChar(delimiters), is_kept);
  });
}

Tokens SplitAtWhiteSpace(absl::string_view text, int most_splits) {
  Tokens tokens;
  for (text = absl::StripLeadingAsciiWhitespace(text); !text.empty();) {
    const size_t length = std::ranges::find_if(text, absl::ascii_isspace) - text.begin();
    tokens.emplace_back(text.substr(0, length));
    text = absl::StripLeadingAsciiWhitespace(text.substr(length));
    if (std::ssize(tokens) == most_splits) tokens.emplace_back(std::exchange(text, {}));
  }
  return tokens;
}

absl::Status SplitAtSeparator(KernelContext& c) {
  const auto separator = c.input(1).scalar<std::string>();
  const auto limit = AttrOf<int64_t>(c, "maxsplit");
  const int most_splits = limit < 0 || limit > INT32_MAX ? INT32_MAX : static_cast<int>(limit);
  return SplitEach(c, [&](const std::string& text) -> Tokens {
    if (separator.empty() && most_splits > 0) return SplitAtWhiteSpace(text, most_splits);
    return absl::StrSplit(text, absl::MaxSplits(separator, most_splits));
  });
}

}  // namespace

void RegisterStringSplitKernels(KernelRegistry& kernels) {
  kernels.Add("StringSplit", SplitAtAnyByte);
  kernels.Add("StringSplitV2", SplitAtSeparator);
}

}  // namespace sluice::internal
