#include "bindings/c/graph/graph.h"

#include <algorithm>
#include <functional>
#include <queue>
#include <utility>

#include <absl/cleanup/cleanup.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <google/protobuf/util/message_differencer.h>

#include "bindings/c/graph/signatures.h"
#include "bindings/c/values/attrs.h"
#include "bindings/c/values/status.h"
#include "core/flow/roles.h"
#include "core/graph/graph_access.h"
#include "core/wire/compact_tensor.h"
#include "core/words.h"

namespace sluice::c_api {
namespace {

using internal::DescribeNode;
using internal::Quoted;

constexpr int kGraphDefVersion = 2129;  // That of TensorFlow 2.19.
constexpr int kMostOutputs = 1 << 16;

// A loop's Merge comes before the NextIteration that it reads.
bool IsBackEdge(const Node& from, const Node& to) {
  const auto role = [](const Node& node) { return internal::TraitsOf(GlobalOps(), node.op).flow; };
  return role(to) == internal::FlowRole::kMerge && role(from) == internal::FlowRole::kNextIteration;
}

// Each node comes after its inputs, and otherwise as early as it can, as in TensorFlow.
absl::StatusOr<std::vector<int>> OrderOf(const Graph& graph) {
  const std::vector<Node>& nodes = graph.nodes();
  std::vector<int> waiting_for(nodes.size());
  std::vector<std::vector<int>> followers(nodes.size());
  std::priority_queue<int, std::vector<int>, std::greater<>> ready;
  for (int id = 0; id < std::ssize(nodes); ++id) {
    const auto wait_for = [&](const std::string& name) {
      const std::optional<int> source = graph.IndexOf(name);
      if (!source || IsBackEdge(nodes[*source], nodes[id])) return;
      followers[*source].push_back(id);
      ++waiting_for[id];
    };
    for (const TensorName& input : nodes[id].inputs) wait_for(input.node);
    std::ranges::for_each(nodes[id].control_inputs, wait_for);
    if (waiting_for[id] == 0) ready.push(id);
  }
  std::vector<int> order;
  while (!ready.empty()) {
    order.push_back(ready.top());
    ready.pop();
    for (const int follower : followers[order.back()]) {
      if (--waiting_for[follower] == 0) ready.push(follower);
    }
  }
  if (order.size() == nodes.size()) return order;
  const Node& stuck = nodes[std::ranges::max_element(waiting_for) - waiting_for.begin()];
  return InvalidArgument("%s is on a cycle, or after one", DescribeNode(stuck.name, stuck.op));
}

// Such as a placeholder for the attr of a function.
bool HasUnreadableAttr(const Node& node) {
  return std::ranges::any_of(node.attrs, [](const Attrs::Entry& attr) {
    return attr.second.get_if<internal::OpaqueAttr>() != nullptr &&
           !internal::CompactTensor::In(attr.second);
  });
}

// TensorFlow writes down what it has inferred, which for a call is more than its op can tell.
void MergeRecordedShapes(TF_Operation& operation) {
  const auto* const shapes =
      operation.node.attrs.get_if<std::vector<PartialShape>>("_output_shapes");
  internal::TypedNode& typed = operation.typed;
  for (size_t i = 0; shapes != nullptr && i < std::min(shapes->size(), typed.outputs.size()); ++i) {
    if (typed.output_ports[i].dtype == DType::kResource) continue;
    PartialShape& shape = typed.outputs[i].shape;
    shape = Merge(shape, (*shapes)[i]).value_or(shape);
  }
}

// An operation that is not bound has as many outputs as are read, and at least one.
void EnsureOutput(TF_Operation& operation, int index) {
  internal::TypedNode& typed = operation.typed;
  if (index < typed.num_outputs()) return;
  typed.output_ports.resize(index + 1, {.arg = nullptr, .dtype = DType::kInvalid});
  typed.outputs.resize(index + 1);
}

// In Sluice, the shape of a handle is that of its variable.
PartialShape ShapeOf(TF_Output output) {
  if (DTypeOf(output) == DType::kResource) return {};
  return output.oper->typed.outputs[output.index].shape;
}

}  // namespace

absl::Status CheckNodeName(const std::string& name) {
  if (!name.empty() && name.front() != '^' && !absl::StrContains(name, ':'))
    return absl::OkStatus();
  return InvalidArgument(
      "%s cannot be a name, which must not be empty, start with ^ or have a colon", Quoted(name));
}

absl::Status AddFunction(const std::shared_ptr<const internal::Function>& function,
                         internal::FunctionLibrary& library) {
  const std::string& name = function->def().signature().name();
  if (GlobalOps().Find(name) != nullptr) {
    return InvalidArgument("a function cannot be named %s, as an op is", Quoted(name));
  }
  std::shared_ptr<const internal::Function>& kept =
      library.try_emplace(name, function).first->second;
  if (kept == function) return absl::OkStatus();
  if (!google::protobuf::util::MessageDifferencer::Equals(kept->def(), function->def())) {
    return InvalidArgument("another function is named %s already", Quoted(name));
  }
  if (kept->gradient().empty()) kept = function;
  if (function->gradient().empty() || function->gradient() == kept->gradient())
    return absl::OkStatus();
  return InvalidArgument("function %s has the gradient %s already", Quoted(name),
                         Quoted(kept->gradient()));
}

extern "C" {

TF_Graph* TF_NewGraph() {
  const auto graph = std::make_shared<TF_Graph>();
  graph->self = graph->callers_share = graph;
  graph->versions.set_producer(kGraphDefVersion);
  return graph.get();
}

void TF_DeleteGraph(TF_Graph* graph) {
  if (graph != nullptr) std::exchange(graph->callers_share, nullptr).reset();
}

TF_Operation* TF_GraphOperationByName(TF_Graph* graph, const char* name) {
  const std::scoped_lock lock(graph->mutex);
  return graph->Find(name);
}

TF_Operation* TF_GraphNextOperation(TF_Graph* graph, size_t* position) {
  const std::scoped_lock lock(graph->mutex);
  return *position < graph->size() ? &(*graph)[(*position)++] : nullptr;
}

int TF_GraphGetTensorNumDims(TF_Graph* graph, TF_Output output, TF_Status* status) {
  return ReportOr(-1, status, [&]() -> absl::StatusOr<int> {
    const std::scoped_lock lock(graph->mutex);
    SLUICE_RETURN_IF_ERROR(graph->NameOf(output));
    const PartialShape shape = ShapeOf(output);
    return shape.has_rank() ? shape.rank() : -1;
  });
}

void TF_GraphGetTensorShape(TF_Graph* graph, TF_Output output, int64_t* dims, int num_dims,
                            TF_Status* status) {
  Report(status, [&]() -> absl::Status {
    const std::scoped_lock lock(graph->mutex);
    SLUICE_ASSIGN_OR_RETURN(const TensorName name, graph->NameOf(output));
    const PartialShape shape = ShapeOf(output);
    if (num_dims != (shape.has_rank() ? shape.rank() : -1)) {
      return InvalidArgument("%s has the shape %s, and so not %d axes", Quoted(name.ToString()),
                             shape, num_dims);
    }
    std::ranges::copy(shape.dims(), dims);
    return absl::OkStatus();
  });
}

void TF_GraphSetTensorShape(TF_Graph* graph, TF_Output output, const int64_t* dims, int num_dims,
                            TF_Status* status) {
  Report(status, [&]() -> absl::Status {
    const std::scoped_lock lock(graph->mutex);
    SLUICE_ASSIGN_OR_RETURN(const TensorName name, graph->NameOf(output));
    const PartialShape given = PartialShapeOf(dims, num_dims);
    const std::optional<PartialShape> merged = Merge(ShapeOf(output), given);
    if (!merged || given.rank() > kMaxRank ||
        std::ranges::any_of(given.dims(), [](Dim dim) { return dim < kUnknownDim; })) {
      return InvalidArgument("%s has the shape %s, which cannot be %s", Quoted(name.ToString()),
                             ShapeOf(output), given);
    }
    if (DTypeOf(output) != DType::kResource)
      output.oper->typed.outputs[output.index].shape = *merged;
    return absl::OkStatus();
  });
}

}  // extern "C"
}  // namespace sluice::c_api

