#include "session/export/freeze.h"

#include <absl/strings/match.h>
#include <absl/strings/strip.h>

#include "core/flow/roles.h"
#include "core/graph/annotations.h"
#include "core/graph/graph_access.h"
#include "core/words.h"

namespace sluice::internal {
namespace {

class Freezer {
 public:
  explicit Freezer(SessionState& session) : session_(session), graph_(session.graph()) {}

  absl::StatusOr<Graph> Run(std::vector<std::string> outputs) && {
    SLUICE_ASSIGN_OR_RETURN(std::vector<LinkedNode> needed, Needed(outputs));
    const std::string& init_node = GraphAccess::Model(graph_).init_node;
    const auto is_table = [&](const LinkedNode& linked) {
      return absl::StrContains(graph_.nodes()[linked.index].op, "HashTable");
    };
    if (!init_node.empty() && std::ranges::any_of(needed, is_table)) {
      session_.Warn("it has tables, so run " + Quoted(init_node) + " of the frozen graph first");
      outputs.push_back(init_node);
      SLUICE_ASSIGN_OR_RETURN(needed, Needed(outputs));
    }
    for (const LinkedNode& linked : needed) {
      const Node& node = graph_.nodes()[linked.index];
      SLUICE_RETURN_IF_ERROR(WithContext(DescribeNode(node.name, node.op), Add(linked, node)));
    }
    return std::move(frozen_);
  }

 private:
  absl::StatusOr<std::vector<LinkedNode>> Needed(const std::vector<std::string>& outputs) const {
    std::vector<int> roots;
    for (const std::string& output : outputs) {
      SLUICE_ASSIGN_OR_RETURN(roots.emplace_back(),
                              FindNode(graph_, TensorName::Parse(output).node, "freeze"));
    }
    return Prune(graph_, roots);
  }

  absl::Status Add(const LinkedNode& linked, Node node) {
    SLUICE_ASSIGN_OR_RETURN(const auto variable, session_.VariableOf(node));
    node.attrs = WithoutAnnotations(node.attrs);  // They may name lost nodes, or describe handles.
    if (variable != nullptr) {
      SLUICE_ASSIGN_OR_RETURN(const Tensor value, variable->Read());
      if (node.op == "VarHandleOp") was_handle_[{linked.index, 0}] = value.dtype();
      node.op = "Const";
      node.attrs = {{"dtype", value.dtype()}, {"value", value}};
    } else if (FlowRoleOf(node.op) != FlowRole::kNone || node.op == "RefIdentity") {
      node.op = std::string(absl::StripPrefix(node.op, "Ref"));
    } else if (const OpDef* op = session_.ops().Find(node.op);
               op != nullptr && !op->inputs.empty() && op->inputs.front().is_reference) {
      if (op->inputs.front().dtype != DType::kString) return NeedsVariable();
    }
    for (int i = 0; i < std::ssize(linked.inputs); ++i) {
      const auto handle = was_handle_.find(linked.inputs[i]);
      if (handle == was_handle_.end()) continue;
      SLUICE_RETURN_IF_ERROR(TakeValue(node, {linked.index, i}, handle->second));
    }
    return frozen_.AddNode(std::move(node));
  }

  // Makes a node take a variable's value where it took its handle.
  absl::Status TakeValue(Node& node, Endpoint input, DType dtype) {
    if (node.op == "IdentityN") {
      auto types = node.attrs.get<std::vector<DType>>("T");
      if (input.index < std::ssize(types)) types[input.index] = dtype;
      node.attrs.Set("T", std::move(types));
      was_handle_[input] = dtype;
    } else if (node.op == "Identity" || FlowRoleOf(node.op) != FlowRole::kNone) {
      node.attrs.Set("T", dtype);
      was_handle_[{input.node, 0}] = dtype;
      if (node.op == "Switch") was_handle_[{input.node, 1}] = dtype;
    } else if (node.op == "ReadVariableOp") {
      node.op = "Identity";
      node.attrs = {{"T", dtype}};
    } else if (node.op == "VariableShape") {
      node.op = "Shape";
      node.attrs.Set("T", dtype);
    } else if (node.op == "ResourceGather" || node.op == "ResourceGatherNd") {
      return MakePlainGather(node, dtype);
    } else {
      return NeedsVariable();
    }
    return absl::OkStatus();
  }

  absl::Status MakePlainGather(Node& node, DType dtype) {
    const auto batch_dims = node.attrs.get<int64_t>("batch_dims");
    node.op = std::string(absl::StripPrefix(node.op, "Resource"));
    node.attrs = {{"Tparams", dtype}, {"Tindices", node.attrs.get<DType>("Tindices")}};
    if (batch_dims == 0) return absl::OkStatus();
    node.op = "GatherV2";
    node.attrs.Set("batch_dims", batch_dims);
    node.attrs.Set("Taxis", DType::kInt64);
    node.inputs.push_back({node.name + "/axis"});
    return frozen_.AddNode(
        {.name = node.inputs.back().node,
         .op = "Const",
         .control_inputs = {node.inputs.front().node},  // To be in its loop.
         .attrs = {{"dtype", DType::kInt64}, {"value", Tensor::Scalar(batch_dims)}}});
  }

  static absl::Status NeedsVariable() {
    return InvalidArgument("it does more to a variable than read it, so it cannot be frozen");
  }

  SessionState& session_;
  const Graph& graph_;
  Graph frozen_;
  absl::flat_hash_map<Endpoint, DType> was_handle_;  // With the dtype that it has now.
};

}  // namespace

absl::StatusOr<Graph> Freeze(SessionState& session, const std::vector<std::string>& outputs) {
  return WithContext(session.graph().source(), Freezer(session).Run(outputs));
}

}  // namespace sluice::internal
