#include "session/runtime.h"

#include <utility>

#include <absl/strings/str_cat.h>

#include "core/flow/lower.h"
#include "core/graph/graph_access.h"
#include "core/warnings.h"
#include "core/words.h"
#include "session/compile/strategy.h"
#include "session/compile/variable_users.h"

namespace sluice::internal {
namespace {

Graph LowerWithin(const Limits& limits, Graph graph, const OpRegistry& ops) {
  const MemoryBudget::Scope budget(limits.memory());
  return Lower(std::move(graph), ops, Loops::kLower);
}

}  // namespace

absl::StatusOr<std::shared_ptr<Runtime>> Runtime::Create(Graph graph, SessionOptions options) {
  if (options.memory_limit < 0 || !(options.timeout.count() >= 0)) {
    return InvalidArgument("the memory limit and the timeout must be positive, or 0 for none");
  }
  if (options.ops == nullptr) options.ops = &GlobalOps();
  if (options.kernels == nullptr) options.kernels = &GlobalKernels();
  if (!options.on_warning) options.on_warning = PrintWarning;
  SLUICE_ASSIGN_OR_RETURN(DeviceSet devices, DeviceSet::Start(options));
  SLUICE_RETURN_IF_ERROR(CheckPlacerOptions(options.placer, graph, devices.for_placer()));
  return std::shared_ptr<Runtime>(
      new Runtime(std::move(graph), std::move(options), std::move(devices)));
}

Runtime::Runtime(Graph graph, SessionOptions options, DeviceSet devices)
    : options_(std::move(options)),
      devices_(std::move(devices)),
      limits_(options_.memory_limit, options_.timeout),
      graph_(LowerWithin(limits_, std::move(graph), *options_.ops)),
      services_(*this),
      variables_(ReadableFiles(options_.readable_paths).WithFilesOf(GraphAccess::Model(graph_)),
                 &services_),
      kernel_maker_(devices_, variables_),
      compiler_(graph_, options_, kernel_maker_) {
  BarVariablesWithUnfitUsers(graph_, options_, devices_.for_placer());
  if (options_.cluster != nullptr && options_.cluster->size() > 1) {
    membership_.emplace(*options_.cluster);
  }
}

Runtime::~Runtime() {
  limits_.Cancel();
  services_.End();
}

absl::Status Runtime::Extend(Graph more) {
  more = LowerWithin(limits_, std::move(more), *options_.ops);
  const std::scoped_lock lock(graph_mutex_);
  for (const Node& node : more.nodes()) {
    if (graph_.Find(node.name) == nullptr) continue;
    return InvalidArgument(
        "the session has a node %s already, perhaps from a function that it calls",
        Quoted(node.name));
  }
  compiler_.NoteNodes(more.nodes());
  for (Node& node : GraphAccess::TakeNodes(more)) {
    SLUICE_RETURN_IF_ERROR(graph_.AddNode(std::move(node)));
  }
  for (const auto& [name, function] : GraphAccess::Functions(more)) {
    GraphAccess::Functions(graph_)[name] = function;
  }
  return absl::OkStatus();
}

void Runtime::Warn(absl::string_view warning) {
  const std::scoped_lock lock(warnings_mutex_);
  if (!warnings_given_.emplace(warning).second) return;
  const std::string& source = graph_.source();
  options_.on_warning(absl::StrCat(source, source.empty() ? "" : ": ", warning));
}

}  // namespace sluice::internal
