// How the time to place a graph grows with its size. docs/placement.md has the results.

#include <cstdint>
#include <string>
#include <vector>

#include <absl/strings/str_cat.h>
#include <benchmark/benchmark.h>

#include "core/typed/resolve.h"
#include "placer/balanced/balanced_placer.h"

namespace sluice::internal {
namespace {

// Layers of five nodes that bring every rule into play: requests, reference edges, both heuristics,
// and one `_class` group that runs through the whole graph.
Graph Layers(int64_t num_nodes) {
  Graph graph;
  const auto add = [&](Node node) { graph.AddNode(std::move(node)).IgnoreError(); };
  const Attrs of_floats = {{"T", DType::kFloat}};
  for (int64_t layer = 0; layer < num_nodes / 5; ++layer) {
    const auto name = [&](const char* part, int back = 0) {
      return absl::StrCat("layer_", layer - back, "/", part);
    };
    const std::string previous = layer == 0 ? name("one") : name("sum", 1);
    Attrs colocated = of_floats;
    colocated.Set("_class", std::vector{"loc:@" + previous});
    add({.name = name("one"),
         .op = "Const",
         .attrs = {{"dtype", DType::kFloat}, {"value", Tensor::Scalar(1.0F)}}});
    add({.name = name("v"),
         .op = "VariableV2",
         .device = absl::StrCat("/cpu:", layer % 4),
         .attrs = {{"dtype", DType::kFloat}, {"shape", PartialShape()}}});
    add({name("set"), "Assign", {{name("v")}, {name("one")}}, {}, "", of_floats});
    add({name("sum"), "Add", {{previous}, {name("set")}}, {}, "", colocated});
    add({name("shape"), "Shape", {{name("set")}}, {}, "", of_floats});
  }
  return graph;
}

enum class Work : uint8_t { kSimple, kBalanced, kCheckAndSimple };

void Place(benchmark::State& state, Work work) {
  const Graph graph = Layers(state.range(0));
  Request request;
  for (const Node& node : graph.nodes()) request.targets.push_back(node.name);
  const auto check = [&] { return Resolve(graph, request, GlobalOps()).value(); };
  const std::vector<PlacerDevice> devices = CpuDevices(4, GlobalKernels()).value();
  TypedGraph typed = check();
  for ([[maybe_unused]] const auto iteration : state) {
    if (work == Work::kCheckAndSimple) typed = check();
    const Constraints constraints = Constraints::Of(typed, devices).value();
    Placement placement = PlaceSimply(constraints);
    if (work == Work::kBalanced) placement = PlaceBalanced(constraints, Costs(typed), placement);
    benchmark::DoNotOptimize(placement);
  }
}

void Sizes(benchmark::internal::Benchmark* runs) {
  runs->Arg(100'000)->Arg(1'000'000)->Unit(benchmark::kMillisecond);
}

BENCHMARK_CAPTURE(Place, simple, Work::kSimple)->Apply(Sizes);
BENCHMARK_CAPTURE(Place, balanced, Work::kBalanced)->Apply(Sizes);
BENCHMARK_CAPTURE(Place, check_and_simple, Work::kCheckAndSimple)->Apply(Sizes);

}  // namespace
}  // namespace sluice::internal
