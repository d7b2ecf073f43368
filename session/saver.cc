#include "session/saver.h"

#include <set>

#include <absl/strings/str_cat.h>

#include "core/graph/graph_access.h"
#include "core/words.h"
#include "storage/checkpoint/checkpoint.h"
#include "storage/checkpoint/parameter_files.h"

namespace sluice::internal {
namespace {

// The inputs of all of these are a path, the names, the slices (but for Save and Restore), and for
// those that write, the values.
bool WritesCheckpoint(const Node& node) {
  return node.op == "SaveV2" || node.op == "SaveSlices" || node.op == "Save";
}
bool ReadsCheckpoint(const Node& node) {
  return node.op == "RestoreV2" || node.op == "RestoreSlice" || node.op == "Restore";
}
size_t NumLabelInputs(const Node& node) {
  return node.op == "Save" || node.op == "Restore" ? 1 : 2;
}

// The dtypes of what such a node reads.
std::vector<DType> RestoredTypes(const Node& node) {
  return node.attrs.get<std::vector<DType>>("dtypes", {node.attrs.get<DType>("dt")});
}

struct NamedVariable {
  std::string node_name;
  std::shared_ptr<VariableState> state;
};

class Saver {
 public:
  explicit Saver(SessionState& session)
      : session_(session), graph_(session.graph()), model_(GraphAccess::Model(graph_)) {}

  absl::Status Save(const std::filesystem::path& prefix) {
    SLUICE_ASSIGN_OR_RETURN(const std::vector<const Node*> nodes, Needed(model_.saver.save_tensor));
    std::vector<TensorToStore> tensors;
    for (const Node* node : nodes) {
      if (!WritesCheckpoint(*node)) continue;
      SLUICE_ASSIGN_OR_RETURN(const std::vector<TensorToStore> own, Describe(*node));
      tensors.insert(tensors.end(), own.begin(), own.end());
    }
    SLUICE_ASSIGN_OR_RETURN(const std::vector<NamedVariable> others, VariablesOutside(nodes));
    for (const auto& [name, state] : others) {
      if (!state->is_initialized()) continue;
      SLUICE_ASSIGN_OR_RETURN(Tensor value, state->Read());
      tensors.push_back({name, std::move(value)});
    }
    if (tensors.empty()) return FailedPrecondition("no variable has a value to save");
    if (const auto files = ParameterFiles::Of(graph_)) return files->Write(prefix, tensors);
    return WriteCheckpoint(prefix, tensors);
  }

  // Returns the names of the variables that the checkpoint has nothing for.
  absl::StatusOr<std::vector<std::string>> Restore(const Checkpoint& checkpoint) {
    SLUICE_ASSIGN_OR_RETURN(const std::vector<const Node*> nodes,
                            Needed(model_.saver.restore_node));
    SLUICE_ASSIGN_OR_RETURN(const std::vector<NamedVariable> others, VariablesOutside(nodes));
    std::vector<std::string> missing;
    std::vector<std::pair<VariableState*, Tensor>> assignments;
    for (const auto& [name, state] : others) {
      if (!checkpoint.tensors().contains(name)) {
        missing.push_back(Quoted(name));
        continue;
      }
      SLUICE_ASSIGN_OR_RETURN(Tensor value, checkpoint.Read(name));
      const VariableState::Declaration& declared = state->declaration();
      SLUICE_RETURN_IF_ERROR(CheckFits(checkpoint, name, value, declared.dtype, declared.shape));
      assignments.emplace_back(state.get(), std::move(value));
    }
    if (nodes.empty() && assignments.empty()) {
      return NotFound("checkpoint %s has none of the graph's variables; it has %s",
                      checkpoint.prefix().string(), ListOfKeys(checkpoint.tensors()));
    }
    if (!nodes.empty()) SLUICE_RETURN_IF_ERROR(RunRestoreGraph(nodes, checkpoint));
    for (auto& [state, value] : assignments)
      SLUICE_RETURN_IF_ERROR(state->Assign(std::move(value)));
    return missing;
  }

