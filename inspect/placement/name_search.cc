#include "inspect/placement/name_search.h"

#include <algorithm>
#include <numeric>
#include <tuple>
#include <utility>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/strip.h>

#include "core/words.h"

namespace sluice::internal {
namespace {

constexpr size_t kMostSuggestions = 3;
constexpr size_t kLongestPartCompared = 128;

// The fewest characters to insert, delete or replace in `part`, for `name` to contain it.
size_t EditsToContain(absl::string_view name, absl::string_view part) {
  std::vector<size_t> edits(part.size() + 1);  // For each prefix of `part`, to end here.
  std::iota(edits.begin(), edits.end(), 0);
  size_t fewest = part.size();
  for (const char letter : name) {
    size_t diagonal = 0;
    for (size_t i = 1; i <= part.size(); ++i) {
      const size_t replaced = diagonal + (part[i - 1] == letter ? 0 : 1);
      diagonal = std::exchange(edits[i], std::min({replaced, edits[i] + 1, edits[i - 1] + 1}));
    }
    fewest = std::min(fewest, edits.back());
  }
  return fewest;
}

std::vector<std::string> Suggest(absl::Span<const absl::string_view> names,
                                 absl::string_view part) {
  part.remove_prefix(part.size() - std::min(part.size(), kLongestPartCompared));
  std::vector<std::tuple<size_t, size_t, absl::string_view>> close;  // Edits, length and name.
  for (const absl::string_view name : names) {
    const size_t edits = EditsToContain(absl::AsciiStrToLower(name), part);
    if (3 * edits <= part.size()) close.emplace_back(edits, name.size(), name);
  }
  std::ranges::sort(close);
  close.resize(std::min(close.size(), kMostSuggestions));
  std::vector<std::string> suggestions;
  suggestions.reserve(close.size());
  for (const auto& [edits, length, name] : close) suggestions.push_back(Quoted(name));
  return suggestions;
}

}  // namespace

absl::StatusOr<std::vector<std::string>> SearchNames(absl::Span<const absl::string_view> names,
                                                     absl::string_view part,
                                                     const absl::Status& not_found) {
  const std::string lower_case = absl::AsciiStrToLower(part);
  std::vector<std::string> found;
  for (const absl::string_view name : names) {
    if (absl::StrContains(absl::AsciiStrToLower(name), lower_case)) found.emplace_back(name);
  }
  if (!found.empty()) return found;
  const std::vector<std::string> suggestions = Suggest(names, lower_case);
  if (suggestions.empty()) return not_found;
  return absl::NotFoundError(absl::StrCat(absl::StripSuffix(not_found.message(), "."),
                                          ". Did you mean ", ListOf(suggestions, "or"), "?"));
}

}  // namespace sluice::internal
