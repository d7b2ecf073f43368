#include <algorithm>
#include <chrono>

#include <absl/strings/str_cat.h>

#include "cli/commands.h"
#include "cli/interruption.h"
#include "cli/job.h"
#include "cli/messages.h"
#include "cli/outputs.h"

namespace sluice::cli {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

// How far the steps came.
struct Progress {
  int64_t steps = 0;
  absl::Status end;  // Why they ended early, if they did.
  bool is_within_a_step = false;
};

// If there is work to save, a signal lets the step finish, unless it takes far longer than any did.
Progress TakeSteps(Job& job, const std::optional<Plan>& step, const RunOptions& options) {
  const int64_t wanted = step ? options.steps.value_or(1) : 0;
  const bool saves = !options.save.empty();
  Clock::duration longest{};
  for (int64_t done = 0; done < wanted; ++done) {
    if (const absl::Status go = saves ? job.AgreeToGoOn() : job.CheckMayGoOn(); !go.ok()) {
      return {.steps = done, .end = go};
    }
    const Clock::time_point start = Clock::now();
    if (const auto result = job.Run(*step, /*runs_left=*/wanted - done); !result.ok()) {
      return {.steps = done, .end = result.status(), .is_within_a_step = true};
    }
    longest = std::max(longest, Clock::now() - start);
    if (saves) {
      Interruption::SetPatience(std::chrono::ceil<std::chrono::seconds>(2 * longest) +
                                std::chrono::seconds(1));
    }
  }
  return {.steps = wanted, .end = absl::OkStatus()};
}

// It is in a folder of its own, where nothing takes it for the latest checkpoint.
fs::path PlaceOfUnfinished(const fs::path& save) {
  std::error_code error;
  const fs::path named = save.has_stem() ? save : fs::weakly_canonical(save / ".", error);
  const fs::path prefix = named.has_filename() ? named : named.parent_path();
  const fs::path folder = prefix.string() + ".unfinished";
  fs::create_directory(folder, error);
  return folder / prefix.filename();
}

// Saves what the steps have done, and returns why they have ended.
absl::Status KeepWork(Job& job, const Progress& progress, const std::string& save) {
  if (save.empty() || progress.steps == 0) return progress.end;
  const fs::path place = progress.is_within_a_step ? PlaceOfUnfinished(save) : fs::path(save);
  if (const absl::Status saved = job.Save(place); !saved.ok()) {
    return BothErrors(progress.end, saved);
  }
  return WithNote(progress.end,
                  absl::StrCat("The variables after ", CountOf(progress.steps, "step"),
                               progress.is_within_a_step ? ", and perhaps a part of the next," : "",
                               " are in ", place.string(), "."));
}

}  // namespace

absl::Status Run(const RunOptions& options) {
  SLUICE_ASSIGN_OR_RETURN(Job job, Job::Open(options));
  const Interruption interruption([&job] { job.Cancel(); });
  // All are compiled before any runs, so that a mistyped fetch does not cost an hour of training.
  SLUICE_ASSIGN_OR_RETURN(const std::vector<Plan> inits, job.CompileInitializers());
  SLUICE_ASSIGN_OR_RETURN(const std::optional<Plan> step, job.Compile({}, job.targets()));
  SLUICE_ASSIGN_OR_RETURN(const std::optional<Plan> last, job.Compile(job.fetches(), {}));

  SLUICE_RETURN_IF_ERROR(job.Initialize(inits));
  const Progress progress = TakeSteps(job, step, options);
  if (!progress.end.ok()) return KeepWork(job, progress, options.save);

  // The steps are saved before the fetches can fail, and again if those may have changed something.
  const bool saves = !options.save.empty();
  const bool saves_steps = saves && progress.steps > 0;
  // The ranks of a cluster each see only their own part of the run, and must do alike.
  const bool saves_last =
      saves && (!saves_steps || (last && (job.has_other_tasks() || last->may_change_state())));
  absl::Status saved = saves_steps ? job.Save(options.save) : absl::OkStatus();

  Interruption::SetPatience(std::chrono::seconds(0));
  const absl::Status may_go_on = !last && saves_steps ? absl::OkStatus() : job.AgreeToGoOn();
  absl::StatusOr<std::vector<Tensor>> fetched = std::vector<Tensor>();
  if (!may_go_on.ok()) {
    fetched = may_go_on;
  } else if (last) {
    fetched = job.Run(*last);
  }
  if (!fetched.ok()) {
    if (!saves_steps || !saved.ok()) return BothErrors(fetched.status(), saved);
    return WithNote(fetched.status(), "The steps are saved in " + options.save + ".");
  }
  if (saves_last) saved = job.Save(options.save);
  const absl::Status written = job.WriteFiles(*fetched);
  job.PrintFetches(*fetched);
  return BothErrors(saved, written);
}

}  // namespace sluice::cli
