// Turning a model into one graph that needs no other file.

#include <algorithm>
#include <map>
#include <utility>

#include <absl/strings/strip.h>

#include "core/flow/lower.h"
#include "core/flow/roles.h"
#include "core/graph/annotations.h"
#include "core/graph/graph_access.h"
#include "core/guard.h"
#include "core/memory/memory_budget.h"
#include "core/registry/op_traits.h"
#include "core/typed/prune.h"
#include "session/export/frozen_tables.h"
#include "sluice/export.h"
#include "sluice/ops.h"

namespace sluice {
namespace internal {
namespace {

// By the name of its node, the value of a variable, or the keys and the values of a table.
using Contents = std::map<std::string, std::vector<Tensor>>;

// A name that no node's name starts with.
std::string FreshScope(const Graph& graph, std::string name) {
  while (std::ranges::any_of(graph.nodes(),
                             [&](const Node& node) { return node.name.starts_with(name); })) {
    name += '_';
  }
  return name;
}

// Finds the contents of some nodes of a graph by running it.
class ContentReader {
 public:
  ContentReader(const Graph& graph, const OpRegistry& ops, absl::Span<const LinkedNode> needed)
      : graph_(graph), ops_(ops) {
    for (const LinkedNode& linked : needed) needed_.push_back(&graph.nodes()[linked.index]);
  }

  absl::StatusOr<Contents> Read(const FreezeOptions& options) const {
    Graph probed = graph_;
    const std::string scope = FreshScope(graph_, "contents");
    std::map<const Node*, std::vector<Name>> probes;
    for (const Node* node : needed_) {
      const std::string name = scope + "/" + node->name;
      const OpTraits op = TraitsOf(ops_, node->op);
      if (op.state == StateRole::kDeclaresResource) {
        SLUICE_RETURN_IF_ERROR(
            probed.AddNode({.name = name,
                            .op = "ReadVariableOp",
                            .inputs = {{node->name}},
                            .attrs = {{"dtype", node->attrs.get<DType>("dtype")}}}));
        probes[node] = {name};
      } else if (op.state == StateRole::kDeclaresReference) {
        probes[node] = {node->name};
      } else if (op.declares_table()) {
        SLUICE_RETURN_IF_ERROR(probed.AddNode(TableExporter(*node, name)));
        probes[node] = {name + ":0", name + ":1"};
      }
    }
    SessionOptions anywhere = options.session;
    anywhere.clear_devices = true;
    anywhere.optimize = false;
    SLUICE_ASSIGN_OR_RETURN(const Session session, Session::Create(std::move(probed), anywhere));
    if (!options.checkpoint.empty()) {
      SLUICE_RETURN_IF_ERROR(session.Restore(options.checkpoint, options.restore));
    }
    Contents contents;
    for (const auto& [node, fetches] : probes) {
      SLUICE_ASSIGN_OR_RETURN(std::vector<Tensor> values, TraitsOf(ops_, node->op).declares_table()
                                                              ? ReadTable(session, *node, fetches)
                                                              : session.Run({}, fetches));
      if (!values.empty()) contents[node->name] = std::move(values);
    }
    return contents;
  }

 private:
  // Nothing for a table that is right as the frozen graph declares it.
  absl::StatusOr<std::vector<Tensor>> ReadTable(const Session& session, const Node& table,
                                                const std::vector<Name>& fetches) const {
    const auto refuse = [&](const char* reason) {
      return WithContext(graph_.source(),
                         InvalidArgument("%s: %s, so it cannot be frozen",
                                         DescribeNode(table.name, table.op), reason));
    };
    const auto fills = [&](const Node* node) { return FillsTable(graph_, ops_, *node, table); };
    const auto removes = [&](const Node* node) {
      return TraitsOf(ops_, node->op).state == StateRole::kRemovesKeys;
    };
    const bool is_mutable = TraitsOf(ops_, table.op).state == StateRole::kDeclaresMutableTable;
    SLUICE_ASSIGN_OR_RETURN(std::vector<Tensor> pairs, session.Run({}, fetches));
    if (pairs.front().size() > 0) {
      // It would be filled again whenever it has become empty.
      if (is_mutable &&
          (std::ranges::any_of(needed_, removes) || std::ranges::any_of(needed_, fills))) {
        return refuse("the graph may take keys out of the table");
      }
      return pairs;
    }
    if (is_mutable || std::ranges::any_of(needed_, fills)) return std::vector<Tensor>();

    // Only a SavedModel says which node to run first.
    const auto initializer =
        std::ranges::find_if(graph_.nodes(), [&](const Node& node) { return fills(&node); });
    if (initializer == graph_.nodes().end()) return refuse("no node fills the table");
    SLUICE_RETURN_IF_ERROR(session.Run({}, {}, {initializer->name}));
    return session.Run({}, fetches);
  }

  const Graph& graph_;
  const OpRegistry& ops_;
  std::vector<const Node*> needed_;
};

class Freezer {
 public:
  Freezer(const Graph& graph, const OpRegistry& ops, Contents contents)
      : graph_(graph), ops_(ops), contents_(std::move(contents)) {}

