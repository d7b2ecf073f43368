#include <thread>

#include "core/graph/graph_access.h"
#include "tests/pipelines/pipeline_kit.h"

namespace sluice::testing {
namespace {

class Queues : public ::testing::Test {
 protected:
  static Operation Enqueue(const Output& queue, absl::Span<const int64_t> numbers) {
    return AddOp("QueueEnqueueManyV2", {queue, Tensor::Vector(numbers)});
  }
  // It fails once it has given so many numbers, as a count of epochs does.
  Output Counter(int64_t limit) const {
    const Output count = ResourceVariable(graph, Zeros(graph, {}, DType::kInt64));
    return AddOp("ResourceCountUpTo", {count}, {{"limit", limit}, {"T", DType::kInt64}}).output();
  }
  void AddRunner(const Output& queue, const Output& element) {
    model.queue_runners[queue.operation().name()].push_back(
        AddOp("QueueEnqueueV2", {queue, element}).name());
  }
  Session Start(const SessionOptions& options = {}) const {
    Graph built = graph.Build().value();
    internal::GraphAccess::SetModel(built, model);
    Session session = Session::Create(std::move(built), options).value();
    for (const Operation& each : graph.initializers())
      EXPECT_THAT(session.Run({}, {}, {each}), IsOk());
    return session;
  }

