#include "ops/gradient_rules.h"

#include "core/geometry/broadcast.h"
#include "core/graph/annotations.h"
#include "core/tensor/element_types.h"
#include "sluice/ops.h"

namespace sluice::internal {
namespace {

bool IsScalar(const Output& x) { return x.shape() == PartialShape(); }

}  // namespace

Gradients PassThroughGradient(const GradientContext& c) { return {c.upstream_as_is()}; }

GradientFunction OnUpstream(const char* transpose) {
  return [transpose](const GradientContext& c) {
    std::vector<Operand> operands = {c.upstream()};
    for (int i = 1; i < c.num_inputs(); ++i) operands.emplace_back(c.input(i));
    return Gradients{AddOp(transpose, operands, DeclaredAttrs(c)).output()};
  };
}

Attrs DeclaredAttrs(const GradientContext& c) { return WithoutAnnotations(c.attrs()); }

Output Conjugate(const Output& x) { return IsComplex(x.dtype()) ? AddOp("Conj", {x}).output() : x; }

Output Adjoint(const Output& matrices) { return Conjugate(Einsum("...ij->...ji", {matrices})); }

Output SumToShapeOf(const Output& gradient, const Output& x) {
  const std::optional<Shape> from = gradient.shape().known();
  const std::optional<Shape> to = x.shape().known();
  if (from && to) {
    return from == to ? gradient : Reshape(Sum(gradient, BroadcastAxes(*to, *from)), to->dims());
  }
  if (IsScalar(x)) return Sum(gradient);
  const Output shape = ShapeOf(x);
  const Output axes = AddOp("BroadcastGradientArgs", {shape, ShapeOf(gradient)}).output(0);
  return Reshape(Sum(gradient, axes), shape);
}

Gradient Unbroadcast(const GradientContext& c, int index,
                     absl::FunctionRef<Output()> broadcast_gradient) {
  if (!c.needs(index)) return {};
  for (int other = 0; other < c.num_inputs(); ++other) {
    if (other != index && !IsScalar(c.input(other))) {
      return SumToShapeOf(broadcast_gradient(), c.input(index));
    }
  }
  return broadcast_gradient();
}

Output GradientOfMove(const Output& x, const Output& upstream,
                      absl::FunctionRef<Output(const Output&)> move) {
  const Output shape = ShapeOf(x);
  const Output size = SizeOf(x);
  const Output sources = move(Reshape(Range(x.graph(), 0, size), shape));
  return Reshape(UnsortedSegmentSum(upstream, sources, size), shape);
}

}  // namespace sluice::internal
