#include <filesystem>
#include <stdexcept>

#include "tests/placer/placer_kit.h"

namespace sluice::testing {
namespace {

using ::testing::ContainsRegex;

TEST(Session, RunsInitializersInOrder) {
  const GraphBuilder graph;
  const Output first = Variable(graph, Const(graph, Int(3)));
  const Output second = Variable(graph, first * 2);
  EXPECT_THAT(Evaluate(second), Gives(Int(6)));
}

TEST(Session, RejectsBadOptions) {
  EXPECT_THAT(Session::Create(Graph(), {.threads = -1}), FailsWith("number of threads is -1"));
  EXPECT_THAT(Session::Create(Graph(), {.cpu_devices = 0}), FailsWith("CPU devices is 0"));
}

TEST(Session, APlanOutlivesItsSession) {
  const GraphBuilder graph;
  const Output count = AssignAdd(Variable(graph, Const(graph, Int(0))), 1).output();
  ASSERT_OK_AND_ASSIGN(const Plan plan, Session::Create(graph)->Compile({.fetches = {count}}));
  ASSERT_THAT(plan.Run(), IsOk());
  EXPECT_THAT(plan.Run(), IsOkAndHolds(ElementsAre(TensorEq(Int(2)))));
}

TEST(Session, StartsNoThreadIfAskedForOne) {
  const auto count_threads = [] {
    return std::ranges::distance(std::filesystem::directory_iterator("/proc/self/task"));
  };
  const GraphBuilder graph;
  const Output x = Fill(graph, {400, 400}, 1.0);
  const auto before = count_threads();
  ASSERT_THAT(Evaluate(Exp(x) + Tanh(x), {.threads = 1, .cpu_devices = 2}), IsOk());
  EXPECT_LE(count_threads(), before);
}

TEST(Session, ErrorsStartWithTheSource) {
  Graph graph = GraphOf({Op("x", "Placeholder"), Op("v", "VariableV2"), Op("y", "Neg", {"v"})});
  graph.set_source("model.pb");
  ASSERT_OK_AND_ASSIGN(const Session session, Session::Create(graph));
  EXPECT_THAT(session.Compile({.fetches = {"x"}}), FailsWith("model.pb: node 'x' (Placeholder): "));
  EXPECT_THAT(session.Run({}, {"y"}), FailsWith("model.pb: node 'y' (Neg): "));
}

TEST(Session, DropsThePlansThatWereAskedForLeastRecently) {
  class Holder final : public Kernel {
   public:
    explicit Holder(std::shared_ptr<int> token) : token_(std::move(token)) {}
    absl::Status Compute(KernelContext& /*c*/) const override { return absl::OkStatus(); }

   private:
    std::shared_ptr<int> token_;
  };
  OpRegistry ops;
  ops.Add({.name = "Hold"});
  const auto token = std::make_shared<int>();
  KernelRegistry kernels;
  kernels.Add("Hold", {}, [&](const KernelSetup&) { return std::make_unique<Holder>(token); });
  const GraphBuilder graph(Graph(), ops);
  constexpr int kNodes = 7000;
  std::vector<Name> nodes;
  nodes.reserve(kNodes);
  for (int i = 0; i < kNodes; ++i) nodes.emplace_back(graph.AddOp("Hold", {}));
  ASSERT_OK_AND_ASSIGN(const Session session, Session::Create(graph, {.kernels = &kernels}));
  ASSERT_OK_AND_ASSIGN(const Plan first, session.Compile({.targets = {nodes[0]}}));
  for (const Name& node : nodes) ASSERT_THAT(session.Compile({.targets = {node}}), IsOk());
  EXPECT_THAT(token.use_count(), AllOf(::testing::Gt(1000), ::testing::Lt(6000)));
  EXPECT_THAT(first.Run(), IsOk());
}

class Idle final : public Kernel {
 public:
  absl::Status Compute(KernelContext& /*c*/) const override { return absl::OkStatus(); }
};

TEST(Session, MakesAKernelOnceForEachPlanOrIfStatefulOnceInAll) {
  OpRegistry ops;
  ops.Add({.name = "Plain"});
  ops.Add({.name = "Stateful", .is_stateful = true});
  ops.Add({.name = "Broken"});
  std::vector<std::string> made;
  KernelRegistry kernels;
  for (const std::string& op : ops.names()) {
    kernels.Add(op, {}, [&](const KernelSetup& setup) {
      if (setup.node_name == "Broken") throw std::runtime_error("no luck");
      made.push_back(setup.node_name);
      return std::make_unique<Idle>();
    });
  }
  const GraphBuilder graph(Graph(), ops);
  for (const std::string& op : ops.names()) graph.AddOp(op, {});
  ASSERT_OK_AND_ASSIGN(const Session session, Session::Create(graph, {.kernels = &kernels}));
  for (int i = 0; i < 2; ++i) {
    ASSERT_THAT(session.Run({}, {}, {"Plain", "Stateful"}), IsOk());
    ASSERT_THAT(session.Run({}, {}, {"Stateful", "Plain"}), IsOk());
  }
  EXPECT_THAT(made, ::testing::UnorderedElementsAre("Plain", "Plain", "Stateful"));
  EXPECT_THAT(session.Run({}, {}, {"Broken"}),
              FailsWith("node 'Broken' (Broken): exception: no luck"));
}

TEST(Session, LogsEachRunOnceWithoutFeedsOrVariablesPlacedBefore) {
  const Graph graph = GraphOf({Op("x", "Placeholder"), Op("v", "VariableV2", {}, "/cpu:1"),
                               Op("set", "Assign", {"v", "x"}), Op("y", "Neg", {"v"})});
  ASSERT_OK_AND_ASSIGN(const Session session,
                       Session::Create(graph, {.cpu_devices = 2, .log_placement = true}));
  ::testing::internal::CaptureStdout();
  ::testing::internal::CaptureStderr();
  EXPECT_THAT(session.Run({{"x", Tensor::Scalar(1.0F)}}, {}, {"set"}), IsOk());
  EXPECT_THAT(session.Run({}, {"y"}), IsOk());
  EXPECT_THAT(session.Run({}, {"y"}), IsOk());
  EXPECT_THAT(::testing::internal::GetCapturedStderr(),
              ContainsRegex("^I [a-z_/.]+:[0-9]+] v: /job:localhost/replica:0/task:0/cpu:1\n"));
  EXPECT_EQ(::testing::internal::GetCapturedStdout(),
            "v: /job:localhost/replica:0/task:0/cpu:1\n"
            "set: /job:localhost/replica:0/task:0/cpu:1\n"
            "y: /job:localhost/replica:0/task:0/cpu:0\n");
}

TEST(Session, AVariableStaysWhereItsFirstRunPutIt) {
  const Graph graph = GraphOf({Op("x", "Const"), Op("v", "VariableV2"),
                               Op("set", "Assign", {"v", "x"}, "/cpu:2"), Op("y", "Neg", {"v"})});
  ASSERT_OK_AND_ASSIGN(const Session session, Session::Create(graph, {.cpu_devices = 3}));
  ASSERT_THAT(session.Run({}, {}, {"set"}), IsOk());
  ASSERT_OK_AND_ASSIGN(const Plan plan, session.Compile({.fetches = {"y"}}));
  EXPECT_THAT(plan.placement(), AllOf(Places("v", "cpu:2"), Places("y", "/cpu:0"),
                                      Not(Places("v", "cpu:0")), ::testing::SizeIs(2)));
}

TEST(Session, TrainsAVariableAndItsSlotOnTheDeviceThatItAskedFor) {
  const GraphBuilder graph;
  const Output w = [&] {
    const auto on_second = graph.DeviceScope("/cpu:1");
    return Variable(graph.Named("w"), Fill(graph, {2}, 1.0));
  }();
  const Operation train = Minimize(Sum(Square(w)), Adagrad{.learning_rate = 0.1});
  ASSERT_OK_AND_ASSIGN(const Session session, Session::Create(graph, {.cpu_devices = 2}));
  ASSERT_OK_AND_ASSIGN(const Plan plan, session.Compile({.targets = {train}}));
  EXPECT_THAT(plan.placement(), AllOf(Places(w, "cpu:1"), Places("w/Adagrad", "cpu:1")));
  EXPECT_THAT(plan.Run(), IsOk());
}

}  // namespace
}  // namespace sluice::testing
