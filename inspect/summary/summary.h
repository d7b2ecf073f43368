// What is in a model: the overview, and the two tables that SameDiff prints.
#pragma once

#include <string>
#include <vector>

#include "inspect/inspected.h"

namespace sluice::internal {

Summary Summarize(const Inspected& model);
std::string SummaryToText(const Inspected& model, const Summary& summary, bool with_tables);

// The signature to try first. Null if there is none.
const std::pair<const std::string, Signature>* MainSignatureOf(const Graph& graph);

// The floating-point operations that `outputs` need.
struct FlopCount {
  double flops = 0;
  bool is_lower_bound = false;
};
FlopCount CountFlops(const Outline& outline, const Ids& outputs);

std::string RunCommandFor(const Inspected& model);

Ids ParametersOf(const Outline& outline);
// Variables that are no parameters: moving averages, counters, what an optimizer keeps.
Ids StateOf(const Outline& outline);

// The rows of the tables. A dtype is spelled as the file does; an empty cell is not known.
struct VariableRow {
  const Outline::Value& value;
  std::string kind;
  std::string dtype;
  std::string output_of;
  std::vector<std::string> input_to;
};
VariableRow VariableRowOf(const Outline& outline, int value);
Ids VariablesOf(const Outline& outline);
Ids FunctionsOf(const Outline& outline);

}  // namespace sluice::internal
