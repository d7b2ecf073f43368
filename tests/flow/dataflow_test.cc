// Switch, Merge, and the loops that are made of them.
#include "sluice/graph_io.h"
#include "tests/placer/placer_kit.h"

namespace sluice::testing {
namespace {

Node EnterNode(const std::string& name, const std::string& input, const std::string& frame,
               bool is_constant = false) {
  Node node = Op(name, "Enter", {input});
  node.attrs.Set("frame_name", frame);
  node.attrs.Set("is_constant", is_constant);
  return node;
}

// Adds `name`/exit, which is `start` after it has become `next` for as long as it is below `limit`.
// The body reads `name`/value, and has `name`/one.
void AddCountingLoop(std::vector<Node>& nodes, const std::string& name, const std::string& start,
                     const std::string& limit, const std::string& next) {
  const auto own = [&](const char* local) { return name + "/" + local; };
  Node merge = Op(own("merge"), "Merge", {own("enter"), own("next")});
  merge.attrs.Set("N", 2);
  nodes.insert(
      nodes.end(),
      {EnterNode(own("enter"), start, name), EnterNode(own("limit"), limit, name, true), merge,
       Op(own("less"), "Less", {own("merge"), own("limit")}, "/cpu:1"),
       Op(own("cond"), "LoopCond", {own("less")}),
       Op(own("switch"), "Switch", {own("merge"), own("cond")}),
       Op(own("value"), "Identity", {own("switch:1")}),
       Op(own("one"), "Const", {"^" + own("value")}, "/cpu:2"),
       Op(own("next"), "NextIteration", {next}), Op(own("exit"), "Exit", {own("switch")})});
}

// The inner loop counts up to twice the outer one's value.
Graph NestedLoops() {
  std::vector<Node> nodes = {Op("one", "Const"), Op("limit", "Placeholder"),
                             Op("twice", "Add", {"outer/value", "outer/value"}),
                             Op("more", "Add", {"inner/value", "inner/one"}, "/cpu:1")};
  AddCountingLoop(nodes, "outer", "one", "limit", "inner/exit");
  AddCountingLoop(nodes, "inner", "outer/value", "twice", "more");
  return GraphOf(nodes);
}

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
