// Storing the lookup tables and the weights of a graph in a block format.

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include <absl/container/flat_hash_set.h>

#include "core/graph/annotations.h"
#include "core/graph/graph_access.h"
#include "core/guard.h"
#include "core/typed/typed_graph.h"
#include "session/export/stored_matrices.h"
#include "sluice/export.h"
#include "sluice/ops.h"
#include "sluice/session.h"
#include "storage/blocks/format.h"

namespace sluice {
namespace internal {
namespace {

struct EncodedMatrix {
  StoredMatrix matrix;
  Tensor blocks;
  std::string blocks_node = {};
};

absl::StatusOr<EncodedMatrix> Encode(const StoredMatrix& matrix, const BlockFormat& format,
                                     QuantizedTable& report) {
  const auto stored = matrix.constant->attrs.get<Tensor>("value");
  const Dims dims = {stored.size() / matrix.width, matrix.width};
  const GraphBuilder graph;
  const Attrs attrs = {{"format", format.name}};
  const Output given = Placeholder(graph, stored.dtype(), stored.shape());
  const Output floats = Cast(given, DType::kFloat);
  const Output values = matrix.is_transposed
                            ? Transpose(Reshape(floats, {dims[1], dims[0]}), {1, 0})
                            : Reshape(floats, dims);
  const Dim padding = (format.values - (matrix.width % format.values)) % format.values;
  const Output padded = Pad(values, Tensor::Of<int64_t>({2, 2}, {0, 0, 0, padding}));
  const Output blocks = AddOp("BlockQuantize", {padded}, attrs).output();
  const Output errors =
      Abs(Slice(AddOp("BlockDequantize", {blocks}, attrs).output(), {0, 0}, dims) - values);
  const std::vector<Name> fetches = {blocks, Max(errors), Sqrt(Mean(Square(errors))),
                                     Sqrt(Mean(Square(values)))};
  SLUICE_ASSIGN_OR_RETURN(const Session session, Session::Create(graph));
  SLUICE_ASSIGN_OR_RETURN(const std::vector<Tensor> fetched,
                          session.Run({{given, stored}}, fetches));
  report.bytes_after = fetched[0].size();
  report.greatest_error = fetched[1].scalar<float>();
  report.rms_error = fetched[2].scalar<float>();
  report.rms = fetched[3].scalar<float>();
  if (!std::isfinite(report.greatest_error)) {
    return InvalidArgument("it has values that are not finite, or too large for %s", format.name);
  }
  return EncodedMatrix{matrix, fetched[0]};
}

class BlockRewriter {
 public:
  BlockRewriter(const Graph& original, const BlockFormat& format)
      : original_(original), format_(format) {}

  std::vector<Node> TakeNodes() && { return std::move(nodes_); }
  void Keep(const Node& node) { nodes_.push_back(node); }

  std::string FreshName(std::string name) {
    while (original_.Find(name) != nullptr || !added_.insert(name).second) name += '_';
    return name;
  }

  // The constant's own node decodes all of it, for whatever else reads that.
  void ReplaceConstant(Node node, const EncodedMatrix& encoded) {
    const auto value = node.attrs.get<Tensor>("value");
    node.attrs = {{"dtype", DType::kUInt8}, {"value", encoded.blocks}};
    Start(std::move(node), encoded.blocks_node);
    TensorName values = Decode(encoded.matrix.width);
    if (encoded.matrix.is_transposed) {
      values = Add("Transpose", {values, Integers({1, 0})},
                   {{"T", DType::kFloat}, {"Tperm", DType::kInt64}});
    }
    Finish(Reshaped(values, Integers(value.shape().dims())), value.dtype());
  }

  void ReplaceUse(Node node, const MatrixUse& use, const EncodedMatrix& encoded) {
    // The nodes that it passes over may have waited for something.
    for (const Node* via : PathToSource(original_, node.inputs[use.input])) {
      std::ranges::copy(via->control_inputs, std::back_inserter(node.control_inputs));
    }
    const DType dtype = use.matrix.constant->attrs.get<Tensor>("value").dtype();
    const std::string first_name = FreshName(node.name + (use.is_lookup() ? "/blocks" : "/input"));
    if (use.is_lookup()) {
      node.inputs[0] = {encoded.blocks_node};
      node.attrs.Set("Tparams", DType::kUInt8);
      // They would describe the floats, or tie it to the table's decoder.
      node.attrs = WithoutAnnotations(node.attrs);
      Start(std::move(node), first_name);
      Finish(Decode(use.matrix.width), dtype);
      return;
    }
    node.op = "Cast";
    node.inputs.pop_back();
    node.attrs = {{"SrcT", dtype}, {"DstT", DType::kFloat}};
    Start(std::move(node), first_name);
    Finish(Multiply(use, encoded), dtype);
  }

 private:
  // Starts the nodes that replace one, with that node under another name.
  void Start(Node first, const std::string& first_name) {
    name_ = std::exchange(first.name, first_name);
    first_name_ = first_name;
    device_ = first.device;
    nodes_.push_back(std::move(first));
  }

