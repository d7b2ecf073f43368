// The forms of products that graph passes make: activation(product + bias + addend), with the last
// three steps taken while the sums are still in registers.
#pragma once

#include "sluice/op.h"

namespace sluice::internal {

using ProductShapeRule = std::function<absl::StatusOr<PartialShape>(const ShapeContext&)>;

// "_Biased" and the name of `product`, an op of two inputs. TensorFlow's "_Fused" ops have other
// attrs, and must not be taken for these. It has no gradient, since passes run after those are
// taken.
OpSpec FusedFormOf(OpSpec product, ProductShapeRule shape, const std::string& types = "floating");

}  // namespace sluice::internal
