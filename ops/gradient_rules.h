// Gradient functions, and parts of them, that many ops share.
#pragma once

#include <absl/functional/function_ref.h>

#include "sluice/op.h"

namespace sluice::internal {

// For an op whose output is its first input. A sparse gradient stays sparse.
Gradients PassThroughGradient(const GradientContext& c);

// For an op that is linear in its first input: `transpose` takes the upstream gradient in its
// place, with the same attrs and the same further inputs.
GradientFunction OnUpstream(const char* transpose);
// The node's attrs without its annotations, for another node to take over.
Attrs DeclaredAttrs(const GradientContext& c);

// The complex conjugate, which for a real tensor is the tensor itself. The gradient through a
// complex function is the upstream one times the conjugate of the derivative.
Output Conjugate(const Output& x);
// The conjugate transpose of each matrix.
Output Adjoint(const Output& matrices);

// Sums a gradient of the shape that `x` was broadcast to, down to x's own shape.
Output SumToShapeOf(const Output& gradient, const Output& x);

// The gradient of input `index` of a broadcasting op, if it is needed. `broadcast_gradient` builds
// it in the output's shape.
Gradient Unbroadcast(const GradientContext& c, int index,
                     absl::FunctionRef<Output()> broadcast_gradient);

// The gradient of `x` under any op that only copies its elements. `move` applies the op to another
// tensor of x's shape; applied to the elements' positions, it says where each copy came from.
Output GradientOfMove(const Output& x, const Output& upstream,
                      absl::FunctionRef<Output(const Output&)> move);

}  // namespace sluice::internal
