// What the ops on stacks, arrays and lists of tensors have in common.
#pragma once

#include <string>
#include <vector>

#include "sluice/op.h"

namespace sluice::internal {

// The names of the inputs and outputs that are always integers. In these ops each is a position, a
// size or a shape.
inline std::vector<std::string> IntegerArgsOf(const OpSpec& spec) {
  std::vector<std::string> names;
  for (const std::vector<std::string>* args : {&spec.inputs, &spec.outputs}) {
    for (const std::string& arg : *args) {
      if (arg.ends_with(": int32") || arg.ends_with(": int64") || arg.ends_with(": shape_type")) {
        names.push_back(arg.substr(0, arg.find(':')));
      }
    }
  }
  return names;
}

}  // namespace sluice::internal
