#include "session/cluster/task_graph.h"

#include <utility>

#include <absl/strings/str_cat.h>

namespace sluice::internal {
namespace {

const OpDef& RemoteSendOp() {
  static const OpDef& op = *new OpDef(*OpDef::Parse(
      {.name = "_RemoteSend", .inputs = {"value: T"}, .attrs = {"T: any"}, .is_stateful = true}));
  return op;
}

const OpDef& RemoteRecvOp() {
  static const OpDef& op = *new OpDef(*OpDef::Parse(
      {.name = "_RemoteRecv", .outputs = {"value: T"}, .attrs = {"T: any"}, .is_stateful = true}));
  return op;
}

}  // namespace

TypedNode RemoteSend(const Cargo& cargo, Endpoint source, int receiver) {
  TypedNode node;
  node.name = absl::StrCat(cargo.name, " to rank ", receiver);
  node.op = &RemoteSendOp();
  node.attrs = {{"task", receiver}, {"channel", cargo.channel}, {"is_signal", cargo.is_signal}};
  if (source.index == Endpoint::kControl) {
    node.control_inputs = {source.node};
  } else {
    node.inputs = {source};
    node.input_ports = {{node.op->inputs.data(), cargo.dtype}};
  }
  return node;
}

TypedNode RemoteRecv(const Cargo& cargo, int sender) {
  TypedNode node;
  node.name = absl::StrCat(cargo.name, " from rank ", sender);
  node.op = &RemoteRecvOp();
  node.attrs = {{"task", sender}, {"channel", cargo.channel}};
  node.output_ports = {{node.op->outputs.data(), cargo.is_signal ? DType::kBool : cargo.dtype}};
  node.outputs = {cargo.is_signal ? TensorFacts{PartialShape()} : cargo.facts};
  return node;
}

int Append(TaskGraph& task, TypedNode node, int device) {
  task.graph.nodes.push_back(std::move(node));
  task.device_of.push_back(device);
  return static_cast<int>(task.device_of.size()) - 1;
}

}  // namespace sluice::internal
