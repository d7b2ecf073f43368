#include <random>

#include "placer/devices/tasks.h"
#include "sluice/graph_io.h"
#include "tests/flow/loops.h"
#include "tests/saved_model.h"
#include "tests/session/random_graph.h"
#include "tests/session/tasks.h"

namespace sluice::testing {
namespace {

SessionOptions Spread(const Cluster& cluster, int threads = 1) {
  return {.threads = threads, .cluster = &cluster};
}
SessionOptions Replicated(const Cluster& cluster) {
  return {.threads = 1, .cluster = &cluster, .replicate = true};
}

Output On(const std::string& task, const Output& x) {
  const auto scope = x.graph().DeviceScope(task);
  return Identity(x.graph(), x);
}

TEST(Cluster, RandomPlacementsOfRandomGraphsGiveTheValuesOfOneProcess) {
  const Tensor x = Random<float>(RandomGraph::shape());
  OnEachTask([&](const Cluster& cluster) {
    for (uint32_t seed = 0; seed < 4; ++seed) {
      SCOPED_TRACE(seed);
      std::vector<std::string> requests = cluster.tasks();
      for (const std::string& task : cluster.tasks()) requests.push_back(task + "/cpu:1");
      const RandomGraph graph(seed, requests);
      SessionOptions options = Spread(cluster, /*threads=*/1 + static_cast<int>(seed % 2));
      options.cpu_devices = 2;
      ASSERT_OK_AND_ASSIGN(const auto expected,
                           graph.Run(x, {.threads = 1, .clear_devices = true}));
      ASSERT_OK_AND_ASSIGN(const auto actual, graph.Run(x, options));
      for (size_t i = 0; i < expected.size(); ++i) ASSERT_THAT(actual[i], TensorEq(expected[i]));
    }
  });
}

TEST(Cluster, NestedLoopsRunHoweverTheirNodesAreDealtOut) {
  OnEachTask([](const Cluster& cluster) {
    for (uint32_t seed = 0; seed < 12; ++seed) {
      SCOPED_TRACE(seed);
      std::mt19937 bits(seed);
      const Graph loops = NestedLoops();
      std::vector<Node> nodes(loops.nodes().begin(), loops.nodes().end());
      // From all nodes to a few leave the first task.
      for (Node& node : nodes) {
        node.device = cluster.tasks()[bits() % (1 + seed) == 0 ? bits() % cluster.size() : 0];
      }
      SessionOptions options = Spread(cluster);
      options.optimize = seed % 3 != 0;
      ASSERT_OK_AND_ASSIGN(const Session session, Session::Create(GraphOf(nodes), options));
      for (const auto& [limit, result] : {std::pair(5.0F, 8.0F), {0.0F, 1.0F}}) {
        EXPECT_THAT(session.Run({{"limit", Tensor::Scalar(limit)}}, {"outer/exit"}),
                    IsOkAndHolds(ElementsAre(TensorEq(Tensor::Scalar(result)))));
      }
    }
  });
}

TEST(Cluster, StringsAndEmptyAndLargeTensorsCross) {
  const std::vector<Tensor> values = {Tensor::Of<std::string>({3, 1}, {"a", "", {"b\0c", 3}}),
                                      Floats({0, 2}, {}), Random<double>({300, 300})};
  OnEachTask([&](const Cluster& cluster) {
    for (const Tensor& value : values) {
      const GraphBuilder graph;
      const Output x = Placeholder(graph, value.dtype());
      const Output y = On(cluster.tasks().back(), On(cluster.tasks().front(), x));
      EXPECT_THAT(Session::Create(graph, Spread(cluster))->Run({{x, value}}, {y}),
                  IsOkAndHolds(ElementsAre(TensorEq(value))));
    }
  });
}

TEST(Cluster, AnErrorOnOneTaskEndsTheStepOnAllAndTheNextOneRuns) {
  OnEachTask([](const Cluster& cluster) {
    const GraphBuilder graph;
    const Output index = Placeholder(graph, DType::kInt32, {});
    Output found;
    {
      const auto scope = graph.DeviceScope(cluster.tasks()[1]);
      found = Gather(Const(graph, IntVector({7, 8})), index);
    }
    const Output y = On(cluster.tasks()[0], found);
    ASSERT_OK_AND_ASSIGN(const Session session, Session::Create(graph, Spread(cluster)));
    EXPECT_THAT(session.Run({{index, Int(5)}}, {y}),
                FailsWith("rank 1 (/job:worker/replica:0/task:1): node '" + found.name()));
    EXPECT_THAT(session.Run({{index, cluster.rank() == 0 ? Tensor::Scalar(1.0F) : Int(1)}}, {y}),
                AllOf(FailsWith("rank 0"), FailsWith("it was given float32")));
    EXPECT_THAT(session.Run({{index, Int(1)}}, {y}), IsOkAndHolds(ElementsAre(TensorEq(Int(8)))));
    EXPECT_THAT(session.Compile({.fetches = {cluster.rank() == 0 ? index : found}}), Not(IsOk()));
    EXPECT_THAT(
        session.Compile({.feeds = {index}, .fetches = {cluster.rank() == 0 ? index : found}}),
        FailsWith("ranks 0 and 1 are starting different runs"));
  });
}

TEST(ClusterOfThreads, NoTaskWaitsForOneThatHasEnded) {
  OnEachTask([](const Cluster& cluster) {
    if (cluster.rank() == 1) return;
    EXPECT_THAT(Evaluate(Const(GraphBuilder(), Int(1)), Spread(cluster)),
                FailsWith("rank 1 (/job:worker/replica:0/task:1): its process has ended"));
  });
}

TEST(Cluster, CollectivesAndTheirGradientsSpanTheReplicas) {
  OnEachTask([](const Cluster& cluster) {
    const auto size = static_cast<float>(cluster.size());
    const auto own = static_cast<float>(cluster.rank() + 1);
    const float sum = size * (size + 1) / 2;
    const GraphBuilder graph;
    const Output x = Const(graph, Floats({1, 5}, {own, 0, 0, 0, 1}));
    const auto value = [&](const Output& y) { return Evaluate(y, Replicated(cluster)); };
    const auto slope = [&](const Output& y) {
      return value(Mean(ToDense(AddGradients(y * own, {x})[0], x)));
    };
    EXPECT_THAT(value(AllReduce(cluster, x)), Gives(Floats({1, 5}, {sum, 0, 0, 0, size})));
    EXPECT_THAT(slope(AllReduce(cluster, x)), Gives(Tensor::Scalar(sum)));
    EXPECT_THAT(value(Broadcast(cluster, x, 1)), Gives(Floats({1, 5}, {2, 0, 0, 0, 1})));
    EXPECT_THAT(slope(Broadcast(cluster, x, 1)), Gives(Tensor::Scalar(own == 2 ? sum : 0)));
    const Output ragged = AllGather(cluster, Range(graph, 0, cluster.rank()));
    EXPECT_THAT(value(ragged), Gives(cluster.size() == 2 ? IntVector({0}) : IntVector({0, 0, 1})));
    EXPECT_THAT(Evaluate(ragged), FailsWith("but the session has 1"));
  });
}

// Returns a table and a matrix after three steps.
std::vector<Tensor> TrainOn(const Tensor& ids, const Cluster* cluster) {
  const GraphBuilder graph;
  const int64_t seed = cluster != nullptr ? cluster->rank() + 1 : 1;
  const Output table = Variable(graph, RandomUniform(graph, {6, 3}, {.seed = seed}));
  const Output weights = ResourceVariable(graph, RandomUniform(graph, {3, 2}, {.seed = seed}));
  const Output loss =
      Mean(Square(MatMul(EmbeddingLookup(table, Const(graph, ids)), ReadVariable(weights)) - 1));
  const Momentum momentum = {.learning_rate = 0.1, .clip = {.global_norm = 0.5}};
  const Operation step = cluster != nullptr ? Minimize(loss, DataParallel{*cluster, momentum})
                                            : Minimize(loss, momentum);
  const Output read = ReadVariable(weights);
  const Session session =
      Session::Create(graph, {.threads = 1, .cluster = cluster, .replicate = true}).value();
  for (int i = 0; i < 3; ++i) EXPECT_THAT(session.Run({}, {}, {step}), IsOk());
  return session.Run({}, {table, read}).value();
}

TEST(Cluster, DataParallelStepsEqualThoseOnTheLargeBatch) {
  OnEachTask([](const Cluster& cluster) {
    static constexpr std::array kIds = {0, 1, 1, 4, 4, 5, 0, 0, 2};
    const auto all = TrainOn(IntVector(absl::MakeSpan(kIds).first(3 * cluster.size())), nullptr);
    EXPECT_THAT(TrainOn(IntVector(absl::MakeSpan(kIds).subspan(3 * cluster.rank(), 3)), &cluster),
                ElementsAre(TensorNear(all[0]), TensorNear(all[1])));
  });
}

struct ShardedModel {
  explicit ShardedModel(absl::Span<const std::string> devices) {
    const Table table = ShardedVariable(
        graph.Named("table"), {7, 2}, devices,
        [&](const Dims& shape) { return Fill(graph, shape, Tensor::Scalar(1.0F)); });
    rows = EmbeddingLookup(table, Range(graph, 0, 7));
    const Output some = EmbeddingLookup(table, Const(graph, IntVector({6, 0, 3, 0})));
    step = Minimize(Sum(Square(some) * Floats({4, 1}, {1, 2, 3, 4})), Adam{.learning_rate = 0.1});
  }

