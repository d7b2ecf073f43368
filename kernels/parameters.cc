#include "kernels/parameters.h"

#include "core/geometry/broadcast.h"
#include "kernels/blocks.h"

namespace sluice::internal {

Shape Parameters::ShapeOfLastInputs(const KernelContext& c, int count) {
  PartialShape shape;
  for (int i = c.num_inputs() - count; i < c.num_inputs(); ++i) {
    shape = BroadcastShapes(shape, c.input(i).shape()).value();
  }
  return Shape(shape.dims());
}

absl::StatusOr<Parameters> Parameters::OfLastInputs(const KernelContext& c, int count) {
  const Shape shape = ShapeOfLastInputs(c, count);
  Parameters parameters;
  for (int i = c.num_inputs() - count; i < c.num_inputs(); ++i) {
    SLUICE_ASSIGN_OR_RETURN(const Tensor wide, c.input(i).Cast(DType::kDouble));
    SLUICE_ASSIGN_OR_RETURN(parameters.values_.emplace_back(), Broadcast(c, wide, shape));
  }
  return parameters;
}

Parameters::Set Parameters::operator[](int64_t index) const {
  Set set = {};
  for (size_t i = 0; i < values_.size(); ++i) set[i] = Elements<double>(values_[i])[index];
  return set;
}

}  // namespace sluice::internal
