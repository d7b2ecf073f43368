// Graphs, nodes and the signatures of ops as TensorFlow's messages.
#include "bindings/c/graph/graph.h"
#include "bindings/c/graph/signatures.h"
#include "bindings/c/values/attrs.h"
#include "bindings/c/values/buffer.h"
#include "bindings/c/values/status.h"
#include "core/wire/graph_def.h"
#include "core/wire/tensor_proto.h"
#include "proto/sluice_model.pb.h"

namespace sluice::c_api {
namespace {

void EncodeArg(const internal::ArgDef& arg, proto::OpDef::ArgDef& def) {
  def.set_name(arg.name);
  def.set_type(internal::ToProto(arg.dtype));
  *(arg.is_type_list ? def.mutable_type_list_attr() : def.mutable_type_attr()) = arg.type_attr;
  def.set_number_attr(arg.count_attr);
  def.set_is_ref(arg.is_reference);
}

void EncodeAttrDef(const internal::AttrDef& attr, proto::OpDef::AttrDef& def) {
  def.set_name(attr.name);
  def.set_type(KindName(attr));
  if (attr.default_value) *def.mutable_default_value() = internal::EncodeAttr(*attr.default_value);
  def.set_has_minimum(attr.minimum.has_value());
  def.set_minimum(attr.minimum.value_or(0));
  if (!attr.allowed_types.empty()) {
    *def.mutable_allowed_values() = internal::EncodeAttr(attr.allowed_types);
  } else if (!attr.allowed_strings.empty()) {
    *def.mutable_allowed_values() = internal::EncodeAttr(attr.allowed_strings);
  }
}

proto::OpDef EncodeOp(const internal::OpDef& op) {
  proto::OpDef def;
  def.set_name(op.name);
  def.set_summary(op.summary);
  def.set_is_stateful(op.is_stateful);
  for (const internal::ArgDef& arg : op.inputs) EncodeArg(arg, *def.add_input_arg());
  for (const internal::ArgDef& arg : op.outputs) EncodeArg(arg, *def.add_output_arg());
  for (const internal::AttrDef& attr : op.attrs) EncodeAttrDef(attr, *def.add_attr());
  return def;
}

}  // namespace

extern "C" {

void TF_GraphToGraphDef(TF_Graph* graph, TF_Buffer* graph_def, TF_Status* status) {
  Report(status, [&]() -> absl::Status {
    const std::scoped_lock lock(graph->mutex);
    SLUICE_ASSIGN_OR_RETURN(const Graph all, graph->From(0));
    proto::GraphDef def = internal::EncodeGraph(all);
    *def.mutable_versions() = graph->versions;
    for (const auto& [name, function] : graph->functions()) {
      if (function->gradient().empty()) continue;
      proto::GradientDef& entry = *def.mutable_library()->add_gradient();
      entry.set_function_name(name);
      entry.set_gradient_func(function->gradient());
    }
    return Serialize(def, *graph_def);
  });
}

void TF_GraphVersions(TF_Graph* graph, TF_Buffer* version_def, TF_Status* status) {
  const std::scoped_lock lock(graph->mutex);
  Report(status, [&] { return Serialize(graph->versions, *version_def); });
}

void TF_GraphGetOpDef(TF_Graph* graph, const char* op, TF_Buffer* op_def, TF_Status* status) {
  Report(status, [&]() -> absl::Status {
    const std::scoped_lock lock(graph->mutex);
    SLUICE_ASSIGN_OR_RETURN(const internal::OpDef* const found, FindOp(op, graph->functions()));
    return Serialize(
        found != nullptr ? EncodeOp(*found) : graph->functions().at(op)->def().signature(),
        *op_def);
  });
}

void TF_OperationToNodeDef(TF_Operation* operation, TF_Buffer* node_def, TF_Status* status) {
  Report(status, [&] {
    proto::NodeDef def;
    def.ParseFromString(operation->remainder);
    internal::EncodeNode(operation->node, def);
    return Serialize(def, *node_def);
  });
}

TF_Buffer* TF_GetAllOpList() {
  proto::OpList list;
  for (const std::string& name : GlobalOps().names())
    *list.add_op() = EncodeOp(*GlobalOps().Find(name));
  TF_Buffer* const buffer = TF_NewBuffer();
  Serialize(list, *buffer).IgnoreError();  // The buffer is new, and the list is short.
  return buffer;
}

}  // extern "C"
}  // namespace sluice::c_api
