#include "cli/steps.h"

#include <algorithm>
#include <chrono>
#include <iostream>

#include "cli/interruption.h"
#include "cli/messages.h"

namespace sluice::cli {

absl::StatusOr<Steps> Steps::Compile(Job& job, const RunOptions& options) {
  Steps steps(job, options);
  std::vector<Name> fetches(options.watches.begin(), options.watches.end());
  SLUICE_ASSIGN_OR_RETURN(steps.step_, job.Compile(fetches, job.targets()));
  if (!steps.step_ || job.summaries().empty()) return steps;
  fetches.insert(fetches.end(), job.summaries().begin(), job.summaries().end());
  SLUICE_ASSIGN_OR_RETURN(steps.step_with_summaries_, job.Compile(fetches, job.targets()));
  return steps;
}

absl::Status Steps::StartLog(std::vector<Plan> others) {
  if (options_.logdir.empty()) return absl::OkStatus();
  if (step_) others.push_back(step_with_summaries_.value_or(*step_));
  const auto start = [&]() -> absl::Status {
    SLUICE_ASSIGN_OR_RETURN(writer_, SummaryWriter::Of(job_.session()));
    if (job_.steps() > 0) SLUICE_RETURN_IF_ERROR(writer_->RestartFrom(job_.steps() + 1));
    return others.empty() ? absl::OkStatus() : writer_->WriteGraph(others);
  };
  return job_.session().Agree(job_.speaks() ? start() : absl::OkStatus());
}

std::optional<int64_t> Steps::CountWanted() const {
  if (!step_) return 0;
  if (!options_.steps && step_->reads_data()) return std::nullopt;
  return std::max<int64_t>(options_.steps.value_or(1) - (options_.resume ? job_.steps() : 0), 0);
}

// If there is work to save, a signal lets the step finish, unless it takes far longer than any did.
Progress Steps::Take() {
  using Clock = std::chrono::steady_clock;
  const std::optional<int64_t> wanted = CountWanted();
  Monitor::Options shown = {.watched = options_.watches,
                            .log_every = options_.log_every,
                            .steps_before = job_.steps(),
                            .last_step = {},
                            .is_silent = !job_.speaks(),
                            .writer = writer_};
  if (wanted) shown.last_step = job_.steps() + std::min(*wanted, INT64_MAX - job_.steps());
  Monitor monitor(std::move(shown));
  const bool saves = !options_.save.empty();
  Progress progress;
  for (Clock::duration longest{}; progress.steps != wanted && progress.end.ok();) {
    progress.end = saves ? job_.AgreeToGoOn() : job_.CheckMayGoOn();
    if (!progress.end.ok()) break;
    const Clock::time_point start = Clock::now();
    // Nobody knows which steps are the last of the data, so then the first ones are traced.
    progress.end =
        TakeOne(monitor, wanted ? *wanted - progress.steps : progress.steps + 1, progress);
    longest = std::max(longest, Clock::now() - start);
    if (progress.end.ok() && progress.steps != wanted) SaveMeanwhile(monitor);
    if (saves) {
      Interruption::SetPatience(std::chrono::ceil<std::chrono::seconds>(2 * longest) +
                                std::chrono::seconds(1));
    }
  }
  if (!absl::IsOutOfRange(progress.end) || !step_->reads_data()) return progress;
  if (job_.speaks() && (wanted || progress.steps == 0)) {
    monitor.MakeWay();
    std::cerr << absl::StrCat("The data has ended after ", CountOf(job_.steps(), "step"), ".\n");
  }
  return {.steps = progress.steps, .end = absl::OkStatus()};
}

absl::Status Steps::TakeOne(Monitor& monitor, int64_t runs_left, Progress& progress) {
  const bool summarizes = step_with_summaries_ && monitor.Logs(job_.steps() + 1);
  progress.is_within_a_step = true;
  SLUICE_ASSIGN_OR_RETURN(const std::vector<Tensor> fetched,
                          job_.Run(summarizes ? *step_with_summaries_ : *step_, runs_left));
  SLUICE_RETURN_IF_ERROR(job_.FinishStep());
  progress.is_within_a_step = false;
  ++progress.steps;
  const absl::Status shown = monitor.NoteStep(job_.steps(), fetched);
  // Only the first rank writes, and if it cannot, the others must not wait for its next step.
  const bool may_differ = !options_.logdir.empty() && monitor.Logs(job_.steps());
  return may_differ ? job_.session().Agree(shown) : shown;
}

// A failure does not end the job, since a later save may succeed.
void Steps::SaveMeanwhile(Monitor& monitor) {
  if (options_.save_every == 0 || job_.steps() % options_.save_every != 0) return;
  const absl::Status saved = job_.TrySave(options_.save);
  if (saved.ok() || !job_.speaks()) return;
  monitor.MakeWay();
  Warn(absl::StrCat("step ", job_.steps(), " is not saved"), saved.message());
}

}  // namespace sluice::cli
