// SameDiff listings for tests.
#pragma once

#include <string>
#include <vector>

#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

namespace sluice::testing {

inline std::string ListingOf(const std::vector<std::string>& variables,
                             std::vector<std::string> functions, const std::string& loss = "") {
  for (size_t i = 0; i < functions.size(); ++i) {
    functions[i] = absl::StrFormat("%-5d%s", i, functions[i]);
  }
  return absl::StrFormat(
      "--- Summary ---\nVariables:  %d   (1 with arrays)\nFunctions:  %d\n"
      "SameDiff Function Defs:  0\nLoss function variables: [%s]\n\n--- Variables ---\n"
      "- Name -  - Array Shape -  - Variable Type -  - Data Type-  - Output Of Function -  "
      "- Inputs To Functions -\n%s\n\n--- Functions ---\n"
      "     - Function Name -  - Op -  - Inputs -  - Outputs -\n%s\n",
      variables.size(), functions.size(), loss, absl::StrJoin(variables, "\n"),
      absl::StrJoin(functions, "\n"));
}

// total = sum(x w), with nothing wrong.
inline std::string SoundListing() {
  return ListingOf({"x      [-1, 3]  PLACEHOLDER  FLOAT  <none>           [times]",
                    "w      [3, 5]   VARIABLE     FLOAT  <none>           [times]",
                    "y      -        ARRAY        FLOAT  times(matmul)    [sum]",
                    "total  []       ARRAY        FLOAT  sum(reduce_sum)"},
                   {"times  Mmul  [x, w]  [y]", "sum  Sum  [y]  [total]"}, "total");
}

}  // namespace sluice::testing
