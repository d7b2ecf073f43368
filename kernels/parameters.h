// The inputs of a kernel that works on one set of numbers at a time, in float64.
#pragma once

#include <array>
#include <vector>

#include "sluice/kernel.h"

namespace sluice::internal {

// Up to four inputs, broadcast to one shape.
class Parameters {
 public:
  using Set = std::array<double, 4>;

  // The shape function must have checked that they broadcast.
  static Shape ShapeOfLastInputs(const KernelContext& c, int count);
  static absl::StatusOr<Parameters> OfLastInputs(const KernelContext& c, int count);

  int64_t size() const { return values_.front().size(); }
  Set operator[](int64_t index) const;

 private:
  std::vector<Tensor> values_;
};

}  // namespace sluice::internal
