// The graph behind GraphBuilder, Operation and Output.
#pragma once

#include <deque>
#include <string>
#include <vector>

#include <absl/container/flat_hash_set.h>
#include <absl/status/statusor.h>

#include "core/graph/graph_access.h"
#include "core/graph/unique_names.h"
#include "core/typed/typed_graph.h"
#include "sluice/graph.h"
#include "sluice/graph_builder.h"

namespace sluice::internal {

class BuilderState {
 public:
  // What the scopes in force give to a new node.
  struct Context {
    std::string prefix;
    std::string device;
    std::vector<std::string> colocations;  // Entries of the attr "_class".
    std::vector<int> control_inputs;
  };

  BuilderState(Graph graph, const OpRegistry& ops);
  static BuilderState& Of(const GraphBuilder& graph) { return *graph.state_; }

  // Nodes are numbered by their positions in the graph, so each comes after its inputs unless it
  // was loaded or redirected.
  absl::StatusOr<int> AddOp(absl::string_view name, absl::string_view op,
                            absl::Span<const Operand> inputs, Attrs attrs);
  // A loaded node is checked when it is first asked for, together with all that it depends on.
  absl::StatusOr<int> Find(absl::string_view name);
  absl::StatusOr<int> IdOf(const Operation& operation) const;

  // Notes that a node has moved into a function. It keeps its number, since operations refer to it,
  // but nothing can use it, and Build leaves it out.
  void Enclose(int id) { enclosed_.insert(id); }
  bool IsEnclosed(int id) const { return enclosed_.contains(id); }
  // Replaces a call or a conditional by the nodes that it stands for. Returns the full name of the
  // one that has its outputs, which is added as `name`.
  absl::StatusOr<std::string> SpellOut(const Operation& call, absl::string_view name);
  // Turns a node into one that passes `values` on as its outputs, so that all of its consumers get
  // those. They must not depend on it.
  absl::Status Redirect(const Operation& operation, absl::Span<const Output> values);
  const std::vector<int>& redirected() const { return redirected_; }
  absl::StatusOr<Graph> Build() const;

  // Its `op` is null until it has been checked.
  const TypedNode& node(int id) const { return nodes_[id]; }
  const Graph& graph() const { return graph_; }
  FunctionLibrary& functions() { return GraphAccess::Functions(graph_); }
  const OpRegistry& ops() const { return ops_; }

  Context& context() { return context_; }
  void EnterNameScope(absl::string_view name);
  // The full name that the next node will get if it is added as `name`.
  std::string NextName(const std::string& name) { return node_names_.Next(context_.prefix + name); }

  std::vector<int>& initializers() { return initializers_; }
  absl::Status& status() { return status_; }

 private:
  absl::StatusOr<int> AddNode(Node node, absl::Span<const Operand> operands);
  absl::StatusOr<Endpoint> Materialize(const Operand& operand, const Port& port,
                                       const std::string& consumer);
  absl::Status Connect(TypedNode& node) const;
  // Checks the node and all that it depends on, as far back as the `checked` tensors.
  absl::Status CheckUpTo(int id, absl::Span<const Endpoint> checked);

  Graph graph_;
  const OpRegistry& ops_;
  std::deque<TypedNode> nodes_;  // Outputs hand out references into it.
  UniqueNames node_names_;
  UniqueNames scope_names_;
  Context context_;
  std::vector<int> initializers_;
  std::vector<int> redirected_;
  absl::flat_hash_set<int> enclosed_;
  absl::Status status_;
};

}  // namespace sluice::internal
