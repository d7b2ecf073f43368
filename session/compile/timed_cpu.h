// Measuring the speeds of one core of this machine, for the placer.
#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "placer/costs/cpu_speeds.h"
#include "sluice/session.h"

namespace sluice::internal {

// It runs Sluice's own stateless kernels alone, on made-up inputs, and remembers each result. After
// a second of that it runs no more of them. Not safe to use from two threads at once.
class TimedCpu final : public CpuSpeeds {
 public:
  // It follows the registries of `options`, and whether they optimise.
  explicit TimedCpu(const SessionOptions& options);

  double BytesPerSecond(double working_set) override;
  double MultiplyAddsPerSecond() override;
  std::optional<double> Time(const TypedNode& node,
                             absl::Span<const ExpectedInput> inputs) override;
  std::vector<Tensor> Evaluate(const TypedNode& node,
                               absl::Span<const ExpectedInput> inputs) override;

 private:
  struct Trial {
    std::optional<double> seconds;
    std::vector<Tensor> outputs;  // Only for a node that computes sizes, which is not timed.
  };

  Trial Try(const TypedNode& node, absl::Span<const ExpectedInput> inputs);
  absl::StatusOr<Trial> RunAlone(const Node& node, absl::Span<const ExpectedInput> inputs) const;

  SessionOptions options_;
  std::map<size_t, double> bytes_per_second_;  // By working set.
  std::optional<double> multiply_adds_per_second_;
  absl::flat_hash_map<std::string, Trial> trials_;  // By op, attrs and inputs.
  std::chrono::duration<double> time_spent_ = {};
};

}  // namespace sluice::internal
