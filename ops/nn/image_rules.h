// What the ops on batches of images share.
#pragma once

#include <initializer_list>

#include "core/geometry/window.h"
#include "sluice/op.h"

namespace sluice::internal {

// Input `index`, which must have `spatial_rank` axes besides the batch and the channels.
absl::StatusOr<ImageDims> ImagesInput(const ShapeContext& c, int index, int spatial_rank = 2);
// The shape of `rank` axes that the value of input `index` spells out.
absl::StatusOr<PartialShape> SizesInput(ShapeContext& c, int index, int rank);
// The height and width, both positive, that the value of input `index` gives.
absl::StatusOr<Dims> ImageSizeInput(ShapeContext& c, int index);
// In the order of the node's data_format.
PartialShape ImagesShape(const ShapeContext& c, const ImageDims& dims);

// Those of the attrs named that the node has, to hand on to the op of its gradient.
Attrs AttrsNamed(const GradientContext& c, std::initializer_list<const char*> names);

}  // namespace sluice::internal
