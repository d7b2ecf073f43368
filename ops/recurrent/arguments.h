// What the definitions of recurrent ops share, which have many arguments of one type.
#pragma once

#include <string>
#include <vector>

#include <absl/strings/str_split.h>

#include "sluice/op.h"

namespace sluice::internal {

// From "x y:int32" to {"x: T", "y:int32"}.
inline std::vector<std::string> ArgumentList(absl::string_view words) {
  std::vector<std::string> arguments = absl::StrSplit(words, ' ');
  for (std::string& word : arguments) word += word.find(':') == std::string::npos ? ": T" : "";
  return arguments;
}

// A node's inputs and then its first outputs, with which the op of its gradient starts.
inline std::vector<Operand> InputsAndOutputs(const GradientContext& c, int num_outputs) {
  std::vector<Operand> operands;
  operands.reserve(c.num_inputs() + num_outputs);
  for (int i = 0; i < c.num_inputs(); ++i) operands.emplace_back(c.input(i));
  for (int i = 0; i < num_outputs; ++i) operands.emplace_back(c.output(i));
  return operands;
}

}  // namespace sluice::internal
