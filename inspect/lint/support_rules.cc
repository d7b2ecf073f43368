// The rule about what a model needs and Sluice lacks.

#include <algorithm>
#include <set>

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include "core/registry/left_out.h"
#include "core/words.h"
#include "inspect/lint/rules.h"
#include "inspect/outline/roles.h"

namespace sluice::internal {
namespace {

bool IsLacking(const Outline::Node& node) { return node.def == nullptr || !node.lack.empty(); }

// A run that uses a table or a variable which the model's initialiser sets up needs all of that.
Ids LackingFor(const Outline& outline, const Outline::Entrance& signature, const Reach& setup) {
  const auto is_computed = [&](int id) { return std::ranges::count(signature.inputs, id) == 0; };
  const Reach run = Needed(outline, signature.outputs, signature.targets, is_computed);
  const Ids set_up = NodesWhere(outline, [&](int id) {
    const Outline::Node& node = outline.nodes[id];
    return run.nodes[id] && setup.nodes[id] && node.inputs.empty() &&
           (node.def == nullptr || node.def->is_stateful);
  });
  return NodesWhere(outline, [&](int id) {
    return (run.nodes[id] || (setup.nodes[id] && !set_up.empty())) && IsLacking(outline.nodes[id]);
  });
}

Finding FindingOfLack(const Outline& outline, const std::string& who_needs, const Ids& nodes) {
  std::set<std::string> ops;
  std::set<std::string> reasons;
  for (const int id : nodes) {
    const Outline::Node& node = outline.nodes[id];
    ops.insert(Brief(node.op));
    const std::string reason = node.lack.empty() ? WhyLeftOut(node.op) : node.lack;
    if (!reason.empty()) reasons.insert(absl::StrCat(Brief(node.op), ": ", reason));
  }
  return {
      .rule = "missing-op",
      .title = absl::StrCat(
          who_needs, " what Sluice lacks: ", ListOf(std::vector(ops.begin(), ops.end()), "and", 3)),
      .detail = absl::StrJoin(reasons, "\n"),
      .nodes = NodeNames(outline, nodes),
      .remedy = "Feed the tensors that come after, or add a custom op.",
  };
}

}  // namespace

void FindMissingOps(const Outline& outline, Findings& findings) {
  if (outline.listing) return;
  const Reach setup = Needed(outline, {}, outline.initializers);
  Ids others = LikelyOutputsOf(outline);
  for (const Outline::Entrance& signature : outline.signatures) {
    std::erase_if(others, [&](int id) { return std::ranges::count(signature.outputs, id) > 0; });
    const Ids nodes = LackingFor(outline, signature, setup);
    if (nodes.empty()) continue;
    findings.push_back(FindingOfLack(
        outline, absl::StrCat("the signature ", Brief(signature.name), " needs"), nodes));
    findings.back().is_error = true;
  }
  // What is fed to a graph without signatures is not known, so the run may not need these.
  const Reach needed = Needed(outline, others);
  const Ids nodes =
      NodesWhere(outline, [&](int id) { return needed.nodes[id] && IsLacking(outline.nodes[id]); });
  if (!nodes.empty()) findings.push_back(FindingOfLack(outline, "the outputs need", nodes));
}

}  // namespace sluice::internal
