#include "kernels/image_format.h"

#include <numeric>

#include "kernels/blocks.h"
#include "kernels/kernel_kit.h"

namespace sluice::internal {
namespace {

absl::StatusOr<Tensor> MoveChannels(const KernelContext& c, const Tensor& images, bool to_front) {
  Dims axes(images.rank());
  std::iota(axes.begin(), axes.end(), 0);
  return Transposed(c, images, ImageDims::From(axes, !to_front).InOrder(to_front));
}

}  // namespace

absl::StatusOr<Tensor> ImageFormat::Read(const KernelContext& c, int index) const {
  if (!channels_first_) return c.input(index);
  return MoveChannels(c, c.input(index), /*to_front=*/false);
}

absl::Status ImageFormat::Write(KernelContext& c, absl::StatusOr<Tensor> images) const {
  SLUICE_RETURN_IF_ERROR(images);
  if (!channels_first_) return SetOutput(c, 0, images->Reshaped(c.output_shape(0)));
  SLUICE_ASSIGN_OR_RETURN(const Tensor working, images->Reshaped(WorkingShape(c)));
  return SetOutput(c, 0, MoveChannels(c, working, /*to_front=*/true));
}

}  // namespace sluice::internal
