// Prints how the time of some jobs on a session grows when they are made ten times as large.
#include <algorithm>
#include <chrono>
#include <iostream>
#include <limits>
#include <vector>

#include <absl/strings/str_format.h>

#include "sluice/ops.h"
#include "sluice/session.h"

namespace sluice {
namespace {

constexpr int kTurns = 3;

Tensor Weights(int seed) {
  return Tensor::Of<float>({20, 20}, std::vector(400, 0.001F * static_cast<float>(seed % 50)));
}

absl::Status CreateWithAdam(int variables) {
  const GraphBuilder graph;
  std::vector<Output> losses;
  losses.reserve(variables);
  for (int i = 0; i < variables; ++i) {
    const Output w = Variable(graph.Named(absl::StrFormat("w%d", i)), Const(graph, Weights(i)));
    losses.push_back(Sum(Square(w)));
  }
  Minimize(AddN(losses), Adam{});
  return Session::Create(graph).status();
}

absl::Status DeclareUnnamed(int variables) {
  const GraphBuilder graph;
  for (int i = 0; i < variables; ++i) ResourceVariable(graph, Const(graph, Weights(i)));
  return Session::Create(graph).status();
}

absl::Status RunSmallPlans(int plans) {
  const GraphBuilder graph;
  const Output x = Placeholder(graph, DType::kFloat);
  const Output w = Variable(graph, Const(graph, Weights(1)));
  std::vector<Output> results;
  results.reserve(plans);
  for (int i = 0; i < plans; ++i) results.push_back(MatMul(x, w) + i);
  SLUICE_ASSIGN_OR_RETURN(const Session session, Session::Create(graph));
  for (const Output& y : results) SLUICE_RETURN_IF_ERROR(session.Run({{x, Weights(2)}}, {y}));
  return absl::OkStatus();
}

absl::Status MultiplyByConstants(int products) {
  const GraphBuilder graph;
  const Output x = Placeholder(graph, DType::kFloat);
  Output y = x;
  for (int i = 0; i < products; ++i) y = MatMul(y, Const(graph, Weights(i)));
  SLUICE_ASSIGN_OR_RETURN(const Session session, Session::Create(graph));
  return session.Run({{x, Weights(2)}}, {y}).status();
}

absl::StatusOr<double> LeastSeconds(absl::Status (*job)(int), int size) {
  using Clock = std::chrono::steady_clock;
  double least = std::numeric_limits<double>::infinity();
  for (int turn = 0; turn < kTurns; ++turn) {
    const Clock::time_point start = Clock::now();
    SLUICE_RETURN_IF_ERROR(job(size));
    least = std::min(least, std::chrono::duration<double>(Clock::now() - start).count());
  }
  return least;
}

absl::Status Report(const char* name, absl::Status (*job)(int), int size) {
  SLUICE_ASSIGN_OR_RETURN(const double small, LeastSeconds(job, size));
  SLUICE_ASSIGN_OR_RETURN(const double large, LeastSeconds(job, 10 * size));
  std::cout << absl::StrFormat("| %d %s | %.3f | %.3f | %.1fx |\n", size, name, small, large,
                               large / small)
            << std::flush;
  return absl::OkStatus();
}

absl::Status Main() {
  std::cout << "| job | seconds | ten times as many | growth |\n|---|---|---|---|\n";
  SLUICE_RETURN_IF_ERROR(Report("variables with Adam", CreateWithAdam, 300));
  SLUICE_RETURN_IF_ERROR(Report("unnamed variables", DeclareUnnamed, 1000));
  SLUICE_RETURN_IF_ERROR(Report("small plans", RunSmallPlans, 2000));
  return Report("constant products", MultiplyByConstants, 2000);
}

}  // namespace
}  // namespace sluice

int main() {
  const absl::Status status = sluice::Main();
  if (!status.ok()) std::cerr << status.message() << "\n";
  return status.ok() ? 0 : 1;
}
