#include "inspect/timing/profile.h"

#include <sys/resource.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <numeric>

#include <absl/strings/str_cat.h>

#include "inspect/json.h"
#include "inspect/table.h"

namespace sluice::internal {
namespace {

constexpr int kWarmUpRuns = 3;
constexpr int kTracedRuns = 3;
constexpr int64_t kFewestRuns = 5;
constexpr double kUsualSeconds = 2;

double InSeconds(Trace::Clock::duration duration) {
  return std::chrono::duration<double>(duration).count();
}

absl::StatusOr<double> TimeRun(const CompiledRun& run, absl::Span<const Tensor> feeds) {
  const Trace::Clock::time_point start = Trace::Clock::now();
  SLUICE_RETURN_IF_ERROR(run.Run(feeds));
  return InSeconds(Trace::Clock::now() - start);
}

std::vector<Profile::Cost> CostliestFirst(const std::map<std::string, Profile::Cost>& costs) {
  std::vector<Profile::Cost> sorted;
  sorted.reserve(costs.size());
  for (const auto& [name, cost] : costs) {
    sorted.push_back({name, cost.op, cost.calls / kTracedRuns, cost.seconds / kTracedRuns});
  }
  std::ranges::stable_sort(sorted, std::greater(), &Profile::Cost::seconds);
  return sorted;
}

// In runs of their own, since reading the clock at each node takes time too.
absl::Status AddCosts(const CompiledRun& run, absl::Span<const Tensor> feeds, Profile& profile) {
  std::map<std::string, Profile::Cost> by_op;
  std::map<std::string, Profile::Cost> by_node;
  for (int i = 0; i < kTracedRuns; ++i) {
    TracedRun traced;
    SLUICE_RETURN_IF_ERROR(run.Run(feeds, &traced));
    for (const Trace::Event& event : traced.trace.events()) {
      const TypedNode& node = traced.program->graph().nodes[event.step];
      by_node[node.name].op = node.op->name;
      for (Profile::Cost* cost : {&by_op[node.op->name], &by_node[node.name]}) {
        ++cost->calls;
        cost->seconds += InSeconds(event.end - event.start);
      }
    }
  }
  profile.ops = CostliestFirst(by_op);
  profile.nodes = CostliestFirst(by_node);
  return absl::OkStatus();
}

std::string CostTable(const char* heading, absl::Span<const Profile::Cost> costs,
                      size_t most_rows) {
  double total = 0;
  for (const Profile::Cost& cost : costs) total += cost.seconds;
  Table table({heading, ">calls", ">time", ">share"});
  for (const Profile::Cost& cost : costs) {
    table.AddRow({cost.op.empty() ? cost.name : absl::StrCat(cost.name, " (", cost.op, ")"),
                  absl::StrFormat("%.0f", cost.calls), FormatSeconds(cost.seconds),
                  absl::StrFormat("%.1f%%", 100 * cost.seconds / total)});
  }
  return table.ToString(most_rows);
}

}  // namespace

double Profile::Percentile(double share) const {
  return seconds[std::lround(share * static_cast<double>(seconds.size() - 1))];
}

std::string Profile::ToText(size_t most_rows) const {
  Table table({">runs", ">first", ">fastest", ">median", ">90%", ">99%", ">peak memory"});
  table.AddRow({absl::StrCat(seconds.size()), FormatSeconds(first_run_seconds),
                FormatSeconds(Percentile(0)), FormatSeconds(Percentile(0.5)),
                FormatSeconds(Percentile(0.9)), FormatSeconds(Percentile(0.99)),
                FormatBytes({.bytes = static_cast<double>(peak_bytes)})});
  return table.ToString() + CostTable("op", ops, most_rows) + CostTable("node", nodes, most_rows);
}

std::string Profile::ToJson() const {
  Json by_op = Json::array();
  for (const Cost& cost : ops)
    by_op.push_back({{"op", cost.name}, {"calls", cost.calls}, {"seconds", cost.seconds}});
  const Json times = {{"first", first_run_seconds},
                      {"fastest", Percentile(0)},
                      {"median", Percentile(0.5)},
                      {"p90", Percentile(0.9)},
                      {"p99", Percentile(0.99)}};
  return JsonText({{"runs", seconds.size()},
                   {"seconds", times},
                   {"peak_bytes", peak_bytes},
                   {"ops", by_op}}) +
         "\n";
}

absl::StatusOr<Profile> MeasureProfile(const CompiledRun& run, absl::Span<const Tensor> feeds,
                                       int64_t runs, absl::FunctionRef<absl::Status()> may_go_on) {
  Profile profile;
  SLUICE_ASSIGN_OR_RETURN(profile.first_run_seconds, TimeRun(run, feeds));
  for (int i = 0; i < kWarmUpRuns; ++i) SLUICE_RETURN_IF_ERROR(run.Run(feeds));
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  profile.peak_bytes = usage.ru_maxrss * 1024;
  const int64_t fewest = runs > 0 ? runs : kFewestRuns;
  double seconds_left = runs > 0 ? 0 : kUsualSeconds;
  while (std::ssize(profile.seconds) < fewest || seconds_left > 0) {
    SLUICE_RETURN_IF_ERROR(may_go_on());
    SLUICE_ASSIGN_OR_RETURN(profile.seconds.emplace_back(), TimeRun(run, feeds));
    seconds_left -= profile.seconds.back();
  }
  std::ranges::sort(profile.seconds);
  SLUICE_RETURN_IF_ERROR(AddCosts(run, feeds, profile));
  return profile;
}

}  // namespace sluice::internal
