#include <map>
#include <set>
#include <utility>

#include <absl/strings/str_cat.h>

#include "core/graph/annotations.h"
#include "core/graph/graph_access.h"
#include "core/words.h"
#include "session/saving/model_saver.h"
#include "session/saving/optimizer_state.h"
#include "session/saving/position.h"
#include "session/saving/saver.h"
#include "session/saving/tables.h"
#include "storage/checkpoint/parameter_files.h"

namespace sluice::internal {
namespace {

// Restores in two steps, so that a checkpoint that does not fit changes nothing.
class Restorer {
 public:
  Restorer(const ModelSaver& saver, const Checkpoint& checkpoint)
      : saver_(saver),
        session_(saver.session()),
        graph_(session_.graph()),
        checkpoint_(checkpoint) {}

  // Reads and checks all, but changes nothing yet.
  absl::Status Prepare(const RestoreOptions& options) {
    SLUICE_ASSIGN_OR_RETURN(position_, SavedPosition::Read(session_, checkpoint_, options.rewind));
    SLUICE_ASSIGN_OR_RETURN(const ModelSaver::Nodes nodes,
                            saver_.Needed(saver_.model().saver.restore_node));
    SLUICE_ASSIGN_OR_RETURN(const auto others, saver_.VariablesOutside(nodes));
    for (const ModelSaver::NamedVariable& variable : others) {
      SLUICE_RETURN_IF_ERROR(PrepareVariable(variable, /*has_saver=*/!nodes.empty()));
    }
    for (const Node* table : saver_.TablesOutside(nodes)) {
      SLUICE_RETURN_IF_ERROR(PrepareTable(*table));
    }
    SLUICE_RETURN_IF_ERROR(PrepareSaver(nodes));
    if (num_found_ == 0 && (!missing_.empty() || (nodes.empty() && !session_.is_spread()))) {
      return NotFound("checkpoint %s has none of the graph's variables%s; it has %s", prefix(),
                      missing_.empty() ? "" : ", which are " + ListOf(MissingKeys()),
                      ListOfKeys(checkpoint_.tensors()));
    }
    return options.allow_missing ? absl::OkStatus() : CheckNoWeightIsMissing();
  }

  absl::flat_hash_set<std::string> SharedNamesOfMissing() const {
    absl::flat_hash_set<std::string> names;
    for (const Missing& missing : missing_) {
      if (const Node* const node = graph_.Find(missing.node)) {
        names.insert(VariableStore::SharedName(node->name, node->attrs));
      }
    }
    return names;
  }

  // Shapes that do not fit are found when the graph is compiled, and so before any is assigned.
  absl::Status Apply() && {
    const Services::Pause pause(session_.runtime().services());
    if (!request_.targets.empty()) {
      SLUICE_RETURN_IF_ERROR(WithContext(
          "restoring " + prefix(), saver_.Run(restoring_graph_, request_, std::move(feeds_))));
    }
    for (auto& [state, value] : assignments_) {
      SLUICE_RETURN_IF_ERROR(state->Assign(std::move(value)));
    }
    if (!missing_.empty()) {
      session_.runtime().Warn("the checkpoint has no value for " + ListOf(MissingKeys()));
    }
    return std::move(position_).Apply(session_);
  }

 private:
  struct Missing {
    std::string key;
    std::string node = {};  // Of the variable or the table that it is for, if that is known.
  };

  std::string prefix() const { return checkpoint_.prefix().string(); }
  bool Has(const std::string& key) const { return checkpoint_.tensors().contains(key); }

  absl::StatusOr<Tensor> Read(const std::string& key, const std::optional<Region>& region,
                              DType dtype, const PartialShape& shape) {
    SLUICE_ASSIGN_OR_RETURN(Tensor value, checkpoint_.Read(key, region));
    if (value.dtype() != dtype || !shape.Admits(value.shape())) {
      return InvalidArgument("checkpoint %s: tensor %s is %s%s, but the variable is %s%s", prefix(),
                             Quoted(key), value.dtype(), value.shape(), dtype, shape);
    }
    session_.runtime().mapped_files().AddFileOf(value);
    ++num_found_;
    return value;
  }

  absl::Status PrepareVariable(const ModelSaver::NamedVariable& variable, bool has_saver) {
    const auto& [node, key, region, state] = variable;
    if (position_.is_ignored() && node->attrs.get<bool>(annotation::kIsLocal)) {
      return absl::OkStatus();
    }
    if (Has(key)) {
      SLUICE_ASSIGN_OR_RETURN(
          Tensor value, Read(key, region, state->declaration().dtype, state->declaration().shape));
      assignments_.emplace_back(state.get(), std::move(value));
      return absl::OkStatus();
    }
    // A model's saver leaves some variables out on purpose, such as the sums of a metric. One that
    // is not trained is no weight, and one that has no value cannot be mistaken for one. In a
    // string TensorFlow 2 keeps the path of an asset.
    const bool is_left_out =
        has_saver && (node->attrs.get<bool>(annotation::kIsStatic) || !state->is_initialized() ||
                      state->declaration().dtype == DType::kString);
    if (!is_left_out) missing_.push_back({key, node->name});
    return absl::OkStatus();
  }

