#include "cli/commands.h"
#include "cli/interruption.h"
#include "cli/job.h"

namespace sluice::internal::cli {

absl::Status Run(const RunOptions& options) {
  SLUICE_ASSIGN_OR_RETURN(Job job, Job::Open(options));
  const Interruption interruption(job.limits());
  // All are compiled before any runs, so that a mistyped fetch does not cost an hour of training.
  SLUICE_ASSIGN_OR_RETURN(const std::vector<const CompiledRun*> inits, job.CompileInitializers());
  SLUICE_ASSIGN_OR_RETURN(const CompiledRun* const step, job.Compile({}, job.targets()));
  SLUICE_ASSIGN_OR_RETURN(const CompiledRun* const last, job.Compile(job.fetches(), {}));

  for (const CompiledRun* init : inits) SLUICE_RETURN_IF_ERROR(job.Repeat(init, 1));
  SLUICE_RETURN_IF_ERROR(job.Repeat(step, options.steps.value_or(1)));
  SLUICE_ASSIGN_OR_RETURN(const std::vector<Tensor> fetched, job.Repeat(last, 1));
  job.PrintFetches(fetched);
  return job.WriteFiles(fetched);
}

}  // namespace sluice::internal::cli