absl::Status TF_Graph::Add(sluice::Graph more, Faults faults) {
  const size_t old_size = size();
  std::optional<sluice::internal::FunctionLibrary> old_functions;
  if (!sluice::internal::GraphAccess::Functions(more).empty()) old_functions = functions_;
  absl::Cleanup undo = [&] {
    for (; size() > old_size; operations_.pop_back()) by_name_.erase(operations_.back().node.name);
    if (old_functions) functions_ = *std::move(old_functions);
  };
  SLUICE_RETURN_IF_ERROR(Append(std::move(more), faults));
  std::move(undo).Cancel();
  for (size_t id = old_size; id < size(); ++id) Commit(operations_[id]);
  return absl::OkStatus();
}

absl::Status TF_Graph::Append(sluice::Graph more, Faults faults) {
  using sluice::internal::DescribeNode;
  using sluice::internal::GraphAccess;
  for (const auto& [name, function] : GraphAccess::Functions(more)) {
    SLUICE_RETURN_IF_ERROR(sluice::c_api::AddFunction(function, functions_));
  }
  SLUICE_ASSIGN_OR_RETURN(const std::vector<int> order, sluice::c_api::OrderOf(more));
  std::vector<sluice::Node> nodes = GraphAccess::TakeNodes(more);
  const size_t first = size();
  for (const int index : order) {
    sluice::Node& node = nodes[index];
    if (Find(node.name) != nullptr) {
      return sluice::InvalidArgument("%s: the name is taken", DescribeNode(node.name, node.op));
    }
    TF_Operation& added =
        operations_.emplace_back(TF_Operation{this, static_cast<int>(size()), std::move(node)});
    by_name_[added.node.name] = &added;
    const auto& remainders = GraphAccess::NodeRemainders(more);
    if (const auto rest = remainders.find(added.node.name); rest != remainders.end()) {
      added.remainder = rest->second;
    }
    // All are bound first, since a loop reads from further on.
    absl::StatusOr<sluice::internal::TypedNode> typed = sluice::c_api::Bind(added.node, functions_);
    if (typed.ok()) {
      added.typed = *std::move(typed);
      if (added.typed.op->name == added.node.op) added.node.attrs = added.typed.attrs;
    } else if (faults == Faults::kLeaveToRuns || absl::IsUnimplemented(typed.status()) ||
               sluice::c_api::HasUnreadableAttr(added.node)) {
      sluice::c_api::EnsureOutput(added, 0);
    } else {
      return sluice::WithContext(DescribeNode(added.node.name, added.node.op), typed.status());
    }
  }
  for (size_t id = first; id < size(); ++id) {
    TF_Operation& operation = operations_[id];
    const std::string context = DescribeNode(operation.node.name, operation.node.op);
    SLUICE_RETURN_IF_ERROR(sluice::WithContext(context, LookUpInputs(operation)));
    const absl::Status inferred = Infer(operation);
    if (!inferred.ok() && faults == Faults::kRefuse && !absl::IsUnimplemented(inferred)) {
      return sluice::WithContext(context, inferred);
    }
    sluice::c_api::MergeRecordedShapes(operation);
  }
  return absl::OkStatus();
}