  // Returns the rows after one more step.
  absl::StatusOr<Tensor> Step(const SessionOptions& options, const std::string& from,
                              const std::string& to) const {
    SLUICE_ASSIGN_OR_RETURN(const Session session, Session::Create(graph, options));
    if (!from.empty()) SLUICE_RETURN_IF_ERROR(session.Restore(from));
    SLUICE_RETURN_IF_ERROR(session.Run({}, {}, {step}));
    SLUICE_RETURN_IF_ERROR(session.Save(to));
    SLUICE_ASSIGN_OR_RETURN(const std::vector<Tensor> fetched, session.Run({}, {rows}));
    return fetched[0];
  }

  GraphBuilder graph;
  Output rows;
  Operation step;
};

TEST(Cluster, EachTaskSavesItsShardAndAnyNumberRestoresThem) {
  OnEachTask([](const Cluster& cluster) {
    const ScratchFolder folder;
    const std::string own = folder.path() / "own";
    const std::string shared = OfFirstTask(cluster, folder.path() / "shared");
    const ShardedModel whole({""});
    const ShardedModel spread(cluster.tasks());
    ASSERT_OK_AND_ASSIGN(const Tensor first, whole.Step({}, "", own));
    ASSERT_OK_AND_ASSIGN(const Tensor second, whole.Step({}, own, own));
    ASSERT_OK_AND_ASSIGN(const Tensor third, whole.Step({}, own, own));

    EXPECT_THAT(spread.Step(Spread(cluster), "", shared), GivesNear(first));
    EXPECT_THAT(spread.Step(Spread(cluster), shared, shared), GivesNear(second));
    EXPECT_TRUE(std::filesystem::exists(
        absl::StrFormat("%s.data-%05d-of-%05d", shared, cluster.rank(), cluster.size())));
    EXPECT_THAT(ShardedModel({"", "", "", "", ""}).Step({}, shared, own), GivesNear(third));
    EXPECT_THAT(spread.Step(Spread(cluster), cluster.rank() == 1 ? "absent" : shared, shared),
                FailsWith("rank 1"));
    OfFirstTask(cluster);
  });
}

TEST(Cluster, ASavedModelStartsWithItsVariables) {
  OnEachTask([](const Cluster& cluster) {
    const ScratchFolder folder;
    ASSERT_OK_AND_ASSIGN(Graph graph, LoadGraph(WriteSavedModel(folder)));
    ASSERT_OK_AND_ASSIGN(const Session session, Session::Create(std::move(graph), Spread(cluster)));
    EXPECT_THAT(session.Run({{"in", Tensor::Scalar(1.0F)}}, {"out"}),
                IsOkAndHolds(ElementsAre(TensorEq(Floats({2}, {2, 3})))));
  });
}

TEST(Jobs, NameTheTasksInTheOrderOfTheRanks) {
  EXPECT_THAT(internal::ParseJobs("ps:1, worker:2"),
              IsOkAndHolds(ElementsAre("/job:ps/replica:0/task:0", "/job:worker/replica:0/task:0",
                                       "/job:worker/replica:0/task:1")));
  for (const char* jobs :
       {"ps", "ps:0", "ps:1,ps:1", ":1", "*:1", "a/task:1", "ps:1,", "ps:99999"}) {
    EXPECT_THAT(internal::ParseJobs(jobs), FailsWith("is not a cluster")) << jobs;
  }
  EXPECT_THAT(Cluster::Join("ps:1,worker:1"), FailsWith("Start it by mpirun -np 2"));
}

}  // namespace
}  // namespace sluice::testing
