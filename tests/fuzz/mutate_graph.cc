#include <absl/strings/str_cat.h>

#include "core/registry/op_def.h"
#include "core/wire/graph_def.h"
#include "core/wire/tensor_proto.h"
#include "importers/proto_format.h"
#include "tests/fuzz/targets.h"
#include "tests/test_kit.h"

namespace sluice::testing {
namespace {

using Nodes = google::protobuf::RepeatedPtrField<proto::NodeDef>;

bool ParseNodes(const std::string& input, proto::GraphDef& graph) {
  return (internal::LooksLikeText(input) ? internal::ParseText(input, graph).ok()
                                         : graph.ParseFromString(input)) &&
         !graph.node().empty();
}

// Its listed values stay, as far as they fit.
void Reshape(proto::TensorProto& tensor, Mutator& mutator) {
  auto& dims = *tensor.mutable_tensor_shape()->mutable_dim();
  if (mutator.OneIn(4) && !dims.empty()) dims.RemoveLast();
  if (mutator.OneIn(4)) dims.Add()->set_size(1);
  for (auto& dim : dims) {
    if (mutator.OneIn(3)) dim.set_size(mutator.OneIn(2) ? 0 : mutator.Integer(dim.size()));
  }
  int count = 1;
  for (const auto& dim : dims)
    count = std::min(count * std::clamp<int64_t>(dim.size(), 0, 99), 99L);
  const auto cut = [&](auto& values) { values.Truncate(std::min(values.size(), count)); };
  tensor.clear_tensor_content();
  cut(*tensor.mutable_float_val());
  cut(*tensor.mutable_double_val());
  cut(*tensor.mutable_int_val());
  cut(*tensor.mutable_int64_val());
  cut(*tensor.mutable_bool_val());
  if (count == 0) tensor.clear_string_val();
}

// Inputs must often agree in a size for the kernel to be reached.
void ResizeEverywhere(Nodes& nodes, Mutator& mutator) {
  const int64_t old_size = 1 + mutator.Below(4);
  const int64_t new_size = mutator.OneIn(2) ? 0 : mutator.Integer(old_size);
  for (proto::NodeDef& node : nodes) {
    if (!node.attr().contains("value")) continue;
    proto::TensorProto& tensor = *node.mutable_attr()->at("value").mutable_tensor();
    proto::TensorProto resized;
    resized.set_dtype(tensor.dtype());
    *resized.mutable_tensor_shape() = tensor.tensor_shape();
    for (auto& dim : *resized.mutable_tensor_shape()->mutable_dim()) {
      if (dim.size() != old_size) continue;
      dim.set_size(new_size);
      tensor = resized;
    }
  }
}

void Hide(proto::NodeDef& constant, Mutator& mutator) {
  constant.set_op("Placeholder");
  auto& attrs = *constant.mutable_attr();
  proto::TensorShapeProto shape = attrs.at("value").tensor().tensor_shape();
  for (auto& dim : *shape.mutable_dim()) {
    if (mutator.OneIn(2)) dim.set_size(kUnknownDim);
  }
  shape.set_unknown_rank(mutator.OneIn(2));
  *attrs["shape"].mutable_shape() = shape;
}

// A file leaves out the attrs that have their defaults.
void MutateAttr(proto::NodeDef& node, Mutator& mutator) {
  const internal::OpDef* op = GlobalOps().Find(node.op());
  if (op == nullptr || op->attrs.empty()) return;
  const internal::AttrDef& def = op->attrs[mutator.Below(op->attrs.size())];
  auto& attrs = *node.mutable_attr();
  if (!def.allowed_strings.empty()) {
    attrs[def.name].set_s(def.allowed_strings[mutator.Below(def.allowed_strings.size())]);
    return;
  }
  if (def.default_value) attrs.insert({def.name, internal::EncodeAttr(*def.default_value)});
  mutator.Field(attrs[def.name]);
}

void Rewire(proto::NodeDef& node, const proto::NodeDef& source, Mutator& mutator) {
  if (node.input().empty() || mutator.OneIn(4)) {
    node.add_input("^" + source.name());
  } else {
    node.set_input(mutator.Below(node.input_size()),
                   absl::StrCat(source.name(), mutator.OneIn(4) ? ":1" : ""));
  }
}

}  // namespace

void MutateGraph(std::string& input, Mutator& mutator) {
  proto::GraphDef graph;
  if (!ParseNodes(input, graph)) return;
  Nodes& nodes = *graph.mutable_node();
  do {
    proto::NodeDef& node = nodes[mutator.Below(nodes.size())];
    if (mutator.OneIn(8)) {
      mutator.Field(graph);
    } else if (mutator.OneIn(8)) {
      ResizeEverywhere(nodes, mutator);
    } else if (mutator.OneIn(10)) {
      Rewire(node, nodes[mutator.Below(nodes.size())], mutator);
    } else if (!node.attr().contains("value")) {
      MutateAttr(node, mutator);
    } else if (mutator.OneIn(6)) {
      Hide(node, mutator);
    } else if (mutator.OneIn(3)) {
      Reshape(*node.mutable_attr()->at("value").mutable_tensor(), mutator);
    } else {
      mutator.Field(*node.mutable_attr()->at("value").mutable_tensor());
    }
  } while (!nodes.empty() && mutator.OneIn(2));
  input = graph.SerializeAsString();
}

void CrossGraphs(std::string& input, const std::string& other, Mutator& mutator) {
  proto::GraphDef graph;
  proto::GraphDef added;
  if (!ParseNodes(input, graph) || !ParseNodes(other, added)) return;
  const std::string suffix = absl::StrCat("_", graph.node_size());
  for (proto::NodeDef& node : *added.mutable_node()) {
    node.mutable_name()->append(suffix);
    for (std::string& name : *node.mutable_input()) {
      name.insert(std::min(name.find(':'), name.size()), suffix);
    }
  }
  Rewire(*added.mutable_node()->rbegin(), *graph.node().rbegin(), mutator);
  graph.MergeFrom(added);
  input = graph.SerializeAsString();
}

}  // namespace sluice::testing
