#include "ops/nn/image_rules.h"

#include "ops/op_kit.h"

namespace sluice::internal {

absl::StatusOr<ImageDims> ImagesInput(const ShapeContext& c, int index, int spatial_rank) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape shape,
                          c.input(index, Rank::Exactly(spatial_rank + 2)));
  return ImageDims::From(shape.dims(), HasChannelsFirst(c.attrs()));
}

absl::StatusOr<PartialShape> SizesInput(ShapeContext& c, int index, int rank) {
  SLUICE_RETURN_IF_ERROR(InputLike(c, index, {rank}, "one size for each axis"));
  SLUICE_ASSIGN_OR_RETURN(const PartialShape shape, ShapeInput(c, index));
  return shape.has_rank() ? shape : PartialShape::OfRank(rank);
}

absl::StatusOr<Dims> ImageSizeInput(ShapeContext& c, int index) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape size, SizesInput(c, index, 2));
  if (size.dim(0) == 0 || size.dim(1) == 0) {
    return InvalidArgument("%s is %s, but must be positive", c.input_name(index), size);
  }
  return size.dims();
}

PartialShape ImagesShape(const ShapeContext& c, const ImageDims& dims) {
  return PartialShape(dims.InOrder(HasChannelsFirst(c.attrs())));
}

Attrs AttrsNamed(const GradientContext& c, std::initializer_list<const char*> names) {
  Attrs attrs;
  for (const char* name : names) {
    if (const AttrValue* value = c.attrs().Find(name)) attrs.Set(name, *value);
  }
  return attrs;
}

}  // namespace sluice::internal
