// Rules about how a model is put together.

#include <algorithm>
#include <climits>
#include <set>

#include <absl/strings/str_cat.h>

#include "core/words.h"
#include "inspect/lint/facts.h"
#include "inspect/lint/rules.h"
#include "inspect/outline/roles.h"

namespace sluice::internal {
namespace {

std::string BriefList(const std::vector<std::string>& names) {
  std::vector<std::string> brief(names.size());
  std::ranges::transform(names, brief.begin(), Brief);
  return ListOf(brief, "and", 3);
}

// The nodes with faults of one kind, and a line for each message.
Finding FindingOfFaults(const Outline& outline, Outline::Fault::Kind kind) {
  Finding finding;
  std::set<std::string> messages;
  int last_node = -1;
  for (const Outline::Fault& fault : outline.faults) {
    if (fault.kind != kind) continue;
    const Outline::Node& node = outline.nodes[fault.node];
    if (std::exchange(last_node, fault.node) != fault.node) finding.nodes.push_back(node.name);
    if (!messages.insert(fault.message).second) continue;
    // The op of a stand-in is not the user's.
    const std::string op = kind == Outline::Fault::kImport ? "" : absl::StrCat(" (", node.op, ")");
    absl::StrAppend(&finding.detail, finding.detail.empty() ? "" : "\n", Brief(node.name), op, ": ",
                    fault.message, fault.message.ends_with('.') ? "" : ".");
  }
  return finding;
}

// How a tensor is computed, apart from names, and where in the file its weights come into use.
struct Recipe {
  int number = -1;
  int first_reader = INT_MAX;
};

std::vector<Recipe> RecipesOf(const Outline& outline) {
  std::vector<Recipe> recipes(outline.values.size());
  absl::flat_hash_map<std::string, int> numbers;
  const auto number = [&](const std::string& key) {
    return numbers.try_emplace(key, numbers.size()).first->second;
  };
  for (size_t id = 0; id < recipes.size(); ++id) {
    const Outline::Value& value = outline.values[id];
    recipes[id].number = number(absl::StrCat(static_cast<int>(value.kind), value.shape.ToString()));
  }
  for (const int id : outline.order) {
    const Outline::Node& node = outline.nodes[id];
    std::string key = node.op;
    int first_reader = INT_MAX;
    for (const int input : node.inputs) {
      absl::StrAppend(&key, " ", recipes[input].number);
      first_reader = std::min(
          first_reader, outline.values[input].is_trainable ? id : recipes[input].first_reader);
    }
    for (size_t i = 0; node.is_function && i < node.outputs.size(); ++i) {
      recipes[node.outputs[i]] = {number(absl::StrCat(key, ":", i)), first_reader};
    }
  }
  return recipes;
}

// An end that nobody has asked for, and a tensor that is computed in the same way from weights of
// its own, wholly before or after it.
std::optional<std::pair<int, int>> FindTwins(const Outline& outline, const Reach& wanted) {
  const std::vector<Recipe> recipes = RecipesOf(outline);
  absl::flat_hash_map<int, Ids> by_recipe;
  for (int id = 0; id < std::ssize(recipes); ++id) {
    if (recipes[id].first_reader != INT_MAX) by_recipe[recipes[id].number].push_back(id);
  }
  const auto is_before = [&](int first, int second) {
    return outline.values[first].producers[0] < recipes[second].first_reader;
  };
  for (const int end : EndsOf(outline)) {
    if (wanted.values[end] || recipes[end].first_reader == INT_MAX) continue;
    for (const int other : by_recipe[recipes[end].number]) {
      if (is_before(end, other)) return std::pair(end, other);
      if (is_before(other, end)) return std::pair(other, end);
    }
  }
  return std::nullopt;
}

}  // namespace

void FindIncompleteListing(const Outline& outline, Findings& findings) {
  if (!outline.listing || !outline.listing->heading) return;
  const Listing& listing = *outline.listing;
  if (listing.heading->variables == std::ssize(listing.variables) &&
      listing.heading->functions == std::ssize(listing.functions)) {
    return;
  }
  findings.push_back({
      .is_error = true,
      .rule = "incomplete-listing",
      .title = absl::StrFormat("the listing has %d of its %d variables and %d of its %d functions",
                               listing.variables.size(), listing.heading->variables,
                               listing.functions.size(), listing.heading->functions),
      .remedy = "Copy the whole of it. Until then, other findings may be due to the gap.",
  });
}

void FindUndefinedReferences(const Outline& outline, Findings& findings) {
  const Ids undefined = UndefinedValues(outline);
  if (undefined.empty()) return;
  std::set<int> users;
  for (const int id : undefined) {
    users.insert(outline.values[id].readers.begin(), outline.values[id].readers.end());
    users.insert(outline.values[id].producers.begin(), outline.values[id].producers.end());
  }
  findings.push_back({
      .is_error = true,
      .rule = "undefined-reference",
      .title = absl::StrCat(BriefList(ValueNames(outline, undefined)),
                            undefined.size() == 1 ? " is" : " are", " referred to but not defined"),
      .nodes = users.empty() ? ValueNames(outline, undefined)
                             : NodeNames(outline, {users.begin(), users.end()}),
      .remedy = outline.listing
                    ? "Correct the name. Rename with renameVariable, since setVarName leaves the "
                      "graph's table behind."
                    : "Correct the name or the number of the output, or add what is missing.",
  });
}

void FindCycles(const Outline& outline, Findings& findings) {
  // What could not be sorted is in a cycle or after one. The latter is peeled off from the end.
  std::vector<bool> is_left(outline.nodes.size(), true);
  for (const int id : outline.order) is_left[id] = false;
  std::vector<Ids> earlier(outline.nodes.size());
  Ids followers(outline.nodes.size());
  for (const int id : NodesWhere(outline, [&](int at) -> bool { return is_left[at]; })) {
    earlier[id] = outline.DependenciesOf(id);
    for (const int other : earlier[id]) ++followers[other];
  }
  for (Ids last = NodesWhere(outline, [&](int id) { return followers[id] == 0; }); !last.empty();) {
    const int id = last.back();
    last.pop_back();
    is_left[id] = false;
    for (const int other : earlier[id]) {
      if (--followers[other] == 0) last.push_back(other);
    }
  }
  const Ids cyclic = NodesWhere(outline, [&](int id) -> bool { return is_left[id]; });
  if (cyclic.empty()) return;
  findings.push_back({
      .is_error = true,
      .rule = "cycle",
      .title = Counted(cyclic.size(), "node", "is", "are") + " in a cycle",
      .nodes = NodeNames(outline, cyclic),
      .remedy = "Take out one of its edges, or write it as a loop.",
  });
}

void FindFaultyNodes(const Outline& outline, Findings& findings) {
  struct Wording {
    Outline::Fault::Kind kind;
    const char* rule;
    const char* what;
    const char* remedy;
  };
  for (const auto& [kind, rule, what, remedy] : {
           Wording{Outline::Fault::kImport, "import-fault", "a fault that stops the import",
                   "Correct the model's file. Until then nothing in it can run."},
           Wording{Outline::Fault::kOther, "invalid-node", "attrs or inputs that the op refuses",
                   "Correct the attrs and inputs."},
           Wording{Outline::Fault::kDType, "mixed-dtypes", "mixed dtypes",
                   "Use one dtype throughout, or put a Cast between."},
           Wording{Outline::Fault::kShape, "shape-mismatch", "shapes that cannot agree",
                   "Correct the sizes, or the order of the axes."},
       }) {
    Finding finding = FindingOfFaults(outline, kind);
    if (finding.nodes.empty()) continue;
    // SameDiff converts between floating types by itself.
    finding.is_error = !outline.listing || kind != Outline::Fault::kDType;
    finding.rule = rule;
    finding.title = absl::StrCat(Counted(finding.nodes.size(), "node", "has", "have"), " ", what);
    finding.remedy = remedy;
    findings.push_back(std::move(finding));
  }
}

void FindModelBuiltTwice(const Outline& outline, Findings& findings) {
  Ids named = outline.outputs;
  if (!outline.losses_are_guessed) {
    named.insert(named.end(), outline.losses.begin(), outline.losses.end());
  }
  const Reach wanted = Upstream(outline, named);
  const std::vector<Ids> runs = EqualRuns(outline);
  const auto is_wanted = [&](int id) -> bool { return wanted.nodes[id]; };
  const auto has_weights = [&](int id) { return !outline.nodes[id].reads.empty(); };
  Finding finding = {.rule = "built-twice",
                     .title = "the model was built twice",
                     .remedy = "Build it once, or start each build from an empty graph."};
  if (runs.size() > 1 && runs[0].size() > 1 &&
      (outline.listing || std::ranges::any_of(runs[0], has_weights)) &&
      !std::ranges::all_of(runs, [&](const Ids& run) { return is_wanted(run.back()); })) {
    if (runs.size() > 2)
      finding.title = absl::StrCat("the model was built ", runs.size(), " times");
    finding.detail = absl::StrFormat(
        "There are %d runs of the same %d functions, wired alike and not to each other. They end:",
        runs.size(), runs[0].size());
    for (const Ids& run : runs) finding.nodes.push_back(outline.nodes[run.back()].name);
  } else if (const auto twins = FindTwins(outline, wanted)) {
    finding.detail = "These are computed in the same way, each from variables of its own:";
    finding.nodes = ValueNames(outline, {twins->first, twins->second});
  } else {
    return;
  }
  findings.push_back(std::move(finding));
}

void FindUnusedPlaceholders(const Outline& outline, Findings& findings) {
  const Ids unused = UnusedPlaceholders(outline);
  if (unused.empty()) return;
  findings.push_back({
      .rule = "unused-placeholder",
      .title = Counted(unused.size(), "placeholder", "is", "are") + " never read",
      .nodes = ValueNames(outline, unused),
      .remedy = "What is fed there has no effect. Connect each, or take it out.",
  });
}

void FindStaleReaders(const Outline& outline, Findings& findings) {
  std::set<int> values;
  for (const Edge edge : UnlistedEdges(outline)) values.insert(edge.value);
  if (values.empty()) return;
  findings.push_back({
      .rule = "stale-readers",
      .title =
          Counted(values.size(), "variable", "does not list all its", "do not list all their") +
          " readers",
      .nodes = ValueNames(outline, {values.begin(), values.end()}),
      .remedy = "Declare each name once: to declare it again empties its list.",
  });
}

}  // namespace sluice::internal
