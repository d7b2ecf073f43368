#include "core/wire/graph_def.h"

#include <algorithm>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include <google/protobuf/util/message_differencer.h>

#include "core/graph/graph_access.h"
#include "core/wire/compact_tensor.h"
#include "core/wire/function.h"
#include "core/wire/tensor_proto.h"
#include "core/words.h"
#include "sluice/status.h"

namespace sluice::internal {
namespace {

// Up to this GraphDef version, a Placeholder with an empty shape took any shape.
constexpr int kLastVersionWithoutScalarPlaceholders = 21;
// What a graph that Sluice built says of itself.
constexpr int kProducerVersion = 27;
// The version whose meaning Sluice gives to a graph: that of TensorFlow 2.19.
constexpr int kConsumerVersion = 2129;

// A producer says which readers would give its graph another meaning.
absl::Status CheckVersions(const proto::VersionDef& versions) {
  if (versions.min_consumer() > kConsumerVersion) {
    return Unimplemented(
        "it needs a reader of GraphDef version %d or later, but Sluice reads version %d, as "
        "TensorFlow 2.19 does",
        versions.min_consumer(), kConsumerVersion);
  }
  if (std::ranges::count(versions.bad_consumers(), kConsumerVersion) > 0) {
    return Unimplemented(
        "it lists GraphDef version %d, which Sluice reads, among its bad_consumers",
        kConsumerVersion);
  }
  return absl::OkStatus();
}

absl::StatusOr<FunctionAttr> FromProto(proto::NameAttrList function) {
  std::string name = std::exchange(*function.mutable_name(), {});
  return FunctionAttr{.name = std::move(name), .serialized_attrs = function.SerializeAsString()};
}

proto::NameAttrList ToProto(const FunctionAttr& function) {
  proto::NameAttrList encoded;
  encoded.ParseFromString(function.serialized_attrs);
  encoded.set_name(function.name);
  return encoded;
}

using internal::FromProto;
using internal::ToProto;

template <typename T, typename List>
absl::StatusOr<AttrValue> DecodeEach(const List& list) {
  std::vector<T> values;
  for (const auto& item : list) {
    if constexpr (std::is_same_v<T, DType>) {
      SLUICE_ASSIGN_OR_RETURN(values.emplace_back(), FromProto(static_cast<proto::DataType>(item)));
    } else {
      SLUICE_ASSIGN_OR_RETURN(values.emplace_back(), FromProto(item));
    }
  }
  return AttrValue(std::move(values));
}

absl::StatusOr<AttrValue> DecodeList(const proto::AttrValue::ListValue& list) {
  const auto copy = [](const auto& field) {
    return AttrValue(std::vector(field.begin(), field.end()));
  };
  int kinds = 0;
  for (const int size : {list.s_size(), list.i_size(), list.f_size(), list.b_size(),
                         list.type_size(), list.shape_size(), list.func_size()}) {
    kinds += size > 0 ? 1 : 0;
  }
  if (kinds > 1) return InvalidArgument("its list mixes kinds of values");
  if (list.tensor_size() > 0) return Unimplemented("lists of tensors are not implemented");
  if (list.func_size() > 0) return DecodeEach<FunctionAttr>(list.func());
  if (list.s_size() > 0) return copy(list.s());
  if (list.f_size() > 0) return copy(list.f());
  if (list.b_size() > 0) return copy(list.b());
  if (list.type_size() > 0) return DecodeEach<DType>(list.type());
  if (list.shape_size() > 0) return DecodeEach<PartialShape>(list.shape());
  return copy(list.i());
}

absl::StatusOr<AttrValue> DecodeAttr(const proto::AttrValue& value) {
  switch (value.value_case()) {
    case proto::AttrValue::kI:
      return AttrValue(value.i());
    case proto::AttrValue::kF:
      return AttrValue(value.f());
    case proto::AttrValue::kB:
      return AttrValue(value.b());
    case proto::AttrValue::kS:
      return AttrValue(value.s());
    case proto::AttrValue::kType:
      return FromProto(value.type());
    case proto::AttrValue::kShape:
      return FromProto(value.shape());
    case proto::AttrValue::kTensor:
      return DecodeTensorAttr(value);
    case proto::AttrValue::kList:
      return DecodeList(value.list());
    case proto::AttrValue::kFunc:
      return FromProto(value.func());
    case proto::AttrValue::kPlaceholder:
      return InvalidArgument("it stands for $%s, which has no value", value.placeholder());
    case proto::AttrValue::VALUE_NOT_SET:
      break;
  }
  return InvalidArgument("it has no value");
}

Attrs DecodeAttrs(const AttrMap& stored) {
  Attrs attrs;
  for (const auto& [name, value] : stored) {
    absl::StatusOr<AttrValue> decoded = DecodeAttr(value);
    attrs.Set(name, decoded.ok() ? *std::move(decoded)
                                 : OpaqueAttr{.serialized = value.SerializeAsString(),
                                              .problem = std::string(decoded.status().message())});
  }
  return attrs;
}

class AttrEncoder {
 public:
  explicit AttrEncoder(proto::AttrValue& out) : out_(out) {}

