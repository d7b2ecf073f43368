// How long the runs of a plan take, and where the time goes.

#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <map>

#include <absl/strings/str_cat.h>

#include "core/guard.h"
#include "inspect/json.h"
#include "inspect/table.h"
#include "inspect/timing/critical_path.h"
#include "session/session_access.h"
#include "sluice/timing.h"

namespace sluice {
namespace internal {
namespace {

constexpr int kWarmUpRuns = 3;
constexpr int kMostRunsInPieces = 20;
constexpr int kTracedRuns = 3;
constexpr int64_t kFewestRuns = 5;
constexpr double kUsualSeconds = 2;
constexpr std::array kCoreCounts = {4, 16, 64};

double InSeconds(Trace::Clock::duration duration) {
  return std::chrono::duration<double>(duration).count();
}

absl::StatusOr<double> TimeRun(const CompiledRun& run, absl::Span<const Tensor> feeds) {
  const Trace::Clock::time_point start = Trace::Clock::now();
  SLUICE_RETURN_IF_ERROR(run.Run(feeds));
  return InSeconds(Trace::Clock::now() - start);
}

std::vector<Timing::Cost> CostliestFirst(const std::map<std::string, Timing::Cost>& costs) {
  std::vector<Timing::Cost> sorted;
  sorted.reserve(costs.size());
  for (const auto& [name, cost] : costs) {
    sorted.push_back({name, cost.op, cost.calls / kTracedRuns, cost.seconds / kTracedRuns});
  }
  std::ranges::stable_sort(sorted, std::greater(), &Timing::Cost::seconds);
  return sorted;
}

// In runs of their own, since reading the clock at each node takes time too.
absl::Status AddCosts(const CompiledRun& run, absl::Span<const Tensor> feeds, Timing& timing) {
  std::map<std::string, Timing::Cost> by_op;
  std::map<std::string, Timing::Cost> by_node;
  for (int i = 0; i < kTracedRuns; ++i) {
    TracedRun traced;
    SLUICE_RETURN_IF_ERROR(run.Run(feeds, &traced));
    for (const Trace::Event& event : traced.trace.events()) {
      const TypedNode& node = traced.program->graph().nodes[event.step];
      // A pass may have put reshapes around a node, under its name.
      std::string& op = by_node[node.name].op;
      if (op.empty() || op == "Reshape") op = node.op->name;
      for (Timing::Cost* cost : {&by_op[node.op->name], &by_node[node.name]}) {
        ++cost->calls;
        cost->seconds += InSeconds(event.end - event.start);
      }
    }
  }
  timing.ops = CostliestFirst(by_op);
  timing.nodes = CostliestFirst(by_node);
  return absl::OkStatus();
}

std::string CostTable(const char* heading, absl::Span<const Timing::Cost> costs, size_t most_rows) {
  double total = 0;
  for (const Timing::Cost& cost : costs) total += cost.seconds;
  Table table({heading, ">calls", ">time", ">share"});
  for (const Timing::Cost& cost : costs) {
    table.AddRow({cost.op.empty() ? cost.name : absl::StrCat(cost.name, " (", cost.op, ")"),
                  absl::StrFormat("%.0f", cost.calls), FormatSeconds(cost.seconds),
                  absl::StrFormat("%.1f%%", 100 * cost.seconds / total)});
  }
  return table.ToString(most_rows);
}

std::string ParallelismTable(const Timing::Parallelism& parallelism) {
  Table table({">work", ">critical path", ">speed-up bound: 4 cores", ">16", ">64"});
  std::vector<std::string> row = {FormatSeconds(parallelism.work_seconds),
                                  FormatSeconds(parallelism.critical_path_seconds)};
  row.reserve(row.size() + kCoreCounts.size());
  for (const int cores : kCoreCounts) {
    row.push_back(absl::StrFormat("%.1fx", parallelism.SpeedUpBound(cores)));
  }
  table.AddRow(std::move(row));
  return table.ToString();
}

std::string TimingToText(const Timing& timing, size_t most_rows) {
  Table table({">runs", ">first", ">fastest", ">median", ">90%", ">99%", ">peak memory"});
  table.AddRow({absl::StrCat(timing.seconds.size()), FormatSeconds(timing.first_run_seconds),
                FormatSeconds(timing.Percentile(0)), FormatSeconds(timing.Percentile(0.5)),
                FormatSeconds(timing.Percentile(0.9)), FormatSeconds(timing.Percentile(0.99)),
                FormatBytes({.bytes = static_cast<double>(timing.peak_bytes)})});
  return table.ToString() + ParallelismTable(timing.parallelism) +
         CostTable("op", timing.ops, most_rows) + CostTable("node", timing.nodes, most_rows);
}

std::string TimingToJson(const Timing& timing) {
  Json by_op = Json::array();
  for (const Timing::Cost& cost : timing.ops)
    by_op.push_back({{"op", cost.name}, {"calls", cost.calls}, {"seconds", cost.seconds}});
  const Json times = {{"first", timing.first_run_seconds},
                      {"fastest", timing.Percentile(0)},
                      {"median", timing.Percentile(0.5)},
                      {"p90", timing.Percentile(0.9)},
                      {"p99", timing.Percentile(0.99)}};
  Json bounds = Json::object();
  for (const int cores : kCoreCounts) {
    bounds[absl::StrCat(cores)] = timing.parallelism.SpeedUpBound(cores);
  }
  return JsonText({{"runs", timing.seconds.size()},
                   {"seconds", times},
                   {"peak_bytes", timing.peak_bytes},
                   {"work_seconds", timing.parallelism.work_seconds},
                   {"critical_path_seconds", timing.parallelism.critical_path_seconds},
                   {"speed_up_bounds", bounds},
                   {"ops", by_op}}) +
         "\n";
}

absl::StatusOr<Timing> TimeRuns(const CompiledRun& run, absl::Span<const Tensor> feeds,
                                const TimingOptions& options) {
  if (options.runs < 0) return InvalidArgument("the number of runs is negative: %d", options.runs);
  Timing timing;
  SLUICE_ASSIGN_OR_RETURN(timing.first_run_seconds, TimeRun(run, feeds));
  for (int i = 0; i < kWarmUpRuns; ++i) SLUICE_RETURN_IF_ERROR(run.Run(feeds));
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  timing.peak_bytes = usage.ru_maxrss * 1024;
  const int64_t fewest = options.runs > 0 ? options.runs : kFewestRuns;
  double seconds_left = options.runs > 0 ? 0 : kUsualSeconds;
  while (std::ssize(timing.seconds) < fewest || seconds_left > 0) {
    if (options.before_run) SLUICE_RETURN_IF_ERROR(options.before_run());
    SLUICE_ASSIGN_OR_RETURN(timing.seconds.emplace_back(), TimeRun(run, feeds));
    seconds_left -= timing.seconds.back();
  }
  std::ranges::sort(timing.seconds);
  SLUICE_RETURN_IF_ERROR(AddCosts(run, feeds, timing));
  const int64_t runs = std::clamp<int64_t>(std::ssize(timing.seconds) / 2, 1, kMostRunsInPieces);
  SLUICE_ASSIGN_OR_RETURN(timing.parallelism, MeasureParallelism(run, feeds, runs));
  return timing;
}

}  // namespace
}  // namespace internal

double Timing::Parallelism::SpeedUpBound(int cores) const {
  return critical_path_seconds > 0 ? std::min<double>(cores, work_seconds / critical_path_seconds)
                                   : 1;
}

double Timing::Percentile(double share) const {
  if (seconds.empty() || std::isnan(share)) return 0;
  const auto last = static_cast<double>(seconds.size() - 1);
  return seconds[std::lround(std::clamp(share, 0.0, 1.0) * last)];
}

absl::StatusOr<std::string> Timing::Print(Report report, size_t most_rows) const {
  return internal::CatchExceptions([&]() -> absl::StatusOr<std::string> {
    return report == Report::kJson ? internal::TimingToJson(*this)
                                   : internal::TimingToText(*this, most_rows);
  });
}

absl::StatusOr<Timing> TimePlan(const Plan& plan, absl::Span<const Tensor> feeds,
                                const TimingOptions& options) {
  return internal::CatchExceptions(
      [&] { return internal::TimeRuns(internal::SessionAccess::RunOf(plan), feeds, options); });
}

}  // namespace sluice
