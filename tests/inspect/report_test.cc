#include "inspect/placement/log_crossings.h"
#include "inspect/placement/log_summary.h"
#include "inspect/placement/pictures.h"
#include "inspect/placement/placement_summary.h"
#include "inspect/table.h"
#include "tests/placer/placer_kit.h"

namespace sluice::testing {
namespace {

using internal::kAllRows;
using internal::PlacementReport;

PlacementReport ReportOf(const std::vector<Node>& nodes) {
  const Placed placed(nodes, {.cpus = 1, .gpus = 1});
  return ReportPlacement(placed.constraints(), placed.placement(), internal::Costs(placed.graph()));
}

std::vector<Node> Model() {
  Node table = Op("in/table", "VariableV2", {}, "/cpu:0");
  table.attrs.Set("shape", PartialShape{500});
  return {table, Op("net/a", "Neg", {"in/table"}), Op("net/b", "Neg", {"in/table"}),
          Op("net/e", "Exp", {"net/a"}), Op("done", "NoOp", {"^net/e"})};
}

internal::PlacementLog LogOf(const std::vector<std::pair<std::string, std::string>>& devices) {
  std::string text;
  for (const auto& [node, device] : devices) {
    text += absl::StrFormat("%s: /job:localhost/replica:0/task:0/%s\n", node, device);
  }
  return internal::ParsePlacementLog(text).value();
}

TEST(Summary, CountsNodesByDeviceAndScope) {
  EXPECT_EQ(SummarizeScopes(ReportOf(Model()), 2), R"(       gpu:0  cpu:0
nodes      3      2

scope       gpu:0  cpu:0
net/            2      1
(no scope)      1      -
and 1 more (--all)

)");
}

TEST(Summary, CountsATensorOnceAndPutsEachCrossingDownToACause) {
  EXPECT_THAT(SummarizeCrossings(ReportOf(Model()), kAllRows),
              AllOf(HasSubstr("2 tensors and 1 control edge, 4 kB"),
                    ::testing::ContainsRegex("2 kB  cpu:0  gpu:0  in/table  net/. and 1 more"),
                    HasSubstr(R"(bytes  crossings  nodes  cause
 2 kB          2      1  gpu:0 has no Exp for T=float32
 2 kB          1      1  requests for /cpu:0
  0 B          0      3  gpu:0 is the first device
)")));
}

TEST(Summary, GivesALogTheEdgesOfItsGraph) {
  const internal::PlacementLog log = LogOf({{"in/table", "cpu:0"}, {"net/a", "gpu:1"}});
  PlacementReport report = ReportLog(log);
  ASSERT_THAT(AddGraph(report, log, GraphOf(Model()), GlobalOps(), ExpectNoWarning), IsOk());
  EXPECT_THAT(SummarizeCrossings(report, kAllRows),
              HasSubstr("2 kB  cpu:0  gpu:1  in/table  net/a"));
  EXPECT_THAT(AddGraph(report, log, GraphOf({Op("other", "NoOp")}), GlobalOps(), ExpectNoWarning),
              FailsWith("none of the nodes"));
}

TEST(Summary, ShowsEdgesWithoutSizesIfAnOpIsUnknown) {
  const internal::PlacementLog log = LogOf({{"a", "cpu:0"}, {"b", "gpu:0"}});
  PlacementReport report = ReportLog(log);
  const Graph graph = GraphOf({{.name = "a", .op = "Mystery"}, Op("b", "Neg", {"a"})});
  std::string warning;
  const auto keep = [&](absl::string_view text) { warning = std::string(text); };
  ASSERT_THAT(AddGraph(report, log, graph, GlobalOps(), keep), IsOk());
  EXPECT_THAT(warning, HasSubstr("Mystery"));
  EXPECT_THAT(SummarizeCrossings(report, kAllRows), HasSubstr("0 B+  cpu:0  gpu:0  a"));
}

TEST(Summary, ComparesTwoLogs) {
  EXPECT_EQ(CompareLogs(LogOf({{"a", "cpu:0"}, {"b", "cpu:0"}, {"c", "cpu:0"}}),
                        LogOf({{"a", "cpu:0"}, {"b", "gpu:0"}, {"d", "gpu:0"}}), kAllRows),
            R"(first  second  moved
cpu:0  gpu:0   b

device  only in the first
cpu:0   c

device  only in the second
gpu:0   d

On the same device in both: 1 of 4 nodes
)");
}

TEST(Summary, ComparesEachRunOfTwoLogs) {
  const internal::PlacementLog steady = LogOf({{"a", "gpu:0"}, {"a", "gpu:0"}});
  EXPECT_THAT(CompareLogs(LogOf({{"a", "cpu:0"}, {"a", "gpu:0"}}), steady, kAllRows),
              HasSubstr("cpu:0, gpu:0  gpu:0   a"));
  EXPECT_EQ(CompareLogs(LogOf({{"a", "gpu:0"}}), steady, kAllRows),
            "On the same device in both: 1 of 1 node\n");
}

TEST(Summary, ComparesEagerOpsAndNodesThatGotNoDevice) {
  const auto eager = [](const char* device, const std::string& rest) {
    return internal::ParsePlacementLog(
               absl::StrFormat(
                   "Executing op MatMul in device /job:localhost/replica:0/task:0/%s\n%s", device,
                   rest))
        .value();
  };
  EXPECT_THAT(CompareLogs(eager("device:GPU:0", ""),
                          eager("device:CPU:0", "Cannot assign a device to node 'n'"), kAllRows),
              AllOf(HasSubstr("gpu:0  cpu:0   MatMul"), HasSubstr("no device  n")));
}

TEST(Summary, CountsTheCrossingsOfEachRunByItsOwnDevices) {
  const internal::PlacementLog log =
      LogOf({{"in/table", "cpu:0"}, {"net/a", "gpu:0"}, {"net/a", "cpu:0"}, {"net/a", "cpu:0"}});
  PlacementReport report = ReportLog(log);
  ASSERT_THAT(AddGraph(report, log, GraphOf(Model()), GlobalOps(), ExpectNoWarning), IsOk());
  const auto all = [](const auto& /*name*/, const auto& /*device*/) { return true; };
  EXPECT_THAT(SummarizeCrossingsByRun(log, report, all, kAllRows),
              AllOf(HasSubstr("in run 1: 1 tensor and 0 control edges, 2 kB"),
                    HasSubstr("in each of runs 2 and 3: 0 tensors")));
}

TEST(Summary, RoundsQuantitiesToThreeDigits) {
  EXPECT_EQ(internal::FormatBytes({999}), "999 B");
  EXPECT_EQ(internal::FormatBytes({999'600, true}), "1 MB+");
  EXPECT_EQ(internal::FormatSeconds(0.012345), "12.3 ms");
}

TEST(Dot, MarksCrossingsAndKeepsNamesText) {
  const std::string name = "a\"]; \\N &lt;";
  EXPECT_THAT(PlacementToDot(ReportOf({Op(name, "Const", {}, "/cpu:0"), Op("b", "Neg", {name})})),
              AllOf(HasSubstr(R"(n0 [label="a\"]; \\N &amp;lt;\nConst on cpu:0")"),
                    HasSubstr(R"(n0 -> n1 [style=solid, color=red, label="4 B"])")));
}

}  // namespace
}  // namespace sluice::testing
