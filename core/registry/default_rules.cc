#include "core/registry/default_rules.h"

#include <algorithm>

#include "core/geometry/broadcast.h"

namespace sluice::internal {
namespace {

bool StartsWithValue(const std::vector<ArgDef>& args) {
  return !args.empty() && !args.front().is_reference && args.front().dtype != DType::kResource;
}

}  // namespace

absl::Status BroadcastShape(ShapeContext& c) {
  PartialShape shape = c.num_inputs() > 0 ? c.input(0) : PartialShape();
  for (int i = 1; i < c.num_inputs(); ++i) {
    SLUICE_ASSIGN_OR_RETURN(shape, BroadcastShapes(shape, c.input(i)));
  }
  for (int i = 0; i < c.num_outputs(); ++i) SLUICE_RETURN_IF_ERROR(c.set_output(i, shape));
  return absl::OkStatus();
}

CostFunction PerElementCost(const OpDef& op) {
  return [takes_value = StartsWithValue(op.inputs),
          gives_value = StartsWithValue(op.outputs)](CostContext& c) -> Cost {
    return {.operations = std::max(takes_value ? c.Count(c.input(0)) : 0,
                                   gives_value ? c.Count(c.output(0)) : 0)};
  };
}

}  // namespace sluice::internal