  absl::Status PrepareTable(const Node& table) {
    const auto [keys_name, values_name] = StoredNamesOf(table);
    if (!Has(keys_name)) {
      missing_.push_back({keys_name, table.name});
      return absl::OkStatus();
    }
    // A dense table, which is the kind with inputs, has two matrices with a row for each bucket.
    const bool is_dense = !table.inputs.empty();
    SLUICE_ASSIGN_OR_RETURN(const Tensor keys,
                            Read(keys_name, {}, table.attrs.get<DType>("key_dtype"),
                                 PartialShape::OfRank(is_dense ? 2 : 1)));
    Dims dims = table.attrs.get<PartialShape>("value_shape").dims();
    if (is_dense && dims.empty()) dims = {1};
    dims.insert(dims.begin(), keys.dim(0));
    SLUICE_ASSIGN_OR_RETURN(
        const Tensor values,
        Read(values_name, {}, table.attrs.get<DType>("value_dtype"), PartialShape(dims)));
    SLUICE_ASSIGN_OR_RETURN(request_.targets.emplace_back(),
                            AddTableImport(graph_, table, keys, values, restoring_graph_));
    return absl::OkStatus();
  }

  // Copies this task's part of the model's saver, with feeds in the place of its readers' outputs.
  absl::Status PrepareSaver(const ModelSaver::Nodes& nodes) {
    const std::string last = TensorName::Parse(saver_.model().saver.restore_node).node;
    std::vector<int> roots;
    for (const Node* node : nodes) {
      if (session_.is_spread() ? !saver_.owners().IsHere(node->name) : node->name != last) continue;
      request_.targets.push_back(node->name);
      roots.push_back(static_cast<int>(node - graph_.nodes().data()));
    }
    SLUICE_ASSIGN_OR_RETURN(const std::vector<LinkedNode> own, Prune(graph_, roots));
    for (const LinkedNode& linked : own) {
      SLUICE_RETURN_IF_ERROR(AddCopyOf(graph_.nodes()[linked.index]));
    }
    return absl::OkStatus();
  }

  // A reader does nothing, and nor does a node that would take what the checkpoint lacks.
  absl::Status AddCopyOf(Node node) {
    bool is_idle = saver_.RoleOf(node) == StateRole::kRestores;
    if (is_idle) {
      SLUICE_ASSIGN_OR_RETURN(wanted_[node.name], saver_.Describe(node));
    }
    for (TensorName& input : node.inputs) {
      if (wanted_.contains(input.node)) {
        SLUICE_ASSIGN_OR_RETURN(input, FeedFor(input));
      }
      const auto lacking = lacks_.find(input.node);
      if (lacking == lacks_.end()) continue;
      is_idle = true;
      lacks_.emplace(node.name, lacking->second);
      // What assigns a value takes its variable first.
      if (&input != node.inputs.data() && !lacks_.contains(node.inputs[0].node)) {
        missing_[lacking->second].node = SourceOf(graph_, node.inputs[0]);
      }
    }
    if (is_idle) node = {.name = node.name, .op = "NoOp", .control_inputs = node.control_inputs};
    return restoring_graph_.AddNode(std::move(node));
  }

  // What stands for an output of a reader. A feed gives a variable the value without a copy.
  absl::StatusOr<TensorName> FeedFor(const TensorName& output) {
    const Node& reader = *graph_.Find(output.node);
    const std::vector<TensorToStore>& wanted = wanted_.at(output.node);
    if (output.index >= std::ssize(wanted)) {
      return InvalidArgument("%s has no output %d", DescribeNode(reader.name, reader.op),
                             output.index);
    }
    const auto& [key, unset, region] = wanted[output.index];
    const std::string name = absl::StrCat(reader.name, " (", output.index, ") ", key, " ");
    if (restoring_graph_.Find(name) != nullptr || lacks_.contains(name)) return TensorName{name};
    if (!Has(key)) {
      lacks_.emplace(name, missing_.size());
      missing_.push_back({key});
      return TensorName{name};
    }
    const DType dtype = TypesOf(reader)[output.index];
    SLUICE_ASSIGN_OR_RETURN(feeds_.emplace_back(),
                            Read(key, region, dtype, PartialShape::Unknown()));
    request_.feeds.push_back(name);
    SLUICE_RETURN_IF_ERROR(restoring_graph_.AddNode(
        {.name = name,
         .op = "Placeholder",
         .attrs = {{"dtype", dtype}, {"shape", PartialShape(feeds_.back().shape())}}}));
    return TensorName{name};
  }

