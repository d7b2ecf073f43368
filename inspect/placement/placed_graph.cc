// Finding the graph, the request and the devices of a PlacedGraph.

#include <algorithm>

#include <absl/strings/numbers.h>

#include "core/flow/lower.h"
#include "core/guard.h"
#include "core/memory/memory_budget.h"
#include "core/warnings.h"
#include "core/words.h"
#include "importers/graph_or_listing.h"
#include "importers/import_faults.h"
#include "importers/samediff/counterparts.h"
#include "inspect/placement/placed.h"
#include "inspect/table.h"
#include "placer/devices/profile.h"
#include "placer/devices/tasks.h"
#include "session/compile/strategy.h"
#include "session/compile/variable_users.h"
#include "session/request.h"
#include "session/session_access.h"
#include "sluice/file.h"
#include "sluice/placement.h"

namespace sluice {
namespace internal {

namespace {

using PlacedOr = absl::StatusOr<std::shared_ptr<const Placed>>;

absl::StatusOr<DeviceName> ParseAccelerator(absl::string_view text) {
  SLUICE_ASSIGN_OR_RETURN(const DeviceName given, DeviceName::ParseShort(text));
  const std::string& type = given.parts[DeviceName::kType];
  int index = 0;
  const bool has_index = absl::SimpleAtoi(given.parts[DeviceName::kIndex], &index);
  DeviceName device = DeviceName::Local(type, index);
  if (type.empty() || type == "CPU" || !has_index || !given.Admits(device)) {
    return InvalidArgument("%s is not an accelerator, such as gpu:0", Quoted(text));
  }
  return device;
}

const OpRegistry& OpsOf(const PlanningOptions& options) {
  return options.session.ops != nullptr ? *options.session.ops : GlobalOps();
}

// In order of priority.
absl::StatusOr<std::vector<PlacerDevice>> DevicesToPlanFor(const PlanningOptions& options) {
  SLUICE_ASSIGN_OR_RETURN(std::vector<PlacerDevice> devices, LocalDevices(options.session));
  for (const DeviceProfile& profile : options.profiles) {
    SLUICE_ASSIGN_OR_RETURN(const DeviceName name, ParseAccelerator(profile.name()));
    if (std::ranges::count(devices, name, &PlacerDevice::name) > 0) {
      return InvalidArgument("two devices are named %s", profile.name());
    }
    const std::string file = profile.table().string();
    SLUICE_ASSIGN_OR_RETURN(std::string table, ReadFile(file));
    SLUICE_ASSIGN_OR_RETURN(
        devices.emplace_back(),
        WithContext(file, ParseProfile(name, std::move(table), OpsOf(options),
                                       WarnAbout(file, options.session.on_warning))));
    devices.back().is_profile = true;
  }
  SortByPriority(devices);
  if (!options.jobs.empty()) {
    SLUICE_ASSIGN_OR_RETURN(const std::vector<std::string> tasks, ParseJobs(options.jobs));
    return OnEachTask(devices, tasks);
  }
  if (options.session.cluster == nullptr) return devices;
  return OnEachTask(devices, TasksToPlaceOn(options.session));
}

// What is not narrowed is placed whole: a signature, or else the graph.
absl::StatusOr<Request> Widened(const Graph& graph, Request request) {
  if (!request.fetches.empty() || !request.targets.empty()) return request;
  if (request.signature.empty()) {
    for (const Node& node : graph.nodes()) request.targets.push_back(node.name);
    return request;
  }
  SLUICE_ASSIGN_OR_RETURN(const Signature signature, graph.FindSignature(request.signature));
  for (const auto& [key, tensor] : signature.outputs) request.fetches.push_back(key);
  return request;
}

// `setting` lacks only the graph.
PlacedOr LowerAndPlace(Graph graph, Request request, Placed::Setting setting) {
  SLUICE_RETURN_IF_ERROR(CheckPlacerOptions(setting.options.placer, graph, setting.devices));
  SLUICE_ASSIGN_OR_RETURN(request, WithContext(graph.source(), Widened(graph, std::move(request))));
  {
    const ScopedMemoryLimit of_functions(setting.options.memory_limit);
    setting.graph =
        std::make_shared<const Graph>(Lower(std::move(graph), *setting.options.ops, Loops::kLower));
  }
  BarVariablesWithUnfitUsers(*setting.graph, setting.options, absl::MakeSpan(setting.devices));
  return Placed::Of(std::move(setting), request);
}

absl::StatusOr<Placed::Setting> SettingFor(const PlanningOptions& options) {
  Placed::Setting setting = {.graph = {}, .own_ops = {}, .devices = {}, .options = options.session};
  setting.options.ops = &OpsOf(options);
  SLUICE_ASSIGN_OR_RETURN(setting.devices, DevicesToPlanFor(options));
  return setting;
}

// It is planned for and never run, so a CPU is taken to have all its ops.
PlacedOr PlaceListing(const Listing& listing, std::string source, Request request,
                      Placed::Setting setting) {
  const auto ops = std::make_shared<OpRegistry>();
  StandInGraph stand_in = StandInFor(listing, *setting.options.ops, *ops);
  stand_in.graph.set_source(std::move(source));
  setting.own_ops = ops;
  setting.options.ops = ops.get();
  for (std::string& fetch : request.fetches) {
    if (stand_in.tensors.contains(fetch)) fetch = stand_in.tensors.at(fetch).ToString();
  }
  for (PlacerDevice& device : setting.devices) {
    if (device.is_cpu()) device.has_kernel = [](const TypedNode& /*node*/) { return true; };
  }
  return LowerAndPlace(std::move(stand_in.graph), std::move(request), std::move(setting));
}

PlacedOr LoadAndPlace(const std::filesystem::path& path, const RunSpec& spec,
                      const PlanningOptions& options, const LoadOptions& load) {
  SLUICE_ASSIGN_OR_RETURN(GraphOrListing model, LoadGraphOrListing(path, load));
  SLUICE_ASSIGN_OR_RETURN(Placed::Setting setting, SettingFor(options));
  if (const auto* listing = std::get_if<Listing>(&model)) {
    return PlaceListing(*listing, path.string(), RequestOf(spec), std::move(setting));
  }
  SLUICE_ASSIGN_OR_RETURN(Graph graph, RefuseImportFaults(std::get<Graph>(std::move(model))));
  return LowerAndPlace(std::move(graph), RequestOf(spec), std::move(setting));
}

PlacedOr ReportOn(const CompiledRun& run) {
  const std::shared_ptr<Runtime>& runtime = run.runtime();
  const absl::Span<const PlacerDevice> devices = runtime->devices().for_placer();
  return Placed::Of({.graph = {runtime, &runtime->graph()},
                     .own_ops = {},
                     .devices = {devices.begin(), devices.end()},
                     .options = runtime->options(),
                     .earlier = run.earlier_devices(),
                     .planner = {runtime, &runtime->compiler().planner()},
                     .placement = run.choices()},
                    run.request());
}

}  // namespace
}  // namespace internal

absl::StatusOr<DeviceProfile> DeviceProfile::Of(absl::string_view name,
                                                std::filesystem::path table) {
  return internal::CatchExceptions([&]() -> absl::StatusOr<DeviceProfile> {
    SLUICE_ASSIGN_OR_RETURN(const internal::DeviceName device, internal::ParseAccelerator(name));
    return DeviceProfile(device.ToShortString(), std::move(table));
  });
}

absl::StatusOr<PlacedGraph> PlacedGraph::Of(const Plan& plan) {
  return internal::CatchExceptions([&]() -> absl::StatusOr<PlacedGraph> {
    SLUICE_ASSIGN_OR_RETURN(auto placed, internal::ReportOn(internal::SessionAccess::RunOf(plan)));
    return PlacedGraph(std::move(placed));
  });
}

absl::StatusOr<PlacedGraph> PlacedGraph::Of(Graph graph, const RunSpec& spec,
                                            const PlanningOptions& options) {
  return internal::CatchExceptions([&]() -> absl::StatusOr<PlacedGraph> {
    SLUICE_ASSIGN_OR_RETURN(auto setting, internal::SettingFor(options));
    SLUICE_ASSIGN_OR_RETURN(
        auto placed,
        internal::LowerAndPlace(std::move(graph), internal::RequestOf(spec), std::move(setting)));
    return PlacedGraph(std::move(placed));
  });
}

absl::StatusOr<PlacedGraph> PlacedGraph::Load(const std::filesystem::path& model,
                                              const RunSpec& spec, const PlanningOptions& options,
                                              const LoadOptions& load) {
  return internal::CatchExceptions([&]() -> absl::StatusOr<PlacedGraph> {
    SLUICE_ASSIGN_OR_RETURN(auto placed, internal::LoadAndPlace(model, spec, options, load));
    return PlacedGraph(std::move(placed));
  });
}

std::string PlacedGraph::Explanation::ToString() const {
  const std::string subject = op.empty() ? node : absl::StrFormat("%s (%s)", node, op);
  return internal::Printable(absl::StrFormat("%s is on %s: %s", subject, device, reason));
}

absl::StatusOr<PlacedGraph::Explanation> PlacedGraph::Explain(const Name& node) const {
  return internal::CatchExceptions(
      [&] { return WithContext(placed_->source(), placed_->Explain(node.text)); });
}

absl::StatusOr<std::vector<std::string>> PlacedGraph::Find(absl::string_view part_of_name) const {
  return internal::CatchExceptions(
      [&] { return WithContext(placed_->source(), placed_->Find(part_of_name)); });
}

absl::StatusOr<double> PlacedGraph::PredictStepSeconds() const {
  return internal::CatchExceptions(
      [&]() -> absl::StatusOr<double> { return placed_->PredictSeconds(); });
}

absl::StatusOr<std::string> PlacedGraph::Print(Report report, size_t most_rows) const {
  return internal::CatchExceptions(
      [&]() -> absl::StatusOr<std::string> { return placed_->Print(report, most_rows); });
}

}  // namespace sluice
