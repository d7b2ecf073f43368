#include "cli/job.h"

#include <iostream>
#include <utility>

#include "cli/interruption.h"
#include "cli/outputs.h"
#include "cli/placing.h"
#include "core/words.h"
#include "session/saving/saver.h"
#include "session/session_access.h"
#include "sluice/file.h"
#include "sluice/npy.h"
#include "storage/checkpoint/parameter_files.h"
#include "storage/writable.h"

namespace sluice::internal::cli {
namespace {

// The last ones, when memory is warm. A trace of them all could fill the disk.
constexpr int64_t kStepsTraced = 10;
// After a signal. It has a limit, since a file may be a pipe that nobody reads.
constexpr std::chrono::seconds kTimeToWriteFetches(10);

absl::StatusOr<Session> CreateSession(const RunOptions& options,
                                      const std::optional<Cluster>& cluster) {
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
  const auto place = [flags, measured = std::move(measurements)](const Constraints& constraints) {
    const Costs costs(constraints.graph(), measured);
    const Placements placements(constraints, costs, flags);
    if (flags.is_balanced) std::cerr << placements.Compare(constraints, costs);
    return placements.chosen();
  };
  return SessionAccess::Create(
      std::move(graph),
      {.threads = options.threads,
       .cpu_devices = flags.cpu_devices,
       .soft_placement = flags.rules.soft_placement,
       .clear_devices = flags.rules.clear_devices,
       .log_placement = options.log_placement,
       .optimize = !options.no_optimize,
       .readable_paths = {options.readable_paths.begin(), options.readable_paths.end()},
       .memory_limit = options.model.load.memory_limit,
       .timeout = std::chrono::duration<double>(options.timeout),
       .cluster = cluster ? &*cluster : nullptr},
      place);
}

// A folder that is missing or read-only should not come to light after the training.
absl::Status CheckOutputFiles(const RunOptions& options, const Graph& graph) {
  if (!options.save.empty()) SLUICE_RETURN_IF_ERROR(CheckCanSave(graph, options.save));
  for (const auto& [name, file] : options.fetches) {
    if (!file.empty())
      SLUICE_RETURN_IF_ERROR(WithContext("fetch " + Quoted(name), CheckIsWritable(file)));
  }
  return options.trace.empty() ? absl::OkStatus() : CheckIsWritable(options.trace);
}

// With nothing else to do, a signature gives all its outputs.
absl::StatusOr<Request> RequestOf(RunOptions& options, const Graph& graph, const Feeds& feeds) {
  if (!options.signature.empty() && options.fetches.empty() && options.targets.empty()) {
    if (graph.signatures().empty()) {
      return InvalidArgument("it has no signature, so say what to run with --fetch or --target");
    }
    SLUICE_ASSIGN_OR_RETURN(const Signature signature, graph.FindSignature(options.signature));
    for (const auto& [key, tensor] : signature.outputs) options.fetches.push_back({key, ""});
  }
  Request request = {
      .feeds = feeds.names, .targets = options.targets, .signature = options.signature};
  for (const Binding& fetch : options.fetches) request.fetches.push_back(fetch.name);
  return WithoutKeys(graph, std::move(request));
}

}  // namespace

absl::StatusOr<Job> Job::Open(RunOptions options) {
  std::optional<Cluster> cluster;
  if (IsLaunchedByMpi() || !options.placement.cluster.empty()) {
    SLUICE_ASSIGN_OR_RETURN(cluster, Cluster::Join(options.placement.cluster));
  }
  SLUICE_ASSIGN_OR_RETURN(const Session opened, CreateSession(options, cluster));
  std::shared_ptr<SessionState> session = SessionAccess::StateOf(opened);
  SLUICE_RETURN_IF_ERROR(CheckOutputFiles(options, session->graph()));
  if (!options.restore.empty())
    SLUICE_RETURN_IF_ERROR(RestoreVariables(*session, options.restore, options.restoring));
  SLUICE_ASSIGN_OR_RETURN(Feeds feeds, LoadFeeds(options.feeds));
  SLUICE_ASSIGN_OR_RETURN(
      Request request,
      WithContext(options.model.path, RequestOf(options, session->graph(), feeds)));
  feeds.names = request.feeds;
  return Job(std::move(options), std::move(session), std::move(feeds), std::move(request));
}

absl::StatusOr<const CompiledRun*> Job::Compile(std::vector<std::string> fetches,
                                                std::vector<std::string> targets) {
  if (fetches.empty() && targets.empty()) return nullptr;
  // By this line, a reader of the log can tell the runs apart.
  if (options_.log_placement) std::cerr << "Placing the next run\n";
  SLUICE_ASSIGN_OR_RETURN(runs_.emplace_back(), session_->Compile({feeds_.names, std::move(fetches),
                                                                   std::move(targets)}));
  SLUICE_RETURN_IF_ERROR(ShapeStringFeeds(runs_.back()->feeds(), feeds_));
  return runs_.back().get();
}

absl::StatusOr<std::vector<const CompiledRun*>> Job::CompileInitializers() {
  std::vector<const CompiledRun*> runs;
  for (const std::string& init : options_.inits) {
    SLUICE_ASSIGN_OR_RETURN(runs.emplace_back(), Compile({}, {init}));
  }
  return runs;
}

absl::Status Job::CheckMayGoOn() const {
  SLUICE_RETURN_IF_ERROR(Interruption::Check());
  // The session's timeout is for one run.
  if (options_.timeout > 0 &&
      std::chrono::duration<double>(Clock::now() - start_).count() > options_.timeout) {
    return absl::DeadlineExceededError(
        absl::StrFormat("%s: the steps took longer than their timeout of %g s", options_.model.path,
                        options_.timeout));
  }
  return absl::OkStatus();
}

absl::Status Job::AgreeToGoOn() {
  if (!has_other_tasks()) return CheckMayGoOn();
  return session_->membership()->Share(AsReport(CheckMayGoOn())).status();
}

// The checkpoint has been restored already, since an initialiser may read what it holds.
absl::Status Job::Initialize(absl::Span<const CompiledRun* const> initializers) {
  for (const CompiledRun* run : initializers) {
    SLUICE_RETURN_IF_ERROR(CheckMayGoOn());
    SLUICE_RETURN_IF_ERROR(Run(run));
  }
  if (initializers.empty() || options_.restore.empty()) return absl::OkStatus();
  return RestoreVariables(*session_, options_.restore, options_.restoring);
}

absl::StatusOr<std::vector<Tensor>> Job::Run(const CompiledRun* run, int64_t runs_left) {
  if (run == nullptr) return std::vector<Tensor>();
  if (options_.trace.empty() || runs_left > kStepsTraced) return run->Run(feeds_.values);
  TracedRun traced;
  SLUICE_ASSIGN_OR_RETURN(std::vector<Tensor> fetched, run->Run(feeds_.values, &traced));
  timeline_.Add(*run, traced);
  return fetched;
}

absl::Status Job::Save(const std::filesystem::path& checkpoint) {
  Interruption::Postpone();
  const auto save = [&](const std::filesystem::path& to) { return SaveVariables(*session_, to); };
  // The ranks of a cluster have no temporary folder in common.
  return has_other_tasks() ? save(checkpoint) : WriteOrRescue(checkpoint, save);
}

absl::Status Job::WriteFiles(absl::Span<const Tensor> fetched) {
  if (!speaks()) return absl::OkStatus();
  Interruption::SetPatience(kTimeToWriteFetches);
  absl::Status status;
  for (size_t i = 0; i < fetched.size(); ++i) {
    const auto& [name, file] = options_.fetches[i];
    if (file.empty()) continue;
    const auto save = [&](const std::filesystem::path& to) { return SaveNpy(fetched[i], to); };
    status = BothErrors(status, WithContext("fetch " + Quoted(name), WriteOrRescue(file, save)));
  }
  if (options_.trace.empty()) return status;
  std::cerr << timeline_.SummarizeDevices();
  return BothErrors(status, WriteFile(options_.trace, timeline_.ToJson()));
}

void Job::PrintFetches(absl::Span<const Tensor> fetched) const {
  for (size_t i = 0; speaks() && i < fetched.size(); ++i) {
    const auto& [name, file] = options_.fetches[i];
    if (file.empty()) std::cout << name << ": " << fetched[i] << "\n";
  }
}

}  // namespace sluice::internal::cli
