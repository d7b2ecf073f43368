// The text that DL4J's SameDiff.summary() prints: a table of variables and one of functions.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>

#include "sluice/shape.h"

namespace sluice::internal {

// SameDiff calls every tensor a variable. One that is trained is of the kind kVariable.
enum class TensorKind : uint8_t { kUnknown, kVariable, kConstant, kPlaceholder, kArray, kSequence };
inline constexpr auto kTensorKindNames = std::to_array<absl::string_view>(
    {"", "VARIABLE", "CONSTANT", "PLACEHOLDER", "ARRAY", "SEQUENCE"});

struct Listing {
  struct Heading {
    int64_t variables = 0;
    int64_t with_arrays = 0;
    int64_t functions = 0;
    int64_t function_defs = 0;
  };
  struct Variable {
    std::string name;
    PartialShape shape = PartialShape::Unknown();
    TensorKind kind = TensorKind::kUnknown;
    std::string dtype = {};
    // These two may be stale: the table of functions is the graph.
    std::string output_of = {};  // "function(op)", or "<none>".
    std::vector<std::string> input_to = {};
  };
  struct Function {
    std::string name;
    std::string op;  // A Java class.
    std::vector<std::string> inputs;
    std::vector<std::string> outputs;
  };

  std::optional<Heading> heading;
  std::optional<std::vector<std::string>> losses;
  bool has_types = false;  // The oldest layout has neither kinds nor dtypes.
  std::vector<Variable> variables;
  std::vector<Function> functions;
};

bool HoldsListing(absl::string_view text);

// Reads the first listing, whatever stands before and after it.
absl::StatusOr<Listing> ParseListing(absl::string_view text);

}  // namespace sluice::internal
