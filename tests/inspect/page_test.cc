#include <absl/strings/str_cat.h>

#include "inspect/placement/pictures.h"
#include "tests/shell.h"

namespace sluice::testing {
namespace {

constexpr const char* kOddName = "</script><img src=x><!--&amp;{{data}}";

// Uses the page as a person would, and leaves what it saw in place of the page.
constexpr const char* kVisitor = R"js(<script>
{
  const all = selector => [...document.querySelectorAll(selector)];
  const click = element => element.dispatchEvent(new MouseEvent("click", {bubbles: true}));
  const box = name => all(".box").find(box => box.firstChild.textContent === name);
  const type = text => Object.assign($("input"), {value: text}).dispatchEvent(new Event("input"));
  const widths = () => all(".crossing .line").map(line => Number(line.getAttribute("stroke-width")));
  const seen = [`folded: ${all(".box").length} boxes, ${all(".crossing").length} crossings, ${$("h2").textContent}`];
  seen.push(`colors: ${new Set(all(".box rect[fill]").map(stripe => stripe.getAttribute("fill"))).size}`);
  seen.push(`thicker for more bytes: ${Math.max(...widths()) > 2 * Math.min(...widths())}`);
  seen.push(`critical: ${all(".glow").length}`);

  click(box("stage_3"));
  seen.push(`unfolded: ${all(".box").length} boxes`);

  click(all(".crossing").find(edge => edge.textContent === "7 MB"));
  seen.push(`edge: ${$("h2").textContent}`);
  click(all("aside button").at(-1));
  seen.push(`its end: ${$(".box.chosen").firstChild.textContent} ${$("#reason").textContent}`);

  type("STAGE_4/layer_2/node_77 ");
  seen.push($("h2").textContent);

  type("img");
  click($("aside button"));
  seen.push(`odd name: ${encodeURIComponent($(".box.chosen").firstChild.textContent)}, ` +
            `${$("#reason").textContent === $("h2").textContent}, ${all("img").length} images`);
  document.documentElement.replaceChildren(seen.join("\n"));
}
</script>)js";

// A chain through 10 stages of 10 layers. The stages take turns on two devices.
internal::PlacementReport TenThousandNodes() {
  internal::PlacementReport report = {
      .title = kOddName, .devices = {"gpu:0", "cpu:0"}, .nodes = {}};
  report.nodes.push_back({.name = kOddName, .op = kOddName, .reason = kOddName});
  for (int i = 0; i < 10'000; ++i) {
    report.nodes.push_back(
        {.name = absl::StrCat("stage_", i / 1000, "/layer_", i / 100 % 10, "/node_", i % 100),
         .op = "Neg",
         .device = i / 1000 % 2,
         .reason = absl::StrCat("has reason ", i),
         .inputs = {{{i, 0}, {1000.0 * i}}}});
  }
  report.prediction = {.seconds = 0.5, .devices = {{}, {}}};
  report.critical_path = {0, 1};
  return report;
}

TEST(Page, UnfoldsAScopeFollowsAnEdgeAndGivesAReasonInChromium) {
  const ScratchFolder folder;
  if (Shell(folder, R"(command -v chromium || test -n "$CI")").exit_code != 0) {
    GTEST_SKIP() << "chromium is missing";
  }
  folder.Write("page.html", PlacementToHtml(TenThousandNodes()) + kVisitor);
  // Its sandbox cannot start in a container, and no host name resolves, so nothing is fetched.
  const Outcome browser =
      Shell(folder,
            "chromium --headless --no-sandbox --disable-gpu --user-data-dir=profile "
            "--disable-background-networking --host-resolver-rules='MAP * ~NOTFOUND' "
            "--virtual-time-budget=10000 --dump-dom \"file://$PWD/page.html\"");
  EXPECT_THAT(browser.out.substr(0, 2000),
              HasSubstr(R"(folded: 11 boxes, 9 crossings, Predicted step: 500 ms
colors: 2
thicker for more bytes: true
critical: 2
unfolded: 21 boxes
edge: stage_6 → stage_7
its end: stage_7/layer_0/node_0 has reason 7000
1 of 10,001 nodes
odd name: %3C%2Fscript%3E%3Cimg%20src%3Dx%3E%3C!--%26amp%3B%7B%7Bdata%7D%7D, true, 0 images)"))
      << browser.err;
}

TEST(Dot, FoldsALargeGraphByScopeIfItMay) {
  const internal::PlacementReport report = TenThousandNodes();
  const std::string folded = PlacementToDot(report, /*may_fold=*/true);
  EXPECT_THAT(folded, AllOf(HasSubstr(R"(stage_7/\n1000 nodes on cpu:0)"),
                            HasSubstr(R"(color=red, label="7 MB")")));
  EXPECT_EQ(std::ranges::count(folded, '\n'), 3 + 11 + 10);
  EXPECT_THAT(PlacementToDot(report), HasSubstr("stage_7/layer_0/node_0"));
}

}  // namespace
}  // namespace sluice::testing
