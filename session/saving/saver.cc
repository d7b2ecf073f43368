#include "session/saving/saver.h"

#include <set>

#include <absl/strings/str_cat.h>

#include "core/graph/graph_access.h"
#include "core/graph/shard.h"
#include "core/words.h"
#include "session/saving/holdings.h"
#include "session/saving/tables.h"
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
  std::string key;  // In a checkpoint.
  std::optional<Region> region;
  std::shared_ptr<VariableState> state;
};

struct Restoration {
  std::string prefix;
  Graph graph;  // The model's saver, with values in the place of its readers.
  std::vector<std::string> targets;
  std::vector<std::pair<VariableState*, Tensor>> assignments;
  std::vector<std::string> missing;  // The variables that the checkpoint has nothing for.
};

class Saver {
 public:
  Saver(SessionState& session, Holdings holdings)
      : session_(session),
        graph_(session.graph()),
        model_(GraphAccess::Model(graph_)),
        holdings_(std::move(holdings)) {}

  absl::StatusOr<std::vector<TensorToStore>> TensorsToSave() {
    SLUICE_ASSIGN_OR_RETURN(const std::vector<const Node*> nodes, Needed(model_.saver.save_tensor));
    std::vector<TensorToStore> tensors;
    for (const Node* node : nodes) {
      if (!WritesCheckpoint(*node)) continue;
      SLUICE_ASSIGN_OR_RETURN(const std::vector<TensorToStore> own, Describe(*node));
      std::ranges::copy_if(own, std::back_inserter(tensors),
                           [](const TensorToStore& tensor) { return tensor.value.has_value(); });
    }
    SLUICE_ASSIGN_OR_RETURN(const std::vector<NamedVariable> others, VariablesOutside(nodes));
    for (const auto& [key, region, state] : others) {
      if (!state->is_initialized()) continue;
      SLUICE_ASSIGN_OR_RETURN(Tensor value, state->Read());
      tensors.push_back({key, std::move(value), region});
    }
    for (const Node* table : TablesOutside(nodes)) {
      Graph graph;
      SLUICE_ASSIGN_OR_RETURN(const std::string exporter, AddTableExport(*table, graph));
      SLUICE_ASSIGN_OR_RETURN(const std::vector<Tensor> pairs,
                              Run(graph, {.fetches = {exporter + ":0", exporter + ":1"}}));
      for (const int i : {0, 1}) tensors.push_back({StoredNamesOf(*table)[i], pairs[i]});
    }
    return tensors;
  }

  // Reads and checks all, but changes nothing yet.
  absl::StatusOr<Restoration> Prepare(const Checkpoint& checkpoint) {
    SLUICE_ASSIGN_OR_RETURN(const std::vector<const Node*> nodes,
                            Needed(model_.saver.restore_node));
    SLUICE_ASSIGN_OR_RETURN(const std::vector<NamedVariable> others, VariablesOutside(nodes));
    Restoration restoration;
    for (const auto& [key, region, state] : others) {
      if (!checkpoint.tensors().contains(key)) {
        restoration.missing.push_back(Quoted(key));
        continue;
      }
      SLUICE_ASSIGN_OR_RETURN(Tensor value, checkpoint.Read(key, region));
      const VariableState::Declaration& declared = state->declaration();
      SLUICE_RETURN_IF_ERROR(CheckFits(checkpoint, key, value, declared.dtype, declared.shape));
      restoration.assignments.emplace_back(state.get(), std::move(value));
    }
    for (const Node* table : TablesOutside(nodes)) {
      SLUICE_RETURN_IF_ERROR(PrepareTable(*table, checkpoint, restoration));
    }
    if (!nodes.empty()) {
      SLUICE_RETURN_IF_ERROR(AddRestoreGraph(nodes, checkpoint, restoration));
    } else if (restoration.assignments.empty() && restoration.targets.empty() &&
               (!others.empty() || !session_.is_spread())) {
      return NotFound("checkpoint %s has none of the graph's variables; it has %s",
                      checkpoint.prefix().string(), ListOfKeys(checkpoint.tensors()));
    }
    restoration.prefix = checkpoint.prefix().string();
    return restoration;
  }

