#include <iostream>
#include <utility>

#include "cli/commands.h"
#include "cli/loading.h"
#include "cli/placing.h"
#include "core/words.h"
#include "inspect/chrome_trace.h"
#include "session/saver.h"
#include "session/session_state.h"
#include "sluice/file.h"
#include "sluice/graph_io.h"
#include "sluice/npy.h"

namespace sluice::internal::cli {
namespace {

// The last ones, when memory is warm. A trace of them all could fill the disk.
constexpr int64_t kStepsTraced = 10;

struct Stage {
  const CompiledRun* run;
  int64_t times;
};

std::vector<std::string> NamesOf(const std::vector<Binding>& bindings) {
  std::vector<std::string> names;
  names.reserve(bindings.size());
  for (const Binding& binding : bindings) names.push_back(binding.name);
  return names;
}

// All are compiled before any runs, so that a mistyped fetch does not cost an hour of training.
absl::StatusOr<std::vector<Stage>> CompileStages(SessionState& session, const RunOptions& options,
                                                 const std::vector<std::string>& feeds) {
  std::vector<Stage> stages;
  const auto add = [&](Request request, int64_t times) -> absl::Status {
    if (request.fetches.empty() && request.targets.empty()) return absl::OkStatus();
    request.feeds = feeds;
    request.signature = options.signature;
    SLUICE_ASSIGN_OR_RETURN(const CompiledRun* const run, session.Compile(request));
    stages.push_back({run, times});
    return absl::OkStatus();
  };
  for (const std::string& init : options.inits) SLUICE_RETURN_IF_ERROR(add({.targets = {init}}, 1));
  SLUICE_RETURN_IF_ERROR(add({.targets = options.targets}, options.steps));
  SLUICE_RETURN_IF_ERROR(add({.fetches = NamesOf(options.fetches)}, 1));
  return stages;
}

absl::StatusOr<std::shared_ptr<SessionState>> CreateSession(const RunOptions& options) {
  const PlacementFlags& flags = options.placement;
  if (!flags.profiles.empty()) {
    return Unimplemented(
        "%s is known only by its profile, so nothing can run on it. Plan for it with `sluice "
        "place`, or run on the CPU: without --device, and with --soft-placement if nodes ask for "
        "it.",
        flags.profiles.front().device.ToShortString());
  }
  SLUICE_ASSIGN_OR_RETURN(Graph graph, LoadModel(options.model));
  SLUICE_ASSIGN_OR_RETURN(Measurements measurements, LoadMeasurements(flags, graph));
  const auto place = [&flags, measured = std::move(measurements)](const Constraints& constraints) {
    const Costs costs(constraints.graph(), measured);
    const Placements placements(constraints, costs, flags);
    if (flags.is_balanced) std::cerr << placements.Compare(constraints, costs);
    return placements.chosen();
  };
  return SessionState::Create(
      std::move(graph),
      {.threads = options.threads,
       .cpu_devices = flags.cpu_devices,
       .soft_placement = flags.rules.soft_placement,
       .clear_devices = flags.rules.clear_devices,
       .log_placement = options.log_placement,
       .readable_paths = {options.readable_paths.begin(), options.readable_paths.end()}},
      place);
}

// Returns the fetches of the last run. `timeline` may be null.
absl::StatusOr<std::vector<Tensor>> RunStages(absl::Span<const Stage> stages,
                                              absl::Span<const Tensor> feeds,
                                              ChromeTrace* timeline) {
  std::vector<Tensor> fetched;
  for (const auto& [run, times] : stages) {
    for (int64_t left = times; left > 0; --left) {
      const bool is_traced = timeline != nullptr && left <= kStepsTraced;
      Trace trace;
      SLUICE_ASSIGN_OR_RETURN(fetched, run->Run(feeds, is_traced ? &trace : nullptr));
      if (is_traced) timeline->Add(*run, trace);
    }
  }
  return fetched;
}

absl::Status Deliver(const Binding& fetch, const Tensor& value) {
  if (!fetch.value.empty()) {
    return WithContext("fetch " + Quoted(fetch.name), SaveNpy(value, fetch.value));
  }
  std::cout << fetch.name << ": " << value << "\n";
  return absl::OkStatus();
}

// A signature with nothing else to do gives all its outputs.
absl::StatusOr<RunOptions> WithDefaultFetches(RunOptions options, const Graph& graph) {
  if (options.signature.empty() || !options.fetches.empty() || !options.targets.empty())
    return options;
  SLUICE_ASSIGN_OR_RETURN(const Signature signature,
                          WithContext(graph.source(), graph.FindSignature(options.signature)));
  for (const auto& [key, tensor] : signature.outputs) options.fetches.push_back({key, ""});
  return options;
}

}  // namespace

absl::Status Run(const RunOptions& given) {
  // A folder that is missing or read-only should not come to light after the training.
  if (!given.save.empty()) SLUICE_RETURN_IF_ERROR(FileWriter::Open(given.save + ".index"));
  SLUICE_ASSIGN_OR_RETURN(const std::shared_ptr<SessionState> session, CreateSession(given));
  SLUICE_ASSIGN_OR_RETURN(const RunOptions options, WithDefaultFetches(given, session->graph()));
  if (!options.restore.empty()) SLUICE_RETURN_IF_ERROR(RestoreVariables(*session, options.restore));
  SLUICE_ASSIGN_OR_RETURN(Feeds feeds, LoadFeeds(options.feeds));
  SLUICE_ASSIGN_OR_RETURN(const std::vector<Stage> stages,
                          CompileStages(*session, options, feeds.names));
  if (!stages.empty()) {
    SLUICE_RETURN_IF_ERROR(ShapeStringFeeds(options.feeds, stages.back().run->graph(), feeds));
  }
  ChromeTrace timeline;
  SLUICE_ASSIGN_OR_RETURN(
      const std::vector<Tensor> fetched,
      RunStages(stages, feeds.values, options.trace.empty() ? nullptr : &timeline));
  if (!options.save.empty()) SLUICE_RETURN_IF_ERROR(SaveVariables(*session, options.save));
  for (size_t i = 0; i < fetched.size(); ++i) {
    SLUICE_RETURN_IF_ERROR(Deliver(options.fetches[i], fetched[i]));
  }
  if (options.trace.empty()) return absl::OkStatus();
  std::cerr << timeline.SummarizeDevices();
  return WriteFile(options.trace, timeline.ToJson());
}

}  // namespace sluice::internal::cli
