#include "session/export/stored_matrices.h"

#include <utility>

#include "core/geometry/axes.h"
#include "core/geometry/einsum.h"
#include "core/tensor/integers.h"

namespace sluice::internal {
namespace {

// Null unless the path ends in a Const.
const Tensor* ValueAtEnd(absl::Span<const Node* const> path) {
  return path.empty() || path.back()->op != "Const" ? nullptr
                                                    : path.back()->attrs.get_if<Tensor>("value");
}

// The Const of floats that a tensor comes from, and the shape that it has by then.
std::optional<std::pair<const Node*, Shape>> FloatsBehind(const Graph& graph,
                                                          const TensorName& input) {
  const std::vector<const Node*> path = PathToSource(graph, input);
  const Tensor* const value = ValueAtEnd(path);
  if (value == nullptr || !IsFloating(value->dtype()) || value->size() == 0) return std::nullopt;
  const auto reshape = std::ranges::find(path, "Reshape", &Node::op);
  if (reshape == path.end()) return std::pair(path.back(), value->shape());
  const Tensor* const sizes = ValueAtEnd(PathToSource(graph, (*reshape)->inputs.back()));
  if (sizes == nullptr || !IsInteger(sizes->dtype())) return std::nullopt;
  Dims dims = ToDims(*sizes);
  Dim left = value->size();
  for (const Dim size : dims) {
    if (size == -1) continue;
    if (size <= 0 || left % size != 0) return std::nullopt;
    left /= size;
  }
  if (std::ranges::count(dims, -1) != (left == 1 ? 0 : 1)) return std::nullopt;
  std::ranges::replace(dims, -1, left);
  return std::pair(path.back(), Shape(dims));
}

bool GathersRows(const Graph& graph, const Node& node) {
  if (node.op != "GatherV2" || node.inputs.size() != 3) {
    return node.op == "Gather" && node.inputs.size() == 2;
  }
  const Tensor* axis = ValueAtEnd(PathToSource(graph, node.inputs[2]));
  return axis != nullptr && axis->size() == 1 && IsInteger(axis->dtype()) &&
         (ToInteger(*axis) == 0 || ToInteger(*axis) == -2) &&
         node.attrs.get<int64_t>("batch_dims") == 0;
}

std::optional<MatrixUse> ProductUse(const Graph& graph, const Node& node) {
  const bool is_matmul = node.op == "MatMul" || node.op == "BatchMatMulV2";
  if (node.inputs.size() != 2 || (!is_matmul && node.op != "Einsum")) return std::nullopt;
  const auto weights = FloatsBehind(graph, node.inputs[1]);
  if (!weights) return std::nullopt;
  const auto& [constant, shape] = *weights;
  const auto flag = [&](const char* name) { return node.attrs.get<bool>(name); };
  const int axes =
      is_matmul ? 1 : ContractedAxes(node.attrs.get<std::string>("equation")).value_or(0);
  if (axes == 0 || shape.rank() <= axes || (is_matmul && shape.rank() != 2) ||
      flag("transpose_a") || flag("adj_x")) {
    return std::nullopt;
  }
  if (flag("transpose_b") || flag("adj_y")) {
    return MatrixUse{{constant, shape.dim(1)}, 1, axes, {shape.dim(0)}};
  }
  return MatrixUse{{constant, shape.num_elements(0, axes), /*is_transposed=*/true},
                   1,
                   axes,
                   SubDims(shape.dims(), axes)};
}

}  // namespace

std::optional<MatrixUse> FindMatrixUse(const Graph& graph, const Node& node) {
  if (!GathersRows(graph, node)) return ProductUse(graph, node);
  const auto table = FloatsBehind(graph, node.inputs[0]);
  if (!table || table->second.rank() != 2) return std::nullopt;
  return MatrixUse{{table->first, table->second.dim(1)}, 0};
}

std::vector<const Node*> PathToSource(const Graph& graph, TensorName tensor) {
  std::vector<const Node*> path;
  while (path.size() < graph.nodes().size()) {
    const Node* const node = graph.Find(tensor.node);
    if (node == nullptr) break;
    path.push_back(node);
    const bool hands_on =
        node->op == "Identity" || node->op == "IdentityN" || node->op == "Reshape";
    if (!hands_on || std::cmp_greater_equal(tensor.index, node->inputs.size())) return path;
    tensor = node->inputs[tensor.index];
  }
  return {};
}

}  // namespace sluice::internal