  // `values` is of the last node, which gets the name of the one that was replaced.
  void Finish(const TensorName& values, DType dtype) {
    if (dtype != DType::kFloat) Add("Cast", {values}, {{"SrcT", DType::kFloat}, {"DstT", dtype}});
    nodes_.back().name = name_;
  }

  TensorName Add(const char* op, std::vector<TensorName> inputs, Attrs attrs) {
    nodes_.push_back(
        {FreshName(name_ + "/" + op), op, std::move(inputs), {}, device_, std::move(attrs)});
    return {nodes_.back().name};
  }

  TensorName Integers(const Dims& values) {
    TensorName constant =
        Add("Const", {}, {{"dtype", DType::kInt64}, {"value", Tensor::Vector<int64_t>(values)}});
    nodes_.back().control_inputs = {first_name_};  // To be in its loop.
    return constant;
  }

  TensorName Reshaped(const TensorName& values, const TensorName& shape) {
    return Add("Reshape", {values, shape}, {{"T", DType::kFloat}, {"Tshape", DType::kInt64}});
  }

  // The first node gives blocks.
  TensorName Decode(Dim width) {
    TensorName padded = Add("BlockDequantize", {{first_name_}}, {{"format", format_.name}});
    if (width % format_.values == 0) return padded;
    return Add("StridedSlice", {padded, Integers({0, 0}), Integers({0, width}), Integers({1, 1})},
               {{"T", DType::kFloat}, {"Index", DType::kInt64}, {"ellipsis_mask", 1}});
  }

  // The first node gives the product's first operand.
  TensorName Multiply(const MatrixUse& use, const EncodedMatrix& encoded) {
    const TensorName rows = Reshaped({first_name_}, Integers({-1, use.matrix.width}));
    const TensorName product = Add("BlockMatMul", {rows, {encoded.blocks_node}},
                                   {{"T", DType::kFloat}, {"format", format_.name}});
    const TensorName shape =
        Add("Shape", {{first_name_}}, {{"T", DType::kFloat}, {"out_type", DType::kInt64}});
    const TensorName kept =
        Add("StridedSlice", {shape, Integers({0}), Integers({-use.summed_axes}), Integers({1})},
            {{"T", DType::kInt64}, {"Index", DType::kInt64}});
    const TensorName axis =
        Add("Const", {}, {{"dtype", DType::kInt32}, {"value", Tensor::Scalar(0)}});
    nodes_.back().control_inputs = {first_name_};
    return Reshaped(product, Add("ConcatV2", {kept, Integers(use.result_dims), axis},
                                 {{"T", DType::kInt64}, {"N", 2}}));
  }

  const Graph& original_;
  BlockFormat format_;
  absl::flat_hash_set<std::string> added_;
  std::vector<Node> nodes_;
  // Of the replacement that is being made.
  std::string name_;
  std::string first_name_;
  std::string device_;
};

absl::StatusOr<QuantizedGraph> QuantizeEachMatrix(Graph graph, absl::string_view format_name) {
  SLUICE_ASSIGN_OR_RETURN(const BlockFormat format, FindBlockFormat(format_name));
  BlockRewriter rewriter(graph, format);
  std::vector<QuantizedTable> reports;
  absl::flat_hash_set<const Node*> reported;
  std::map<const Node*, EncodedMatrix> encodings;
  // A constant is stored as its first reader sees it.
  for (const Node& node : graph.nodes()) {
    const std::optional<MatrixUse> use = FindMatrixUse(graph, node);
    if (!use || !reported.insert(use->matrix.constant).second) continue;
    const Node& constant = *use->matrix.constant;
    const auto value = constant.attrs.get<Tensor>("value");
    QuantizedTable& report = reports.emplace_back(
        QuantizedTable{constant.name, value.shape(), static_cast<int64_t>(value.byte_size())});
    SLUICE_ASSIGN_OR_RETURN(
        EncodedMatrix encoded,
        WithContext(DescribeNode(constant.name, constant.op), Encode(use->matrix, format, report)));
    encoded.blocks_node = rewriter.FreshName(constant.name + "/blocks");
    if (report.bytes_after < report.bytes_before) encodings.emplace(&constant, std::move(encoded));
  }
  if (reports.empty()) {
    return InvalidArgument(
        "it has no lookup table and no weights: a constant matrix of floats that Gather, MatMul or "
        "Einsum reads. A variable becomes a constant by --freeze.");
  }
  for (const Node& node : graph.nodes()) {
    const std::optional<MatrixUse> use = FindMatrixUse(graph, node);
    const auto encoded = encodings.find(use ? use->matrix.constant : &node);
    if (encoded == encodings.end() || (use && use->matrix != encoded->second.matrix)) {
      rewriter.Keep(node);
    } else if (use) {
      rewriter.ReplaceUse(node, *use, encoded->second);
    } else {
      rewriter.ReplaceConstant(node, encoded->second);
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
      [&] { return internal::QuantizeEachMatrix(std::move(graph), format); });
}

}  // namespace sluice
