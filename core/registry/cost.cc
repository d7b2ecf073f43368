#include "core/registry/cost.h"

#include "core/guard.h"

namespace sluice {
namespace {

const PartialShape& ShapeAt(absl::Span<const PartialShape> shapes, int index) {
  static const PartialShape& unknown = *new PartialShape(PartialShape::Unknown());
  return index >= 0 && index < std::ssize(shapes) ? shapes[index] : unknown;
}

}  // namespace

const PartialShape& CostContext::input(int index) const { return ShapeAt(inputs_, index); }
const PartialShape& CostContext::output(int index) const { return ShapeAt(outputs_, index); }

double CostContext::Count(Dim size) {
  is_lower_bound_ |= size == kUnknownDim;
  return size == kUnknownDim ? 1 : static_cast<double>(size);
}

double CostContext::Count(const PartialShape& shape, int but_last_axes) {
  is_lower_bound_ |= !shape.has_rank();
  double count = 1;
  for (int axis = 0; axis < shape.rank() - but_last_axes; ++axis) count *= Count(shape.dim(axis));
  return count;
}

namespace internal {

CostEstimate EstimateCost(const OpDef& op, const Attrs& attrs,
                          absl::Span<const PartialShape> inputs,
                          absl::Span<const PartialShape> outputs) {
  CostContext context(attrs, inputs, outputs);
  const absl::StatusOr<Cost> cost =
      CatchExceptions([&]() -> absl::StatusOr<Cost> { return op.cost(context); });
  return {cost.value_or(Cost()), context.is_lower_bound() || !cost.ok()};
}

}  // namespace internal
}  // namespace sluice
