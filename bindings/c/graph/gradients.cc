// Gradients. A GraphBuilder takes them on a copy of the graph, and the nodes that they need come
// back. Those include what is inside calls and loops, which is thus computed a second time.
#include <algorithm>
#include <utility>

#include <absl/strings/str_cat.h>
#include <absl/strings/strip.h>

#include "bindings/c/graph/graph.h"
#include "bindings/c/values/attrs.h"
#include "bindings/c/values/status.h"
#include "core/flow/lower.h"
#include "core/graph/annotations.h"
#include "core/graph/graph_access.h"
#include "core/words.h"
#include "ops/training/backpropagate.h"
#include "sluice/ops.h"

namespace sluice::c_api {
namespace {

struct GradientRequest {
  std::string prefix;
  std::vector<TF_Output> ys;
  std::vector<TF_Output> xs;
  std::vector<TF_Output> seeds;  // Empty for ones.
};

absl::StatusOr<std::vector<Output>> FindAll(const TF_Graph& graph, const GraphBuilder& builder,
                                            absl::Span<const TF_Output> outputs) {
  std::vector<Output> found;
  for (const TF_Output output : outputs) {
    SLUICE_ASSIGN_OR_RETURN(const TensorName name, graph.NameOf(output));
    found.push_back(builder.FindOutput(name.ToString()));
  }
  SLUICE_RETURN_IF_ERROR(builder.status());
  return found;
}

absl::StatusOr<std::vector<TensorName>> Differentiate(const TF_Graph& graph,
                                                      const GraphBuilder& builder,
                                                      const GradientRequest& request) {
  SLUICE_ASSIGN_OR_RETURN(const std::vector<Output> ys, FindAll(graph, builder, request.ys));
  SLUICE_ASSIGN_OR_RETURN(const std::vector<Output> xs, FindAll(graph, builder, request.xs));
  SLUICE_ASSIGN_OR_RETURN(std::vector<Output> seeds, FindAll(graph, builder, request.seeds));
  const auto scope = builder.NameScope(request.prefix);
  for (size_t i = seeds.size(); i < ys.size(); ++i)
    seeds.push_back(AddOp("OnesLike", {ys[i]}).output());
  const Gradients gradients = internal::Backpropagate(ys, seeds, xs);
  SLUICE_RETURN_IF_ERROR(builder.status());
  std::vector<TensorName> results;
  for (size_t i = 0; i < xs.size(); ++i) {
    if (!gradients[i].exists()) {
      return InvalidArgument("%s %s", internal::Quoted(xs[i].name()),
                             WhyNoGradient(xs[i], ys.front()));
    }
    results.push_back(TensorName::Parse(ToDense(gradients[i], xs[i]).name()));
  }
  return results;
}

// Any other node gets a new name, or is left out.
void KeepColocationsWithin(const TF_Graph& graph, Attrs& attrs) {
  namespace annotation = internal::annotation;
  auto entries = attrs.get<std::vector<std::string>>(annotation::kColocations);
  const size_t dropped = std::erase_if(entries, [&](const std::string& entry) {
    return graph.Find(absl::StripPrefix(entry, annotation::kColocationPrefix)) == nullptr;
  });
  if (dropped > 0) attrs.Set(annotation::kColocations, std::move(entries));
}

// The nodes of `built` that `results` need and `graph` lacks, all named under the prefix. The
// results get the new names too.
absl::StatusOr<Graph> NewPart(const TF_Graph& graph, const Graph& built, const std::string& prefix,
                              std::vector<TensorName>& results) {
  std::vector<const Node*> to_copy;
  absl::flat_hash_set<std::string> seen;
  const auto take = [&](std::string& name) {
    if (graph.Find(name) != nullptr) return;
    if (seen.insert(name).second) to_copy.push_back(built.Find(name));
    if (!name.starts_with(prefix + "/")) name = absl::StrCat(prefix, "/forward/", name);
  };
  for (TensorName& result : results) take(result.node);
  std::vector<Node> nodes;
  while (nodes.size() < to_copy.size()) {
    Node node = *to_copy[nodes.size()];
    take(node.name);
    for (TensorName& input : node.inputs) take(input.node);
    std::ranges::for_each(node.control_inputs, take);
    KeepColocationsWithin(graph, node.attrs);
    nodes.push_back(std::move(node));
  }
  SLUICE_ASSIGN_OR_RETURN(Graph part, internal::GraphAccess::FromNodes(std::move(nodes)));
  internal::GraphAccess::Functions(part) = internal::GraphAccess::Functions(built);
  return part;
}

// A copy must compute what its original does, and change nothing.
absl::Status CheckCanRepeat(const Graph& part) {
  const Graph lowered = internal::Lower(part, GlobalOps(), internal::Loops::kLower);
  for (const Node& node : lowered.nodes()) {
    const internal::OpDef* const op = GlobalOps().Find(node.op);
    if (op == nullptr) continue;
    const bool is_random = op->is_stateful && op->FindAttr("seed") != nullptr;
    if (is_random || op->traits.writes_variables() ||
        op->traits.data == internal::DataRole::kTakes) {
      return Unimplemented(
          "the gradient would run %s a second time, since that is inside a call or a loop. Take "
          "the "
          "gradient inside the function, or from C++ or Python.",
          internal::DescribeNode(node.name, node.op));
    }
  }
  return absl::OkStatus();
}

absl::Status AddGradientNodes(TF_Graph& graph, const GradientRequest& request,
                              TF_Output* gradients) {
  if (request.ys.empty()) return InvalidArgument("there is nothing to take the gradient of");
  SLUICE_ASSIGN_OR_RETURN(Graph copy, graph.From(0));
  const GraphBuilder builder(std::move(copy));
  SLUICE_ASSIGN_OR_RETURN(std::vector<TensorName> results, Differentiate(graph, builder, request));
  SLUICE_ASSIGN_OR_RETURN(const Graph built, builder.Build());
  SLUICE_ASSIGN_OR_RETURN(Graph part, NewPart(graph, built, request.prefix, results));
  SLUICE_RETURN_IF_ERROR(CheckCanRepeat(part));
  SLUICE_RETURN_IF_ERROR(graph.Add(std::move(part)));
  for (const TensorName& result : results) *gradients++ = {graph.Find(result.node), result.index};
  return absl::OkStatus();
}

}  // namespace

extern "C" {

void TF_AddGradients(TF_Graph* graph, TF_Output* y, int ny, TF_Output* x, int nx, TF_Output* dx,
                     TF_Status* status, TF_Output* dy) {
  TF_AddGradientsWithPrefix(graph, nullptr, y, ny, x, nx, dx, status, dy);
}

void TF_AddGradientsWithPrefix(TF_Graph* graph, const char* prefix, TF_Output* y, int ny,
                               TF_Output* x, int nx, TF_Output* dx, TF_Status* status,
                               TF_Output* dy) {
  Report(status, [&]() -> absl::Status {
    const std::scoped_lock lock(graph->mutex);
    const GradientRequest request = {
        .prefix = prefix != nullptr ? prefix : graph->FreeName("gradients"),
        .ys = ListOf<TF_Output>(y, ny),
        .xs = ListOf<TF_Output>(x, nx),
        .seeds = ListOf<TF_Output>(dx, dx != nullptr ? ny : 0)};
    SLUICE_RETURN_IF_ERROR(CheckNodeName(request.prefix));
    if (graph->IsTaken(request.prefix)) {
      return InvalidArgument("the prefix %s is taken", internal::Quoted(request.prefix));
    }
    return AddGradientNodes(*graph, request, dy);
  });
}

}  // extern "C"
}  // namespace sluice::c_api
