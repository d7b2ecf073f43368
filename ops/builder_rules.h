// What the functions that add ops share.
#pragma once

#include <vector>

#include "sluice/graph_builder.h"

namespace sluice::internal {

// The first output of a new node.
Output Apply(absl::string_view op, absl::Span<const Operand> inputs, Attrs attrs = {});

// The size of `x` along its first axis, as an int32.
Output RowCountOf(const Output& x);

// Always `count` outputs, so that callers may index them even if the op could not be added.
std::vector<Output> OutputsOf(const Operation& operation, int count);

// The dtype of `x`; for the handle of a resource variable, that of the variable.
DType ValueType(const Output& x);

}  // namespace sluice::internal
