// Building one operation.
#include <algorithm>
#include <utility>

#include "bindings/c/graph/graph.h"
#include "bindings/c/graph/signatures.h"
#include "bindings/c/values/attrs.h"
#include "bindings/c/values/buffer.h"
#include "bindings/c/values/status.h"
#include "bindings/c/values/tensor.h"
#include "core/graph/annotations.h"
#include "core/wire/tensor_proto.h"

struct TF_OperationDescription {
  struct Inputs {
    std::vector<TF_Output> outputs;
    bool is_list;
  };

  TF_Graph* graph;
  sluice::Node node;
  std::vector<Inputs> inputs = {};
  std::vector<TF_Operation*> control_inputs = {};
};

namespace sluice::c_api {
namespace {

absl::StatusOr<Node> Complete(const TF_OperationDescription& description) {
  const TF_Graph& graph = *description.graph;
  Node node = description.node;
  SLUICE_RETURN_IF_ERROR(CheckNodeName(node.name));
  std::vector<Argument> arguments;
  for (const auto& [outputs, is_list] : description.inputs) {
    Argument& argument = arguments.emplace_back(Argument{{}, is_list});
    for (const TF_Output output : outputs) {
      SLUICE_ASSIGN_OR_RETURN(node.inputs.emplace_back(), graph.NameOf(output));
      argument.dtypes.push_back(DTypeOf(output));
    }
  }
  absl::flat_hash_set<const TF_Operation*> awaited;
  for (const TF_Operation* input : description.control_inputs) {
    SLUICE_RETURN_IF_ERROR(graph.Check(input));
    if (awaited.insert(input).second) node.control_inputs.push_back(input->node.name);
  }
  SLUICE_RETURN_IF_ERROR(InferAttrs(arguments, graph.functions(), node));
  return node;
}

absl::StatusOr<PartialShape> ParseShape(const void* bytes, size_t length) {
  SLUICE_ASSIGN_OR_RETURN(const auto shape, Parse<proto::TensorShapeProto>(bytes, length));
  return internal::FromProto(shape);
}

template <typename T>
absl::Status SetIfOk(TF_OperationDescription* description, const char* name,
                     absl::StatusOr<T> value) {
  SLUICE_RETURN_IF_ERROR(value);
  description->node.attrs.Set(name, *std::move(value));
  return absl::OkStatus();
}

}  // namespace

extern "C" {

TF_OperationDescription* TF_NewOperation(TF_Graph* graph, const char* op, const char* name) {
  return new TF_OperationDescription{graph, {.name = name, .op = op}};
}

TF_Operation* TF_FinishOperation(TF_OperationDescription* description, TF_Status* status) {
  const std::unique_ptr<TF_OperationDescription> owned(description);
  return ReportOr<TF_Operation*>(nullptr, status, [&]() -> absl::StatusOr<TF_Operation*> {
    TF_Graph& graph = *owned->graph;
    const std::scoped_lock lock(graph.mutex);
    absl::StatusOr<Node> node =
        WithContext(internal::DescribeNode(owned->node.name, owned->node.op), Complete(*owned));
    // TensorFlow has this one code for them all, an unknown op too.
    if (!node.ok()) return absl::InvalidArgumentError(node.status().message());
    Graph more;
    SLUICE_RETURN_IF_ERROR(more.AddNode(*std::move(node)));
    SLUICE_RETURN_IF_ERROR(graph.Add(std::move(more)));
    return &graph[graph.size() - 1];
  });
}

TF_OperationDescription* TF_NewOperationLocked(TF_Graph* graph, const char* op, const char* name) {
  return TF_NewOperation(graph, op, name);
}

TF_Operation* TF_FinishOperationLocked(TF_OperationDescription* description, TF_Status* status) {
  return TF_FinishOperation(description, status);
}

void TF_AddInput(TF_OperationDescription* description, TF_Output input) {
  description->inputs.push_back({{input}, /*is_list=*/false});
}

void TF_AddInputList(TF_OperationDescription* description, const TF_Output* inputs, int count) {
  description->inputs.push_back({ListOf<TF_Output>(inputs, count), /*is_list=*/true});
}

void TF_AddControlInput(TF_OperationDescription* description, TF_Operation* input) {
  description->control_inputs.push_back(input);
}

void TF_SetDevice(TF_OperationDescription* description, const char* device) {
  description->node.device = device;
}

void TF_ColocateWith(TF_OperationDescription* description, TF_Operation* other) {
  namespace annotation = internal::annotation;
  Attrs& attrs = description->node.attrs;
  auto entries = attrs.get<std::vector<std::string>>(annotation::kColocations);
  const std::string entry = annotation::kColocationPrefix + other->node.name;
  if (std::ranges::count(entries, entry) == 0) entries.push_back(entry);
  std::ranges::sort(entries);
  attrs.Set(annotation::kColocations, std::move(entries));
}

void TF_SetAttrString(TF_OperationDescription* description, const char* name, const void* value,
                      size_t length) {
  description->node.attrs.Set(name, StringOf(value, length));
}

void TF_SetAttrStringList(TF_OperationDescription* description, const char* name,
                          const void* const* values, const size_t* lengths, int count) {
  description->node.attrs.Set(name, StringsOf(values, lengths, count));
}

void TF_SetAttrInt(TF_OperationDescription* description, const char* name, int64_t value) {
  description->node.attrs.Set(name, value);
}

void TF_SetAttrIntList(TF_OperationDescription* description, const char* name,
                       const int64_t* values, int count) {
  description->node.attrs.Set(name, ListOf<int64_t>(values, count));
}

void TF_SetAttrFloat(TF_OperationDescription* description, const char* name, float value) {
  description->node.attrs.Set(name, value);
}

void TF_SetAttrFloatList(TF_OperationDescription* description, const char* name,
                         const float* values, int count) {
  description->node.attrs.Set(name, ListOf<float>(values, count));
}

void TF_SetAttrBool(TF_OperationDescription* description, const char* name, unsigned char value) {
  description->node.attrs.Set(name, value != 0);
}

void TF_SetAttrBoolList(TF_OperationDescription* description, const char* name,
                        const unsigned char* values, int count) {
  description->node.attrs.Set(name, ListOf<bool>(values, count));
}

void TF_SetAttrType(TF_OperationDescription* description, const char* name, TF_DataType value) {
  description->node.attrs.Set(name, FromC(value));
}

void TF_SetAttrTypeList(TF_OperationDescription* description, const char* name,
                        const TF_DataType* values, int count) {
  description->node.attrs.Set(name, ListOf<DType>(values, count));
}

void TF_SetAttrShape(TF_OperationDescription* description, const char* name, const int64_t* dims,
                     int num_dims) {
  description->node.attrs.Set(name, PartialShapeOf(dims, num_dims));
}

void TF_SetAttrShapeList(TF_OperationDescription* description, const char* name,
                         const int64_t* const* dims, const int* num_dims, int count) {
  description->node.attrs.Set(name, PartialShapesOf(dims, num_dims, count));
}

void TF_SetAttrTensor(TF_OperationDescription* description, const char* name, TF_Tensor* value,
                      TF_Status* status) {
  Report(status, [&] { return SetIfOk(description, name, FromC(value, Use::kCopy)); });
}

void TF_SetAttrFuncName(TF_OperationDescription* description, const char* name,
                        const char* function, size_t length) {
  description->node.attrs.Set(name, internal::FunctionAttr{StringOf(function, length)});
}

void TF_SetAttrPlaceholder(TF_OperationDescription* description, const char* name,
                           const char* placeholder) {
  proto::AttrValue value;
  value.set_placeholder(placeholder);
  description->node.attrs.Set(name, Decode(std::move(value)));
}

void TF_SetAttrTensorShapeProto(TF_OperationDescription* description, const char* name,
                                const void* proto, size_t length, TF_Status* status) {
  Report(status, [&] { return SetIfOk(description, name, ParseShape(proto, length)); });
}

void TF_SetAttrTensorShapeProtoList(TF_OperationDescription* description, const char* name,
                                    const void* const* protos, const size_t* lengths, int count,
                                    TF_Status* status) {
  Report(status, [&]() -> absl::Status {
    std::vector<PartialShape> shapes;
    for (int i = 0; i < count; ++i) {
      SLUICE_ASSIGN_OR_RETURN(shapes.emplace_back(), ParseShape(protos[i], lengths[i]));
    }
    description->node.attrs.Set(name, std::move(shapes));
    return absl::OkStatus();
  });
}

void TF_SetAttrValueProto(TF_OperationDescription* description, const char* name, const void* proto,
                          size_t length, TF_Status* status) {
  Report(status, [&] { return SetIfOk(description, name, ParseAttr(proto, length)); });
}

}  // extern "C"
}  // namespace sluice::c_api
