// The _Send and _Recv nodes by which a tensor, or the news that a node has run, goes from one
// device to another.
//
// Within a process, the _Recv takes the _Send's output as any node would. Between the tasks of a
// cluster each end is in another task's graph, so both have a route instead.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "core/flow/roles.h"
#include "core/typed/typed_graph.h"

namespace sluice::internal {

struct Route {
  int task;  // The rank of the other end.
  int64_t channel;
  bool is_signal = false;  // Whether only a bool goes, to tell that the source is not dead.
};

// What a transfer carries.
struct Payload {
  // A value, even if it is read from a reference variable.
  static Payload OfValue(DType dtype, TensorFacts facts);

  Port port;
  TensorFacts facts;
};

// `source` may be a control edge, which has no payload.
TypedNode SendNode(std::string name, Endpoint source, const Payload& payload,
                   const std::optional<Route>& route = {});
TypedNode RecvNode(std::string name, Endpoint send, const Payload& payload);
TypedNode RecvNode(std::string name, const Route& route, const Payload& payload);

bool IsSend(const TypedNode& node);
bool IsTransfer(const TypedNode& node);
// Nothing for any node but a transfer between tasks.
std::optional<Route> RouteOf(const TypedNode& node);
inline bool IsLocalTransfer(const TypedNode& node) { return IsTransfer(node) && !RouteOf(node); }

inline FlowRole RoleOf(const TypedNode& node) { return node.op->traits.flow; }

}  // namespace sluice::internal
