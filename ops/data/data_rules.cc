#include "ops/data/data_rules.h"

#include <absl/strings/str_split.h>

#include "core/tensor/element_types.h"
#include "ops/op_kit.h"

namespace sluice::internal {

void AddDataOp(OpRegistry& ops, OpSpec spec, DataRole role, const Strings& lists) {
  Strings scalars;
  for (const std::string& input : spec.inputs) {
    const std::pair<std::string, std::string> parts = absl::StrSplit(input, ": ");
    const std::optional<DType> dtype = ParseDType(parts.second);
    if (dtype && !IsHandle(*dtype) && std::ranges::count(lists, parts.first) == 0) {
      scalars.push_back(parts.first);
    }
  }
  spec.shape = [scalars, own = std::move(spec.shape)](ShapeContext& c) {
    for (int i = 0; i < c.num_inputs(); ++i) {
      if (std::ranges::count(scalars, c.input_name(i)) > 0)
        SLUICE_RETURN_IF_ERROR(RequireScalar(c, i));
    }
    return own ? own(c) : SetAllOutputs(c, PartialShape());
  };
  spec.gradient = NoGradient;
  spec.is_stateful = true;
  spec.cost = MovingCost;
  ops.Add(std::move(spec), {.data = role});
}

absl::Status ElementShapes(ShapeContext& c) {
  const auto shapes = c.attr<std::vector<PartialShape>>("output_shapes");
  for (int i = 0; i < std::min<int64_t>(c.num_outputs(), std::ssize(shapes)); ++i) {
    SLUICE_RETURN_IF_ERROR(c.set_output(i, shapes[i]));
  }
  return absl::OkStatus();
}

}  // namespace sluice::internal