  // `graph` is the session's, or a copy with other nodes.
  absl::StatusOr<std::vector<Tensor>> Run(const Graph& graph, Request request) {
    std::map<std::string, std::filesystem::path> paths = model_.assets;
    if (!model_.saver.filename_tensor.empty()) paths[model_.saver.filename_tensor] = "";
    std::vector<Tensor> feeds;
    for (const auto& [tensor, path] : paths) {
      if (graph.Find(TensorName::Parse(tensor).node) == nullptr) continue;
      request.feeds.push_back(tensor);
      feeds.push_back(Tensor::Scalar(path.string()));
    }
    return session_.RunUnplaced(graph, request, feeds);
  }

 private:
  static absl::Status CheckFits(const Checkpoint& checkpoint, const std::string& name,
                                const Tensor& value, DType dtype, const PartialShape& shape) {
    if (value.dtype() == dtype && shape.Admits(value.shape())) return absl::OkStatus();
    return InvalidArgument("checkpoint %s: tensor %s is %s%s, but the variable is %s%s",
                           checkpoint.prefix().string(), Quoted(name), value.dtype(), value.shape(),
                           dtype, shape);
  }

  // What must run for `tensor`, which may be empty.
  absl::StatusOr<std::vector<const Node*>> Needed(const std::string& tensor) const {
    std::vector<const Node*> nodes;
    if (tensor.empty()) return nodes;
    SLUICE_ASSIGN_OR_RETURN(const int root,
                            FindNode(graph_, TensorName::Parse(tensor).node, "be its saver"));
    SLUICE_ASSIGN_OR_RETURN(const std::vector<LinkedNode> needed, Prune(graph_, {root}));
    for (const LinkedNode& linked : needed) nodes.push_back(&graph_.nodes()[linked.index]);
    return nodes;
  }

  absl::StatusOr<std::vector<NamedVariable>> VariablesOutside(absl::Span<const Node* const> nodes) {
    std::set<std::shared_ptr<VariableState>> seen = {nullptr};
    for (const Node* node : nodes) {
      SLUICE_ASSIGN_OR_RETURN(std::shared_ptr<VariableState> state, VariableOf(session_, *node));
      seen.insert(std::move(state));
    }
    std::vector<NamedVariable> others;
    for (const Node& node : graph_.nodes()) {
      SLUICE_ASSIGN_OR_RETURN(std::shared_ptr<VariableState> state, VariableOf(session_, node));
      if (seen.insert(state).second) others.push_back({node.name, std::move(state)});
    }
    return others;
  }

  // The tensors of a node that writes; or those of one that reads, without their values.
  absl::StatusOr<std::vector<TensorToStore>> Describe(const Node& node) {
    const size_t num_labels = NumLabelInputs(node);
    Request request;
    for (size_t i = 1; i < node.inputs.size(); ++i)
      request.fetches.push_back(node.inputs[i].ToString());
    SLUICE_ASSIGN_OR_RETURN(const std::vector<Tensor> inputs, Run(graph_, request));
    const auto malformed = [&] {
      return InvalidArgument("%s: it must have a name and a slice for each tensor",
                             DescribeNode(node.name, node.op));
    };
    if (inputs.size() < num_labels) return malformed();
    const size_t count =
        ReadsCheckpoint(node) ? RestoredTypes(node).size() : inputs.size() - num_labels;
    const absl::Span<const std::string> names = inputs.front().values<std::string>();
    const absl::Span<const std::string> slices = inputs[num_labels - 1].values<std::string>();
    if (names.size() != count || slices.size() != count) return malformed();
    std::vector<TensorToStore> tensors(count);
    for (size_t i = 0; i < count; ++i) {
      tensors[i].name = names[i];
      if (WritesCheckpoint(node)) tensors[i].value = inputs[num_labels + i];
      SLUICE_ASSIGN_OR_RETURN(tensors[i].region, Region::Parse(num_labels == 2 ? slices[i] : ""));
    }
    return tensors;
  }

