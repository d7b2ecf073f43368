// Rules about the way from the variables to the loss and the outputs. Where the loss is only a
// guess, so is what follows from it, and that is never an error.

#include <algorithm>
#include <map>
#include <set>

#include <absl/strings/str_cat.h>

#include "core/flow/roles.h"
#include "core/graph/annotations.h"
#include "core/words.h"
#include "inspect/lint/facts.h"
#include "inspect/lint/rules.h"
#include "inspect/outline/roles.h"
#include "inspect/table.h"
#include "ops/training/gradient_path.h"

namespace sluice::internal {
namespace {

// The trainable variables that the loss is to give gradients to.
Ids Learners(const Outline& outline) {
  Ids learners = outline.losses.empty() ? Ids() : Trainables(outline);
  if (outline.losses_are_guessed) {
    const std::vector<bool> is_trained = TrainedByGraph(outline);
    std::erase_if(learners, [&](int id) -> bool { return is_trained[id]; });
  }
  return learners;
}

Ids Among(Ids values, const Reach& reach, bool is_reached) {
  std::erase_if(values, [&](int id) { return reach.values[id] != is_reached; });
  return values;
}

bool IsProducedBy(const Outline& outline, int value, absl::string_view op) {
  return std::ranges::any_of(outline.values[value].producers,
                             [&](int id) { return outline.nodes[id].meaning == op; });
}

// Whether a gradient goes from this tensor on to the inputs of its node.
bool PassesGradients(const Outline& outline, int id) {
  const Outline::Value& value = outline.values[id];
  const DType dtype = value.dtype;
  if (IsInteger(dtype) || dtype == DType::kBool || dtype == DType::kString) return false;
  return std::ranges::none_of(value.producers, [&](int producer) {
    const OpDef* op = outline.nodes[producer].def;
    return op != nullptr && StopsGradients(*op) &&
           !HasCustomGradient(outline.nodes[producer].attrs);
  });
}

std::string NameOfLoss(const Outline& outline) {
  const std::string first = Brief(outline.values[outline.losses.front()].name);
  return absl::StrCat(outline.losses_are_guessed ? "The likely loss, " : "The loss, ", first,
                      outline.losses.size() > 1 ? " with the others," : ",");
}

// Results that were copied into new variables have the batch as their first size.
std::string HintOfCopiedResults(const Outline& outline, const Ids& cut_off) {
  std::map<Dim, int> first_sizes;
  for (const Outline::Value& value : outline.values) {
    if (value.kind == TensorKind::kArray && value.shape.rank() > 2)
      ++first_sizes[value.shape.dim(0)];
  }
  if (first_sizes.empty()) return "";
  const Dim batch = std::ranges::max_element(first_sizes, {}, [](const auto& entry) {
                      return entry.second;
                    })->first;
  const auto count = std::ranges::count_if(Trainables(outline), [&](int id) {
    return outline.values[id].shape.rank() > 1 && outline.values[id].shape.dim(0) == batch;
  });
  if (batch <= 1 || count < 2 || 2 * count < std::ssize(cut_off)) return "";
  return absl::StrFormat(
      " %d trainables have the batch, %d, as their first size: results were likely copied into new "
      "variables, and each copy cuts the graph.",
      count, batch);
}

std::string DescribeWhatReaches(const Outline& outline, const Reach& reach) {
  const Ids functions = NodesWhere(outline, [&](int id) {
    return outline.nodes[id].is_function && !outline.nodes[id].is_upkeep;
  });
  const Ids trainables = Trainables(outline);
  const Ids reaching = Among(trainables, reach, true);
  return absl::StrFormat(
      "%s depends on %d of %d functions and %s of %s parameters%s.", NameOfLoss(outline),
      std::ranges::count_if(functions, [&](int id) -> bool { return reach.nodes[id]; }),
      functions.size(), WithCommas(AmountOf(outline, reaching).elements),
      WithCommas(AmountOf(outline, trainables).elements),
      reaching.size() == 1 ? ", all in " + Brief(outline.values[reaching[0]].name) : "");
}

std::string DescribeIgnoredInputs(const Outline& outline, const Reach& reach) {
  std::vector<std::string> names;
  for (const int id : Among(InputsOf(outline), reach, false)) {
    if (!outline.values[id].readers.empty()) names.push_back(Brief(outline.values[id].name));
  }
  return names.empty() ? "" : absl::StrFormat(" It does not depend on %s.", ListOf(names, "or", 3));
}

// The nodes at which the gradients of `variables` are cut off from the loss.
std::vector<std::string> BarriersOf(const Outline& outline, const Ids& variables) {
  const Passable passes = [&](int id) { return PassesGradients(outline, id); };
  const Reach ahead = Downstream(outline, variables, passes);
  const Reach behind = Upstream(outline, outline.losses);
  Ids stops = ValuesWhere(
      outline, [&](int id) { return ahead.values[id] && behind.values[id] && !passes(id); });
  std::ranges::stable_partition(stops, [&](int id) {
    return std::ranges::none_of(outline.values[id].producers, [&](int producer) {
      return outline.nodes[producer].is_shape_only();
    });
  });
  std::vector<std::string> barriers;
  for (const int id : stops) {
    for (const int producer : outline.values[id].producers) {
      const Outline::Node& node = outline.nodes[producer];
      barriers.push_back(absl::StrCat(Brief(node.name), " (", node.op, ")"));
    }
  }
  return barriers;
}

}  // namespace

void FindDisconnectedLoss(const Outline& outline, Findings& findings) {
  const Reach reach = Upstream(outline, outline.losses);
  const Ids cut_off = Among(Learners(outline), reach, false);
  if (cut_off.empty()) return;
  findings.push_back({
      .is_error = !outline.losses_are_guessed,
      .rule = "disconnected-loss",
      .title = absl::StrFormat("%d of %s %s no path to the loss", cut_off.size(),
                               CountOf(std::ssize(Trainables(outline)), "trainable variable"),
                               cut_off.size() == 1 ? "has" : "have"),
      .detail = DescribeWhatReaches(outline, reach) + DescribeIgnoredInputs(outline, reach) +
                HintOfCopiedResults(outline, cut_off),
      .nodes = ValueNames(outline, cut_off),
      .remedy =
          absl::StrCat("Pass each result on as it is, up to the loss; take out what is unused.",
                       outline.losses_are_guessed ? " Name the loss with --loss." : ""),
  });
}

void FindBlockedGradients(const Outline& outline, Findings& findings) {
  Ids connected = Among(Learners(outline), Upstream(outline, outline.losses), true);
  const Passable passes = [&](int id) { return PassesGradients(outline, id); };
  std::erase_if(connected, std::not_fn(passes));
  const Ids starved = Among(connected, Upstream(outline, outline.losses, passes), false);
  // A StopGradient is put there on purpose.
  const Reach but_for_stops = Upstream(outline, outline.losses, [&](int id) {
    return passes(id) || IsProducedBy(outline, id, "StopGradient");
  });
  for (const bool is_meant : {false, true}) {
    const Ids variables = Among(starved, but_for_stops, is_meant);
    if (variables.empty()) continue;
    findings.push_back({
        .is_error = !is_meant && !outline.losses_are_guessed,
        .rule = "no-gradient",
        .title = Counted(variables.size(), "trainable variable", "gets", "get") + " no gradient",
        .detail = absl::StrFormat("None passes through %s.",
                                  ListOf(BarriersOf(outline, variables), "or", 3)),
        .nodes = ValueNames(outline, variables),
        .remedy = is_meant ? "If they are to learn, take out the StopGradient."
                           : "Take the loss of what comes before, or use a smooth op there.",
    });
  }
}

void FindOpsWithoutGradient(const Outline& outline, Findings& findings) {
  if (outline.listing) return;  // It is DL4J that would take the gradients.
  const std::vector<bool> is_trained = TrainedByGraph(outline);
  Ids untrained = Learners(outline);
  std::erase_if(untrained, [&](int id) -> bool { return is_trained[id]; });
  const Passable passes = [&](int id) { return PassesGradients(outline, id); };
  const Reach ahead = Downstream(outline, untrained, passes);
  const Reach behind = Upstream(outline, outline.losses, passes);
  std::set<std::string> ops;
  const Ids nodes = NodesWhere(outline, [&](int id) {
    const Outline::Node& node = outline.nodes[id];
    // A loop has a gradient as a whole, though the nodes that steer it have none.
    const bool has_gradient =
        (node.def != nullptr && node.def->gradient) || node.traits.flow != FlowRole::kNone;
    if (has_gradient || !ahead.nodes[id] || !behind.nodes[id]) return false;
    ops.insert(node.op);
    return true;
  });
  if (nodes.empty()) return;
  findings.push_back({
      .is_error = !outline.losses_are_guessed,
      .rule = "op-without-gradient",
      .title = absl::StrCat("the way to the loss has ops with no gradient: ",
                            ListOf(std::vector(ops.begin(), ops.end()), "and", 3)),
      .nodes = NodeNames(outline, nodes),
      .remedy = "Use other ops, or put a StopGradient after each if nothing before it is to learn.",
  });
}

void FindDeadNodes(const Outline& outline, Findings& findings) {
  // With no loss named, a graph that trains has results that its signatures do not show.
  const bool has_loss = !outline.losses.empty() && !outline.losses_are_guessed;
  const bool trains = std::ranges::any_of(outline.nodes, &Outline::Node::is_gradient);
  if (!has_loss && (outline.outputs.empty() || trains)) return;
  Ids wanted = outline.outputs;
  wanted.insert(wanted.end(), outline.losses.begin(), outline.losses.end());
  const Reach alive =
      Needed(outline, wanted, NodesWhere(outline, [&](int id) {
               const Outline::Node& node = outline.nodes[id];
               return node.is_upkeep || node.outputs.empty() || !node.writes.empty();
             }));
  // What follows from a variable that is cut off has been reported with it. If most are, all has.
  const Ids cut_off = Among(Learners(outline), Upstream(outline, outline.losses), false);
  if (2 * cut_off.size() > Trainables(outline).size()) return;
  const Reach explained = Downstream(outline, cut_off);
  Ids ends = EndsOf(outline);
  std::erase_if(ends, [&](int id) {
    const int end = outline.values[id].producers[0];
    // To give a second name to what runs anyway wastes nothing.
    const bool only_renames =
        outline.nodes[end].op == "Identity" &&
        std::ranges::all_of(outline.DependenciesOf(end),
                            [&](int node) -> bool { return alive.nodes[node]; });
    return alive.nodes[end] || explained.values[id] || only_renames;
  });
  if (ends.empty()) return;
  const Reach behind = Upstream(outline, ends);
  const Ids dead = NodesWhere(outline, [&](int id) {
    return outline.nodes[id].is_function && behind.nodes[id] && !alive.nodes[id];
  });
  findings.push_back({
      .rule = "dead-nodes",
      .title = Counted(dead.size(), "node", "reaches", "reach") + " no output",
      .nodes = NodeNames(outline, {dead.rbegin(), dead.rend()}),
      .remedy = "Connect them or take them out. Name a result that is wanted with --output.",
  });
}

}  // namespace sluice::internal
