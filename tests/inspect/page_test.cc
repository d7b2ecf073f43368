#include <absl/strings/str_cat.h>

#include "inspect/placement/pictures.h"
#include "tests/shell.h"

namespace sluice::testing {
namespace {

constexpr const char* kOddName = "</script><img src=x><!--&amp;{{data}}";

// Uses the page as a person would, and leaves what it saw in place of the page.
constexpr const char* kVisitor = R"js(<script>
(async () => {
  const all = selector => [...document.querySelectorAll(selector)];
  const search = text => Object.assign($("input"), {value: text}).dispatchEvent(new Event("input"));
  const seen = [`folded: ${all("summary").length} scopes, ${all("main details button").length} nodes`];

  const scope = all("details").at(-1);
  await new Promise(done => { scope.addEventListener("toggle", done); scope.firstChild.click(); });
  seen.push(`unfolded: ${scope.querySelectorAll("button").length} nodes`);
  seen.push(`colors: ${new Set(all("main button").map(b => getComputedStyle(b).backgroundColor)).size}`);

  search("LAYER_42/node_77");
  $("main button").click();
  seen.push(`${$("#count").textContent}: ${$("h2").textContent} ${$("#reason").textContent}`);

  search("img");
  $("main button").click();
  seen.push(`odd name: ${encodeURIComponent($("h2").textContent)}, ${all("img").length} images`);

  search("");
  $("#devices button").click();
  seen.push(`without gpu:0: ${$("#count").textContent}`);
  document.documentElement.replaceChildren(seen.join("\n"));
})();
</script>)js";

TEST(Page, FoldsSearchesAndExplainsTenThousandNodesInChromium) {
  const ScratchFolder folder;
  if (Shell(folder, R"(command -v chromium || test -n "$CI")").exit_code != 0) {
    GTEST_SKIP() << "chromium is missing";
  }

  internal::PlacementReport report = {
      .title = kOddName, .devices = {"gpu:0", "cpu:0"}, .nodes = {}};
  report.nodes.push_back({.name = kOddName, .op = kOddName, .reason = kOddName});
  for (int i = 0; i < 10'000; ++i) {
    report.nodes.push_back({.name = absl::StrCat("layer_", i / 100, "/node_", i % 100),
                            .op = "Neg",
                            .device = i % 2,
                            .reason = absl::StrCat("has reason ", i),
                            .inputs = {{{i, 0}, {4}}}});
  }
  folder.Write("page.html", PlacementToHtml(report) + kVisitor);
  // Its sandbox cannot start in a container, and no host name resolves, so nothing is fetched.
  const Outcome browser =
      Shell(folder,
            "chromium --headless --no-sandbox --disable-gpu --user-data-dir=profile "
            "--disable-background-networking --host-resolver-rules='MAP * ~NOTFOUND' "
            "--virtual-time-budget=10000 --dump-dom \"file://$PWD/page.html\"");
  EXPECT_THAT(browser.out.substr(0, 2000), HasSubstr(R"(folded: 100 scopes, 0 nodes
unfolded: 100 nodes
colors: 2
1 of 10001 nodes: layer_42/node_77 has reason 4277
odd name: %3C%2Fscript%3E%3Cimg%20src%3Dx%3E%3C!--%26amp%3B%7B%7Bdata%7D%7D, 0 images
without gpu:0: 5000 of 10001 nodes)"))
      << browser.err;
}

}  // namespace
}  // namespace sluice::testing
