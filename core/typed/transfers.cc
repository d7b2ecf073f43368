#include "core/typed/transfers.h"

#include <utility>

namespace sluice::internal {
namespace {

OpDef TransferOp(const char* name, FlowRole role) {
  return *OpDef::Parse({.name = name, .inputs = {"value: T"}, .attrs = {"T: any"}}, {.flow = role});
}

struct TransferOps {
  OpDef send = TransferOp("_Send", FlowRole::kNone);
  OpDef recv = TransferOp("_Recv", FlowRole::kNone);
  OpDef remote_send = TransferOp("_Send", FlowRole::kRemoteSend);
  OpDef remote_recv = TransferOp("_Recv", FlowRole::kRemoteRecv);
};

const TransferOps& Ops() {
  static const TransferOps& ops = *new TransferOps;
  return ops;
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
  return {{Ops().send.inputs.data(), dtype}, std::move(facts)};
}

TypedNode SendNode(std::string name, Endpoint source, const Payload& payload,
                   const std::optional<Route>& route) {
  TypedNode node = TransferNode(route ? Ops().remote_send : Ops().send, std::move(name), route);
  SetInput(node, source, payload);
  if (!route && !node.inputs.empty()) SetOutput(node, payload);
  return node;
}

TypedNode RecvNode(std::string name, Endpoint send, const Payload& payload) {
  TypedNode node = TransferNode(Ops().recv, std::move(name), std::nullopt);
  SetInput(node, send, payload);
  if (!node.inputs.empty()) SetOutput(node, payload);
  return node;
}

TypedNode RecvNode(std::string name, const Route& route, const Payload& payload) {
  TypedNode node = TransferNode(Ops().remote_recv, std::move(name), route);
  SetOutput(node, route.is_signal ? Payload::OfValue(DType::kBool, {PartialShape()}) : payload);
  return node;
}

bool IsSend(const TypedNode& node) {
  return node.op == &Ops().send || node.op == &Ops().remote_send;
}

bool IsTransfer(const TypedNode& node) {
  return IsSend(node) || node.op == &Ops().recv || node.op == &Ops().remote_recv;
}

std::optional<Route> RouteOf(const TypedNode& node) {
  if (!IsTransfer(node) || node.attrs.Find("channel") == nullptr) return std::nullopt;
  return Route{static_cast<int>(node.attrs.get<int64_t>("task")),
               node.attrs.get<int64_t>("channel"), node.attrs.get<bool>("is_signal")};
}

}  // namespace sluice::internal
