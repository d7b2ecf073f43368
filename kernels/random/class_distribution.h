// The distributions from which candidate samplers draw. Each uses a stream as TensorFlow's does.
#pragma once

#include <cstdint>
#include <memory>

#include <absl/status/statusor.h>

#include "core/state/readable_files.h"
#include "kernels/random/philox.h"
#include "sluice/attrs.h"

namespace sluice::internal {

// Over the classes [0, range_max).
class ClassDistribution {
 public:
  virtual ~ClassDistribution() = default;

  virtual int64_t Draw(PhiloxStream& stream) const = 0;
  virtual float Probability(int64_t id) const = 0;
  // How many classes have a probability above 0.
  virtual int64_t support() const = 0;

  // One that learns is told of each true class, after the draws of the call that had it.
  virtual bool learns() const { return false; }
  virtual void Learn(int64_t /*id*/) {}
};

using DistributionOrError = absl::StatusOr<std::unique_ptr<ClassDistribution>>;

DistributionOrError MakeLogUniform(const Attrs& attrs, const ReadableFiles& files);
DistributionOrError MakeUniform(const Attrs& attrs, const ReadableFiles& files);
DistributionOrError MakeLearned(const Attrs& attrs, const ReadableFiles& files);
DistributionOrError MakeUnigram(const Attrs& attrs, const ReadableFiles& files);

}  // namespace sluice::internal