  const std::vector<DType>& TypesOf(const Node& reader) {
    const auto [entry, is_new] = types_.try_emplace(reader.name);
    if (is_new) entry->second = RestoredTypes(reader);
    return entry->second;
  }

  std::vector<std::string> MissingKeys(const absl::flat_hash_set<std::string>& but_for = {}) const {
    std::vector<std::string> keys;
    for (const auto& [key, node] : missing_) {
      if (!but_for.contains(node)) keys.push_back(Quoted(key));
    }
    return keys;
  }

  absl::Status CheckNoWeightIsMissing() const {
    if (missing_.empty()) return absl::OkStatus();
    const std::vector<std::string> keys = MissingKeys(FindOptimizerState(graph_, session_.ops()));
    if (keys.empty()) return absl::OkStatus();
    return NotFound(
        "checkpoint %s has no tensor %s; it has %s. To restore only what it has, give "
        "--allow-missing, or RestoreOptions::allow_missing.",
        prefix(), ListOf(keys, "or"), ListOfKeys(checkpoint_.tensors()));
  }

  const ModelSaver& saver_;
  SessionState& session_;
  const Graph& graph_;
  const Checkpoint& checkpoint_;

  SavedPosition position_;
  int64_t num_found_ = 0;
  std::vector<Missing> missing_;
  std::vector<std::pair<VariableState*, Tensor>> assignments_;

  Graph restoring_graph_;
  Request request_;
  std::vector<Tensor> feeds_;
  // By the name of a reader.
  std::map<std::string, std::vector<TensorToStore>> wanted_;
  std::map<std::string, std::vector<DType>> types_;
  std::map<std::string, size_t> lacks_;  // By node, the entry of missing_ that it would take.
};

absl::Status Restore(SessionState& session, const std::filesystem::path& path,
                     const RestoreOptions& options) {
  const MemoryBudget::Scope budget(session.runtime().limits().memory());
  SLUICE_ASSIGN_OR_RETURN(VariableOwners owners, VariableOwners::Of(session));
  const ModelSaver saver(session, std::move(owners));
  const Writers tasks = AllTasksOf(session);
  const absl::StatusOr<Checkpoint> checkpoint =
      OpenCheckpointFor(session.graph(), path, session.runtime().variables().files());
  if (!checkpoint.ok()) return tasks.share(checkpoint.status()).status();
  Restorer restorer(saver, *checkpoint);
  SLUICE_RETURN_IF_ERROR(tasks.share(AsReport(restorer.Prepare(options))));

  // A table that Start has refused must be usable to be filled, and stays so only if it was.
  StatefulNodes& nodes = session.runtime().stateful_nodes();
  StatefulNodes::Refusals refusals = nodes.Lift(absl::StatusCode::kNotFound);
  const absl::flat_hash_set<std::string> missing = restorer.SharedNamesOfMissing();
  absl::Status status = tasks.share(AsReport(std::move(restorer).Apply())).status();
  if (status.ok()) {
    absl::erase_if(refusals, [&](const auto& entry) { return !missing.contains(entry.first); });
  }
  nodes.Reinstate(refusals);
  return status;
}

absl::Status Start(SessionState& session) {
  const ModelInfo& model = GraphAccess::Model(session.graph());
  const ModelSaver saver(session, {});
  if (!model.checkpoint.empty() && !model.saver.restore_node.empty()) {
    SLUICE_RETURN_IF_ERROR(Restore(session, model.checkpoint, {}));
  } else if (!model.file.empty()) {
    // Until a checkpoint is given, a variable fails for want of a value, but a table would answer.
    for (const Node* node : saver.Needed(model.saver.restore_node).value_or(ModelSaver::Nodes())) {
      if (saver.RoleOf(*node) != StateRole::kDeclaresMutableTable) continue;
      session.runtime().stateful_nodes().Refuse(
          *node, NotFound("its contents are in the model's folder 'variables', which is missing"));
    }
  }
  if (model.init_node.empty()) return absl::OkStatus();
  absl::Status status = saver.Run(session.graph(), {.targets = {model.init_node}}).status();
  if (!absl::IsUnimplemented(status)) return status;

  // Many runs do not need what it would have set up. Those that do must not answer without it.
  const absl::Status reason =
      WithContext("the model's initialiser sets it up, but that cannot run", status);
  SLUICE_ASSIGN_OR_RETURN(const ModelSaver::Nodes nodes, saver.Needed(model.init_node));
  for (const Node* node : nodes) {
    if (node->inputs.empty()) session.runtime().stateful_nodes().Refuse(*node, reason);
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status RestoreVariables(SessionState& session, const std::filesystem::path& path,
                              const RestoreOptions& options) {
  return WithContext(session.graph().source(), Restore(session, path, options));
}

absl::Status StartModel(SessionState& session) {
  return WithContext(session.graph().source(), Start(session));
}

}  // namespace sluice::internal
