#include "tests/pipelines/pipeline_kit.h"
#include "tests/session/tasks.h"

namespace sluice::testing {
namespace {

class Datasets : public ::testing::Test {
 protected:
  Dataset Numbers(int64_t count) const { return Dataset::Range(graph, 0, count); }
  static absl::StatusOr<Tensor> CountOf(const Dataset& dataset) {
    return Evaluate(AddOp("DatasetCardinality", {dataset.handle()}).output());
  }

  GraphBuilder graph;
};

TEST_F(Datasets, SliceTensorsAlongTheirFirstAxis) {
  const Output numbers = Const(graph, Ints({2, 2}, {1, 2, 3, 4}));
  const Output words = Const(graph, Tensor::Vector<std::string>({"a", "b"}));
  EXPECT_THAT(Drain(Dataset::FromSlices({numbers, words}).Next()),
              ElementsAre("[1 2] \"a\"", "[3 4] \"b\""));
  EXPECT_THAT(Drain(Dataset::FromSlices({numbers, Const(graph, IntVector({1}))}).Next()),
              ElementsAre(HasSubstr("equally many rows")));
}

TEST_F(Datasets, MapFilterAndBatchInOrder) {
  const Output factor = Const(graph, Tensor::Scalar<int64_t>(10));
  const Dataset odd =
      Numbers(10).Filter([](const Tensors& x) { return Equal(FloorMod(x[0], 2), 1); });
  const Dataset scaled = odd.Map([&](const Tensors& x) { return Tensors{x[0] * factor}; });
  EXPECT_THAT(Drain(scaled.Batch(2).Prefetch().Next()), ElementsAre("[10 30]", "[50 70]", "[90]"));
  EXPECT_THAT(Drain(scaled.Batch(3, {.drop_remainder = true}).Unbatch().Next()),
              ElementsAre("10", "30", "50"));
}

TEST_F(Datasets, PadElementsOfOtherShapesOnlyIfAsked) {
  const Dataset runs =
      Numbers(4).Map([&](const Tensors& x) { return Tensors{Range(graph, 0, x[0]) + 1}; });
  EXPECT_THAT(Drain(runs.Batch(2, {.pad = true}).Next()),
              ElementsAre("[[0] [1]]", "[[1 2 0] [1 2 3]]"));
  EXPECT_THAT(
      Drain(runs.Batch(2).Next()),
      ElementsAre(AllOf(HasSubstr("BatchDatasetV2"), HasSubstr("int64[0] in one element"))));
}

TEST_F(Datasets, InterleaveBlocksAndOpenTheNextInThePlaceOfOneThatEnds) {
  const auto copies = [&](const Tensors& x) {
    return Dataset::FromSlices({Fill(graph, ExpandDims(x[0], 0), x[0])});
  };
  EXPECT_THAT(Drain(Dataset::Range(graph, 1, 5).Interleave(copies, 2, 2).Batch(99).Next()),
              ElementsAre("[1 2 2 3 3 3 4 4 4 4]"));
  EXPECT_THAT(Drain(Dataset::Range(graph, 3, 5).Interleave(copies, 9, 2).Batch(99).Next()),
              ElementsAre("[3 3 4 4 3 4 4]"));
}

TEST_F(Datasets, SelectAndCombine) {
  const Dataset some = Numbers(20).Skip(3).Shard(4, 1).Take(3);
  EXPECT_THAT(Drain(Dataset::Zip({some.Concatenate(Numbers(9)), Numbers(2).Repeat(2)}).Next()),
              ElementsAre("4 0", "8 1", "12 0", "0 1"));
  EXPECT_THAT(Drain(Windows(Numbers(6), 3, 2).Next()), ElementsAre("[0 1 2]", "[2 3 4]", "[4 5]"));
  EXPECT_THAT(Drain(Numbers(0).Repeat().Next()), IsEmpty());
}

// The orders are those of TensorFlow 2.19.
TEST_F(Datasets, ShuffleAsTensorFlowDoesAndAnewInEachPass) {
  const Dataset shuffled = Numbers(9).Shuffle(4, /*seed=*/7);
  const char* const first = "[0 4 2 3 5 6 8 7 1]";
  EXPECT_THAT(Drain(shuffled.Repeat(2).Batch(9).Next()), ElementsAre(first, "[1 3 0 4 6 5 8 2 7]"));
  EXPECT_THAT(Drain(shuffled.Cache().Repeat(2).Batch(9).Next()), ElementsAre(first, first));
}

TEST_F(Datasets, KnowTheirLengthsWhereNoFunctionDecides) {
  const auto count = [](int64_t elements) { return Gives(Tensor::Scalar(elements)); };
  EXPECT_THAT(CountOf(Numbers(10).Repeat(3).Skip(2).Shard(3, 1).Batch(4)), count(3));
  EXPECT_THAT(CountOf(Dataset::Zip({Numbers(3).Repeat(), Dataset::Range(graph, 9, 0, -2)})),
              count(5));
  EXPECT_THAT(CountOf(Numbers(3).Repeat()), count(-1));
  EXPECT_THAT(CountOf(Numbers(3).Filter([](const Tensors& x) { return Less(x[0], 1); })),
              count(-2));
}

TEST_F(Datasets, ReduceWithinOneRunAndChangeVariablesOnTheWay) {
  const Output calls = ResourceVariable(graph, Zeros(graph, {}));
  const Output zero = Zeros(graph, {}, DType::kInt64);
  const Tensors sum =
      Numbers(5).Prefetch().Reduce({zero}, [&](const Tensors& state, const Tensors& x) {
        AssignAdd(calls, 1);
        return Tensors{state[0] + x[0]};
      });
  ASSERT_OK_AND_ASSIGN(const Session session, Session::Create(graph, {.threads = 2}));
  const Plan plan = PlanOf(session, sum);
  EXPECT_FALSE(plan.reads_data());
  EXPECT_THAT(Drain(plan, 2), ElementsAre("10", "10"));
  EXPECT_THAT(session.ValueOf(calls), Gives(Tensor::Scalar(10.0F)));
}

TEST_F(Datasets, GiveAnErrorInThePlaceOfItsElement) {
  const Dataset halves =
      Dataset::Range(graph, -2, 3).Map([](const Tensors& x) { return Tensors{4 / x[0]}; });
  const Tensors element = halves.Prefetch().Next();
  const Tensors good = Then(halves, "IgnoreErrorsDataset").Next();
  ASSERT_OK_AND_ASSIGN(const Session session, Session::Create(graph, {.threads = 3}));
  const Plan plan = PlanOf(session, element);
  EXPECT_THAT(Drain(plan), ElementsAre("-2", "-4", HasSubstr("by zero")));
  EXPECT_THAT(Drain(plan), ElementsAre("4", "2"));
  EXPECT_THAT(Drain(PlanOf(session, good)), ElementsAre("-2", "-4", "4", "2"));
}

TEST_F(Datasets, RefuseSizesThatCannotBe) {
  const auto fault = [](const std::function<Dataset(const Dataset&)>& step) {
    return Drain(step(Dataset::Range(GraphBuilder(), 0, 3)).Next());
  };
  EXPECT_THAT(fault([](const Dataset& x) { return x.Batch(0); }),
              ElementsAre(HasSubstr("batch_size is 0")));
  EXPECT_THAT(fault([](const Dataset& x) { return x.Shuffle(0); }),
              ElementsAre(HasSubstr("buffer_size is 0")));
  EXPECT_THAT(fault([](const Dataset& x) { return x.Shard(2, 2); }),
              ElementsAre(HasSubstr("no shard 2 of 2")));
}

TEST_F(Datasets, StartAgainWithTheirInitialiserAndCanBeFedByName) {
  const Tensors element = Numbers(3).Next();
  const Output name = Placeholder(graph, DType::kString);
  const Output chosen =
      AddOp("IteratorGetNext", {AddOp("IteratorFromStringHandleV2", {name}).output()},
            {{"output_types", std::vector{DType::kInt64}}})
          .output();
  ASSERT_OK_AND_ASSIGN(const Session session, Session::Create(graph.Build().value()));
  const Plan plan = PlanOf(session, element);
  EXPECT_TRUE(plan.reads_data());
  EXPECT_THAT(Drain(plan), ElementsAre(HasSubstr("Run its initialiser")));
  for (int i = 0; i < 2; ++i) {
    ASSERT_THAT(session.Run({}, {}, {"MakeIterator"}), IsOk());
    EXPECT_THAT(session.Run({{name, Tensor::Scalar<std::string>("IteratorV2")}}, {chosen}), IsOk());
    EXPECT_THAT(Drain(plan), ElementsAre("1", "2"));
  }
  EXPECT_THAT(session.Run({{name, Tensor::Scalar<std::string>("other")}}, {chosen}),
              FailsWith("there is 'IteratorV2'"));
}

SessionOptions Sharded(const Cluster& cluster) {
  return {.threads = 1, .cluster = &cluster, .replicate = true, .shard_data = true};
}

TEST(Shards, OfReplicasAreEquallyLongAndHaveAllElementsEvenIfShuffledWithoutSeeds) {
  OnEachTask([](const Cluster& cluster) {
    const GraphBuilder graph;
    const int count = (4 * cluster.size()) + 1;
    // The element of the last round goes to all.
    const Output own = Dataset::Range(graph, 0, count).Shuffle(99).Take(count).Batch(99).Next()[0];
    const Output seen = Sum(OneHot(AllGather(cluster, own), count), {0});
    const Tensors range = {SizeOf(own), Max(seen), -Max(-seen)};
    EXPECT_THAT(Drain(range, Sharded(cluster)),
                ElementsAre(absl::StrCat("5 ", cluster.size(), " 1")));
    EXPECT_THAT(Drain({SizeOf(own)}, {.threads = 1, .cluster = &cluster, .replicate = true}),
                ElementsAre(absl::StrCat(count)));
  });
}

TEST(Shards, AreRefusedWhereReplicasWouldGetTheSameData) {
  OnEachTask([](const Cluster& cluster) {
    const GraphBuilder graph;
    const Tensors sum = Dataset::Range(graph, 0, 4)
                            .Reduce({Zeros(graph, {}, DType::kInt64)},
                                    [](const Tensors& state, const Tensors& each) {
                                      return Tensors{state[0] + each[0]};
                                    });
    const Output queued = Dequeued("QueueDequeueV2", {QueueOf(graph, "FIFOQueueV2")});
    ASSERT_OK_AND_ASSIGN(const Session session, Session::Create(graph, Sharded(cluster)));
    EXPECT_THAT(session.Run({}, {sum[0]}), FailsWith("within one run"));
    EXPECT_THAT(session.Run({}, {queued}), FailsWith("no reader of files fills it"));
    Dataset::FromSlices({RandomUniform(graph, {4})}).Next();
    EXPECT_THAT(Session::Create(graph, Sharded(cluster)), FailsWith("Give it a seed"));
  });
}

TEST(Averaging, GivesReplicasTheFirstOnesValuesAndThenTheirMean) {
  OnEachTask([](const Cluster& cluster) {
    const GraphBuilder graph;
    const Output w = ResourceVariable(graph, Fill(graph, {2}, cluster.rank() + 5.0));
    const Operation step = AssignAdd(w, Fill(graph, {2}, 2.0 * cluster.rank()));
    const Averaging averaging = AddAveraging(graph, cluster);
    ASSERT_OK_AND_ASSIGN(
        const Session session,
        Session::Create(graph, {.threads = 1, .cluster = &cluster, .replicate = true}));
    for (const Operation& target : {averaging.start, step, averaging.average}) {
      ASSERT_THAT(session.Run({}, {}, {target}), IsOk());
    }
    const auto mean = static_cast<float>(5 + cluster.size() - 1);
    EXPECT_THAT(session.ValueOf(w), Gives(Floats({2}, {mean, mean})));
  });
}

}  // namespace
}  // namespace sluice::testing
