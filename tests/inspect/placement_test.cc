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
  const Output x = Placeholder(graph.Named("x"), DType::kFloat, {256, 256});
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

  ASSERT_OK_AND_ASSIGN(const PlacedGraph simple, PlacedGraph::Of(TwoTowers(), spec));
  EXPECT_LT(placed.PredictStepSeconds().value(), 0.6 * simple.PredictStepSeconds().value());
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

  EXPECT_THAT(log.WithGraph(TwoTowers())->Print(kSummary), IsOkAndHolds(HasSubstr("262 kB")));
  EXPECT_THAT(log.PrintDifference(log_with_left_on("cpu:1").value()),
              IsOkAndHolds(::testing::ContainsRegex("gpu:0 +cpu:1 +left")));
}

}  // namespace
}  // namespace sluice::testing
