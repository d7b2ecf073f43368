// Storing the lookup tables of a graph in a block format.

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include <absl/container/flat_hash_set.h>

#include "core/graph/annotations.h"
#include "core/graph/graph_access.h"
#include "core/guard.h"
#include "core/tensor/integers.h"
#include "core/typed/typed_graph.h"
#include "sluice/export.h"
#include "sluice/ops.h"
#include "sluice/session.h"
#include "storage/blocks/format.h"

namespace sluice {
namespace internal {
namespace {

// The nodes that hand a tensor on, and last the one that makes it. Empty if there is none.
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

// The Const that a tensor comes from, and its value.
std::pair<const Node*, const Tensor*> ConstantBehind(const Graph& graph, const TensorName& input) {
  const std::vector<const Node*> path = PathToSource(graph, input);
  if (path.empty() || path.back()->op != "Const") return {};
  return {path.back(), path.back()->attrs.get_if<Tensor>("value")};
}

// Null unless `node` gathers the rows of a table.
const Node* TableReadBy(const Graph& graph, const Node& node) {
  if (node.op == "GatherV2" && node.inputs.size() == 3) {
    const Tensor* axis = ConstantBehind(graph, node.inputs[2]).second;
    if (axis == nullptr || axis->size() != 1 || !IsInteger(axis->dtype()) ||
        (ToInteger(*axis) != 0 && ToInteger(*axis) != -2) ||
        node.attrs.get<int64_t>("batch_dims") != 0) {
      return nullptr;
    }
  } else if (node.op != "Gather" || node.inputs.size() != 2) {
    return nullptr;
  }
  const auto [table, value] = ConstantBehind(graph, node.inputs[0]);
  const bool is_table =
      value != nullptr && IsFloating(value->dtype()) && value->rank() == 2 && value->size() > 0;
  return is_table ? table : nullptr;
}

struct EncodedTable {
  Tensor blocks;
  DType dtype;
  Dim width;
  std::string blocks_node = {};
};

absl::StatusOr<EncodedTable> EncodeTable(const Tensor& table, const BlockFormat& format,
                                         QuantizedTable& report) {
  const GraphBuilder graph;
  const Attrs attrs = {{"format", format.name}};
  const Output given = Placeholder(graph, table.dtype(), table.shape());
  const Output values = Cast(given, DType::kFloat);
  const Dim padding = (format.values - (table.dim(1) % format.values)) % format.values;
  const Output padded = Pad(values, Tensor::Of<int64_t>({2, 2}, {0, 0, 0, padding}));
  const Output blocks = AddOp("BlockQuantize", {padded}, attrs).output();
  const Output errors =
      Abs(Slice(AddOp("BlockDequantize", {blocks}, attrs).output(), {0, 0}, table.shape().dims()) -
          values);
  const std::vector<Name> fetches = {blocks, Max(errors), Sqrt(Mean(Square(errors))),
                                     Sqrt(Mean(Square(values)))};
  SLUICE_ASSIGN_OR_RETURN(const Session session, Session::Create(graph));
  SLUICE_ASSIGN_OR_RETURN(const std::vector<Tensor> fetched,
                          session.Run({{given, table}}, fetches));
  report.bytes_after = fetched[0].size();
  report.greatest_error = fetched[1].scalar<float>();
  report.rms_error = fetched[2].scalar<float>();
  report.rms = fetched[3].scalar<float>();
  if (!std::isfinite(report.greatest_error)) {
    return InvalidArgument("it has values that are not finite, or too large for %s", format.name);
  }
  return EncodedTable{fetched[0], table.dtype(), table.dim(1)};
}

class TableRewriter {
 public:
  TableRewriter(const Graph& original, const BlockFormat& format)
      : original_(original), format_(format) {}

  std::vector<Node> TakeNodes() && { return std::move(nodes_); }
  void Keep(const Node& node) { nodes_.push_back(node); }

  std::string FreshName(std::string name) {
    while (original_.Find(name) != nullptr || !added_.insert(name).second) name += '_';
    return name;
  }

  // The table's own node decodes all of it, for whatever else reads that.
  void ReplaceTable(Node node, const EncodedTable& table) {
    node.attrs = {{"dtype", DType::kUInt8}, {"value", table.blocks}};
    Decode(std::move(node), table.blocks_node, table);
  }

