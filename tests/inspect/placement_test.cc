// Placements and their logs, through the public API.
#include "sluice/placement.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>

#include "tests/test_kit.h"

namespace sluice::testing {
namespace {

using ::testing::Field;
using ::testing::FieldsAre;

// Two products that could run at once, and their sum.
Graph TwoTowers() {
  const GraphBuilder graph;
  const Output x = Placeholder(graph.Named("x"), DType::kFloat, {512, 512});
  const Output left = graph.Named("left").AddOp("MatMul", {x, x}).output();
  const Output right = graph.Named("right").AddOp("MatMul", {-x, x}).output();
  graph.Named("sum").AddOp("AddV2", {left, right});
  return graph.Build().value();
}

TEST(PlacedGraph, ExplainsAPlacementOnAProfiledDevice) {
  const ScratchFolder folder;
  ASSERT_OK_AND_ASSIGN(
      const DeviceProfile gpu,
      DeviceProfile::Of("/device:GPU:0",
                        folder.Write("gpu.csv", "op_name,op_params,supported\nMatMul,,1\n")));
  EXPECT_EQ(gpu.name(), "gpu:0");
  ASSERT_OK_AND_ASSIGN(const PlacedGraph placed,
                       PlacedGraph::Of(TwoTowers(), {.fetches = {"right"}}, {.profiles = {gpu}}));
  EXPECT_THAT(placed.Explain("right:0"),
              IsOkAndHolds(FieldsAre("right", "MatMul", "gpu:0", HasSubstr("the first device"))));
  EXPECT_EQ(placed.Explain("Neg")->ToString(),
            "Neg (Neg) is on cpu:0: gpu:0 has no Neg for T=float32");
  EXPECT_THAT(placed.Explain("left"), FailsWith("no fetch or target needs it"));
  EXPECT_THAT(placed.Print(PlacedGraph::Report::kSummary), IsOkAndHolds(HasSubstr("2 tensors")));

  EXPECT_THAT(PlacedGraph::Of(TwoTowers(), {}, {.profiles = {gpu, gpu}}),
              FailsWith("two devices are named gpu:0"));
  EXPECT_THAT(DeviceProfile::Of("cpu:1", "gpu.csv"), FailsWith("is not an accelerator"));
}

TEST(PlacedGraph, OfAPlanIsWhatThePlanRunsWith) {
  const SessionOptions options = {.cpu_devices = 2, .placer = {.strategy = Strategy::kBalanced}};
  const RunSpec spec = {.feeds = {"x"}, .fetches = {"sum"}};
  // It outlives the session and the plan.
  const auto [assignment, placed] = [&] {
    const Plan plan = Session::Create(TwoTowers(), options)->Compile(spec).value();
    return std::pair(plan.placement(), PlacedGraph::Of(plan).value());
  }();
  EXPECT_NE(assignment.at("left"), assignment.at("right"));
  std::vector<std::string> lines;
  for (const auto& [node, device] : assignment) {
    EXPECT_THAT(assignment, Places(node, placed.Explain(node)->device));
    lines.push_back(absl::StrCat(node, ": ", device));
  }
  const std::string listed = placed.Print(PlacedGraph::Report::kNodes).value();
  const std::vector<std::string> listed_lines = absl::StrSplit(listed, '\n', absl::SkipEmpty());
  EXPECT_THAT(listed_lines, ::testing::UnorderedElementsAreArray(lines));

  EXPECT_THAT(
      placed.Print(PlacedGraph::Report::kPrediction),
      IsOkAndHolds(AllOf(HasSubstr("simple "), HasSubstr("balanced "), HasSubstr("peak memory"))));
}

TEST(PlacedGraph, OfAPlanKnowsWhichVariablesAnEarlierRunPlaced) {
  const GraphBuilder graph;
  const Output w = Variable(graph.Named("w"), Const(graph, Int(1)));
  ASSERT_OK_AND_ASSIGN(const Session session, Session::Create(graph.Build().value()));
  ASSERT_OK_AND_ASSIGN(const Plan first, session.Compile({.targets = {graph.initializers()[0]}}));
  ASSERT_OK_AND_ASSIGN(const Plan second, session.Compile({.fetches = {w}}));
  const auto by_earlier_run = Field(&PlacedGraph::Explanation::reason, HasSubstr("earlier run"));
  EXPECT_THAT(PlacedGraph::Of(first)->Explain(w), IsOkAndHolds(Not(by_earlier_run)));
  EXPECT_THAT(PlacedGraph::Of(second)->Explain(w), IsOkAndHolds(by_earlier_run));
}

TEST(PlacedGraph, PlansForAClusterThatIsNotThere) {
  ASSERT_OK_AND_ASSIGN(const PlacedGraph placed,
                       PlacedGraph::Of(TwoTowers(), {}, {.jobs = "ps:1,worker:2"}));
  EXPECT_EQ(placed.Explain("sum")->device, "/job:worker/replica:0/task:0/cpu:0");
}

TEST(PlacedGraph, FindsNodesByAPartOfTheirNamesAndSuggestsCloseOnes) {
  ASSERT_OK_AND_ASSIGN(const PlacedGraph placed, PlacedGraph::Of(TwoTowers()));
  EXPECT_THAT(placed.Find("x"), IsOkAndHolds(ElementsAre("x")));
  EXPECT_THAT(placed.Find("T"), IsOkAndHolds(::testing::UnorderedElementsAre("left", "right")));
  EXPECT_THAT(placed.Find("rigt"), FailsWith("no node 'rigt' to explain. Did you mean 'right'?"));
  EXPECT_THAT(placed.Find("nothing_like"), AllOf(FailsWith("no node"), Not(FailsWith("Did you"))));
}

TEST(LoggedPlacement, WorksOutReasonsFromTheGraph) {
  const ScratchFolder folder;
  std::string text = "Cannot assign a device for operation lost: It asked for a TPU.\n";
  for (const auto& [node, device] :
       {std::pair("x", "cpu:0"), {"Neg", "cpu:0"}, {"left", "gpu:0"}, {"right", "cpu:0"}}) {
    absl::StrAppend(&text, node, ": /job:localhost/replica:0/task:0/", device, "\n");
  }
  ASSERT_OK_AND_ASSIGN(const LoggedPlacement bare,
                       LoggedPlacement::Load(folder.Write("log", text)));
  EXPECT_EQ(bare.Explain("lost")->ToString(), "lost is on no device: It asked for a TPU.");
  EXPECT_EQ(bare.Explain("Neg")->reason, "line 3 of the log says so");
  ASSERT_OK_AND_ASSIGN(const LoggedPlacement log, bare.WithGraph(TwoTowers()));
  EXPECT_EQ(log.Explain("Neg")->reason, "gpu:0's log shows no Neg for T=float32");
  EXPECT_THAT(log.Explain("right")->reason, HasSubstr("though the rules give gpu:0"));
  EXPECT_THAT(log.Find("lefd"), FailsWith("Did you mean 'left'?"));
}

TEST(LoggedPlacement, IsFilteredComparedAndJoinedWithItsGraph) {
  using enum LoggedPlacement::Report;
  const ScratchFolder folder;
  const auto log_with_left_on = [&](const std::string& device) {
    const std::string task = ": /job:localhost/replica:0/task:0/";
    return LoggedPlacement::Load(
        folder.Write("log", absl::StrCat("x", task, "cpu:0\nleft", task, device, "\n")));
  };
  ASSERT_OK_AND_ASSIGN(const LoggedPlacement log, log_with_left_on("gpu:0"));
  EXPECT_THAT(log.Where({.device = "gpu"})->Print(kJson),
              IsOkAndHolds(AllOf(HasSubstr("\"left\""), Not(HasSubstr("\"x\"")))));
  EXPECT_TRUE(log.Where({.name = "^right"})->empty());
  EXPECT_FALSE(log.empty());
  EXPECT_THAT(log.Where({.name = "("}), FailsWith("'(' is not a regular expression"));

  EXPECT_THAT(log.WithGraph(TwoTowers())->Print(kSummary), IsOkAndHolds(HasSubstr("1.05 MB")));
  EXPECT_THAT(log.PrintDifference(log_with_left_on("cpu:1").value()),
              IsOkAndHolds(::testing::ContainsRegex("gpu:0 +cpu:1 +left")));
}

}  // namespace
}  // namespace sluice::testing
