// The arithmetic on floats that the cost rules of the ops tell of. A multiply-add is two
// operations.

#include "core/registry/cost.h"
#include "inspect/summary/summary.h"

namespace sluice::internal {
namespace {

std::vector<PartialShape> ShapesOf(const Outline& outline, const Ids& values) {
  std::vector<PartialShape> shapes;
  shapes.reserve(values.size());
  for (const int id : values) shapes.push_back(outline.values[id].shape);
  return shapes;
}

FlopCount FlopsOf(const Outline& outline, const Outline::Node& node) {
  if (!node.is_function || node.outputs.empty()) return {};
  if (node.def == nullptr || node.traits.flow == FlowRole::kNextIteration) {
    return {.is_lower_bound = true};
  }
  const DType dtype = outline.values[node.outputs[0]].dtype;
  if (!IsFloating(dtype) && dtype != DType::kInvalid) return {};
  const auto [cost, is_lower_bound] = EstimateCost(
      *node.def, node.attrs, ShapesOf(outline, node.inputs), ShapesOf(outline, node.outputs));
  const double flops = (2 * cost.multiply_adds) + cost.operations;
  // A rule that counts only the elements that it moves leaves no doubt about the FLOPs.
  return {flops, is_lower_bound && (flops > 0 || !cost.elements)};
}

}  // namespace

FlopCount CountFlops(const Outline& outline, const Ids& outputs) {
  const Reach needed = Needed(outline, outputs);
  FlopCount total;
  for (size_t id = 0; id < outline.nodes.size(); ++id) {
    if (!needed.nodes[id]) continue;
    const FlopCount own = FlopsOf(outline, outline.nodes[id]);
    total.flops += own.flops;
    total.is_lower_bound |= own.is_lower_bound;
  }
  return total;
}

}  // namespace sluice::internal
