// What the kernels of connectionist temporal classification (Graves and others, 2006) share.
#pragma once

#include <cmath>
#include <limits>

#include "kernels/indices.h"
#include "kernels/kernel_kit.h"
#include "kernels/rows.h"

namespace sluice::internal {

// Probabilities are kept as logarithms, in float64.
inline constexpr double kImpossible = -std::numeric_limits<double>::infinity();

inline double AddLogs(double a, double b) {
  if (a == kImpossible || b == kImpossible) return a == kImpossible ? b : a;
  return std::max(a, b) + std::log1p(std::exp(-std::abs(a - b)));
}

// The scores of the classes in each frame of each sequence.
class ScoredFrames {
 public:
  // Input 0 is [time, batch, classes], and the last input has the lengths.
  static absl::StatusOr<ScoredFrames> FromInputs(const KernelContext& c) {
    ScoredFrames frames;
    const Tensor& scores = c.input(0);
    SLUICE_ASSIGN_OR_RETURN(frames.scores_, scores.dtype() == DType::kDouble
                                                ? scores.Clone()
                                                : scores.Cast(DType::kDouble));
    SLUICE_ASSIGN_OR_RETURN(const Indices lengths,
                            Indices::FromInput(c, c.num_inputs() - 1, AddDims(scores.dim(0), 1)));
    frames.lengths_.assign(lengths.begin(), lengths.end());
    return frames;
  }

  int64_t batch() const { return scores_.dim(1); }
  int64_t classes() const { return scores_.dim(2); }
  int64_t length(int64_t sequence) const { return lengths_[sequence]; }
  int64_t offset(int64_t sequence, int64_t time) const {
    return ((time * batch()) + sequence) * classes();
  }
  absl::Span<const double> frame(int64_t sequence, int64_t time) const {
    return scores_.values<double>().subspan(offset(sequence, time), classes());
  }

  // Turns the scores into the logarithms of probabilities.
  void Normalize(const KernelContext& c) {
    const absl::Span<double> all = scores_.mutable_values<double>();
    c.ParallelFor(scores_.size() / classes(), 20 * classes(), [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row) {
        const absl::Span<double> scores = all.subspan(row * classes(), classes());
        const double greatest = std::ranges::max(scores);
        double sum = 0;
        for (const double score : scores) sum += std::exp(score - greatest);
        const double total = greatest + std::log(sum);
        for (double& score : scores) score -= total;
      }
    });
  }

 private:
  Tensor scores_;
  Places lengths_;
};

}  // namespace sluice::internal
