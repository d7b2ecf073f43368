// A `sluice run` line for a model, with files that the user is to supply.

#include <algorithm>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/strip.h>

#include "core/graph/graph_access.h"
#include "inspect/outline/roles.h"
#include "inspect/summary/summary.h"
#include "placer/devices/device_name.h"

namespace sluice::internal {
namespace {

constexpr size_t kMostFetches = 3;
constexpr size_t kMostInitializers = 8;

using Words = std::vector<std::string>;

std::string ShellWord(const std::string& word) {
  const auto is_plain = [](char c) {
    return absl::ascii_isalnum(c) || absl::StrContains("_-./:=,+@", c);
  };
  if (std::ranges::all_of(word, is_plain)) return word;
  return absl::StrCat("'", absl::StrReplaceAll(word, {{"'", R"('\'')"}}), "'");
}

void AddFeedFlag(Words& words, const std::string& name, DType dtype) {
  std::string file = name;
  std::ranges::replace_if(file, [](char c) { return !absl::ascii_isalnum(c); }, '_');
  if (dtype == DType::kString) {
    words.insert(words.end(), {"--feed-string", name + "=TEXT"});
  } else {
    words.insert(words.end(), {"--feed", absl::StrCat(name, "=", file, ".npy")});
  }
}

bool IsInitializer(const Outline::Node& node) {
  return IsAssignment(node) && !node.is_upkeep && !node.is_inlined && node.after.empty();
}

// The NoOp that waits for the most initialisers, itself or through other NoOps.
std::optional<int> FindGroupOfInitializers(const Outline& outline) {
  std::vector<double> counts(outline.nodes.size());
  std::optional<int> best;
  for (const int id : outline.order) {
    const Outline::Node& node = outline.nodes[id];
    if (IsInitializer(node)) counts[id] = 1;
    if (node.op != "NoOp") continue;
    for (const int earlier : node.after) counts[id] += counts[earlier];
    if (counts[id] > (best ? counts[*best] : 0)) best = id;
  }
  return best;
}

// The nodes to run so that `variables` have values. None if that takes too many, or cannot be done.
Ids FindInitializers(const Outline& outline, const Ids& variables) {
  Ids initializers;
  if (const std::optional<int> group = FindGroupOfInitializers(outline)) initializers = {*group};
  const Reach grouped = Needed(outline, {}, initializers);
  for (const int variable : variables) {
    if (grouped.values[variable]) continue;
    const auto found = std::ranges::find_if(outline.nodes, [&](const Outline::Node& node) {
      return IsInitializer(node) && node.writes.front() == variable;
    });
    if (found == outline.nodes.end() || initializers.size() == kMostInitializers) return {};
    initializers.push_back(static_cast<int>(found - outline.nodes.begin()));
  }
  return initializers;
}

void AddStartFlags(Words& words, const Inspected& model, const Reach& needed) {
  const Outline& outline = model.outline;
  const Ids variables = ValuesWhere(outline, [&](int id) {
    return needed.values[id] && outline.values[id].kind == TensorKind::kVariable;
  });
  if (variables.empty() || !GraphAccess::Model(model.graph).checkpoint.empty()) return;
  const std::string prefix(absl::StripSuffix(model.source, ".meta"));
  std::error_code absent;
  const bool has_checkpoint = std::filesystem::exists(prefix + ".index", absent) ||
                              (prefix != model.source && std::filesystem::exists(prefix, absent));
  const Ids initializers = has_checkpoint ? Ids() : FindInitializers(outline, variables);
  for (const int id : initializers) words.insert(words.end(), {"--init", outline.nodes[id].name});
  if (initializers.empty())
    words.insert(words.end(), {"--restore", has_checkpoint ? prefix : "CKPT"});
}

bool AsksForOtherDevices(const Graph& graph) {
  return std::ranges::any_of(graph.nodes(), [](const Node& node) {
    const absl::StatusOr<DeviceName> request = DeviceName::Parse(node.device);
    return !request.ok() || !request->Admits(DeviceName::Local("CPU", 0));
  });
}

}  // namespace

std::string RunCommandFor(const Inspected& model) {
  const Outline& outline = model.outline;
  Words words = {"sluice", "run", model.source.empty() ? "MODEL" : model.source};
  if (const Words& tags = model.options.load.tags; !tags.empty()) {
    words.insert(words.end(), {"--tags", absl::StrJoin(tags, ",")});
  }
  if (AsksForOtherDevices(model.graph)) words.emplace_back("--clear-devices");

  // What comes of an op that Sluice lacks can be fed instead.
  const auto is_fed = [&](int id) {
    const Outline::Value& value = outline.values[id];
    return value.kind == TensorKind::kPlaceholder ||
           (value.is_defined && !value.readers.empty() && value.dtype != DType::kResource &&
            outline.nodes[value.producers[0]].def == nullptr);
  };
  Ids outputs = LikelyOutputsOf(outline);
  const auto* signature = model.options.outputs.empty() ? MainSignatureOf(model.graph) : nullptr;
  if (signature == nullptr) outputs.resize(std::min(outputs.size(), kMostFetches));
  const Reach needed = Needed(outline, outputs, {}, std::not_fn(is_fed));
  AddStartFlags(words, model, needed);
  if (signature != nullptr) {
    words.insert(words.end(), {"--signature", signature->first});
    for (const auto& [key, tensor] : signature->second.inputs) {
      AddFeedFlag(words, key, outline.values[*outline.Find(tensor)].dtype);
    }
  } else {
    for (const int id :
         ValuesWhere(outline, [&](int at) { return needed.values[at] && is_fed(at); })) {
      AddFeedFlag(words, outline.values[id].name, outline.values[id].dtype);
    }
    for (const int id : outputs) words.insert(words.end(), {"--fetch", outline.values[id].name});
    if (outputs.empty()) words.insert(words.end(), {"--fetch", "TENSOR"});
  }
  std::ranges::transform(words, words.begin(), ShellWord);
  return absl::StrJoin(words, " ");
}

}  // namespace sluice::internal
