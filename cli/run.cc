#include <iostream>
#include <utility>

#include "cli/commands.h"
#include "core/words.h"
#include "session/session_state.h"
#include "sluice/graph_io.h"
#include "sluice/npy.h"

namespace sluice::cli {
namespace {

using internal::CompiledRun;
using internal::Request;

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
absl::StatusOr<std::vector<Stage>> CompileStages(internal::SessionState& session,
                                                 const RunOptions& options) {
  std::vector<Stage> stages;
  const auto add = [&](Request request, int64_t times) -> absl::Status {
    if (request.fetches.empty() && request.targets.empty()) return absl::OkStatus();
    request.feeds = NamesOf(options.feeds);
    SLUICE_ASSIGN_OR_RETURN(const CompiledRun* const run, session.Compile(request));
    stages.push_back({run, times});
    return absl::OkStatus();
  };
  for (const std::string& init : options.inits) SLUICE_RETURN_IF_ERROR(add({.targets = {init}}, 1));
  SLUICE_RETURN_IF_ERROR(add({.targets = options.targets}, options.steps));
  SLUICE_RETURN_IF_ERROR(add({.fetches = NamesOf(options.fetches)}, 1));
  return stages;
}

absl::Status Deliver(const Binding& fetch, const Tensor& value) {
  if (!fetch.value.empty()) {
    return WithContext("fetch " + internal::Quoted(fetch.name), SaveNpy(value, fetch.value));
  }
  std::cout << fetch.name << ": " << value << "\n";
  return absl::OkStatus();
}

}  // namespace

absl::Status Run(const RunOptions& options) {
  SLUICE_ASSIGN_OR_RETURN(Graph graph, LoadGraph(options.model));
  std::vector<Tensor> feeds;
  for (const Binding& feed : options.feeds) {
    SLUICE_ASSIGN_OR_RETURN(feeds.emplace_back(), LoadNpy(feed.value));
  }
  const SessionOptions session_options = {.threads = options.threads,
                                          .cpu_devices = options.placement.cpu_devices,
                                          .soft_placement = options.placement.soft_placement,
                                          .clear_devices = options.placement.clear_devices,
                                          .log_placement = options.log_placement};
  SLUICE_ASSIGN_OR_RETURN(const auto session,
                          internal::SessionState::Create(std::move(graph), session_options));
  SLUICE_ASSIGN_OR_RETURN(const std::vector<Stage> stages, CompileStages(*session, options));

  std::vector<Tensor> fetched;
  for (const auto& [run, times] : stages) {
    for (int64_t i = 0; i < times; ++i) {
      SLUICE_ASSIGN_OR_RETURN(fetched, run->Run(feeds));
    }
  }
  for (size_t i = 0; i < fetched.size(); ++i) {
    SLUICE_RETURN_IF_ERROR(Deliver(options.fetches[i], fetched[i]));
  }
  return absl::OkStatus();
}

}  // namespace sluice::cli
