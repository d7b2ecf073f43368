#include <algorithm>
#include <set>

#include "core/memory/memory_budget.h"
#include "core/registry/op_def.h"
#include "sluice/gradients.h"
#include "sluice/graph_io.h"
#include "sluice/inspect.h"
#include "tests/fuzz/targets.h"
#include "tests/test_kit.h"

namespace sluice::testing {
namespace {

using FedValues = std::vector<std::pair<Name, Tensor>>;

constexpr size_t kMostEnds = 3;

// A placeholder may bring its value as an attr, which shape functions and passes do not see.
Tensor ValueFor(const Node& placeholder) {
  if (const auto* value = placeholder.attrs.get_if<Tensor>("value")) return *value;
  Dims dims = placeholder.attrs.get<PartialShape>("shape").dims();
  std::ranges::replace(dims, kUnknownDim, 2);
  const Shape shape(dims);
  if (!shape.is_valid() || shape.num_elements() > kFuzzMemoryLimit) return {};
  const auto dtype = placeholder.attrs.get<DType>("dtype");
  if (placeholder.name.ends_with("starts")) return IntVector({0, 1, 2});  // Paddle's sequences.
  return Tensor::Zeros(dtype, shape).value_or(Tensor());
}

FedValues FeedsFor(const Graph& graph) {
  FedValues feeds;
  for (const Node& node : graph.nodes()) {
    if (node.op == "Placeholder") feeds.emplace_back(node.name, ValueFor(node));
  }
  return feeds;
}

// The last few nodes that nothing reads.
std::vector<const Node*> EndsOf(const Graph& graph) {
  std::set<std::string> read;
  for (const Node& node : graph.nodes()) {
    for (const TensorName& input : node.inputs) read.insert(input.node);
    read.insert(node.control_inputs.begin(), node.control_inputs.end());
  }
  std::vector<const Node*> ends;
  for (const Node& node : graph.nodes()) {
    if (!read.contains(node.name)) ends.push_back(&node);
  }
  ends.erase(ends.begin(), ends.end() - std::min(ends.size(), kMostEnds));
  return ends;
}

SessionOptions Confined(bool optimize) {
  return {.threads = 1,
          .cpu_devices = 2,
          .soft_placement = true,
          .optimize = optimize,
          .memory_limit = kFuzzMemoryLimit,
          .timeout = std::chrono::milliseconds(200),
          .on_warning = [](absl::string_view /*warning*/) {}};
}

absl::Status RunEnd(const Session& session, const FedValues& feeds, const Node& end) {
  const internal::OpDef* op = GlobalOps().Find(end.op);
  if (op != nullptr && op->outputs.empty()) return session.Run(feeds, {}, {end.name}).status();
  SLUICE_ASSIGN_OR_RETURN(const std::vector<Tensor> fetches, session.Run(feeds, {end.name}));
  return fetches[0].ToString(10).empty() ? absl::InternalError("it prints nothing")
                                         : absl::OkStatus();
}

absl::Status Differentiate(const Graph& model, const FedValues& feeds, const Node& end) {
  const internal::ScopedMemoryLimit of_the_builder(kFuzzMemoryLimit);
  const GraphBuilder graph(model);
  const Output y = graph.FindOutput(end.name);
  std::vector<Output> xs;
  for (const Node& node : model.nodes()) {
    if (node.inputs.empty() && IsFloating(node.attrs.get<DType>("dtype"))) {
      xs.push_back(graph.FindOutput(node.name));
    }
  }
  std::vector<Name> fetches;
  for (const Gradient& gradient : AddGradients(y, xs)) {
    if (gradient.exists()) fetches.emplace_back(gradient.values);
  }
  SLUICE_ASSIGN_OR_RETURN(const Session session, Session::Create(graph, Confined(false)));
  return session.Run(feeds, fetches).status();
}

}  // namespace

absl::Status ExerciseModel(const std::string& input) {
  const LoadOptions limited = {.memory_limit = kFuzzMemoryLimit};
  SLUICE_ASSIGN_OR_RETURN(const Graph graph, ParseGraph(input, limited));
  absl::Status fault;
  const auto note = [&](const absl::Status& status) {
    if (absl::IsInternal(status)) fault.Update(status);
    return status.ok();
  };
  if (const auto model = Inspection::Of(graph, {.load = limited}); note(model.status())) {
    model->PrintSummary({.full = true});
    model->PrintLint({});
  }
  const FedValues feeds = FeedsFor(graph);
  const Node* sound_end = nullptr;
  for (const bool optimize : {false, true}) {
    const absl::StatusOr<Session> session = Session::Create(graph, Confined(optimize));
    if (!note(session.status())) break;
    if (graph.Find("init") != nullptr) note(session->Run({}, {}, {"init"}).status());
    for (const Node* end : EndsOf(graph)) {
      if (note(RunEnd(*session, feeds, *end))) sound_end = end;
    }
  }
  if (sound_end != nullptr) note(Differentiate(graph, feeds, *sound_end));
  return fault;
}

}  // namespace sluice::testing
