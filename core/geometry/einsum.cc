#include "core/geometry/einsum.h"

#include <algorithm>

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include "core/words.h"
#include "sluice/status.h"

namespace sluice::internal {
namespace {

absl::StatusOr<std::string> ParseTerm(absl::string_view text) {
  std::string term = absl::StrReplaceAll(text, {{"...", "."}, {" ", ""}});
  const int64_t ellipses = std::ranges::count(term, EinsumEquation::kEllipsis);
  if (ellipses > 1 || std::ranges::count(text, '.') != 3 * ellipses ||
      std::ranges::count_if(term, absl::ascii_isalnum) + ellipses != std::ssize(term)) {
    return InvalidArgument("%s must be letters, with at most one '...'", Quoted(text));
  }
  return term;
}

EinsumLabels::Term LabelsOf(const std::string& term, int ellipsis_rank) {
  EinsumLabels::Term labels;
  for (const char letter : term) {
    if (letter != EinsumEquation::kEllipsis) {
      labels.push_back(letter);
      continue;
    }
    for (int axis = -ellipsis_rank; axis < 0; ++axis) labels.push_back(axis);
  }
  return labels;
}

}  // namespace

absl::StatusOr<EinsumEquation> EinsumEquation::Parse(absl::string_view text) {
  const std::string context = "equation " + Quoted(text);
  const std::vector<absl::string_view> sides = absl::StrSplit(text, "->");
  if (sides.size() != 2) return InvalidArgument("%s must have one '->'", context);
  EinsumEquation equation;
  for (const absl::string_view term : absl::StrSplit(sides[0], ',')) {
    SLUICE_ASSIGN_OR_RETURN(equation.inputs.emplace_back(), WithContext(context, ParseTerm(term)));
  }
  SLUICE_ASSIGN_OR_RETURN(equation.output, WithContext(context, ParseTerm(sides[1])));
  for (const char letter : equation.output) {
    if (letter != kEllipsis && sides[0].find(letter) == absl::string_view::npos) {
      return InvalidArgument("%s has '%c' in its output, but in no input", context, letter);
    }
  }
  return equation;
}

std::string EinsumEquation::ToString() const {
  return absl::StrReplaceAll(absl::StrCat(absl::StrJoin(inputs, ","), "->", output),
                             {{".", "..."}});
}

absl::StatusOr<EinsumLabels> EinsumLabels::Of(const EinsumEquation& equation,
                                              const std::vector<int>& ranks) {
  EinsumLabels labels;
  int widest_ellipsis = 0;
  for (size_t i = 0; i < ranks.size(); ++i) {
    const std::string& term = equation.inputs[i];
    const int letters = static_cast<int>(std::ranges::count_if(term, absl::ascii_isalnum));
    const int spare = ranks[i] - letters;
    if (spare < 0 || (spare > 0 && letters == std::ssize(term))) {
      return InvalidArgument("input %d has rank %d, but equation %s gives it %s", i, ranks[i],
                             Quoted(equation.ToString()), CountOf(letters, "letter"));
    }
    labels.inputs.push_back(LabelsOf(term, spare));
    widest_ellipsis = std::max(widest_ellipsis, spare);
  }
  labels.output = LabelsOf(equation.output, widest_ellipsis);
  return labels;
}

std::optional<int> ContractedAxes(absl::string_view equation) {
  const absl::StatusOr<EinsumEquation> parsed = EinsumEquation::Parse(equation);
  if (!parsed.ok() || parsed->inputs.size() != 2) return std::nullopt;
  const std::string& a = parsed->inputs[0];
  const std::string& b = parsed->inputs[1];
  if (b.find(EinsumEquation::kEllipsis) != std::string::npos) return std::nullopt;
  for (size_t count = 1; count <= std::min(a.size(), b.size()); ++count) {
    if (!a.ends_with(b.substr(0, count)) ||
        parsed->output != a.substr(0, a.size() - count) + b.substr(count)) {
      continue;
    }
    std::string letters = a + b.substr(count);
    std::ranges::sort(letters);
    if (std::ranges::adjacent_find(letters) == letters.end()) return static_cast<int>(count);
  }
  return std::nullopt;
}

}  // namespace sluice::internal
