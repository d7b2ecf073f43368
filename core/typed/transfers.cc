#include "core/typed/transfers.h"

#include <utility>

namespace sluice::internal {
namespace {

const OpDef& NewTransferOp(const char* name) {
  return *new OpDef(*OpDef::Parse({.name = name, .inputs = {"value: T"}, .attrs = {"T: any"}}));
}

const OpDef& SendOp() {
  static const OpDef& op = NewTransferOp("_Send");
  return op;
}

const OpDef& RecvOp() {
  static const OpDef& op = NewTransferOp("_Recv");
  return op;
}

TypedNode TransferNode(const OpDef& op, std::string name, const std::optional<Route>& route) {
  TypedNode node;
  node.name = std::move(name);
  node.op = &op;
  if (route) {
    node.attrs = {
        {"task", route->task}, {"channel", route->channel}, {"is_signal", route->is_signal}};
  }
  return node;
}

void SetInput(TypedNode& node, Endpoint source, const Payload& payload) {
  if (source.index == Endpoint::kControl) {
    node.control_inputs = {source.node};
  } else {
    node.inputs = {source};
    node.input_ports = {payload.port};
  }
}

void SetOutput(TypedNode& node, const Payload& payload) {
  node.output_ports = {payload.port};
  node.outputs = {payload.facts};
}

}  // namespace

Payload Payload::OfValue(DType dtype, TensorFacts facts) {
  return {{SendOp().inputs.data(), dtype}, std::move(facts)};
}

TypedNode SendNode(std::string name, Endpoint source, const Payload& payload,
                   const std::optional<Route>& route) {
  TypedNode node = TransferNode(SendOp(), std::move(name), route);
  SetInput(node, source, payload);
  if (!route && !node.inputs.empty()) SetOutput(node, payload);
  return node;
}

TypedNode RecvNode(std::string name, Endpoint send, const Payload& payload) {
  TypedNode node = TransferNode(RecvOp(), std::move(name), std::nullopt);
  SetInput(node, send, payload);
  if (!node.inputs.empty()) SetOutput(node, payload);
  return node;
}

TypedNode RecvNode(std::string name, const Route& route, const Payload& payload) {
  TypedNode node = TransferNode(RecvOp(), std::move(name), route);
  SetOutput(node, route.is_signal ? Payload::OfValue(DType::kBool, {PartialShape()}) : payload);
  return node;
}

bool IsSend(const TypedNode& node) { return node.op == &SendOp(); }
bool IsTransfer(const TypedNode& node) { return node.op == &SendOp() || node.op == &RecvOp(); }

std::optional<Route> RouteOf(const TypedNode& node) {
  if (!IsTransfer(node) || node.attrs.Find("channel") == nullptr) return std::nullopt;
  return Route{static_cast<int>(node.attrs.get<int64_t>("task")),
               node.attrs.get<int64_t>("channel"), node.attrs.get<bool>("is_signal")};
}

FlowRole RoleOf(const TypedNode& node) {
  if (!RouteOf(node)) return FlowRoleOf(node.op->name);
  return IsSend(node) ? FlowRole::kRemoteSend : FlowRole::kRemoteRecv;
}

}  // namespace sluice::internal
