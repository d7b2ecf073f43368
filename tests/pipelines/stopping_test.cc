// A pipeline that would never give an element must end with its run, or with its session.
#include <sys/stat.h>

#include <atomic>
#include <future>
#include <mutex>
#include <thread>

#include "core/graph/graph_access.h"
#include "tests/pipelines/pipeline_kit.h"

namespace sluice::testing {
namespace {

using namespace std::chrono_literals;  // NOLINT(google-build-using-namespace)

enum class Endless : uint8_t { kFilter, kFunction, kInnerDataset, kSilentPipe, kRunner };

class Stopping : public ::testing::TestWithParam<std::tuple<Endless, int>> {
 protected:
  // The pipeline gives one element. Whoever works on the next never ends.
  Stopping() {
    const Dataset numbers = Dataset::Range(graph, 0, INT64_MAX);
    const auto is_first = [](const Tensors& x) { return Equal(x[0], 0); };
    const auto spin = [](const Tensors& x) {
      return While(
          x, [](const Tensors& y) { return Greater(y[0], 0); },
          [](const Tensors& y) { return Tensors{y[0] * 1}; });
    };
    const auto sum_up = [&](const Tensors& x) {
      const Dataset many = Then(Dataset::Range(graph, 0, INT64_MAX), "TakeDataset", {0 - x[0]});
      return many.Prefetch().Reduce(
          x, [](const Tensors& state, const Tensors& /*number*/) { return state; });
    };
    switch (std::get<Endless>(GetParam())) {
      case Endless::kFilter:
        element = numbers.Filter(is_first).Prefetch().Next();
        break;
      case Endless::kFunction:
        element = numbers.Map(spin).Prefetch().Next();
        break;
      case Endless::kInnerDataset:
        element = numbers.Map(sum_up).Next();
        break;
      case Endless::kSilentPipe:
        element =
            Dataset::FromLines(
                Const(graph, Tensor::Vector<std::string>({folder.Write("line", "a"), Pipe()})))
                .Prefetch()
                .Next();
        break;
      case Endless::kRunner:
        const Output queue = QueueOf(graph.Named("queue"), "FIFOQueueV2");
        model.queue_runners["queue"] = {
            AddOp("QueueEnqueueV2", {queue, numbers.Map(spin).Next()[0]}).name()};
        element = {Dequeued("QueueDequeueV2", {queue})};
    }
  }

  std::string Pipe() const {
    std::string path = folder.path() / "pipe";
    EXPECT_EQ(mkfifo(path.c_str(), S_IRUSR | S_IWUSR), 0);
    return path;
  }

  Session Start(std::chrono::duration<double> timeout = {}) const {
    Graph built = graph.Build().value();
    internal::GraphAccess::SetModel(built, model);
    Session session = Session::Create(std::move(built), {.threads = std::get<int>(GetParam()),
                                                         .readable_paths = {folder.path()},
                                                         .timeout = timeout})
                          .value();
    // On a slow machine a short timeout can end a run that would have ended anyway.
    while (absl::IsDeadlineExceeded(session.Run({}, {}, {graph.initializers().back()}).status())) {
    }
    return session;
  }

  ScratchFolder folder;
  GraphBuilder graph;
  internal::ModelInfo model;
  Tensors element;
};

TEST_P(Stopping, ByATimeout) {
  const Plan plan = PlanOf(Start(50ms), element);
  EXPECT_THAT(Drain(plan, 2), ::testing::Contains(HasSubstr("took longer than its timeout")));
}

TEST_P(Stopping, ByCancelling) {
  const Session session = Start();
  std::future<Printed> results =
      std::async(std::launch::async, [&] { return Drain(PlanOf(session, element), 2); });
  while (results.wait_for(30ms) != std::future_status::ready) session.Cancel();
  EXPECT_THAT(results.get(), ::testing::Contains(HasSubstr("cancelled")));
}

TEST_P(Stopping, ByDroppingTheSession) {
  std::optional<Plan> plan = PlanOf(Start(), element);
  EXPECT_THAT(plan->Run(), IsOk());
  std::this_thread::sleep_for(10ms);  // The helpers get into the second element.
  plan.reset();
}

INSTANTIATE_TEST_SUITE_P(Pipelines, Stopping,
                         ::testing::Combine(::testing::Values(Endless::kFilter, Endless::kFunction,
                                                              Endless::kInnerDataset,
                                                              Endless::kSilentPipe,
                                                              Endless::kRunner),
                                            ::testing::Values(1, 3)));

TEST(Cancelling, LosesNoElementOfADataset) {
  const GraphBuilder graph;
  const auto twice = [](const Tensors& x) { return Tensors{x[0] * 2}; };
  const Output batch =
      Dataset::Range(graph, 0, 3000).Map(twice).Shuffle(50, 1).Batch(100).Prefetch().Next()[0];
  const Printed expected = Drain({batch}, {.threads = 1});
  ASSERT_OK_AND_ASSIGN(const Session session, Session::Create(graph, {.threads = 3}));
  const Plan plan = PlanOf(session, {batch});
  Printed given;
  // Between two runs, a cancellation stops only what is being read ahead.
  for (Printed next; !(next = Drain(plan, 1)).empty(); session.Cancel())
    given.push_back(next.front());
  EXPECT_EQ(given, expected);
}

// The function's kernel tells which elements have been made.
TEST(Prefetching, MakesTheNextElementWhileNoRunAsksForIt) {
  static std::atomic<int> calls;
  const auto note_call = [](KernelContext& c) {
    ++calls;
    c.SetOutput(0, Tensor::Scalar<int64_t>(0));
    return absl::OkStatus();
  };
  static std::once_flag is_registered;
  std::call_once(is_registered, [&] {
    GlobalOps().Add({.name = "NoteCall", .inputs = {"x: int64"}, .outputs = {"y: int64"}});
    GlobalKernels().Add("NoteCall", note_call);
  });
  const GraphBuilder graph;
  const auto note = [](const Tensors& x) { return Tensors{AddOp("NoteCall", {x[0]}).output()}; };
  const Tensors element = Dataset::Range(graph, 0, INT64_MAX).Map(note).Prefetch().Next();
  for (const int threads : {1, 2}) {
    calls = 0;
    ASSERT_OK_AND_ASSIGN(const Session session, Session::Create(graph, {.threads = threads}));
    EXPECT_EQ(calls, 0);
    ASSERT_THAT(PlanOf(session, element).Run(), IsOk());
    if (threads == 1) {
      EXPECT_EQ(calls, 1);
    }
    while (threads > 1 && calls < 5) std::this_thread::yield();
  }
}

}  // namespace
}  // namespace sluice::testing