absl::Status TF_Graph::LookUpInputs(TF_Operation& operation) const {
  const auto unknown = [](const std::string& input) {
    return sluice::InvalidArgument("its input %s is not in the graph",
                                   sluice::internal::Quoted(input));
  };
  for (const sluice::TensorName& input : operation.node.inputs) {
    TF_Operation* const source = Find(input.node);
    if (source == nullptr) return unknown(input.ToString());
    if (!source->is_bound() && input.index < sluice::c_api::kMostOutputs) {
      sluice::c_api::EnsureOutput(*source, input.index);
    }
    SLUICE_RETURN_IF_ERROR(NameOf({source, input.index}));
    operation.inputs.push_back({source, input.index});
  }
  for (const std::string& input : operation.node.control_inputs) {
    if (operation.control_inputs.emplace_back(Find(input)) == nullptr) return unknown(input);
  }
  return absl::OkStatus();
}

// Checks the inputs against the signature, and infers the shapes of the outputs.
absl::Status TF_Graph::Infer(TF_Operation& operation) const {
  const auto is_bound = [](TF_Output input) { return input.oper->is_bound(); };
  if (!operation.is_bound() || !std::ranges::all_of(operation.inputs, is_bound)) {
    return absl::OkStatus();
  }
  sluice::internal::TypedNode connected = operation.typed;
  for (int i = 0; i < std::ssize(operation.inputs); ++i) {
    const auto [source, index] = operation.inputs[i];
    if (source->id < operation.id) {
      connected.inputs.push_back({source->id, index});
    } else {
      connected.back_edges.push_back({i, source->node.name});
    }
  }
  SLUICE_RETURN_IF_ERROR(connected.Connect([&](int id) -> auto& { return operations_[id].typed; }));
  operation.typed.outputs = std::move(connected.outputs);
  return absl::OkStatus();
}

