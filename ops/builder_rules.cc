#include "ops/builder_rules.h"

#include <algorithm>
#include <utility>

#include "sluice/ops/array.h"

namespace sluice::internal {

Output Apply(absl::string_view op, absl::Span<const Operand> inputs, Attrs attrs) {
  return AddOp(op, inputs, std::move(attrs)).output();
}

Output RowCountOf(const Output& x) { return Gather(ShapeOf(x), 0); }

std::vector<Output> OutputsOf(const Operation& operation, int count) {
  std::vector<Output> outputs = operation.outputs();
  outputs.resize(std::max(count, 0), operation.output());
  return outputs;
}

DType ValueType(const Output& x) {
  if (x.dtype() != DType::kResource) return x.dtype();
  // An op that passes handles on has each at the same place among its inputs, or only one.
  Output source = x;
  for (Operation at = x.operation(); at.num_inputs() > 0; at = source.operation()) {
    const Output same_place = at.input(source.index());
    source = same_place.dtype() == DType::kResource ? same_place : at.input(0);
  }
  const Attrs& attrs = source.operation().attrs();
  if (source.operation().op() == "VarHandleOp") return attrs.get<DType>("dtype");
  const auto noted = attrs.get<std::vector<DType>>("_handle_dtypes");
  return noted.empty() ? DType::kResource : noted.front();
}

}  // namespace sluice::internal
