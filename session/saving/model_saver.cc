#include "session/saving/model_saver.h"

#include <map>
#include <set>
#include <utility>

#include "core/graph/graph_access.h"
#include "core/graph/shard.h"

namespace sluice::internal {
namespace {

// The inputs of a node that saves or restores are a path, the names, the slices (but for Save and
// Restore), and for one that saves, the values.
size_t NumLabelInputs(const Node& node) {
  return node.op == "Save" || node.op == "Restore" ? 1 : 2;
}

}  // namespace

std::vector<DType> RestoredTypes(const Node& node) {
  return node.attrs.get<std::vector<DType>>("dtypes", {node.attrs.get<DType>("dt")});
}

Writers AllTasksOf(SessionState& session) {
  Membership* const membership = session.membership();
  if (membership == nullptr) return Writers::Alone();
  return {
      membership->cluster().rank(), membership->cluster().size(),
      [membership](absl::StatusOr<std::string> own) { return membership->Share(std::move(own)); }};
}

ModelSaver::ModelSaver(SessionState& session, VariableOwners owners, const Graph& graph)
    : session_(session),
      graph_(graph),
      model_(GraphAccess::Model(graph_)),
      owners_(std::move(owners)) {}

absl::StatusOr<ModelSaver::Nodes> ModelSaver::Needed(const std::string& tensor) const {
  Nodes nodes;
  if (tensor.empty()) return nodes;
  SLUICE_ASSIGN_OR_RETURN(const int root,
                          FindNode(graph_, TensorName::Parse(tensor).node, "be its saver"));
  SLUICE_ASSIGN_OR_RETURN(const std::vector<LinkedNode> needed, Prune(graph_, {root}));
  for (const LinkedNode& linked : needed) nodes.push_back(&graph_.nodes()[linked.index]);
  return nodes;
}

absl::StatusOr<std::vector<ModelSaver::NamedVariable>> ModelSaver::VariablesOutside(
    const Nodes& nodes) const {
  std::set<std::shared_ptr<VariableState>> seen = {nullptr};
  for (const Node* node : nodes) {
    SLUICE_ASSIGN_OR_RETURN(std::shared_ptr<VariableState> state, session_.VariableOf(*node));
    seen.insert(std::move(state));
  }
  std::vector<NamedVariable> others;
  for (const Node& node : graph_.nodes()) {
    SLUICE_ASSIGN_OR_RETURN(std::shared_ptr<VariableState> state, session_.VariableOf(node));
    if (!seen.insert(state).second || owners_.IsElsewhere(node.name)) continue;
    SLUICE_ASSIGN_OR_RETURN(const std::optional<Region> region,
                            WithContext(DescribeNode(node.name, node.op),
                                        Region::Parse(node.attrs.get<std::string>(kSliceAttr))));
    others.push_back(
        {&node, region ? NameOfWhole(node.name) : node.name, region, std::move(state)});
  }
  return others;
}

ModelSaver::Nodes ModelSaver::TablesOutside(const Nodes& nodes) const {
  std::set<std::pair<std::string, std::string>> seen;
  const auto is_new_table = [&](const Node& node) {
    return RoleOf(node) == StateRole::kDeclaresMutableTable &&
           seen.emplace(node.attrs.get<std::string>("container"),
                        VariableStore::SharedName(node.name, node.attrs))
               .second;
  };
  for (const Node* node : nodes) is_new_table(*node);
  Nodes others;
  for (const Node& node : graph_.nodes()) {
    if (is_new_table(node) && !owners_.IsElsewhere(node.name)) others.push_back(&node);
  }
  return others;
}

absl::StatusOr<std::vector<TensorToStore>> ModelSaver::Describe(const Node& node) const {
  const size_t num_labels = NumLabelInputs(node);
  Request request;
  std::vector<size_t> positions;
  for (size_t i = 1; i < node.inputs.size(); ++i) {
    if (i > num_labels && !owners_.Saves(node.inputs[i].node)) continue;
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
  const bool saves = RoleOf(node) == StateRole::kSaves;
  const size_t count = saves ? inputs.size() - num_labels : RestoredTypes(node).size();
  const absl::Span<const std::string> names = inputs.front().values<std::string>();
  const absl::Span<const std::string> slices = inputs[num_labels - 1].values<std::string>();
  if (names.size() != count || slices.size() != count) return malformed();
  std::vector<TensorToStore> tensors(count);
  for (size_t i = 0; i < count; ++i) {
    tensors[i].name = names[i];
    if (saves) tensors[i].value = inputs[num_labels + i];
    SLUICE_ASSIGN_OR_RETURN(tensors[i].region, Region::Parse(num_labels == 2 ? slices[i] : ""));
  }
  return tensors;
}

absl::StatusOr<std::vector<Tensor>> ModelSaver::Run(const Graph& graph, Request request,
                                                    std::vector<Tensor> feeds) const {
  std::map<std::string, std::filesystem::path> paths = model_.assets;
  if (!model_.saver.filename_tensor.empty()) paths[model_.saver.filename_tensor] = "";
  for (const auto& [tensor, path] : paths) {
    if (graph.Find(TensorName::Parse(tensor).node) == nullptr) continue;
    request.feeds.push_back(tensor);
    feeds.push_back(Tensor::Scalar(path.string()));
  }
  return session_.RunUnplaced(graph, request, feeds);
}

}  // namespace sluice::internal
