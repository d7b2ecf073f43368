// What saving and restoring share: reading a model's own saver, and finding what that leaves out.
//
// A model's saver says which tensor is which, but never touches a file: its Restore nodes are
// replaced by the values, and what its Save nodes would be given is fetched.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <absl/status/statusor.h>
#include <absl/types/span.h>

#include "core/graph/model_info.h"
#include "core/registry/op_traits.h"
#include "session/saving/variable_owners.h"
#include "session/session_state.h"
#include "storage/checkpoint/checkpoint.h"

namespace sluice::internal {

// The dtypes of what a node that restores reads.
std::vector<DType> RestoredTypes(const Node& node);

// The tasks that save or restore together.
Writers AllTasksOf(SessionState& session);

class ModelSaver {
 public:
  using Nodes = std::vector<const Node*>;

  struct NamedVariable {
    const Node* node;
    std::string key;  // In a checkpoint.
    std::optional<Region> region;
    std::shared_ptr<VariableState> state;
  };

  ModelSaver(SessionState& session, VariableOwners owners)
      : ModelSaver(session, std::move(owners), session.graph()) {}
  // For another graph, which has been lowered, over the same variables.
  ModelSaver(SessionState& session, VariableOwners owners, const Graph& graph);

  SessionState& session() const { return session_; }
  const ModelInfo& model() const { return model_; }
  const VariableOwners& owners() const { return owners_; }
  StateRole RoleOf(const Node& node) const { return TraitsOf(session_.ops(), node.op).state; }

  // What must run for `tensor`, which may be empty.
  absl::StatusOr<Nodes> Needed(const std::string& tensor) const;
  // This task's variables and mutable tables that are not among `nodes`, each once.
  absl::StatusOr<std::vector<NamedVariable>> VariablesOutside(const Nodes& nodes) const;
  Nodes TablesOutside(const Nodes& nodes) const;

  // The tensors of a node that writes, with the values of those that are this task's to save; or
  // those of one that reads.
  absl::StatusOr<std::vector<TensorToStore>> Describe(const Node& node) const;

  // `graph` is the session's, or a copy with other nodes. The paths of the assets are fed too.
  absl::StatusOr<std::vector<Tensor>> Run(const Graph& graph, Request request,
                                          std::vector<Tensor> feeds = {}) const;

 private:
  SessionState& session_;
  const Graph& graph_;
  const ModelInfo& model_;
  const VariableOwners owners_;
};

}  // namespace sluice::internal