  absl::StatusOr<Graph> Run(absl::Span<const LinkedNode> needed) && {
    for (const LinkedNode& linked : needed) {
      const Node& node = graph_.nodes()[linked.index];
      SLUICE_RETURN_IF_ERROR(WithContext(DescribeNode(node.name, node.op), Add(linked, node)));
    }
    // To run the model's initialiser spares the first request the filling of the tables.
    const std::string init_node = TensorName::Parse(GraphAccess::Model(graph_).init_node).node;
    if (!fillers_.empty() && !init_node.empty() && frozen_.Find(init_node) == nullptr) {
      Node fill_all = {.name = init_node, .op = "NoOp"};
      for (const auto& [table, filler] : fillers_) fill_all.control_inputs.push_back(filler);
      SLUICE_RETURN_IF_ERROR(frozen_.AddNode(std::move(fill_all)));
    }
    return std::move(frozen_);
  }

 private:
  absl::Status Add(const LinkedNode& linked, Node node) {
    // Other annotations may name lost nodes, or describe handles.
    node.attrs = WithOnlyGradientAnnotations(node.attrs);
    for (const Endpoint input : linked.inputs) {
      const auto filler = fillers_.find(input.node);
      if (filler != fillers_.end()) node.control_inputs.push_back(filler->second);
    }
    const OpTraits traits = TraitsOf(ops_, node.op);
    const auto content = contents_.find(node.name);
    if (content != contents_.end() && traits.declares_table()) {
      const std::vector<Tensor>& pairs = content->second;
      SLUICE_ASSIGN_OR_RETURN(fillers_[linked.index],
                              AddTableFiller(node, pairs[0], pairs[1],
                                             FreshScope(graph_, node.name + "/fill"), frozen_));
    } else if (content != contents_.end()) {
      const Tensor& value = content->second.front();
      if (traits.state == StateRole::kDeclaresResource)
        was_handle_[{linked.index, 0}] = value.dtype();
      node.op = "Const";
      node.attrs = {{"dtype", value.dtype()}, {"value", value}};
    } else if (traits.flow != FlowRole::kNone || node.op == "RefIdentity") {
      node.op = std::string(absl::StripPrefix(node.op, "Ref"));
    } else if (const OpDef* op = ops_.Find(node.op);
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
    const OpTraits traits = TraitsOf(ops_, node.op);
    if (node.op == "IdentityN") {
      auto types = node.attrs.get<std::vector<DType>>("T");
      if (input.index < std::ssize(types)) types[input.index] = dtype;
      node.attrs.Set("T", std::move(types));
      was_handle_[input] = dtype;
    } else if (traits.is_identity || traits.flow != FlowRole::kNone) {
      node.attrs.Set("T", dtype);
      was_handle_[{input.node, 0}] = dtype;
      if (traits.flow == FlowRole::kSwitch) was_handle_[{input.node, 1}] = dtype;
    } else if (traits.state == StateRole::kReadsWhole) {
      node.op = "Identity";
      node.attrs = {{"T", dtype}};
    } else if (node.op == "VariableShape") {
      node.op = "Shape";
      node.attrs.Set("T", dtype);
    } else if (traits.state == StateRole::kReadsPart) {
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

  const Graph& graph_;
  const OpRegistry& ops_;
  const Contents contents_;
  Graph frozen_;
  absl::flat_hash_map<Endpoint, DType> was_handle_;  // With the dtype that it has now.
  std::map<int, std::string> fillers_;               // By the position of the table's node.
};

absl::StatusOr<std::vector<LinkedNode>> Needed(const Graph& graph,
                                               absl::Span<const std::string> outputs) {
  std::vector<int> roots;
  for (const std::string& output : outputs) {
    SLUICE_ASSIGN_OR_RETURN(roots.emplace_back(),
                            FindNode(graph, TensorName::Parse(output).node, "freeze"));
  }
  return Prune(graph, roots);
}

absl::StatusOr<Graph> FreezeModel(Graph model, const FreezeOptions& options) {
  const OpRegistry& ops = options.session.ops != nullptr ? *options.session.ops : GlobalOps();
  {
    const ScopedMemoryLimit of_functions(options.session.memory_limit);
    model = Lower(std::move(model), ops, Loops::kLower);
  }
  SLUICE_ASSIGN_OR_RETURN(const std::vector<LinkedNode> needed,
                          WithContext(model.source(), Needed(model, options.outputs)));
  SLUICE_ASSIGN_OR_RETURN(Contents contents, ContentReader(model, ops, needed).Read(options));
  return WithContext(model.source(), Freezer(model, ops, std::move(contents)).Run(needed));
}

}  // namespace
}  // namespace internal

absl::StatusOr<Graph> Freeze(Graph model, const FreezeOptions& options) {
  return internal::CatchExceptions(
      [&] { return internal::FreezeModel(std::move(model), options); });
}

}  // namespace sluice
