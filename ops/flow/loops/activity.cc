#include "ops/flow/loops/activity.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "ops/op_kit.h"
#include "ops/training/ancestors.h"
#include "ops/training/backpropagate.h"
#include "ops/training/gradient_path.h"

namespace sluice::internal {
namespace {

// Between tensors and nodes, by name.
using Links = absl::flat_hash_map<std::string, std::vector<std::string>>;

absl::flat_hash_set<std::string> Reached(const Links& links, absl::Span<const Output> tensors,
                                         const std::vector<bool>& is_start) {
  std::vector<std::string> pending;
  for (size_t i = 0; i < tensors.size(); ++i) {
    if (is_start[i]) pending.push_back(tensors[i].name());
  }
  absl::flat_hash_set<std::string> reached;
  while (!pending.empty()) {
    const auto [name, is_new] = reached.insert(std::move(pending.back()));
    pending.pop_back();
    const auto next = links.find(*name);
    if (!is_new || next == links.end()) continue;
    pending.insert(pending.end(), next->second.begin(), next->second.end());
  }
  return reached;
}

}  // namespace

std::vector<bool> FindActive(absl::Span<const Output> arguments, absl::Span<const Output> results,
                             const std::vector<bool>& is_source, const std::vector<bool>& is_sink) {
  Links forward;
  Links backward;
  const auto link = [&](const std::string& from, const std::string& to) {
    forward[from].push_back(to);
    backward[to].push_back(from);
  };
  for (const Operation& operation : AncestorsOf(results)) {
    const std::string node = "^" + operation.name();
    const bool passes_on = PassesEachInputOn(operation);
    for (int i = 0; i < operation.num_inputs(); ++i) {
      if (!HasGradients(operation.input(i))) continue;
      link(operation.input(i).name(), passes_on ? operation.output(i).name() : node);
    }
    for (const Output& output : operation.outputs()) {
      if (!passes_on && HasGradients(output)) link(node, output.name());
    }
  }
  for (size_t i = 0; i < arguments.size(); ++i) link(results[i].name(), arguments[i].name());

  const auto from_sources = Reached(forward, arguments, is_source);
  const auto to_sinks = Reached(backward, arguments, is_sink);
  std::vector<bool> is_active(arguments.size());
  for (size_t i = 0; i < arguments.size(); ++i) {
    const std::string name = arguments[i].name();
    is_active[i] = from_sources.contains(name) && to_sinks.contains(name);
  }
  return is_active;
}

}  // namespace sluice::internal