  // Adds Const nodes to `graph`, and returns what stands for `reader`.
  absl::StatusOr<Node> ReplaceByValues(const Node& reader, const Checkpoint& checkpoint,
                                       Graph& graph) {
    SLUICE_ASSIGN_OR_RETURN(const std::vector<TensorToStore> wanted, Describe(reader));
    const std::vector<DType> types = RestoredTypes(reader);
    Node bundle = {.name = reader.name, .op = "IdentityN", .attrs = {{"T", types}}};
    for (size_t i = 0; i < wanted.size(); ++i) {
      SLUICE_ASSIGN_OR_RETURN(Tensor value, checkpoint.Read(wanted[i].name, wanted[i].region));
      SLUICE_RETURN_IF_ERROR(
          CheckFits(checkpoint, wanted[i].name, value, types[i], PartialShape::Unknown()));
      bundle.inputs.push_back({absl::StrCat(reader.name, " (", i, ") ", wanted[i].name)});
      SLUICE_RETURN_IF_ERROR(
          graph.AddNode({.name = bundle.inputs.back().node,
                         .op = "Const",
                         .attrs = {{"dtype", types[i]}, {"value", std::move(value)}}}));
    }
    return bundle;
  }

  // Shapes that do not fit are found when this is compiled, and so before anything is assigned.
  absl::Status RunRestoreGraph(absl::Span<const Node* const> nodes, const Checkpoint& checkpoint) {
    Graph graph;
    for (const Node* node : nodes) {
      SLUICE_ASSIGN_OR_RETURN(
          Node copy, ReadsCheckpoint(*node) ? ReplaceByValues(*node, checkpoint, graph) : *node);
      SLUICE_RETURN_IF_ERROR(graph.AddNode(std::move(copy)));
    }
    return WithContext("restoring " + checkpoint.prefix().string(),
                       Run(graph, {.targets = {model_.saver.restore_node}}).status());
  }

  SessionState& session_;
  const Graph& graph_;
  const ModelInfo& model_;
};

absl::Status Start(SessionState& session) {
  const ModelInfo& model = GraphAccess::Model(session.graph());
  Saver saver(session);
  if (!model.checkpoint.empty() && !model.saver.restore_node.empty()) {
    SLUICE_ASSIGN_OR_RETURN(const Checkpoint checkpoint, Checkpoint::Open(model.checkpoint));
    SLUICE_RETURN_IF_ERROR(saver.Restore(checkpoint));
  }
  if (model.init_node.empty()) return absl::OkStatus();
  absl::Status status = saver.Run(session.graph(), {.targets = {model.init_node}}).status();
  if (!absl::IsUnimplemented(status)) return status;
  // Many runs do not need it, and one that does will say what is not initialised.
  session.Warn(absl::StrCat("its initialiser did not run: ", status.message()));
  return absl::OkStatus();
}

absl::Status RestoreAndWarn(SessionState& session, const std::filesystem::path& path) {
  SLUICE_ASSIGN_OR_RETURN(const Checkpoint checkpoint, OpenCheckpointFor(session.graph(), path));
  SLUICE_ASSIGN_OR_RETURN(const std::vector<std::string> missing,
                          Saver(session).Restore(checkpoint));
  if (!missing.empty()) {
    session.Warn(absl::StrCat("checkpoint ", checkpoint.prefix().string(), " has no value for ",
                              ListOf(missing)));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status SaveVariables(SessionState& session, const std::filesystem::path& prefix) {
  return WithContext(session.graph().source(), Saver(session).Save(prefix));
}

absl::Status RestoreVariables(SessionState& session, const std::filesystem::path& path) {
  return WithContext(session.graph().source(), RestoreAndWarn(session, path));
}

absl::Status StartModel(SessionState& session) {
  return WithContext(session.graph().source(), Start(session));
}

absl::StatusOr<std::shared_ptr<VariableState>> VariableOf(SessionState& session, const Node& node) {
  const std::optional<VariableState::Kind> kind = VariableState::KindDeclaredBy(node.op);
  if (!kind) return nullptr;
  return WithContext(DescribeNode(node.name, node.op),
                     session.variables().Declare(*kind, node.name, node.attrs));
}

}  // namespace sluice::internal
