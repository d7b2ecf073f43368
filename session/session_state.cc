#include "session/session_state.h"

#include <farmhash.h>

#include <algorithm>
#include <functional>
#include <iostream>
#include <utility>

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include "core/flow/lower.h"
#include "core/graph/graph_access.h"
#include "core/words.h"
#include "placer/devices/tasks.h"
#include "placer/logs/log_writer.h"
#include "session/cluster/extract_task.h"
#include "session/cluster/replicas.h"
#include "session/saving/saver.h"

namespace sluice::internal {
namespace {

constexpr int kMaxThreads = 4096;

absl::StatusOr<std::vector<Device>> DevicesFor(const SessionOptions& options) {
  SLUICE_ASSIGN_OR_RETURN(std::vector<Device> local,
                          CpuDevices(options.cpu_devices, *options.kernels));
  const Cluster* const cluster = options.cluster;
  if (cluster == nullptr) return local;
  const absl::Span<const std::string> tasks = cluster->tasks();
  return OnEachTask(local, options.replicate ? tasks.subspan(cluster->rank(), 1) : tasks);
}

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
  if (options.memory_limit < 0 || !(options.timeout.count() >= 0)) {
    return InvalidArgument("the memory limit and the timeout must be positive, or 0 for none");
  }
  if (options.ops == nullptr) options.ops = &GlobalOps();
  if (options.kernels == nullptr) options.kernels = &GlobalKernels();
  if (!options.on_warning) options.on_warning = PrintWarning;
  if (!strategy) strategy = [](const Constraints& constraints) { return PlaceSimply(constraints); };
  SLUICE_ASSIGN_OR_RETURN(std::vector<Device> devices, DevicesFor(options));
  {
    const ScopedMemoryLimit of_functions(options.memory_limit);
    graph = Lower(std::move(graph), *options.ops, Loops::kLower);
  }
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
      limits_(options_.memory_limit, options_.timeout),
      variables_(ReadableFiles(options_.readable_paths).WithFilesOf(GraphAccess::Model(graph_))),
      kernel_maker_(*options_.kernels, variables_) {
  if (options_.cluster != nullptr && options_.cluster->size() > 1) {
    membership_.emplace(*options_.cluster);
  }
}

absl::StatusOr<const CompiledRun*> SessionState::Compile(const Request& request) {
  const std::scoped_lock lock(mutex_);
  if (const auto found = runs_.find(request); found != runs_.end()) return found->second.get();
  const int64_t number = membership_ ? membership_->NextPlanNumber() : 0;
  absl::StatusOr<Compiled> compiled = WithContext(graph_.source(), CompileAnew(request, number));
  SLUICE_RETURN_IF_ERROR(membership_ ? AgreeOn(request, compiled) : compiled.status());
  if (options_.log_placement) LogNewPlacements(compiled->run->placed());
  stateful_devices_.merge(compiled->stateful_devices);
  return runs_.emplace(request, std::move(compiled->run)).first->second.get();
}

absl::StatusOr<std::shared_ptr<VariableState>> SessionState::VariableOf(const Node& node) {
  const std::optional<VariableState::Kind> kind = VariableState::KindDeclaredBy(node.op);
  if (!kind) return nullptr;
  return WithContext(DescribeNode(node.name, node.op),
                     variables_.Declare(*kind, node.name, node.attrs));
}

int SessionState::RankOf(const std::string& node) {
  const std::scoped_lock lock(mutex_);
  return devices_[stateful_devices_.at(node)].rank;
}

absl::StatusOr<std::vector<Tensor>> SessionState::RunUnplaced(const Graph& graph,
                                                              const Request& request,
                                                              absl::Span<const Tensor> feeds) {
  const WarningSink warn = [this](absl::string_view warning) { Warn(warning); };
  SLUICE_ASSIGN_OR_RETURN(TypedGraph typed, Resolve(graph, request, *options_.ops, warn));
  const RunLimits limits(limits_);
  const RunLimits::Scope scope(&limits);
  Kernels kernels;
  SLUICE_RETURN_IF_ERROR(kernel_maker_.Complete(typed, kernels));
  return Executor(ExecutionPlan(std::move(typed), std::move(kernels)), pool_).Run(feeds);
}

absl::StatusOr<SessionState::Compiled> SessionState::CompileAnew(const Request& request,
                                                                 int64_t number) {
  const WarningSink warn = [this](absl::string_view warning) { Warn(warning); };
  SLUICE_ASSIGN_OR_RETURN(TypedGraph typed, Resolve(graph_, request, *options_.ops, warn));
  const ConstraintOptions rules = {.soft_placement = options_.soft_placement,
                                   .clear_devices = options_.clear_devices};
  SLUICE_ASSIGN_OR_RETURN(const Constraints constraints,
                          Constraints::Of(typed, devices_, rules, stateful_devices_));
  std::vector<int> device_of = DevicesOf(strategy_(constraints));

  Compiled compiled;
  for (int id = typed.num_feeds; id < std::ssize(typed.nodes); ++id) {
    const TypedNode& node = typed.nodes[id];
    if (node.op->is_stateful) compiled.stateful_devices.emplace(node.name, device_of[id]);
  }
  SLUICE_ASSIGN_OR_RETURN(TaskGraph own, OwnPartOf({std::move(typed), std::move(device_of)}));
  SLUICE_ASSIGN_OR_RETURN(
      compiled.run,
      CompiledRun::Create(*this, Partition(std::move(own.graph), own.device_of, devices_), number));
  compiled.traffic = std::move(own.traffic);
  return compiled;
}

absl::StatusOr<TaskGraph> SessionState::OwnPartOf(TaskGraph whole) const {
  if (membership_ && options_.replicate) {
    const Cluster& cluster = membership_->cluster();
    return ConnectReplicas(std::move(whole), cluster.rank(), cluster.size());
  }
  SLUICE_ASSIGN_OR_RETURN(whole, ConnectReplicas(std::move(whole), /*rank=*/0, /*size=*/1));
  if (!membership_) return whole;
  return ExtractTask(whole, devices_, membership_->cluster().rank(), *options_.ops);
}

// Tasks that have not compiled the same run would wait for one another for ever.
absl::Status SessionState::AgreeOn(const Request& request,
                                   const absl::StatusOr<Compiled>& compiled) {
  if (!compiled.ok()) return membership_->Share(compiled.status()).status();
  const std::string run = absl::StrCat(absl::StrJoin(request.fetches, " "), "|",
                                       absl::StrJoin(request.targets, " "), "|", compiled->traffic);
  SLUICE_ASSIGN_OR_RETURN(const std::vector<std::string> digests,
                          membership_->Share(absl::StrCat(util::Fingerprint64(run))));
  const auto odd = std::ranges::adjacent_find(digests, std::not_equal_to());
  if (odd == digests.end()) return absl::OkStatus();
  return FailedPrecondition(
      "ranks %d and %d are starting different runs. All must have the same graph, and ask for the "
      "same fetches and targets in the same order.",
      odd - digests.begin(), odd - digests.begin() + 1);
}

// A stateful node stays where it is, and so is logged once.
void SessionState::LogNewPlacements(const PartitionedGraph& partitioned) const {
  const TypedGraph& graph = partitioned.graph;
  for (int id = graph.num_feeds; id < std::ssize(graph.nodes); ++id) {
    const TypedNode& node = graph.nodes[id];
    if (IsTransfer(node) || stateful_devices_.contains(node.name)) continue;
    LogPlacement(node.name, devices_[partitioned.device_of[id]].name);
  }
}

void SessionState::Warn(absl::string_view warning) {
  const std::scoped_lock lock(mutex_);
  if (!warnings_given_.emplace(warning).second) return;
  const std::string& source = graph_.source();
  options_.on_warning(absl::StrCat(source, source.empty() ? "" : ": ", warning));
}

}  // namespace sluice::internal
