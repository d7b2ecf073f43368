#include "ops/builder_rules.h"

#include <algorithm>

namespace sluice::internal {

std::vector<Output> OutputsOf(const Operation& operation, int count) {
  std::vector<Output> outputs = operation.outputs();
  outputs.resize(std::max(count, 0), operation.output());
  return outputs;
}

DType ValueType(const Output& x) {
  if (x.dtype() != DType::kResource) return x.dtype();
  Operation source = x.operation();
  while (source.num_inputs() > 0) source = source.input(0).operation();
  return source.attrs().get<DType>("dtype");
}

}  // namespace sluice::internal