  void operator()(int64_t value) { out_.set_i(value); }
  void operator()(float value) { out_.set_f(value); }
  void operator()(bool value) { out_.set_b(value); }
  void operator()(const std::string& value) { out_.set_s(value); }
  void operator()(DType value) { out_.set_type(ToProto(value)); }
  void operator()(const PartialShape& value) { *out_.mutable_shape() = ToProto(value); }
  void operator()(const Tensor& value) { *out_.mutable_tensor() = ToProto(value); }
  void operator()(const FunctionAttr& value) { *out_.mutable_func() = ToProto(value); }
  void operator()(const OpaqueAttr& value) { out_.ParseFromString(value.serialized); }

  template <typename T>
  void operator()(const std::vector<T>& values) {
    List& list = *out_.mutable_list();
    for (const T& value : values) Append(list, value);
  }

 private:
  using List = proto::AttrValue::ListValue;

  static void Append(List& list, int64_t value) { list.add_i(value); }
  static void Append(List& list, float value) { list.add_f(value); }
  static void Append(List& list, bool value) { list.add_b(value); }
  static void Append(List& list, const std::string& value) { list.add_s(value); }
  static void Append(List& list, const FunctionAttr& value) { *list.add_func() = ToProto(value); }
  static void Append(List& list, DType value) { list.add_type(ToProto(value)); }
  static void Append(List& list, const PartialShape& value) { *list.add_shape() = ToProto(value); }

  proto::AttrValue& out_;
};

// Respells what an old producer meant, so that nothing later needs to know the version.
void Modernize(Node& node, int producer) {
  const auto* shape = node.attrs.get_if<PartialShape>("shape");
  if (shape == nullptr || shape->rank() != 0) return;
  if (node.op == "Variable" ||
      (node.op == "Placeholder" && producer <= kLastVersionWithoutScalarPlaceholders)) {
    node.attrs.Set("shape", PartialShape::Unknown());
  }
}

// Moves the functions out of `library`.
absl::StatusOr<FunctionLibrary> ExtractFunctions(proto::FunctionDefLibrary& library) {
  std::map<std::string, std::string> gradients;
  for (const proto::GradientDef& entry : library.gradient()) {
    gradients[entry.function_name()] = entry.gradient_func();
  }
  FunctionLibrary functions;
  for (proto::FunctionDef& stored : *library.mutable_function()) {
    const std::string name = stored.signature().name();
    const auto function = std::make_shared<const Function>(std::move(stored), gradients[name]);
    const Function& first = *functions.emplace(name, function).first->second;
    if (&first != function.get() &&
        !google::protobuf::util::MessageDifferencer::Equals(first.def(), function->def())) {
      return InvalidArgument("it has two different functions named %s", Quoted(name));
    }
  }
  library.clear_function();
  return functions;
}

}  // namespace

Node DecodeNode(const proto::NodeDef& def) {
  Node node = BareNodeOf(def);
  node.attrs = DecodeAttrs(def.attr());
  return node;
}

void EncodeNode(const Node& node, proto::NodeDef& def) {
  def.set_name(node.name);
  def.set_op(node.op);
  def.set_device(node.device);
  for (const TensorName& input : node.inputs) def.add_input(input.ToString());
  for (const std::string& input : node.control_inputs) def.add_input("^" + input);
  for (const auto& [name, value] : node.attrs) (*def.mutable_attr())[name] = EncodeAttr(value);
}

proto::AttrValue EncodeAttr(const AttrValue& value) {
  proto::AttrValue encoded;
  std::visit(AttrEncoder(encoded), value.variant());
  return encoded;
}

absl::StatusOr<Graph> DecodeGraph(SplitGraph split) {
  proto::GraphDef& def = split.rest;
  SLUICE_RETURN_IF_ERROR(CheckVersions(def.versions()));
  std::vector<Attrs> attrs;
  for (; !split.attr_maps.empty(); split.attr_maps.pop_front()) {
    attrs.push_back(DecodeAttrs(split.attr_maps.front()));
  }
  for (size_t i = 0; i < split.nodes.size(); ++i) {
    split.nodes[i].attrs = attrs[split.attr_map_of[i]];
    Modernize(split.nodes[i], def.versions().producer());
  }
  SLUICE_ASSIGN_OR_RETURN(Graph graph, GraphAccess::FromNodes(std::move(split.nodes)));
  GraphAccess::NodeRemainders(graph) = std::move(split.node_remainders);
  if (def.has_library()) {
    SLUICE_ASSIGN_OR_RETURN(GraphAccess::Functions(graph),
                            ExtractFunctions(*def.mutable_library()));
  }
  GraphAccess::Remainder(graph) = def.SerializeAsString();
  return graph;
}

proto::GraphDef EncodeGraph(const Graph& graph) {
  proto::GraphDef def;
  if (const std::optional<std::string>& remainder = GraphAccess::Remainder(graph)) {
    def.ParseFromString(*remainder);
  } else {
    def.mutable_versions()->set_producer(kProducerVersion);
  }
  const auto& remainders = GraphAccess::NodeRemainders(graph);
  for (const Node& node : graph.nodes()) {
    proto::NodeDef& out = *def.add_node();
    if (const auto rest = remainders.find(node.name); rest != remainders.end()) {
      out.ParseFromString(rest->second);
    }
    EncodeNode(node, out);
  }
  for (const auto& [name, function] : GraphAccess::Functions(graph)) {
    *def.mutable_library()->add_function() = function->def();
  }
  return def;
}

}  // namespace sluice::internal
