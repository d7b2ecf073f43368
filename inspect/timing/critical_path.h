// How much of a run could be done at the same time.
#pragma once

#include <absl/status/statusor.h>
#include <absl/types/span.h>

#include "session/compiled_run.h"
#include "sluice/timing.h"

namespace sluice::internal {

// Makes runs in which each kernel runs on one thread, in its smallest pieces. A node counts
// with the least of its times in those runs, since noise only adds to them.
absl::StatusOr<Timing::Parallelism> MeasureParallelism(const CompiledRun& run,
                                                       absl::Span<const Tensor> feeds,
                                                       int64_t runs);

}  // namespace sluice::internal
