#include "session/export/stored_matrices.h"

#include <utility>

#include "core/geometry/axes.h"
#include "core/geometry/einsum.h"
#include "core/tensor/integers.h"

namespace sluice::internal {
namespace {

// The Const that a tensor comes from, and its value.
std::pair<const Node*, const Tensor*> ConstantBehind(const Graph& graph, const TensorName& input) {
  const std::vector<const Node*> path = PathToSource(graph, input);
  if (path.empty() || path.back()->op != "Const") return {};
  return {path.back(), path.back()->attrs.get_if<Tensor>("value")};
}

bool HoldsFloats(const Tensor* value) {
  return value != nullptr && IsFloating(value->dtype()) && value->size() > 0;
}

bool GathersRows(const Graph& graph, const Node& node) {
  if (node.op != "GatherV2" || node.inputs.size() != 3) {
    return node.op == "Gather" && node.inputs.size() == 2;
  }
  const Tensor* axis = ConstantBehind(graph, node.inputs[2]).second;
  return axis != nullptr && axis->size() == 1 && IsInteger(axis->dtype()) &&
         (ToInteger(*axis) == 0 || ToInteger(*axis) == -2) &&
         node.attrs.get<int64_t>("batch_dims") == 0;
}

std::optional<MatrixUse> ProductUse(const Graph& graph, const Node& node) {
  const bool is_matmul = node.op == "MatMul" || node.op == "BatchMatMulV2";
  if (node.inputs.size() != 2 || (!is_matmul && node.op != "Einsum")) return std::nullopt;
  const auto [constant, value] = ConstantBehind(graph, node.inputs[1]);
  const auto flag = [&](const char* name) { return node.attrs.get<bool>(name); };
  const int axes =
      is_matmul ? 1 : ContractedAxes(node.attrs.get<std::string>("equation")).value_or(0);
  if (!HoldsFloats(value) || axes == 0 || value->rank() <= axes ||
      (is_matmul && value->rank() != 2) || flag("transpose_a") || flag("adj_x")) {
    return std::nullopt;
  }
  if (flag("transpose_b") || flag("adj_y")) {
    return MatrixUse{{constant, value->dim(1)}, 1, axes, {value->dim(0)}};
  }
  return MatrixUse{{constant, value->shape().num_elements(0, axes), /*is_transposed=*/true},
                   1,
                   axes,
                   SubDims(value->shape().dims(), axes)};
}

}  // namespace

std::optional<MatrixUse> FindMatrixUse(const Graph& graph, const Node& node) {
  if (!GathersRows(graph, node)) return ProductUse(graph, node);
  const auto [table, value] = ConstantBehind(graph, node.inputs[0]);
  if (!HoldsFloats(value) || value->rank() != 2) return std::nullopt;
  return MatrixUse{{table, value->dim(1)}, 0};
}

std::vector<const Node*> PathToSource(const Graph& graph, TensorName tensor) {
  std::vector<const Node*> path;
  while (path.size() < graph.nodes().size()) {
    const Node* const node = graph.Find(tensor.node);
    if (node == nullptr) break;
    path.push_back(node);
    const bool hands_on = node->op == "Identity" || node->op == "IdentityN";
    if (!hands_on || std::cmp_greater_equal(tensor.index, node->inputs.size())) return path;
    tensor = node->inputs[tensor.index];
  }
  return {};
}

}  // namespace sluice::internal
