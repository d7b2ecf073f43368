// What `run` and `bench` share: a session with its feeds, and the runs that the flags ask for.
#pragma once

#include <chrono>
#include <filesystem>
#include <memory>
#include <vector>

#include "cli/commands.h"
#include "cli/loading.h"
#include "inspect/timing/chrome_trace.h"
#include "session/session_state.h"

namespace sluice::internal::cli {

class Job {
 public:
  // Loads the model, the checkpoint and the feeds.
  static absl::StatusOr<Job> Open(RunOptions options);

  // In these, tensors stand in the place of a signature's keys.
  const std::vector<std::string>& targets() const { return request_.targets; }
  const std::vector<std::string>& fetches() const { return request_.fetches; }
  Feeds& feeds() { return feeds_; }
  const Graph& graph() const { return session_->graph(); }
  bool has_other_tasks() const { return session_->membership() != nullptr; }
  // In a cluster, only the first rank gives results.
  bool speaks() const {
    return !has_other_tasks() || session_->membership()->cluster().rank() == 0;
  }

  // Null if it is asked for nothing.
  absl::StatusOr<const CompiledRun*> Compile(std::vector<std::string> fetches,
                                             std::vector<std::string> targets);
  absl::StatusOr<std::vector<const CompiledRun*>> CompileInitializers();
  // Runs them. What the checkpoint has a value for keeps that value.
  absl::Status Initialize(absl::Span<const CompiledRun* const> initializers);
  // Returns the fetches. `run` may be null. Only the last few of a series of runs are traced.
  absl::StatusOr<std::vector<Tensor>> Run(const CompiledRun* run, int64_t runs_left = 1);
  // A signal handler may call it.
  void Cancel() { session_->runtime().limits().Cancel(); }

  // An error after a signal or the timeout.
  absl::Status CheckMayGoOn() const;
  // The same, with one answer for all ranks of a cluster.
  absl::Status AgreeToGoOn();

  // No signal cuts it short.
  absl::Status Save(const std::filesystem::path& checkpoint);
  // Writes the trace, and the fetches that have files. One that fails does not stop the others.
  absl::Status WriteFiles(absl::Span<const Tensor> fetched);
  // Those that have none.
  void PrintFetches(absl::Span<const Tensor> fetched) const;

 private:
  using Clock = std::chrono::steady_clock;

  Job(RunOptions options, std::shared_ptr<SessionState> session, Feeds feeds, Request request)
      : options_(std::move(options)),
        session_(std::move(session)),
        feeds_(std::move(feeds)),
        request_(std::move(request)) {}

  RunOptions options_;
  std::shared_ptr<SessionState> session_;
  std::vector<std::shared_ptr<const CompiledRun>> runs_;
  Feeds feeds_;
  Request request_;
  ChromeTrace timeline_;
  Clock::time_point start_ = Clock::now();
};

}  // namespace sluice::internal::cli
