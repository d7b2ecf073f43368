#include "inspect/timing/critical_path.h"

#include <algorithm>
#include <chrono>
#include <limits>
#include <vector>

namespace sluice::internal {
namespace {

// The seconds of one call of a step.
struct StepTime {
  double work = std::numeric_limits<double>::infinity();
  double span = work;  // With a core for each piece.
};

// The means of a trace's calls, by step. One that has none keeps its infinities.
std::vector<StepTime> MeanTimes(const TracedRun& traced) {
  using Seconds = std::chrono::duration<double>;
  std::vector<StepTime> means(traced.program->executor.plan().steps.size());
  std::vector<double> calls(means.size());
  for (const Trace::Event& event : traced.trace.events()) ++calls[event.step];
  for (const Trace::Event& event : traced.trace.events()) means[event.step] = {0, 0};
  for (const Trace::Event& event : traced.trace.events()) {
    means[event.step].work += Seconds(event.end - event.start).count() / calls[event.step];
    means[event.step].span +=
        Seconds(event.end - event.start - event.overlap).count() / calls[event.step];
  }
  return means;
}

// Replays a trace with a core for everything. An event comes after those of its inputs.
class Replay {
 public:
  explicit Replay(const ExecutionPlan& plan) : plan_(plan), ready_at_(plan.steps.size()) {}

  // Returns when it ends.
  double Take(int step, double seconds) {
    const double end = ready_at_[step] + seconds;
    // The steps of a loop have no events, and pass the time on at once.
    for (std::vector<int> ended = {step}; !ended.empty();) {
      const int id = ended.back();
      ended.pop_back();
      const auto reach = [&](int next) {
        if (next == ExecutionPlan::kNone || ready_at_[next] >= end) return;
        ready_at_[next] = end;
        if (plan_.loop_of(next) != ExecutionPlan::kNone) ended.push_back(next);
      };
      for (const ExecutionPlan::Edge& edge : plan_.edges_from(plan_.steps[id]))
        reach(edge.consumer);
      const int loop = plan_.loop_of(id);
      if (loop != ExecutionPlan::kNone) reach(plan_.loops[loop].start);
    }
    return end;
  }

 private:
  const ExecutionPlan& plan_;
  std::vector<double> ready_at_;
};

}  // namespace

absl::StatusOr<Timing::Parallelism> MeasureParallelism(const CompiledRun& run,
                                                       absl::Span<const Tensor> feeds,
                                                       int64_t runs) {
  std::shared_ptr<const Program> program;
  std::vector<StepTime> least;
  Timing::Parallelism parallelism;
  for (int64_t i = 0; i < runs; ++i) {
    TracedRun traced;
    traced.trace.measures_overlap = true;
    SLUICE_RETURN_IF_ERROR(run.Run(feeds, &traced));
    const std::vector<StepTime> means = MeanTimes(traced);
    if (std::exchange(program, traced.program) != traced.program) least = means;
    for (size_t step = 0; step < means.size(); ++step) {
      least[step] = {std::min(least[step].work, means[step].work),
                     std::min(least[step].span, means[step].span)};
    }
    parallelism = {};
    Replay replay(program->executor.plan());
    for (const Trace::Event& event : traced.trace.events()) {
      parallelism.work_seconds += least[event.step].work;
      parallelism.critical_path_seconds = std::max(parallelism.critical_path_seconds,
                                                   replay.Take(event.step, least[event.step].span));
    }
  }
  return parallelism;
}

}  // namespace sluice::internal
