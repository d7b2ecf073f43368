// The meaning of an equation in Einstein's notation.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>

namespace sluice::internal {

// A term has a letter for each axis, and at most one kEllipsis for any number of further axes.
struct EinsumEquation {
  static constexpr char kEllipsis = '.';

  // Reads "ab,bc->ac" or "...ii->...".
  static absl::StatusOr<EinsumEquation> Parse(absl::string_view text);
  std::string ToString() const;

  std::vector<std::string> inputs;
  std::string output;
};

// If the equation is a matrix product, such as "abcd,cde->abe" or "...c,cd->...d", how many axes it
// sums over. They are the last of its first operand, and the first of its second.
std::optional<int> ContractedAxes(absl::string_view equation);

// The same with a label for each axis. The axes of the ellipses get labels of their own, lined up
// from the last as in broadcasting.
struct EinsumLabels {
  using Term = std::vector<int>;

  static bool Broadcasts(int label) { return label < 0; }
  static absl::StatusOr<EinsumLabels> Of(const EinsumEquation& equation,
                                         const std::vector<int>& ranks);

  std::vector<Term> inputs;
  Term output;
};

}  // namespace sluice::internal
