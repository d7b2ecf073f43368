// What the functions that add ops share.
#pragma once

#include <vector>

#include "sluice/graph_builder.h"

namespace sluice::internal {

// The output of an op that has no function of its own.
inline Output Apply(const char* op, const Output& a, const Output& b) {
  return AddOp(op, {a, b}).output();
}

// Always `count` outputs, so that callers may index them even if the op could not be added.
std::vector<Output> OutputsOf(const Operation& operation, int count);

// The dtype of `x`; for the handle of a resource variable, that of the variable.
DType ValueType(const Output& x);

}  // namespace sluice::internal
