#include "session/compiled_run.h"

#include <farmhash.h>

#include <algorithm>
#include <functional>
#include <utility>

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include "core/guard.h"
#include "placer/logs/log_writer.h"
#include "session/services/shards.h"

namespace sluice::internal {

absl::StatusOr<std::shared_ptr<const CompiledRun>> CompiledRun::Create(
    const std::shared_ptr<Runtime>& runtime, const Request& request, bool optimize) {
  const MemoryBudget::Scope budget(runtime->limits().memory());
  // It starts again only if another thread has placed one of its stateful nodes meanwhile.
  while (true) {
    std::shared_ptr<CompiledRun> run(new CompiledRun(runtime, request, optimize));
    const absl::StatusOr<Proposal> proposal =
        WithContext(runtime->graph().source(), CatchExceptions([&] { return run->Place(); }));
    SLUICE_RETURN_IF_ERROR(run->AgreeWithOtherTasks(proposal));
    if (!runtime->stateful_nodes().Settle(proposal->stateful_devices)) continue;
    if (runtime->options().log_placement) run->LogPlacement();
    return run;
  }
}

CompiledRun::CompiledRun(std::shared_ptr<Runtime> runtime, Request request, bool optimize)
    : runtime_(std::move(runtime)),
      request_(std::move(request)),
      optimizes_(optimize),
      number_(runtime_->membership() != nullptr ? runtime_->membership()->NextPlanNumber() : 0) {}

absl::StatusOr<CompiledRun::Proposal> CompiledRun::Place() {
  const Compiler& compiler = runtime_->compiler();
  SLUICE_ASSIGN_OR_RETURN(TypedGraph graph, runtime_->Resolve(request_));
  SLUICE_RETURN_IF_ERROR(runtime_->stateful_nodes().CheckAreUsable(graph));
  feeds_.num_feeds = graph.num_feeds;
  feeds_.nodes.assign(graph.nodes.begin(), graph.nodes.begin() + graph.num_feeds);
  for (int id = 0; id < graph.num_feeds; ++id) {
    feed_specs_.push_back({TensorName::Parse(graph.nodes[id].name).ToString(),
                           graph.port({id, 0}).dtype, graph.facts({id, 0}).shape});
  }

  const auto has = [&](DataRole role) {
    return std::ranges::any_of(graph.nodes,
                               [&](const TypedNode& node) { return node.op->traits.data == role; });
  };
  reads_data_ = has(DataRole::kTakes) && !has(DataRole::kSupplies);
  if (runtime_->services().shard().count > 1) {
    const auto held = runtime_->HoldGraph();
    SLUICE_RETURN_IF_ERROR(
        CheckDataCanBeSharded(graph, runtime_->graph(), *runtime_->options().ops));
  }

  Proposal proposal;
  earlier_ = runtime_->stateful_nodes().DevicesIn(graph);
  {
    const auto held = runtime_->HoldGraph();
    SLUICE_ASSIGN_OR_RETURN(choices_, compiler.Place(graph, earlier_));
  }
  for (size_t id = 0; id < graph.nodes.size(); ++id) {
    const TypedNode& node = graph.nodes[id];
    if (node.op->is_stateful) proposal.stateful_devices.emplace(node.name, choices_[id].device);
  }

  SLUICE_ASSIGN_OR_RETURN(OwnPart own, compiler.Partition(std::move(graph), DevicesOf(choices_)));
  proposal.traffic = std::move(own.traffic);
  SLUICE_RETURN_IF_ERROR(runtime_->kernel_maker().Complete(own.graph));
  kernels_ = own.graph.kernels;

  VariableUses uses =
      FindVariableUses(own.graph, runtime_->devices().for_placer(), runtime_->variables());
  aliased_and_written_ = std::move(uses.aliased_and_written);
  may_change_state_ = uses.may_change_state;
  if (!optimizes_) uses.read_only.clear();
  programs_ = std::make_shared<ProgramCache>(std::move(uses.read_only), optimizes_);
  partitioned_ = std::move(own.graph);
  return proposal;
}

// Tasks that have not compiled the same run would wait for one another for ever.
absl::Status CompiledRun::AgreeWithOtherTasks(const absl::StatusOr<Proposal>& proposal) const {
  Membership* const membership = runtime_->membership();
  if (membership == nullptr) return proposal.status();
  if (!proposal.ok()) return membership->Share(proposal.status()).status();
  const std::string run =
      absl::StrCat(absl::StrJoin(request_.fetches, " "), "|", absl::StrJoin(request_.targets, " "),
                   "|", proposal->traffic);
  SLUICE_ASSIGN_OR_RETURN(const std::vector<std::string> digests,
                          membership->Share(absl::StrCat(util::Fingerprint64(run))));
  const auto odd = std::ranges::adjacent_find(digests, std::not_equal_to());
  if (odd == digests.end()) return absl::OkStatus();
  return FailedPrecondition(
      "ranks %d and %d are starting different runs. All must have the same graph, and ask for the "
      "same fetches and targets in the same order.",
      odd - digests.begin(), odd - digests.begin() + 1);
}

// A stateful node stays where it is, and so is logged once.
void CompiledRun::LogPlacement() const {
  static std::mutex one_log_at_a_time;
  const std::scoped_lock lock(one_log_at_a_time);
  const TypedGraph& graph = partitioned_->graph;
  for (int id = graph.num_feeds; id < std::ssize(graph.nodes); ++id) {
    const TypedNode& node = graph.nodes[id];
    if (IsTransfer(node) || earlier_.contains(node.name)) continue;
    internal::LogPlacement(node.name, device(partitioned_->device_of[id]));
  }
}

absl::StatusOr<DeviceAssignment> CompiledRun::placement() const {
  SLUICE_ASSIGN_OR_RETURN(const PartitionedGraph placed, PartitionAgain());
  DeviceAssignment devices;
  for (int id = placed.graph.num_feeds; id < std::ssize(placed.graph.nodes); ++id) {
    const TypedNode& node = placed.graph.nodes[id];
    if (!IsTransfer(node)) devices.emplace(node.name, device(placed.device_of[id]).ToString());
  }
  return devices;
}

absl::StatusOr<PartitionedGraph> CompiledRun::PartitionAgain() const {
  const Compiler& compiler = runtime_->compiler();
  SLUICE_ASSIGN_OR_RETURN(TypedGraph graph, runtime_->Resolve(request_));
  SLUICE_ASSIGN_OR_RETURN(OwnPart own, compiler.Partition(std::move(graph), DevicesOf(choices_)));
  own.graph.kernels = kernels_;
  return std::move(own.graph);
}

absl::StatusOr<ProgramCache::ProgramPtr> CompiledRun::Compile(
    const Assumptions& assumptions) const {
  std::optional<PartitionedGraph> graph;
  {
    const std::scoped_lock lock(mutex_);
    graph.swap(partitioned_);
  }
  if (!graph) {
    SLUICE_ASSIGN_OR_RETURN(graph, PartitionAgain());
    SLUICE_RETURN_IF_ERROR(runtime_->kernel_maker().Complete(*graph));
  }
  const Compiler& compiler = runtime_->compiler();
  if (optimizes_) {
    SLUICE_ASSIGN_OR_RETURN(graph, compiler.Optimize(*std::move(graph), assumptions));
  }
  return compiler.Assemble(*std::move(graph));
}

absl::StatusOr<std::vector<Tensor>> CompiledRun::Run(absl::Span<const Tensor> feeds,
                                                     TracedRun* traced) const {
  return RunWithin(runtime_->limits(), feeds, traced);
}

absl::StatusOr<std::vector<Tensor>> CompiledRun::RunWithin(const Limits& limits,
                                                           absl::Span<const Tensor> feeds,
                                                           TracedRun* traced) const {
  const RunLimits own(limits);
  const RunLimits::Scope scope(&own);
  const Membership* const membership = runtime_->membership();
  if (membership == nullptr) return RunHere(feeds, traced, nullptr);
  return CatchExceptions([&]() -> absl::StatusOr<std::vector<Tensor>> {
    RunLink link = membership->Begin(number_, num_runs_++);
    absl::StatusOr<std::vector<Tensor>> fetches = RunHere(feeds, traced, &link);
    SLUICE_RETURN_IF_ERROR(std::move(link).Finish(AsReport(fetches.status())));
    return fetches;
  });
}

absl::StatusOr<std::vector<Tensor>> CompiledRun::RunHere(absl::Span<const Tensor> feeds,
                                                         TracedRun* traced, Link* link) const {
  const auto compile =
      [&](const Assumptions& assumptions) -> absl::StatusOr<ProgramCache::ProgramPtr> {
    SLUICE_RETURN_IF_ERROR(CheckFeeds(feeds_, feeds));
    return Compile(assumptions);
  };
  const auto run = [&]() -> absl::StatusOr<std::vector<Tensor>> {
    SLUICE_RETURN_IF_ERROR(runtime_->mapped_files().CheckAreUnchanged());
    SLUICE_ASSIGN_OR_RETURN(const ProgramCache::ProgramPtr program, programs_->Get(feeds, compile));
    // What the run reads must see what it writes, whether or not another plan holds the old value.
    for (const std::shared_ptr<VariableState>& variable : aliased_and_written_) {
      SLUICE_RETURN_IF_ERROR(variable->PrepareToWrite());
    }
    if (traced != nullptr) traced->program = program;
    absl::StatusOr<std::vector<Tensor>> fetches =
        program->executor.Run(feeds, traced != nullptr ? &traced->trace : nullptr, link);
    SLUICE_RETURN_IF_ERROR(runtime_->mapped_files().CheckAreUnchanged());
    return fetches;
  };
  return WithContext(runtime_->graph().source(), CatchExceptions(run));
}

}  // namespace sluice::internal
