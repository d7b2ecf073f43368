// Runs a graph with the passes and without, and lists the ops that ran.
#pragma once

#include "session/session_access.h"
#include "tests/test_kit.h"

namespace sluice::testing {

using ::testing::Contains;

struct Listing {
  Tensor value;
  std::vector<std::string> ops;  // That ran, but for constants and identities.
};

inline Listing RunAndList(const internal::CompiledRun& run, absl::Span<const Tensor> feeds) {
  internal::TracedRun traced;
  Listing outcome = {.value = run.Run(feeds, &traced).value().front(), .ops = {}};
  for (const internal::Trace::Event& event : traced.trace.events()) {
    const std::string& op = traced.program->graph().nodes[event.step].op->name;
    if (op != "Const" && op != "Identity") outcome.ops.push_back(op);
  }
  return outcome;
}

class Passes : public ::testing::Test {
 protected:
  // A placeholder whose first size the graph does not know.
  Output Fed(const Shape& shape) {
    Dims dims = shape.dims();
    dims.front() = kUnknownDim;
    Output x = Placeholder(graph, DType::kFloat, PartialShape(dims));
    feed_names.emplace_back(x);
    feeds.push_back(Random<float>(shape));
    return x;
  }
  Output Weights(const Shape& shape, double least = -1) const {
    return Const(graph, Random<float>(shape, least));
  }

  const internal::CompiledRun& Compile(const Output& y, bool optimize = true) {
    session = Session::Create(graph, {.threads = 1, .optimize = optimize}).value();
    plan = session->Compile({.feeds = feed_names, .fetches = {y}}).value();
    return internal::SessionAccess::RunOf(*plan);
  }
  void RunTarget(const Operation& target) const {
    EXPECT_THAT(session->Run({}, {}, {target}), IsOk());
  }

  // Checks the value too.
  std::vector<std::string> OpsRunFor(const Output& y) {
    const Tensor expected = RunAndList(Compile(y, /*optimize=*/false), feeds).value;
    const Listing outcome = RunAndList(Compile(y), feeds);
    EXPECT_THAT(outcome.value, TensorNear(expected, {.absolute = 1e-5}));
    return outcome.ops;
  }

  const GraphBuilder graph;
  std::vector<Name> feed_names;
  std::vector<Tensor> feeds;
  std::optional<Session> session;
  std::optional<Plan> plan;
};

}  // namespace sluice::testing
