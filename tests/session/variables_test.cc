// What a session tells of its variables and its plans.
#include <array>
#include <thread>

#include "sluice/file.h"
#include "sluice/graph_io.h"
#include "tests/saved_model.h"
#include "tests/session/tasks.h"

namespace sluice::testing {
namespace {

using ::testing::Field;
using ::testing::FieldsAre;

TEST(VariablesOfASession, AreListedOnceEachAndKeepTheValueThatWasRead) {
  const GraphBuilder graph;
  const Output a = Variable(graph.Named("a"), Const(graph, Floats({2}, {1, 2})));
  const Output b = ResourceVariable(graph.Named("b"), Const(graph, Int(5)));
  graph.AddOp("VarHandleOp", {},
              {{"dtype", DType::kInt32}, {"shape", PartialShape()}, {"shared_name", "b"}});
  const Operation step = Group(graph, {AssignAdd(a, Floats({2}, {10, 10})), AssignAdd(b, 1)});
  ASSERT_OK_AND_ASSIGN(const Session session, Session::Create(graph));
  EXPECT_THAT(session.ListVariables(),
              IsOkAndHolds(ElementsAre(FieldsAre("a", DType::kFloat, PartialShape({2})),
                                       FieldsAre("b", DType::kInt32, PartialShape()))));

  const absl::StatusOr<Tensor> before = session.ValueOf(a);
  ASSERT_THAT(session.Run({}, {}, {step}), IsOk());
  EXPECT_THAT(before, Gives(Floats({2}, {1, 2})));
  EXPECT_THAT(session.ValueOf("a"), Gives(Floats({2}, {11, 12})));
  EXPECT_THAT(session.ValueOf("b"), Gives(Int(6)));
}

TEST(VariablesOfASession, HaveASavedModelsValues) {
  const ScratchFolder folder;
  ASSERT_OK_AND_ASSIGN(const Session session,
                       Session::Create(LoadGraph(WriteSavedModel(folder)).value()));
  ASSERT_OK_AND_ASSIGN(const std::vector<TensorSpec> variables, session.ListVariables());
  ASSERT_THAT(variables, Not(IsEmpty()));
  EXPECT_THAT(session.ValueOf(variables.front().name), Gives(Floats({2}, {2, 3})));
}

TEST(VariablesOfASession, CannotBeReadWithoutAValue) {
  const GraphBuilder graph;
  Variable(graph.Named("w"), Const(graph.Named("one"), Int(1)));
  ASSERT_OK_AND_ASSIGN(const Session session, Session::Create(graph.Build().value()));
  EXPECT_THAT(session.ValueOf("w"), FailsWith("variable 'w' has no value yet"));
  EXPECT_THAT(session.ValueOf("one"), FailsWith("node 'one' (Const): it is not a variable"));
  EXPECT_THAT(session.ValueOf("v"), FailsWith("the graph has no node 'v'"));
}
// Each is large enough for its update and its gather to be split among threads.
TEST(VariablesOfASession, AreUpdatedAndGatheredWholeByMoreCallersThanThreads) {
  constexpr int kWidth = 150'000;
  const GraphBuilder graph;
  const Tensor ones = Floats({2, kWidth}, std::vector<float>(size_t{2} * kWidth, 1));
  const Output a = ResourceVariable(graph, Const(graph, ones));
  const Output b = ResourceVariable(graph, Const(graph, ones));
  const Operation step = Group(graph, {AssignAdd(a, ones), AssignAdd(b, ones)});
  const Output rows =
      graph.AddOp("ResourceGather", {a, IntVector({0, 1})}, {{"dtype", DType::kFloat}}).output();
  ASSERT_OK_AND_ASSIGN(const Session session, Session::Create(graph, {.threads = 2}));

  constexpr int kCallers = 4;
  constexpr int kSteps = 25;
  const auto call = [&] {
    for (int i = 0; i < kSteps; ++i) {
      ASSERT_OK_AND_ASSIGN(const std::vector<Tensor> fetched, session.Run({}, {rows}, {step}));
      ASSERT_EQ(fetched[0].values<float>().front(), fetched[0].values<float>().back());
    }
  };
  {
    std::array<std::jthread, kCallers> callers;
    for (std::jthread& caller : callers) caller = std::jthread(call);
  }
  EXPECT_EQ(session.ValueOf(b).value().values<float>().back(), 1 + (kCallers * kSteps));
}

TEST(Cluster, EachTaskReadsTheVariableOfAnother) {
  OnEachTask([](const Cluster& cluster) {
    const GraphBuilder graph;
    const auto scope = graph.DeviceScope(cluster.tasks().back());
    const Output w = ResourceVariable(graph, Const(graph, Floats({2}, {1, 2})));
    ASSERT_OK_AND_ASSIGN(const Session session,
                         Session::Create(graph, {.threads = 1, .cluster = &cluster}));
    EXPECT_THAT(session.ValueOf(w), Gives(Floats({2}, {1, 2})));
  });
}

TEST(Cluster, AllTasksHearOfTheErrorOfOne) {
  OnEachTask([](const Cluster& cluster) {
    ASSERT_OK_AND_ASSIGN(const Session session,
                         Session::Create(Graph(), {.threads = 1, .cluster = &cluster}));
    EXPECT_THAT(session.Agree(absl::OkStatus()), IsOk());
    EXPECT_THAT(session.Agree(cluster.rank() == 1 ? InvalidArgument("enough") : absl::OkStatus()),
                FailsWith("enough"));
  });
}

TEST(SavingASession, CanLeaveTheLatestCheckpointOfTheFolderAlone) {
  const ScratchFolder folder;
  const GraphBuilder graph;
  Variable(graph, Const(graph, Int(1)));
  ASSERT_OK_AND_ASSIGN(const Session session, Session::Create(graph));
  for (const char* name : {"first", "second"})
    ASSERT_THAT(session.Save(folder.path() / name), IsOk());
  ASSERT_THAT(session.Save(folder.path() / "scratch", {.becomes_latest = false}), IsOk());
  EXPECT_THAT(ReadFile(folder.path() / "checkpoint"),
              IsOkAndHolds(AllOf(HasSubstr("model_checkpoint_path: \"second\""),
                                 Not(HasSubstr("scratch")))));
  EXPECT_THAT(session.Restore(folder.path() / "scratch"), IsOk());

  EXPECT_THAT(session.CheckCanSave(folder.path() / "third"), IsOk());
  EXPECT_THAT(session.CheckCanSave(folder.path() / "absent" / "c"), FailsWith("absent"));
}

TEST(FeedsOfAPlan, AreCompletedAndDescribed) {
  const GraphBuilder graph;
  const Output x = Placeholder(graph.Named("x"), DType::kFloat, {kUnknownDim, 2});
  const Output scale = Placeholder(graph.Named("scale"), DType::kFloat, {});
  Placeholder(graph.Named("unused"), DType::kInt32);
  const Operation count = AssignAdd(Variable(graph, Const(graph, Int(0))), 1);
  const Output y = x * scale;
  ASSERT_OK_AND_ASSIGN(const Session session, Session::Create(graph));

  ASSERT_OK_AND_ASSIGN(const RunSpec spec,
                       session.WithAllFeeds({.feeds = {scale}, .fetches = {y}}));
  ASSERT_OK_AND_ASSIGN(const Plan plan, session.Compile(spec));
  EXPECT_THAT(plan.feeds(),
              ElementsAre(Field(&TensorSpec::name, "scale"),
                          FieldsAre("x", DType::kFloat, PartialShape({kUnknownDim, 2}))));
  EXPECT_FALSE(plan.may_change_state());
  EXPECT_TRUE(session.Compile({.targets = {count}})->may_change_state());
}

}  // namespace
}  // namespace sluice::testing