  GraphBuilder graph;
  internal::ModelInfo model;
};

TEST_F(Queues, GiveWhatIsLeftOnceClosedOnlyToThoseThatAcceptFewer) {
  const Output queue = QueueOf(graph, "FIFOQueueV2");
  graph.AddInitializer(Enqueue(queue, {1, 2, 3}));
  graph.AddInitializer(AddOp("QueueCloseV2", {queue}));
  const Operation late = Enqueue(queue, {4});
  const Output pair = Dequeued("QueueDequeueManyV2", {queue, 2});
  const Output some = Dequeued("QueueDequeueUpToV2", {queue, 2});
  const Session session = Start();
  EXPECT_THAT(Drain(PlanOf(session, {pair})), ElementsAre("[1 2]"));
  EXPECT_THAT(Drain(PlanOf(session, {some})), ElementsAre("[3]"));
  EXPECT_THAT(session.Run({}, {}, {late}), FailsWith("the queue is closed"));
}

TEST_F(Queues, PassMoreThanTheyHoldWithinOneRun) {
  const Output queue = QueueOf(graph, "FIFOQueueV2", {{"capacity", 2}});
  const Output all = Dequeued("QueueDequeueManyV2", {queue, 7});
  const Operation fill = Enqueue(queue, {1, 2, 3, 4, 5, 6, 7});
  for (const int threads : {1, 3}) {
    EXPECT_THAT(Start({.threads = threads}).Run({}, {all}, {fill}),
                IsOkAndHolds(ElementsAre(TensorEq<int64_t>({7}, {1, 2, 3, 4, 5, 6, 7}))));
  }
}

TEST_F(Queues, ThatNothingCanFillOrEmptyAreAnErrorThatLosesNothing) {
  const Output queue = QueueOf(graph.Named("numbers"), "FIFOQueueV2", {{"capacity", 2}});
  const Output three = Dequeued("QueueDequeueManyV2", {queue, 3});
  const Operation too_many = Enqueue(queue, {1, 2, 3});
  const Operation one_more = Enqueue(queue, {4});
  const Session session = Start({.threads = 2});
  EXPECT_THAT(session.Run({}, {}, {too_many}),
              FailsWith("(QueueEnqueueManyV2): the queue is full"));
  EXPECT_THAT(session.Run({}, {three}), FailsWith("(QueueDequeueManyV2): the queue has too few"));
  ASSERT_THAT(session.Run({}, {}, {one_more}), IsOk());
  EXPECT_THAT(Drain(PlanOf(session, {three}), 1), ElementsAre("[1 2 4]"));
}

TEST_F(Queues, WaitForAnotherThreadIfAsked) {
  const Output queue = QueueOf(graph, "FIFOQueueV2", {{"capacity", 1}});
  const Output number = Dequeued("QueueDequeueV2", {queue});
  const Operation fill = Enqueue(queue, {1, 2, 3});
  const Operation close = AddOp("QueueCloseV2", {queue});
  const Session session = Start({.threads = 1, .threads_share_queues = true});
  const std::jthread feeder([&] {
    for (const Operation& each : {fill, close}) EXPECT_THAT(session.Run({}, {}, {each}), IsOk());
  });
  EXPECT_THAT(Drain(PlanOf(session, {number})), ElementsAre("1", "2", "3"));
}

TEST_F(Queues, OrderByPriorityAndPadTheirBatches) {
  const Output urgent = QueueOf(graph, "PriorityQueueV2");
  const auto longs = [](absl::Span<const int64_t> numbers) { return Tensor::Vector(numbers); };
  graph.AddInitializer(
      AddOp("QueueEnqueueManyV2", {urgent, longs({5, 1, 3}), longs({10, 20, 30})}));
  const Operation taken = AddOp("QueueDequeueManyV2", {urgent, 3},
                                {{"component_types", std::vector(2, DType::kInt64)}});
  const Output padding =
      QueueOf(graph, "PaddingFIFOQueueV2", {{"shapes", std::vector{PartialShape{kUnknownDim}}}});
  graph.AddInitializer(AddOp("QueueEnqueueV2", {padding, longs({1})}));
  graph.AddInitializer(AddOp("QueueEnqueueV2", {padding, longs({2, 3})}));
  const Output padded = Dequeued("QueueDequeueManyV2", {padding, 2});
  EXPECT_THAT(Drain(PlanOf(Start(), {taken.output(1), padded}), 1),
              ElementsAre("[20 30 10] [[1 0] [2 3]]"));
}

TEST_F(Queues, WithRunnersShuffleAlikeOnAnyThreadsAndWhenResumed) {
  const Output first = QueueOf(graph, "FIFOQueueV2", {{"capacity", 3}});
  AddRunner(first, Counter(40));
  const Output second = QueueOf(graph, "RandomShuffleQueueV2",
                                {{"capacity", 9}, {"min_after_dequeue", 4}, {"seed", 1}});
  AddRunner(second, Dequeued("QueueDequeueV2", {first}) * 2);
  const Tensors batch = {Dequeued("QueueDequeueUpToV2", {second, 3})};
  const Printed expected = Drain(PlanOf(Start({.threads = 1}), batch));
  ASSERT_EQ(expected.size(), 14);
  EXPECT_NE(expected.front(), "[0 2 4]");

  const ScratchFolder folder;
  const Session before = Start({.threads = 4});
  Printed resumed = Drain(PlanOf(before, batch), 5);
  ASSERT_THAT(before.Save(folder.path() / "job", {.steps = 5}), IsOk());
  const Session after = Start({.threads = 3});
  ASSERT_THAT(after.Restore(folder.path() / "job"), IsOk());
  std::ranges::move(Drain(PlanOf(after, batch)), std::back_inserter(resumed));
  EXPECT_EQ(resumed, expected);
}

TEST_F(Queues, ReportARunnerThatFailsOrThatNeedsItsOwnQueue) {
  const Output failing = QueueOf(graph, "FIFOQueueV2");
  AddRunner(failing, 6 / (2 - Counter(9)));
  const Output circular = QueueOf(graph, "FIFOQueueV2");
  const Output own = Dequeued("QueueDequeueV2", {circular});
  AddRunner(circular, own);
  const Output number = Dequeued("QueueDequeueV2", {failing});
  const Session session = Start({.threads = 2});
  EXPECT_THAT(Drain(PlanOf(session, {number})), ElementsAre("3", "6", HasSubstr("by zero")));
  EXPECT_THAT(session.Run({}, {own}), FailsWith("only from its own result"));
}

TEST_F(Queues, KeepARunnersErrorInTheirPosition) {
  const Output queue = QueueOf(graph, "FIFOQueueV2");
  AddRunner(queue, 6 / (1 - Counter(9)));
  const Tensors number = {Dequeued("QueueDequeueV2", {queue})};
  const ScratchFolder folder;
  const Session before = Start({.threads = 2});
  EXPECT_THAT(Drain(PlanOf(before, number), 1), ElementsAre("6"));
  // An idle thread meets the error, once it has counted on.
  const std::string count = before.ListVariables()->front().name;
  while (before.ValueOf(count)->scalar<int64_t>() < 2) std::this_thread::yield();
  ASSERT_THAT(before.Save(folder.path() / "job", {.steps = 1}), IsOk());
  const Session after = Start();
  ASSERT_THAT(after.Restore(folder.path() / "job"), IsOk());
  EXPECT_THAT(Drain(PlanOf(after, number)), ElementsAre(HasSubstr("by zero")));
}

TEST_F(Queues, CountTheirEpochsAnewWhenRewound) {
  const Output epochs =
      graph
          .AddOp("VarHandleOp", {},
                 {{"dtype", DType::kInt64}, {"shape", PartialShape()}, {"_is_local", true}})
          .output();
  graph.AddInitializer(Assign(epochs, Zeros(graph, {}, DType::kInt64)));
  Variable(graph, Zeros(graph, {}));
  const Output queue = QueueOf(graph, "FIFOQueueV2");
  AddRunner(queue,
            AddOp("ResourceCountUpTo", {epochs}, {{"limit", 2}, {"T", DType::kInt64}}).output());
  const Tensors number = {Dequeued("QueueDequeueV2", {queue})};
  const ScratchFolder folder;
  const Session before = Start();
  EXPECT_THAT(Drain(PlanOf(before, number)), ElementsAre("0", "1"));
  ASSERT_THAT(before.Save(folder.path() / "job", {.steps = 2}), IsOk());
  const Session after = Start();
  ASSERT_THAT(after.Restore(folder.path() / "job", {.rewind = true}), IsOk());
  EXPECT_THAT(Drain(PlanOf(after, number)), ElementsAre("0", "1"));
}

TEST_F(Queues, NameTheFilesThatAReaderGoesThrough) {
  const ScratchFolder folder;
  const std::string path = folder.Write("lines", "header\na\nb\nc\n");
  const Output names =
      graph.AddOp("FIFOQueueV2", {}, {{"component_types", std::vector{DType::kString}}}).output();
  graph.AddInitializer(
      AddOp("QueueEnqueueManyV2", {names, Tensor::Vector<std::string>({path, path})}));
  graph.AddInitializer(AddOp("QueueCloseV2", {names}));
  const Output reader = graph.AddOp("TextLineReaderV2", {}, {{"skip_header_lines", 1}}).output();
  const Operation one = AddOp("ReaderReadV2", {reader, names});
  const Output some = AddOp("ReaderReadUpToV2", {reader, names, 9}).output(1);
  const Session session = Start({.readable_paths = {path}});
  EXPECT_THAT(Drain(PlanOf(session, one.outputs()), 1), ElementsAre(HasSubstr("lines:2\" \"a\"")));
  EXPECT_THAT(Drain(PlanOf(session, {some})), ElementsAre(R"(["b" "c"])", R"(["a" "b" "c"])"));
  EXPECT_THAT(Drain(PlanOf(Start(), {some})), ElementsAre(HasSubstr("--allow-read")));
}

}  // namespace
}  // namespace sluice::testing
