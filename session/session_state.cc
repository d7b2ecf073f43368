#include "session/session_state.h"

#include <iostream>
#include <utility>

#include <absl/strings/str_cat.h>

#include "core/flow/lower.h"
#include "core/graph/graph_access.h"
#include "placer/logs/log_writer.h"
#include "session/saver.h"

namespace sluice::internal {
namespace {

constexpr int kMaxThreads = 4096;

}  // namespace

void PrintWarning(absl::string_view warning) {
  std::cerr << absl::StrCat("warning: ", warning, "\n");
}

absl::StatusOr<std::shared_ptr<SessionState>> SessionState::Create(Graph graph,
                                                                   SessionOptions options,
                                                                   PlacementStrategy strategy) {
  if (options.threads < 0 || options.threads > kMaxThreads) {
    return InvalidArgument(
        "the number of threads is %d, but must be from 1 to %d, or 0 for one on each core",
        options.threads, kMaxThreads);
  }
  if (options.ops == nullptr) options.ops = &GlobalOps();
  if (options.kernels == nullptr) options.kernels = &GlobalKernels();
  if (!options.on_warning) options.on_warning = PrintWarning;
  if (!strategy) strategy = [](const Constraints& constraints) { return PlaceSimply(constraints); };
  SLUICE_ASSIGN_OR_RETURN(std::vector<Device> devices,
                          CpuDevices(options.cpu_devices, *options.kernels));
  for (const auto& [tensor, asset] : GraphAccess::Model(graph).assets) {
    options.readable_paths.push_back(asset);
  }
  graph = Lower(std::move(graph), *options.ops, Loops::kLower);
  std::shared_ptr<SessionState> session(new SessionState(std::move(graph), std::move(options),
                                                         std::move(devices), std::move(strategy)));
  SLUICE_RETURN_IF_ERROR(StartModel(*session));
  return session;
}

SessionState::SessionState(Graph graph, SessionOptions options, std::vector<Device> devices,
                           PlacementStrategy strategy)
    : graph_(std::move(graph)),
      options_(std::move(options)),
      devices_(std::move(devices)),
      strategy_(std::move(strategy)),
      pool_(options_.threads),
      variables_(ReadableFiles(options_.readable_paths)),
      kernel_maker_(*options_.kernels, variables_) {}

absl::StatusOr<const CompiledRun*> SessionState::Compile(const Request& request) {
  const std::scoped_lock lock(mutex_);
  if (const auto found = runs_.find(request); found != runs_.end()) return found->second.get();
  SLUICE_ASSIGN_OR_RETURN(std::unique_ptr<CompiledRun> run,
                          WithContext(graph_.source(), CompileAnew(request)));
  return runs_.emplace(request, std::move(run)).first->second.get();
}

absl::StatusOr<std::vector<Tensor>> SessionState::RunUnplaced(const Graph& graph,
                                                              const Request& request,
                                                              absl::Span<const Tensor> feeds) {
  const std::scoped_lock lock(mutex_);
  const WarningSink warn = [this](absl::string_view warning) { Warn(warning); };
  SLUICE_ASSIGN_OR_RETURN(TypedGraph typed, Resolve(graph, request, *options_.ops, warn));
  Kernels kernels;
  SLUICE_RETURN_IF_ERROR(kernel_maker_.Complete(typed, kernels));
  return Executor(ExecutionPlan(std::move(typed), std::move(kernels)), pool_).Run(feeds);
}

absl::StatusOr<std::unique_ptr<CompiledRun>> SessionState::CompileAnew(const Request& request) {
  const WarningSink warn = [this](absl::string_view warning) { Warn(warning); };
  SLUICE_ASSIGN_OR_RETURN(TypedGraph typed, Resolve(graph_, request, *options_.ops, warn));
  const ConstraintOptions rules = {.soft_placement = options_.soft_placement,
                                   .clear_devices = options_.clear_devices};
  SLUICE_ASSIGN_OR_RETURN(const Constraints constraints,
                          Constraints::Of(typed, devices_, rules, stateful_devices_));
  const Placement placement = strategy_(constraints);
  SLUICE_ASSIGN_OR_RETURN(
      std::unique_ptr<CompiledRun> run,
      CompiledRun::Create(*this, Partition(std::move(typed), placement, devices_)));
  RecordPlacement(run->placed());
  return run;
}

// Keeps stateful nodes where they are from now on, and logs what is news.
void SessionState::RecordPlacement(const PartitionedGraph& partitioned) {
  const TypedGraph& graph = partitioned.graph;
  for (int id = graph.num_feeds; id < std::ssize(graph.nodes); ++id) {
    const TypedNode& node = graph.nodes[id];
    const int device = partitioned.device_of[id];
    if (IsTransfer(node)) continue;
    if (node.op->is_stateful && !stateful_devices_.try_emplace(node.name, device).second) continue;
    if (options_.log_placement) LogPlacement(node.name, devices_[device].name);
  }
}

void SessionState::Warn(absl::string_view warning) {
  const std::scoped_lock lock(mutex_);
  if (!warnings_given_.emplace(warning).second) return;
  const std::string& source = graph_.source();
  options_.on_warning(absl::StrCat(source, source.empty() ? "" : ": ", warning));
}

}  // namespace sluice::internal
