// Switch, Merge, and the loops that are made of them.
#include "sluice/graph_io.h"
#include "tests/flow/loops.h"

namespace sluice::testing {
namespace {

TEST(Loop, NestsAndCrossesDevicesAndRunsAgain) {
  for (const int threads : {1, 4}) {
    ASSERT_OK_AND_ASSIGN(const Session session,
                         Session::Create(NestedLoops(), {.threads = threads, .cpu_devices = 3}));
    for (const auto& [limit, result] : {std::pair(100.0F, 128.0F), {0.0F, 1.0F}, {3.0F, 4.0F}}) {
      EXPECT_THAT(session.Run({{"limit", Tensor::Scalar(limit)}}, {"outer/exit"}),
                  IsOkAndHolds(ElementsAre(TensorEq(Tensor::Scalar(result)))));
    }
  }
}

TEST(Loop, KeepsItsInsideToItself) {
  Graph graph = NestedLoops();
  ASSERT_THAT(graph.AddNode(Op("leak", "Add", {"one", "twice"})), IsOk());
  ASSERT_OK_AND_ASSIGN(const Session session, Session::Create(graph, {.clear_devices = true}));
  EXPECT_THAT(session.Compile({.fetches = {"twice"}}),
              FailsWith("inside loop 'outer', so it cannot be fetched"));
  EXPECT_THAT(session.Compile({.fetches = {"leak"}}),
              FailsWith("its input 'twice' is inside loop"));
}

TEST(Loop, OnABranchThatIsNotTakenGivesDeadResults) {
  Node join = Op("join", "Merge", {"loop/exit", "fork"});
  join.attrs.Set("N", 2);
  std::vector<Node> nodes = {Op("one", "Const"),
                             Op("limit", "Placeholder"),
                             Op("is_taken", "Less", {"one", "limit"}),
                             Op("fork", "Switch", {"one", "is_taken"}),
                             Op("bound", "Switch", {"limit", "is_taken"}),
                             Op("more", "Add", {"loop/value", "loop/one"}),
                             join};
  AddCountingLoop(nodes, "loop", "fork:1", "bound:1", "more");
  ASSERT_OK_AND_ASSIGN(const Session session,
                       Session::Create(GraphOf(nodes), {.clear_devices = true}));
  for (const auto& [limit, result] : {std::pair(0.0F, 1.0F), {5.0F, 5.0F}, {0.0F, 1.0F}}) {
    EXPECT_THAT(session.Run({{"limit", Tensor::Scalar(limit)}}, {"join"}),
                IsOkAndHolds(ElementsAre(TensorEq(Tensor::Scalar(result)))));
  }
}

TEST(Loop, ThatIsNotEnteredStillFiresItsTrigger) {
  std::vector<Node> nodes = {Op("one", "Const"),
                             Op("never", "Less", {"one", "one"}),
                             Op("fork", "Switch", {"one", "never"}),
                             Op("more", "Add", {"loop/value", "loop/one"}),
                             Op("trigger", "ControlTrigger", {"^more"}),
                             Op("fired", "Const", {"^trigger"}),
                             Op("out", "Exit", {"fired"})};
  AddCountingLoop(nodes, "loop", "fork:1", "fork:1", "more");
  ASSERT_OK_AND_ASSIGN(const Session session,
                       Session::Create(GraphOf(nodes), {.clear_devices = true}));
  EXPECT_THAT(session.Run({}, {"out"}), IsOkAndHolds(ElementsAre(TensorEq(Tensor::Scalar(1.0F)))));
}

TEST(Switch, LeavesTheOtherBranchUnrun) {
  const GraphBuilder graph;
  const Output condition = Placeholder(graph, DType::kBool);
  const Operation fork = AddOp("Switch", {Const(graph, IntVector({5, 6})), condition});
  const Output failing = Gather(fork.output(0), 9);
  const Operation join = AddOp("Merge", {failing, Sum(fork.output(1))});
  ASSERT_OK_AND_ASSIGN(const Session session, Session::Create(graph));
  const Tensor yes = Tensor::Scalar(true);
  EXPECT_THAT(session.Run({{condition, yes}}, {join.output(0), join.output(1)}),
              IsOkAndHolds(ElementsAre(TensorEq(Int(11)), TensorEq(Int(1)))));
  EXPECT_THAT(session.Run({{condition, yes}}, {failing}), FailsWith("a branch that was not taken"));
  EXPECT_THAT(session.Run({{condition, Tensor::Scalar(false)}}, {join.output(0)}),
              FailsWith("Gather"));
}

}  // namespace
}  // namespace sluice::testing
