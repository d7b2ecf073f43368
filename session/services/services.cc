#include "session/services/services.h"

#include <algorithm>
#include <utility>

#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>

#include "core/flow/lower.h"
#include "core/graph/graph_access.h"
#include "core/wire/function.h"
#include "session/runtime.h"
#include "session/services/subprogram.h"
#include "sluice/cluster.h"

namespace sluice::internal {
namespace {

// It comes between the name of a node and that of a function which the node runs.
constexpr absl::string_view kFunctionMark = "//";
constexpr int kDeepestFunction = 32;

}  // namespace

Services::Pause::Pause(const Services& services) : services_(services) {
  for (const auto& [pool, cpu] : services_.cpus_) cpu.background->Pause();
}

Services::Pause::~Pause() {
  for (const auto& [pool, cpu] : services_.cpus_) cpu.background->Resume();
}

Services::Services(Runtime& runtime) : runtime_(runtime) {
  const DeviceSet& devices = runtime.devices();
  const auto add = [&](int number) {
    const ThreadPool* const pool = devices[number].thread_pool();
    if (pool == nullptr || cpus_.contains(pool)) return;
    // The caller of a run is one of the first CPU's threads.
    const int helpers = devices[number].info().threads - (cpus_.empty() ? 1 : 0);
    cpus_[pool] = {number, std::make_shared<Background>(*pool, helpers)};
  };
  add(devices.first_cpu_number());
  for (int number = 0; number < std::ssize(devices.for_placer()); ++number) add(number);
}

void Services::End() {
  for (const auto& [pool, cpu] : cpus_) cpu.background->End();
}

absl::StatusOr<CallablePtr> Services::Compile(const std::string& caller,
                                              const FunctionAttr& function,
                                              const ThreadPool& device) {
  const std::vector<absl::string_view> callers = absl::StrSplit(caller, kFunctionMark);
  if (std::ssize(callers) > kDeepestFunction) {
    return Unimplemented("the functions of datasets nest more than %d deep", kDeepestFunction);
  }
  const OpRegistry& ops = *runtime_.options().ops;
  Graph graph;
  {
    const auto held = runtime_.HoldGraph();
    GraphAccess::Functions(graph) = GraphAccess::Functions(runtime_.graph());
  }
  SLUICE_ASSIGN_OR_RETURN(const FunctionBody body,
                          Instantiate(function, GraphAccess::Functions(graph), ops));
  Node call = {
      .name = absl::StrCat(caller, kFunctionMark, function.name),
      .op = "StatefulPartitionedCall",
      .attrs = {{"f", function}, {"Tin", body.argument_types}, {"Tout", body.result_types}}};
  Request request = {.targets = {call.name}};
  for (const DType dtype : body.argument_types) {
    const std::string name = absl::StrCat(call.name, " argument ", call.inputs.size());
    SLUICE_RETURN_IF_ERROR(graph.AddNode(
        {name, "Placeholder", {}, {}, "", {{"dtype", dtype}, {"shape", PartialShape::Unknown()}}}));
    call.inputs.push_back({name});
    request.feeds.push_back(name);
  }
  for (size_t i = 0; i < body.result_types.size(); ++i) {
    request.fetches.push_back(absl::StrCat(call.name, ":", i));
  }
  SLUICE_RETURN_IF_ERROR(graph.AddNode(std::move(call)));
  return Compile(std::move(graph), request, device);
}

absl::StatusOr<CallablePtr> Services::Compile(Graph graph, const Request& request,
                                              const ThreadPool& device) {
  const OpRegistry& ops = *runtime_.options().ops;
  SLUICE_ASSIGN_OR_RETURN(TypedGraph typed,
                          Resolve(Lower(std::move(graph), ops, Loops::kLower), request, ops));
  return CompilePart(std::move(typed), device);
}

absl::StatusOr<std::vector<std::weak_ptr<const Callable>>> Services::CompileRunners(
    const std::string& queue, const ThreadPool& device) {
  std::vector<std::weak_ptr<const Callable>> runners;
  const auto& all = GraphAccess::Model(runtime_.graph()).queue_runners;
  const auto own = all.find(queue);
  if (own == all.end()) return runners;
  for (const std::string& target : own->second) {
    SLUICE_ASSIGN_OR_RETURN(TypedGraph typed, runtime_.Resolve({.targets = {target}}));
    SLUICE_ASSIGN_OR_RETURN(CallablePtr runner, CompilePart(std::move(typed), device));
    runners.push_back(runner);
    const std::scoped_lock lock(mutex_);
    runners_.push_back(std::move(runner));
  }
  return runners;
}

absl::StatusOr<CallablePtr> Services::CompilePart(TypedGraph typed, const ThreadPool& device) {
  const Cpu& cpu = cpus_.at(&device);
  return MakeSubprogram(runtime_, std::move(typed), cpu.number, cpu.background);
}

std::shared_ptr<Background> Services::BackgroundOf(const ThreadPool& device) const {
  return cpus_.at(&device).background;
}

Replica Services::replica() const {
  const SessionOptions& options = runtime_.options();
  if (options.cluster == nullptr || !options.replicate) return {};
  return {options.cluster->rank(), options.cluster->size()};
}

Replica Services::shard() const { return runtime_.options().shard_data ? replica() : Replica(); }

const std::filesystem::path& Services::logdir() const { return runtime_.options().logdir; }

bool Services::threads_share_queues() const { return runtime_.options().threads_share_queues; }

void Services::Warn(absl::string_view warning) { runtime_.Warn(warning); }

}  // namespace sluice::internal