// Makes a new operation known to the others, once nothing can fail any more.
void TF_Graph::Commit(TF_Operation& operation) {
  for (int i = 0; i < std::ssize(operation.inputs); ++i) {
    const auto [source, index] = operation.inputs[i];
    source->consumers.resize(source->typed.num_outputs());
    source->consumers[index].push_back({&operation, i});
  }
  for (TF_Operation* source : operation.control_inputs)
    source->control_outputs.push_back(&operation);
  const std::string& name = operation.node.name;
  for (size_t end = name.find('/'); end != std::string::npos; end = name.find('/', end + 1)) {
    scopes_.insert(name.substr(0, end));
  }
}

absl::StatusOr<sluice::Graph> TF_Graph::From(size_t first) const {
  using sluice::internal::GraphAccess;
  sluice::Graph graph;
  for (size_t id = first; id < size(); ++id) {
    const TF_Operation& operation = operations_[id];
    SLUICE_RETURN_IF_ERROR(graph.AddNode(operation.node));
    if (operation.remainder.empty()) continue;
    GraphAccess::NodeRemainders(graph)[operation.node.name] = operation.remainder;
  }
  GraphAccess::Functions(graph) = functions_;
  return graph;
}

TF_Operation* TF_Graph::Find(absl::string_view name) const {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? nullptr : found->second;
}

std::string TF_Graph::FreeName(const std::string& name) const {
  std::string candidate = name;
  for (int suffix = 1; IsTaken(candidate); ++suffix) candidate = absl::StrCat(name, "_", suffix);
  return candidate;
}

absl::Status TF_Graph::Check(const TF_Operation* operation) const {
  if (operation == nullptr) return sluice::InvalidArgument("a TF_Operation is null");
  if (operation->graph == this) return absl::OkStatus();
  return sluice::InvalidArgument("%s belongs to another graph",
                                 sluice::internal::Quoted(operation->node.name));
}

absl::StatusOr<sluice::TensorName> TF_Graph::NameOf(TF_Output output) const {
  SLUICE_RETURN_IF_ERROR(Check(output.oper));
  const sluice::Node& node = output.oper->node;
  const int count = output.oper->typed.num_outputs();
  if (output.index >= 0 && output.index < count) return sluice::TensorName{node.name, output.index};
  return absl::OutOfRangeError(absl::StrFormat(
      "%s has %s, so there is no output %d", sluice::internal::DescribeNode(node.name, node.op),
      sluice::internal::CountOf(count, "output"), output.index));
}