  // Shapes that do not fit are found when the graph is compiled, and so before any is assigned.
  absl::Status Apply(Restoration& restoration) {
    if (!restoration.targets.empty()) {
      SLUICE_RETURN_IF_ERROR(WithContext("restoring " + restoration.prefix,
                                         Run(restoration.graph, {.targets = restoration.targets})));
    }
    for (auto& [state, value] : restoration.assignments)
      SLUICE_RETURN_IF_ERROR(state->Assign(std::move(value)));
    return absl::OkStatus();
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
      SLUICE_ASSIGN_OR_RETURN(std::shared_ptr<VariableState> state, session_.VariableOf(*node));
      seen.insert(std::move(state));
    }
    std::vector<NamedVariable> others;
    for (const Node& node : graph_.nodes()) {
      SLUICE_ASSIGN_OR_RETURN(std::shared_ptr<VariableState> state, session_.VariableOf(node));
      if (!seen.insert(state).second || holdings_.IsElsewhere(node.name)) continue;
      SLUICE_ASSIGN_OR_RETURN(const std::optional<Region> region,
                              WithContext(DescribeNode(node.name, node.op),
                                          Region::Parse(node.attrs.get<std::string>(kSliceAttr))));
      others.push_back({region ? NameOfWhole(node.name) : node.name, region, std::move(state)});
    }
    return others;
  }

  std::vector<const Node*> TablesOutside(absl::Span<const Node* const> nodes) const {
    std::set<std::pair<std::string, std::string>> seen;
    const auto is_new_table = [&](const Node& node) {
      return DeclaresMutableTable(node) &&
             seen.emplace(node.attrs.get<std::string>("container"),
                          VariableStore::SharedName(node.name, node.attrs))
                 .second;
    };
    for (const Node* node : nodes) is_new_table(*node);
    std::vector<const Node*> others;
    for (const Node& node : graph_.nodes()) {
      if (is_new_table(node) && !holdings_.IsElsewhere(node.name)) others.push_back(&node);
    }
    return others;
  }

  static absl::Status PrepareTable(const Node& table, const Checkpoint& checkpoint,
                                   Restoration& restoration) {
    const auto [keys_name, values_name] = StoredNamesOf(table);
    if (!checkpoint.tensors().contains(keys_name)) {
      restoration.missing.push_back(Quoted(table.name));
      return absl::OkStatus();
    }
    SLUICE_ASSIGN_OR_RETURN(const Tensor keys, checkpoint.Read(keys_name));
    SLUICE_ASSIGN_OR_RETURN(const Tensor values, checkpoint.Read(values_name));
    SLUICE_RETURN_IF_ERROR(
        CheckFits(checkpoint, keys_name, keys, table.attrs.get<DType>("key_dtype"), {kUnknownDim}));
    Dims dims = table.attrs.get<PartialShape>("value_shape").dims();
    dims.insert(dims.begin(), keys.size());
    SLUICE_RETURN_IF_ERROR(CheckFits(checkpoint, values_name, values,
                                     table.attrs.get<DType>("value_dtype"), PartialShape(dims)));
    SLUICE_ASSIGN_OR_RETURN(restoration.targets.emplace_back(),
                            AddTableImport(table, keys, values, restoration.graph));
    return absl::OkStatus();
  }

  // The tensors of a node that writes, with the values of those that are this task's to save; or
  // those of one that reads.
  absl::StatusOr<std::vector<TensorToStore>> Describe(const Node& node) {
    const size_t num_labels = NumLabelInputs(node);
    Request request;
    std::vector<size_t> positions;
    for (size_t i = 1; i < node.inputs.size(); ++i) {
      if (i > num_labels && !holdings_.Saves(node.inputs[i].node)) continue;
      request.fetches.push_back(node.inputs[i].ToString());
      positions.push_back(i - 1);
    }
    SLUICE_ASSIGN_OR_RETURN(const std::vector<Tensor> fetched, Run(graph_, request));
    std::vector<Tensor> inputs(std::max<size_t>(node.inputs.size(), 1) - 1);
    for (size_t i = 0; i < fetched.size(); ++i) inputs[positions[i]] = fetched[i];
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
                                       const std::set<std::string>& used, Graph& graph) {
    SLUICE_ASSIGN_OR_RETURN(const std::vector<TensorToStore> wanted, Describe(reader));
    const std::vector<DType> types = RestoredTypes(reader);
    Node bundle = {.name = reader.name, .op = "IdentityN", .attrs = {{"T", types}}};
    for (size_t i = 0; i < wanted.size(); ++i) {
      const bool is_used = used.contains(TensorName{reader.name, static_cast<int>(i)}.ToString());
      SLUICE_ASSIGN_OR_RETURN(Tensor value, is_used
                                                ? checkpoint.Read(wanted[i].name, wanted[i].region)
                                                : Tensor::Zeros(types[i], {0}));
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

  absl::Status AddRestoreGraph(absl::Span<const Node* const> nodes, const Checkpoint& checkpoint,
                               Restoration& restoration) {
    std::vector<int> roots;
    for (const Node* node : nodes) {
      if (session_.is_spread() ? !holdings_.IsHere(node->name)
                               : node->name != TensorName::Parse(model_.saver.restore_node).node)
        continue;
      restoration.targets.push_back(node->name);
      roots.push_back(static_cast<int>(node - graph_.nodes().data()));
    }
    SLUICE_ASSIGN_OR_RETURN(const std::vector<LinkedNode> own, Prune(graph_, roots));
    std::set<std::string> used;
    for (const LinkedNode& linked : own) {
      for (const TensorName& input : graph_.nodes()[linked.index].inputs)
        used.insert(input.ToString());
    }
    for (const LinkedNode& linked : own) {
      const Node& node = graph_.nodes()[linked.index];
      SLUICE_ASSIGN_OR_RETURN(Node copy,
                              ReadsCheckpoint(node)
                                  ? ReplaceByValues(node, checkpoint, used, restoration.graph)
                                  : node);
      SLUICE_RETURN_IF_ERROR(restoration.graph.AddNode(std::move(copy)));
    }
    return absl::OkStatus();
  }

  SessionState& session_;
  const Graph& graph_;
  const ModelInfo& model_;
  const Holdings holdings_;
};

Writers AllTasksOf(SessionState& session) {
  Membership* const membership = session.membership();
  if (membership == nullptr) return Writers::Alone();
  return {
      membership->cluster().rank(), membership->cluster().size(),
      [membership](absl::StatusOr<std::string> own) { return membership->Share(std::move(own)); }};
}

absl::Status Save(SessionState& session, const std::filesystem::path& prefix) {
  const std::optional<ParameterFiles> files = ParameterFiles::Of(session.graph());
  if (files && session.is_spread()) {
    return Unimplemented("Paddle's parameter files cannot be written by several tasks");
  }
  SLUICE_ASSIGN_OR_RETURN(Holdings holdings, Holdings::Of(session));
  const Writers tasks = AllTasksOf(session);
  // Replicas have equal variables, so the first one saves for all.
  absl::StatusOr<std::vector<TensorToStore>> tensors = std::vector<TensorToStore>();
  if (session.is_spread() || tasks.rank == 0) {
    tensors = Saver(session, std::move(holdings)).TensorsToSave();
  }
  SLUICE_RETURN_IF_ERROR(tasks.share(AsReport(tensors.status())));
  SLUICE_ASSIGN_OR_RETURN(const auto counts, tasks.share(absl::StrCat(tensors->size())));
  if (std::ranges::count(counts, "0") == tasks.size) {
    return FailedPrecondition("no variable has a value to save");
  }
  if (session.is_spread()) return WriteCheckpoint(prefix, *tensors, tasks);
  absl::Status written;
  if (tasks.rank == 0) {
    written = files ? files->Write(prefix, *tensors) : WriteCheckpoint(prefix, *tensors);
  }
  return tasks.share(AsReport(written)).status();
}

// Returns the variables that the checkpoint has nothing for.
absl::StatusOr<std::vector<std::string>> Restore(SessionState& session,
                                                 const std::filesystem::path& path) {
  SLUICE_ASSIGN_OR_RETURN(Holdings holdings, Holdings::Of(session));
  Saver saver(session, std::move(holdings));
  const Writers tasks = AllTasksOf(session);
  const absl::StatusOr<Checkpoint> checkpoint =
      OpenCheckpointFor(session.graph(), path, session.variables().files());
  absl::StatusOr<Restoration> restoration =
      checkpoint.ok() ? saver.Prepare(*checkpoint) : checkpoint.status();
  SLUICE_RETURN_IF_ERROR(tasks.share(AsReport(restoration.status())));
  SLUICE_RETURN_IF_ERROR(tasks.share(AsReport(saver.Apply(*restoration))));
  return restoration->missing;
}

absl::Status Start(SessionState& session) {
  const ModelInfo& model = GraphAccess::Model(session.graph());
  if (!model.checkpoint.empty() && !model.saver.restore_node.empty()) {
    SLUICE_RETURN_IF_ERROR(Restore(session, model.checkpoint));
  }
  if (model.init_node.empty()) return absl::OkStatus();
  absl::Status status =
      Saver(session, {}).Run(session.graph(), {.targets = {model.init_node}}).status();
  if (!absl::IsUnimplemented(status)) return status;
  // Many runs do not need it, and one that does will say what is not initialised.
  session.Warn(absl::StrCat("its initialiser did not run: ", status.message()));
  return absl::OkStatus();
}

}  // namespace

absl::Status SaveVariables(SessionState& session, const std::filesystem::path& prefix) {
  return WithContext(session.graph().source(), Save(session, prefix));
}

absl::Status RestoreVariables(SessionState& session, const std::filesystem::path& path) {
  SLUICE_ASSIGN_OR_RETURN(const std::vector<std::string> missing,
                          WithContext(session.graph().source(), Restore(session, path)));
  if (!missing.empty()) {
    session.Warn(absl::StrCat("checkpoint ", path.string(), " has no value for ", ListOf(missing)));
  }
  return absl::OkStatus();
}

absl::Status StartModel(SessionState& session) {
  return WithContext(session.graph().source(), Start(session));
}

}  // namespace sluice::internal