  void ReplaceLookup(Node node, const EncodedTable& table) {
    // The nodes that it passes over may have waited for something.
    for (const Node* via : PathToSource(original_, node.inputs[0])) {
      std::ranges::copy(via->control_inputs, std::back_inserter(node.control_inputs));
    }
    node.inputs[0] = {table.blocks_node};
    node.attrs.Set("Tparams", DType::kUInt8);
    // They would describe the floats, or tie it to the table's decoder.
    node.attrs = WithoutAnnotations(node.attrs);
    const std::string blocks_name = FreshName(node.name + "/blocks");
    Decode(std::move(node), blocks_name, table);
  }

 private:
  // Renames a node that now gives blocks, and gives its name to their values.
  void Decode(Node blocks, const std::string& blocks_name, const EncodedTable& table) {
    const std::string name = std::exchange(blocks.name, blocks_name);
    const std::string device = blocks.device;
    nodes_.push_back(std::move(blocks));
    const auto add = [&](const char* op, std::vector<TensorName> inputs, Attrs attrs) {
      nodes_.push_back(
          {FreshName(name + "/" + op), op, std::move(inputs), {}, device, std::move(attrs)});
      return TensorName{nodes_.back().name};
    };
    const auto pair = [&](int64_t first, int64_t second) {
      const TensorName constant =
          add("Const", {},
              {{"dtype", DType::kInt64}, {"value", Tensor::Vector<int64_t>({first, second})}});
      nodes_.back().control_inputs = {blocks_name};  // To be in its loop.
      return constant;
    };
    TensorName values = add("BlockDequantize", {{blocks_name}}, {{"format", format_.name}});
    if (table.width % format_.values != 0) {
      values = add("StridedSlice", {values, pair(0, 0), pair(0, table.width), pair(1, 1)},
                   {{"T", DType::kFloat}, {"Index", DType::kInt64}, {"ellipsis_mask", 1}});
    }
    if (table.dtype != DType::kFloat)
      add("Cast", {values}, {{"SrcT", DType::kFloat}, {"DstT", table.dtype}});
    nodes_.back().name = name;
  }

  const Graph& original_;
  BlockFormat format_;
  absl::flat_hash_set<std::string> added_;
  std::vector<Node> nodes_;
};

absl::StatusOr<QuantizedGraph> QuantizeEachTable(Graph graph, absl::string_view format_name) {
  SLUICE_ASSIGN_OR_RETURN(const BlockFormat format, FindBlockFormat(format_name));
  TableRewriter rewriter(graph, format);
  std::vector<QuantizedTable> reports;
  std::map<const Node*, EncodedTable> tables;
  for (const Node& node : graph.nodes()) {
    const Node* const table = TableReadBy(graph, node);
    if (table == nullptr || std::ranges::count(reports, table->name, &QuantizedTable::name) > 0)
      continue;
    const auto value = table->attrs.get<Tensor>("value");
    QuantizedTable& report = reports.emplace_back(
        QuantizedTable{table->name, value.shape(), static_cast<int64_t>(value.byte_size())});
    SLUICE_ASSIGN_OR_RETURN(EncodedTable encoded, WithContext(DescribeNode(table->name, table->op),
                                                              EncodeTable(value, format, report)));
    encoded.blocks_node = rewriter.FreshName(table->name + "/blocks");
    if (report.bytes_after < report.bytes_before) tables.emplace(table, std::move(encoded));
  }
  if (reports.empty()) {
    return InvalidArgument(
        "it has no lookup table: a constant matrix of floats that Gather reads. A variable becomes "
        "a constant by --freeze.");
  }
  for (const Node& node : graph.nodes()) {
    if (tables.contains(&node)) {
      rewriter.ReplaceTable(node, tables.at(&node));
    } else if (const auto read = tables.find(TableReadBy(graph, node)); read != tables.end()) {
      rewriter.ReplaceLookup(node, read->second);
    } else {
      rewriter.Keep(node);
    }
  }
  std::vector<Node> nodes = std::move(rewriter).TakeNodes();
  GraphAccess::TakeNodes(graph);
  for (Node& node : nodes) SLUICE_RETURN_IF_ERROR(graph.AddNode(std::move(node)));
  return QuantizedGraph{std::move(graph), std::move(reports)};
}

}  // namespace
}  // namespace internal

absl::StatusOr<QuantizedGraph> QuantizeTables(Graph graph, absl::string_view format) {
  return internal::CatchExceptions(
      [&] { return internal::QuantizeEachTable(std::move(graph), format); });
}

}  // namespace sluice
