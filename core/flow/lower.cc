#include "core/flow/lower.h"

#include <algorithm>
#include <deque>

#include "core/flow/expansions.h"
#include "core/flow/inlined_sizes.h"
#include "core/graph/annotations.h"
#include "core/graph/graph_access.h"
#include "core/graph/unique_names.h"
#include "core/memory/memory_budget.h"
#include "core/wire/function.h"
#include "core/wire/graph_def.h"
#include "core/words.h"

namespace sluice::internal {
namespace {

// Nodes are not tensors, but a caller who limits memory does not mean to have it go to them.
int64_t MaxInlinedNodes() {
  constexpr int64_t kFewest = 65'536;
  constexpr int64_t kMost = 4'000'000;
  constexpr int64_t kBytesPerNode = 1024;
  return std::clamp(MemoryLimit() / kBytesPerNode, kFewest, kMost);
}

class Lowering {
 public:
  Lowering(Graph graph, const OpRegistry& ops, Loops loops)
      : graph_(std::move(graph)),
        library_(GraphAccess::Functions(graph_)),
        ops_(ops),
        loops_(loops),
        sizes_(library_, ops) {}

  Graph Run() && {
    Enqueue(GraphAccess::TakeNodes(graph_), 0);
    for (; !queue_.empty(); queue_.pop_front()) {
      auto& [node, depth] = queue_.front();
      if (ops_.Find(node.op) == nullptr && library_.contains(node.op)) MakeCallExplicit(node);
      const Expansion* expansion = FindExpansion(node.op);
      if (expansion != nullptr && (!expansion->is_loop || loops_ == Loops::kLower)) {
        absl::StatusOr<std::vector<Node>> nodes = Expand(*expansion, node, depth);
        if (nodes.ok()) {
          Enqueue(*std::move(nodes), depth + 1);
          continue;
        }
        RecordProblem(node, expansion->function_attr, nodes.status());
      }
      // Bodies and scopes have been checked, so the name is new.
      graph_.AddNode(std::move(node)).IgnoreError();
    }
    return std::move(graph_);
  }

 private:
  void Enqueue(std::vector<Node> nodes, int depth) {
    for (Node& node : nodes) {
      scopes_.ReserveScopesOf(node.name);
      queue_.emplace_back(std::move(node), depth);
    }
  }

  void MakeCallExplicit(Node& node) const {
    const FunctionAttr callee = CalleeOf(node);
    const FunctionBody body = Instantiate(callee, library_, ops_).value_or(FunctionBody());
    node.op = "PartitionedCall";
    Attrs attrs = {{"f", callee}, {"Tin", body.argument_types}, {"Tout", body.result_types}};
    if (const AttrValue* gradient = node.attrs.Find(annotation::kGradientOpType)) {
      attrs.Set(annotation::kGradientOpType, *gradient);
    }
    node.attrs = std::move(attrs);
  }

  absl::StatusOr<std::vector<Node>> Expand(const Expansion& expansion, const Node& node,
                                           int depth) {
    if (depth >= kMaxCallDepth || inlined_ + sizes_.Of(node) > max_inlined_) {
      return Unimplemented(
          "functions nest more than %d deep or come to more than %d nodes. "
          "One that calls itself is not implemented.",
          kMaxCallDepth, max_inlined_);
    }
    // TensorFlow names the inputs of a loop as if they were inside it: "while/loop_counter".
    const std::string scope =
        scopes_.Take(scopes_.IsTaken(node.name) ? node.name + "/" + node.op : node.name);
    SLUICE_ASSIGN_OR_RETURN(std::vector<Node> nodes,
                            expansion.expand({node, scope, library_, ops_}));
    inlined_ += std::ssize(nodes);
    for (Node& inner : nodes) {
      if (inner.device.empty()) inner.device = node.device;
    }
    return nodes;
  }

  static void RecordProblem(Node& node, const char* attr, const absl::Status& problem) {
    const AttrValue* value = node.attrs.Find(attr);
    node.attrs.Set(
        attr,
        OpaqueAttr{.serialized = value != nullptr ? EncodeAttr(*value).SerializeAsString() : "",
                   .problem = std::string(problem.message())});
  }

  Graph graph_;
  FunctionLibrary& library_;
  const OpRegistry& ops_;
  Loops loops_;
  InlinedSizes sizes_;
  const int64_t max_inlined_ = MaxInlinedNodes();
  std::deque<std::pair<Node, int>> queue_;  // With the number of expansions that led to each.
  UniqueNames scopes_;
  int64_t inlined_ = 0;
};

bool NeedsLowering(const Graph& graph) {
  const FunctionLibrary& library = GraphAccess::Functions(graph);
  return std::ranges::any_of(graph.nodes(), [&](const Node& node) {
    return FindExpansion(node.op) != nullptr || library.contains(node.op);
  });
}

}  // namespace

Graph Lower(Graph graph, const OpRegistry& ops, Loops loops) {
  if (!NeedsLowering(graph)) return graph;
  return Lowering(std::move(graph), ops, loops).Run();
}

}  // namespace sluice::internal
