#include <pthread.h>

#include <random>
#include <thread>

#include "tests/test_kit.h"

namespace sluice::testing {
namespace {

// A random graph of sums and differences, where each node is a known multiple of the input.
struct RandomGraph {
  RandomGraph(uint32_t seed, int size) : input(Placeholder(builder, DType::kUInt32)) {
    std::mt19937 bits(seed);
    std::vector<std::pair<Output, uint32_t>> nodes = {{input, 1}};
    const auto pick = [&] {
      return nodes[nodes.size() - 1 - (bits() % std::min(nodes.size(), 8UL))];
    };
    for (int i = 0; i < size; ++i) {
      const auto [a, times_a] = pick();
      const auto [b, times_b] = pick();
      const auto after = builder.ControlDependencies({pick().first.operation()});
      nodes.push_back(bits() % 2 == 0 ? std::pair(a + b, times_a + times_b)
                                      : std::pair(a - b, times_a - times_b));
      if (bits() % 8 != 0 && i + 1 < size) continue;
      fetches.emplace_back(nodes.back().first);
      multiples.push_back(nodes.back().second);
    }
  }

  void Check(const Plan& plan, const Tensor& x) const {
    ASSERT_OK_AND_ASSIGN(const std::vector<Tensor> values, plan.Run({x}));
    for (size_t i = 0; i < multiples.size(); ++i) {
      Tensor expected = x;
      for (uint32_t& element : expected.mutable_values<uint32_t>()) element *= multiples[i];
      ASSERT_TRUE(values[i].values<uint32_t>() == expected.values<uint32_t>()) << fetches[i].text;
    }
  }

  absl::StatusOr<Plan> Compile(int threads) const {
    SLUICE_ASSIGN_OR_RETURN(const Session session, Session::Create(builder, {.threads = threads}));
    return session.Compile({.feeds = {input}, .fetches = fetches});
  }

  GraphBuilder builder;
  Output input;
  std::vector<Name> fetches;
  std::vector<uint32_t> multiples;
};

void OnASmallStack(std::function<void()> body) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 512 << 10);
  pthread_t thread = {};
  const auto run = [](void* function) -> void* {
    (*static_cast<std::function<void()>*>(function))();
    return nullptr;
  };
  ASSERT_EQ(pthread_create(&thread, &attributes, run, &body), 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
}

TEST(Executor, ComputesRandomGraphsInlineAndAsTasks) {
  // The large input makes steps costly, so that they are shared out.
  const std::array inputs = {Random<uint32_t>({70'000}, 0, 1e9), Random<uint32_t>({3}, 0, 1e9)};
  for (uint32_t seed = 0; seed < 8; ++seed) {
    const RandomGraph graph(seed, 40);
    ASSERT_OK_AND_ASSIGN(const Plan plan, graph.Compile(seed % 4 == 0 ? 1 : 4));
    for (int run = 0; run < 4; ++run) graph.Check(plan, inputs[run % 2]);
  }
}

TEST(Executor, RunsOnePlanFromManyThreads) {
  const RandomGraph graph(/*seed=*/9, 30);
  ASSERT_OK_AND_ASSIGN(const Plan plan, graph.Compile(2));
  std::vector<std::jthread> threads;
  for (Dim size = 1; size <= 4; ++size) {
    threads.emplace_back([&, x = Random<uint32_t>({size}, 0, 1e9)] {
      for (int run = 0; run < 100; ++run) graph.Check(plan, x);
    });
  }
}

TEST(Executor, RunsAChainTooDeepForRecursion) {
  const GraphBuilder graph;
  const Output x = Placeholder(graph, DType::kInt32, {});
  const Output one = Placeholder(graph, DType::kInt32, {});
  Output y = x;
  for (int i = 0; i < 20'000; ++i) y = y + one;
  // On this stack, a frame for each node would not fit.
  OnASmallStack([&] {
    for (const bool optimize : {false, true}) {
      EXPECT_THAT(
          Session::Create(graph, {.optimize = optimize})->Run({{x, Int(5)}, {one, Int(1)}}, {y}),
          IsOkAndHolds(ElementsAre(TensorEq(Int(20'005)))));
    }
  });
}

TEST(Executor, RecoversFromARunThatFailed) {
  const GraphBuilder graph;
  const Output x = Placeholder(graph, DType::kInt32);
  const Output y = graph.Named("ratio").AddOp("Div", {12, x}).output() + (x * 2);
  ASSERT_OK_AND_ASSIGN(const Session session, Session::Create(graph));
  EXPECT_THAT(session.Run({{x, Int(0)}}, {y}), FailsWith("node 'ratio' (Div): it divides"));
  EXPECT_THAT(session.Run({{x, Int(3)}}, {y}), IsOkAndHolds(ElementsAre(TensorEq(Int(10)))));
}

TEST(Executor, ChecksShapesAgainWhenTheyOrTheirValuesChange) {
  const GraphBuilder graph;
  const Output shape = Placeholder(graph, DType::kInt32);
  const Output y = Reshape(Zeros(graph, {6}), shape);
  ASSERT_OK_AND_ASSIGN(const Session session, Session::Create(graph));
  const auto run = [&](absl::Span<const int32_t> dims) {
    return session.Run({{shape, IntVector(dims)}}, {y});
  };
  EXPECT_EQ(run({2, 3}).value()[0].shape(), (Shape{2, 3}));
  EXPECT_EQ(run({3, 2}).value()[0].shape(), (Shape{3, 2}));
  EXPECT_THAT(run({3, 3}), FailsWith("do not fill"));
}

TEST(Executor, ReportsAWrongFeedAtTheFeed) {
  const GraphBuilder graph;
  const Output x = Placeholder(graph.Named("x"), DType::kFloat, {kUnknownDim, 2});
  const Output y = -x;
  ASSERT_OK_AND_ASSIGN(const Session session, Session::Create(graph));
  EXPECT_THAT(session.Run({{x, IntVector({1})}}, {y}),
              FailsWith("feed 'x:0': it was given int32[1], but takes float32[?,2]"));
  EXPECT_THAT(session.Run({}, {y}), FailsWith("node 'x' (Placeholder): the run needs it"));
}

}  // namespace
}  // namespace sluice::testing
