#include "placer/explainer.h"
#include "tests/placer/placer_kit.h"

namespace sluice::testing {
namespace {

constexpr internal::ConstraintOptions kSoft = {.soft_placement = true};

Node X() { return Op("x", "Const", {}, "/cpu:0"); }

std::string Why(const Placed& placed, const std::string& name) {
  return internal::Explainer(placed.constraints(), placed.placement()).Explain(placed.IdOf(name));
}

TEST(SimplePlacer, PrefersTheLowestGpuThatHasAKernel) {
  const Placed placed({X(), Op("neg", "Neg", {"x"}), Op("exp", "Exp", {"x"})}, {.gpus = 2});
  EXPECT_EQ(placed["neg"], "gpu:0");
  EXPECT_EQ(placed["exp"], "cpu:0");
  EXPECT_EQ(Why(placed, "neg"), "nothing keeps it from gpu:0, the first device");
  EXPECT_EQ(Why(placed, "exp"), "gpu:0 has no Exp for T=float32");
}

TEST(SimplePlacer, RequestsDoNotFlowAlongEdges) {
  const Placed placed({X(), Op("a", "Neg", {"x"}, "/cpu:2"), Op("b", "Neg", {"a"})});
  EXPECT_EQ(placed["a"], "cpu:2");
  EXPECT_EQ(placed["b"], "cpu:0");
}

TEST(SimplePlacer, ClassJoinsTransitivelyAndMergesRequests) {
  const Placed placed({X(), Op("a", "Neg", {"x"}, "/cpu:2"),
                       Op("b", "Neg", {"x"}, "/job:localhost", {"loc:@a", "other"}),
                       Op("c", "Neg", {"x"}, "", {"loc:@b"})});
  EXPECT_EQ(placed["c"], "cpu:2");
  EXPECT_EQ(
      Why(placed, "c"),
      "colocated with b by _class, which is colocated with a by _class, which asked for /cpu:2");
}

TEST(SimplePlacer, ClassOfAMissingNodeJoinsThoseThatNameIt) {
  const Placed placed({X(), Op("a", "Neg", {"x"}, "/cpu:1", {"loc:@gone"}),
                       Op("b", "Neg", {"x"}, "", {"loc:@gone"})});
  EXPECT_EQ(placed["b"], "cpu:1");
}

TEST(SimplePlacer, AVariableWinsOverItsUpdatesAndLeavesItsReadersFree) {
  const Placed placed({X(), Op("v", "VariableV2", {}, "/cpu:1"), Op("set", "Assign", {"v", "x"}),
                       Op("add", "AssignAdd", {"v", "x"}, "/gpu:7"),
                       Op("read", "Identity", {"v"})});
  EXPECT_EQ(placed["add"], "cpu:1");
  EXPECT_EQ(placed["read"], "cpu:0");
  EXPECT_EQ(Why(placed, "set"), "colocated with v through input 0, which asked for /cpu:1");
  EXPECT_THAT(Why(placed, "add"), HasSubstr("its own request for /gpu:7 is overruled"));
}

TEST(SimplePlacer, AHandleFollowsTheRequestOfItsReader) {
  const Placed placed({Op("v", "VarHandleOp"), Op("read", "ReadVariableOp", {"v"}, "/cpu:2")});
  EXPECT_EQ(placed["v"], "cpu:2");
  EXPECT_EQ(Why(placed, "v"), "colocated with read as its input 0, which asked for /cpu:2");
}

TEST(SimplePlacer, OneMemberWithoutAKernelKeepsEverySlotOffTheGpu) {
  const Placed placed({X(), Op("v", "VariableV2"), Op("slot", "VariableV2"),
                       Op("step", "ApplyMomentum", {"v", "slot", "x", "x", "x"})},
                      {.gpus = 1});
  EXPECT_EQ(placed["v"], "cpu:0");
  EXPECT_EQ(Why(placed, "slot"),
            "colocated with step as its input 1, and gpu:0 has no ApplyMomentum for T=float32");
}

TEST(SimplePlacer, AConflictNamesTheMembersTheirDemandsAndTheWaysOut) {
  const Placed placed({X(), Op("v", "VariableV2", {}, "/gpu:0"), Op("add", "AssignAdd", {"v", "x"}),
                       Op("set", "Assign", {"v", "x"})},
                      {.gpus = 1});
  EXPECT_EQ(placed.status().message(),
            "node 'v' (VariableV2): it asks for /gpu:0, but gpu:0 has no AssignAdd for T=float32.\n"
            "These 3 nodes must share a device:\n"
            "  node 'v' (VariableV2) asks for /gpu:0\n"
            "  node 'add' (AssignAdd) has no kernel on gpu:0\n"
            "  node 'set' (Assign) can go anywhere\n"
            "Change the request, let another device stand in (--soft-placement), or drop all "
            "requests (--clear-devices).");
}

TEST(SimplePlacer, SoftPlacementDropsTheDeviceButNotTheJob) {
  const std::vector<Node> on_gpu = {Op("c", "Const", {}, "/gpu:0")};
  EXPECT_THAT(Placed(on_gpu).status(), FailsWith("no such device, only cpu:0, cpu:1 and cpu:2"));
  const Placed placed(on_gpu, {.rules = kSoft});
  EXPECT_EQ(placed["c"], "cpu:0");
  EXPECT_THAT(Why(placed, "c"), HasSubstr("soft placement set aside the request of c for /gpu:0"));

  const std::vector<Node> on_server = {Op("c", "Const", {}, "/job:ps/cpu:1")};
  EXPECT_THAT(Placed(on_server, {.rules = kSoft}).status(),
              AllOf(FailsWith("--clear-devices"), Not(FailsWith("--soft-placement"))));
  EXPECT_EQ(Placed(on_server, {.rules = {.clear_devices = true}})["c"], "cpu:0");
}

TEST(SimplePlacer, SoftPlacementDropsWhatClashesWhateverTheOrder) {
  const auto group = [](const std::string& second, const std::string& third) {
    return std::vector{X(), Op("a", "Neg", {"x"}, "/cpu:1"),
                       Op("b", "Neg", {"a"}, second, {"loc:@a"}),
                       Op("c", "Neg", {"b"}, third, {"loc:@a"})};
  };
  EXPECT_THAT(Placed(group("/cpu:2", "")).status(),
              FailsWith("node 'a' (Neg): it must share a device with node 'b' (Neg)"));
  EXPECT_EQ(Placed(group("/cpu:2", "/cpu:1"), {.gpus = 1, .rules = kSoft})["a"], "cpu:0");
  EXPECT_EQ(Placed(group("/gpu:1", "/cpu:1"), {.gpus = 2, .rules = kSoft})["a"], "gpu:0");
  EXPECT_THAT(Placed(group("/task:0", "/task:1"), {.rules = kSoft}).status(), FailsWith("clash"));
}

TEST(SimplePlacer, AMalformedRequestIsAnErrorEvenWhenSoft) {
  EXPECT_THAT(Placed({Op("c", "Const", {}, "cpu:1")}, {.rules = kSoft}).status(),
              FailsWith("node 'c' (Const): 'cpu:1' is not a device name"));
}

TEST(SimplePlacer, AGeneratorFollowsConsumersThatAgree) {
  const Placed placed({Op("one", "Const"), Op("both", "Const"), Op("first", "Const"),
                       Op("v", "VariableV2"), Op("a", "Add", {"one", "both", "^first"}, "/cpu:1"),
                       Op("b", "Add", {"v", "both"}, "/cpu:2")});
  EXPECT_EQ(placed["one"], "cpu:1");
  EXPECT_EQ(placed["first"], "cpu:1");
  EXPECT_EQ(placed["both"], "cpu:0");
  EXPECT_EQ(placed["v"], "cpu:0");
}

TEST(SimplePlacer, ShapeFollowsAnInputThatIsNoGenerator) {
  const Placed placed({Op("c", "Const", {}, "/cpu:2"), Op("a", "Neg", {"c"}, "/cpu:1"),
                       Op("of_a", "Shape", {"a"}), Op("of_c", "Shape", {"c"})});
  EXPECT_EQ(placed["of_a"], "cpu:1");
  EXPECT_EQ(placed["of_c"], "cpu:0");
}

TEST(SimplePlacer, TheMemberThatComesFirstInTheFileDecidesForItsGroup) {
  const Node input = Op("a", "Neg", {"x"}, "/cpu:1");
  const Node plain = Op("plain", "Neg", {"a"});
  const Node shape = Op("shape", "Shape", {"a"}, "", {"loc:@plain"});
  EXPECT_EQ(Placed({X(), input, plain, shape})["shape"], "cpu:0");
  EXPECT_EQ(Placed({X(), input, shape, plain})["plain"], "cpu:1");
}

TEST(SimplePlacer, HeuristicsLeaveTheGpuOnlyInTheirLaterForm) {
  const std::vector<Node> nodes = {Op("c", "Const"), Op("e", "Exp", {"c"}),
                                   Op("s", "Shape", {"e"})};
  const Placed early(nodes, {.gpus = 1});
  const Placed later(nodes, {.gpus = 1, .heuristics = Heuristics::kAnyType});
  for (const char* name : {"c", "s"}) {
    EXPECT_EQ(early[name], "gpu:0");
    EXPECT_EQ(later[name], "cpu:0");
  }
  EXPECT_THAT(Why(early, "c"), HasSubstr("would follow its consumers to cpu:0"));
}

TEST(SimplePlacer, AStatefulNodeStaysAndHoldsItsGroup) {
  const std::vector<Node> nodes = {X(), Op("v", "VariableV2"), Op("slot", "VariableV2"),
                                   Op("step", "ApplyAdagrad", {"v", "slot", "x", "x"}, "/cpu:1")};
  EXPECT_EQ(Placed(nodes, {.earlier = {{"v", 2}}})["step"], "cpu:2");
  EXPECT_THAT(Placed(nodes, {.earlier = {{"v", 2}, {"slot", 0}}}).status(),
              FailsWith("an earlier run put it on cpu:0 and node 'v' (VariableV2) on cpu:2"));
}

TEST(Explainer, ShortensALongChain) {
  std::vector<Node> nodes = {Op("n0", "VariableV2", {}, "/cpu:1")};
  for (int i = 1; i <= 100; ++i) {
    nodes.push_back(Op("n" + std::to_string(i), "RefIdentity", {nodes.back().name}));
  }
  EXPECT_THAT(Why(Placed(nodes), "n100"),
              ::testing::EndsWith("n95 through input 0, which is colocated with n0 through 94 "
                                  "other nodes, which asked for /cpu:1"));
}

}  // namespace
}  // namespace sluice::testing
