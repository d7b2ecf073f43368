// Estimates of arithmetic. A multiply-add is two operations; any other op on floats is one for each
// element, however dear; and moving elements is free.

#include <algorithm>
#include <array>

#include <absl/strings/match.h>

#include "core/flow/roles.h"
#include "core/geometry/einsum.h"
#include "inspect/summary/summary.h"
#include "ops/training/gradient_path.h"

namespace sluice::internal {
namespace {

// Parts of names.
constexpr auto kMovingOps = std::to_array<absl::string_view>(
    {"Assign",      "BandPart",     "Broadcast",   "Cast",        "Concat",   "Dynamic",
     "EnsureShape", "Expand",       "Fill",        "Gather",      "Identity", "Like",
     "OneHot",      "Pack",         "Pad",         "Placeholder", "Random",   "Read",
     "Reshape",     "Reverse",      "Slice",       "Snapshot",    "Space",    "Split",
     "Squeeze",     "StopGradient", "TensorArray", "TensorList",  "Tile",     "Transpose",
     "Unpack"});

class FlopCounter {
 public:
  explicit FlopCounter(const Outline& outline) : outline_(outline) {}

  void Add(const Outline::Node& node) {
    if (!node.is_function || node.outputs.empty()) return;
    const FlowRole role = FlowRoleOf(node.meaning);
    count_.is_lower_bound |= node.def == nullptr || role == FlowRole::kNextIteration;
    const DType dtype = outline_.values[node.outputs[0]].dtype;
    const auto is_in_name = [&](absl::string_view part) {
      return absl::StrContains(node.meaning, part);
    };
    if (node.def == nullptr || role != FlowRole::kNone || ReadsOnlyShape(node.meaning) ||
        (!IsFloating(dtype) && dtype != DType::kInvalid) ||
        std::ranges::any_of(kMovingOps, is_in_name)) {
      return;
    }
    count_.flops += FlopsOf(node);
  }

  FlopCount count() const { return count_; }

 private:
  const PartialShape& ShapeOf(int value) const { return outline_.values[value].shape; }

  double Size(Dim dim) {
    count_.is_lower_bound |= dim == kUnknownDim;
    return dim == kUnknownDim ? 1 : static_cast<double>(dim);
  }

  // Of the axes but the last `dropped`.
  double Elements(const PartialShape& shape, int dropped = 0) {
    count_.is_lower_bound |= !shape.has_rank();
    double count = 1;
    for (int axis = 0; axis < shape.rank() - dropped; ++axis) count *= Size(shape.dim(axis));
    return count;
  }

  double MatrixProducts(const Outline::Node& node) {
    const bool turns_a = node.attrs.get<bool>("transpose_a") || node.attrs.get<bool>("adj_x");
    const bool turns_b = node.attrs.get<bool>("transpose_b") || node.attrs.get<bool>("adj_y");
    const PartialShape& a = ShapeOf(node.inputs[0]);
    const PartialShape& b = ShapeOf(node.inputs[1]);
    const PartialShape& result = ShapeOf(node.outputs[0]);
    const double depth = Size(std::max(a.dim(turns_a ? -2 : -1), b.dim(turns_b ? -1 : -2)));
    return depth *
           (result.has_rank() ? Elements(result) : Elements(a, 1) * Size(b.dim(turns_b ? -2 : -1)));
  }

  // One for each choice of all its indices.
  double EinsumProducts(const Outline::Node& node) {
    const auto equation = EinsumEquation::Parse(node.attrs.get<std::string>("equation"));
    const std::vector ranks = {ShapeOf(node.inputs[0]).rank(), ShapeOf(node.inputs[1]).rank()};
    if (!equation.ok() || equation->inputs.size() != 2) return Size(kUnknownDim);
    const auto labels = EinsumLabels::Of(*equation, ranks);
    if (!labels.ok()) return Size(kUnknownDim);
    std::map<int, Dim> sizes;
    for (const int i : {0, 1}) {
      for (int axis = 0; axis < ranks[i]; ++axis) {
        Dim& size = sizes.try_emplace(labels->inputs[i][axis], kUnknownDim).first->second;
        size = std::max(size, ShapeOf(node.inputs[i]).dim(axis));
      }
    }
    double products = 1;
    for (const auto& [label, size] : sizes) products *= Size(size);
    return products;
  }

  double FlopsOf(const Outline::Node& node) {
    const std::string& op = node.meaning;
    const PartialShape& result = ShapeOf(node.outputs[0]);
    const size_t inputs = node.inputs.size();
    if (inputs >= 2 && absl::StrContains(op, "MatMul")) return 2 * MatrixProducts(node);
    if (inputs == 2 && op == "Einsum") return 2 * EinsumProducts(node);
    if (inputs >= 2 && (op == "Conv2D" || op == "Conv3D")) {
      return 2 * Elements(result) * Elements(ShapeOf(node.inputs[1]), 1);
    }
    if (inputs == 2 && op == "DepthwiseConv2dNative") {
      return 2 * Elements(result) * Elements(ShapeOf(node.inputs[1]), 2);
    }
    if (inputs == 3 && op.starts_with("Conv") && absl::StrContains(op, "BackpropInput")) {
      return 2 * Elements(ShapeOf(node.inputs[2])) * Elements(ShapeOf(node.inputs[1]), 1);
    }
    double flops = Elements(result);
    if (const auto* window = node.attrs.get_if<std::vector<int64_t>>("ksize")) {
      for (const int64_t size : *window) flops *= static_cast<double>(size);
      return flops;
    }
    return inputs == 0 ? flops : std::max(flops, Elements(ShapeOf(node.inputs[0])));
  }

  const Outline& outline_;
  FlopCount count_;
};

}  // namespace

FlopCount CountFlops(const Outline& outline, const Ids& outputs) {
  const Reach needed = Needed(outline, outputs);
  FlopCounter counter(outline);
  for (size_t id = 0; id < outline.nodes.size(); ++id) {
    if (needed.nodes[id]) counter.Add(outline.nodes[id]);
  }
  return counter.count();
}

}  // namespace sluice::internal
