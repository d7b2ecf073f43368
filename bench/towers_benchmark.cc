// Times two independent towers of layers on two threads, under three placements.
#include <algorithm>
#include <array>
#include <chrono>
#include <iostream>
#include <random>
#include <vector>

#include <absl/strings/str_format.h>

#include "sluice/ops.h"
#include "sluice/session.h"

namespace sluice {
namespace {

constexpr int kLayers = 8;
constexpr int kTurns = 15;
constexpr std::chrono::milliseconds kTimePerTurn(100);

struct Placement {
  std::array<const char*, 2> requests;
  int cpu_devices;
};
constexpr std::array<Placement, 3> kPlacements = {
    {{{"/cpu:0", "/cpu:1"}, 2}, {{"/cpu:0", "/cpu:0"}, 2}, {{"", ""}, 1}}};

Tensor RandomMatrix(Dim rows, Dim columns, uint32_t seed) {
  std::minstd_rand bits(seed);
  std::vector<float> values(rows * columns);
  for (float& value : values) value = std::uniform_real_distribution<float>(-0.1F, 0.1F)(bits);
  return Tensor::Of<float>({rows, columns}, values);
}

absl::StatusOr<Plan> CompileTowers(const Placement& placement, Dim width) {
  const GraphBuilder graph;
  const Output x = Placeholder(graph, DType::kFloat);
  std::vector<Output> towers;
  uint32_t seed = 1;
  for (const char* request : placement.requests) {
    const auto on_device = graph.DeviceScope(request);
    Output y = x;
    for (int layer = 0; layer < kLayers; ++layer) {
      y = Tanh(MatMul(y, Variable(graph, Const(graph, RandomMatrix(width, width, ++seed)))));
    }
    towers.push_back(y);
  }
  const Output sum = AddN(towers);
  SLUICE_ASSIGN_OR_RETURN(
      const Session session,
      Session::Create(graph, {.threads = 2, .cpu_devices = placement.cpu_devices}));
  return session.Compile({.feeds = {x}, .fetches = {sum}});
}

absl::Status TimeRuns(const Plan& plan, const Tensor& x, std::vector<double>& seconds) {
  using Clock = std::chrono::steady_clock;
  for (const Clock::time_point end = Clock::now() + kTimePerTurn; Clock::now() < end;) {
    const Clock::time_point start = Clock::now();
    SLUICE_RETURN_IF_ERROR(plan.Run({x}));
    seconds.push_back(std::chrono::duration<double>(Clock::now() - start).count());
  }
  return absl::OkStatus();
}

absl::Status Report(Dim batch, Dim width) {
  const Tensor x = RandomMatrix(batch, width, 1);
  std::vector<Plan> plans;
  for (const Placement& placement : kPlacements) {
    SLUICE_ASSIGN_OR_RETURN(const Plan plan, CompileTowers(placement, width));
    plans.push_back(plan);
    SLUICE_ASSIGN_OR_RETURN(const auto first, plans.front().Run({x}));
    SLUICE_ASSIGN_OR_RETURN(const auto own, plan.Run({x}));
    if (own[0].values<float>() != first[0].values<float>()) {
      return absl::InternalError("the placements give different values");
    }
  }
  // They take turns, so that a busy moment of the machine does not fall on one alone.
  std::array<std::vector<double>, kPlacements.size()> seconds;
  for (int turn = 0; turn < kTurns; ++turn) {
    for (size_t i = 0; i < plans.size(); ++i)
      SLUICE_RETURN_IF_ERROR(TimeRuns(plans[i], x, seconds[i]));
  }
  for (std::vector<double>& samples : seconds) std::ranges::sort(samples);
  const auto median = [&](int i) { return seconds[i][seconds[i].size() / 2]; };
  std::cout << absl::StrFormat("| %d by %d | %.3g | %.2f | %.2f |\n", batch, width, 1e3 * median(0),
                               median(0) / median(1), median(0) / median(2));
  return absl::OkStatus();
}

}  // namespace
}  // namespace sluice

int main() {
  std::cout << "| batch by width | ms on cpu:0 and cpu:1 | of both on cpu:0 | of unplaced |\n"
               "|---|---|---|---|\n";
  absl::Status status;
  for (const auto& [batch, width] : {std::pair(32, 128), {64, 256}, {256, 512}}) {
    status.Update(sluice::Report(batch, width));
  }
  if (!status.ok()) std::cerr << status.message() << "\n";
  return status.ok() ? 0 : 1;
}
