// Moving blocks of pixels into the channels or the batch, and back. Each is a transposition, once
// the spatial axes are split into which block and where in it.
#include "kernels/blocks.h"
#include "kernels/image/registration.h"
#include "kernels/image_format.h"
#include "kernels/kernel_kit.h"

namespace sluice::internal {
namespace {

enum class Toward : uint8_t { kSpace, kAwayFromSpace };

class SpaceAndDepthKernel final : public Kernel {
 public:
  SpaceAndDepthKernel(Toward toward, const Attrs& attrs)
      : toward_(toward), format_(attrs), block_(attrs.get<int64_t>("block_size")) {}

  absl::Status Compute(KernelContext& c) const override {
    if (c.input(0).size() == 0) return c.AllocateOutput(0).status();
    SLUICE_ASSIGN_OR_RETURN(Tensor images, format_.Read(c, 0));
    const int64_t lines = images.dim(0) * images.dim(1);
    const int64_t width = images.dim(2);
    const int64_t channels = images.dim(3);
    SLUICE_ASSIGN_OR_RETURN(
        images,
        images.Reshaped(toward_ == Toward::kSpace
                            ? Shape{lines, width, block_, channels / block_}
                            : Shape{lines / block_, block_, width / block_, block_ * channels}));
    return format_.Write(c, Transposed(c, images, {0, 2, 1, 3}));
  }

 private:
  Toward toward_;
  ImageFormat format_;
  int64_t block_;
};

class SpaceAndBatchKernel final : public Kernel {
 public:
  SpaceAndBatchKernel(Toward toward, const Attrs& attrs)
      : toward_(toward), square_block_(2, attrs.get<int64_t>("block_size")) {}

  absl::Status Compute(KernelContext& c) const override {
    const Tensor& input = c.input(0);
    const Shape& output = c.output_shape(0);
    if (output.num_elements() == 0) return c.AllocateOutput(0).status();
    const bool to_space = toward_ == Toward::kSpace;
    const Dims block = c.num_inputs() == 3 ? ToDims(c.input(1)) : square_block_;
    const Integers margins(c.input(c.num_inputs() - 1));
    Dims whole = (to_space ? output : input.shape()).dims();
    Dims before(whole.size());
    Dims after(whole.size());
    for (size_t i = 0; i < block.size(); ++i) {
      before[i + 1] = margins[2 * i];
      after[i + 1] = margins[(2 * i) + 1];
      whole[i + 1] += before[i + 1] + after[i + 1];
    }

    // The batched tensor is [where in a block..., batch, which block..., the rest...].
    Dims batched = JoinDims({block, whole});
    const Dims strides = RowMajorStrides(whole);
    Layout in_space = {
        JoinDims({SubDims(strides, 1, 1 + static_cast<int>(block.size())), strides})};
    for (size_t i = 0; i < block.size(); ++i) {
      batched[block.size() + 1 + i] /= block[i];
      in_space.strides[block.size() + 1 + i] *= block[i];
    }

    if (!to_space) {
      SLUICE_ASSIGN_OR_RETURN(const Tensor padded, PaddedWithZeros(c, input, before, after));
      return SetOutput(c, 0, ReadBlock(c, batched, padded, in_space, output));
    }
    SLUICE_ASSIGN_OR_RETURN(Tensor space, Tensor::Allocate(input.dtype(), Shape(whole)));
    CopyBlock(c, batched, input, BlockOf(batched), space, in_space);
    if (space.shape() == output) return SetOutput(c, 0, std::move(space));
    return SetOutput(c, 0, ReadBlock(c, output.dims(), space, BlockOf(whole, before), output));
  }

 private:
  Toward toward_;
  Dims square_block_;
};

}  // namespace

void RegisterSpaceKernels(KernelRegistry& kernels) {
  kernels.Add("DepthToSpace", {}, FactoryOf<SpaceAndDepthKernel>(Toward::kSpace));
  kernels.Add("SpaceToDepth", {}, FactoryOf<SpaceAndDepthKernel>(Toward::kAwayFromSpace));
  for (const std::string form : {"", "ND"}) {
    kernels.Add("BatchToSpace" + form, {}, FactoryOf<SpaceAndBatchKernel>(Toward::kSpace));
    kernels.Add("SpaceToBatch" + form, {}, FactoryOf<SpaceAndBatchKernel>(Toward::kAwayFromSpace));
  }
}

}  // namespace sluice::internal
