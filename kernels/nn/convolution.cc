// Convolution, as the product of the input's patches and the filters.
#include "core/geometry/window.h"
#include "kernels/blocks.h"
#include "kernels/kernel_kit.h"
#include "kernels/loops/loops.h"
#include "kernels/via_float.h"

namespace sluice::internal {
namespace {

// The patches of this many output positions are laid out and multiplied at a time.
constexpr int64_t kPositionsPerTile = 192;

// Lays out what the window sees of an NHWC tensor, for a run of output positions.
class PatchReader {
 public:
  PatchReader(const Tensor& images, const Window& window, int64_t group_channels)
      : images_(images), down_(window[0]), across_(window[1]), group_channels_(group_channels) {}

  int64_t patch_size() const { return down_.window_size * across_.window_size * group_channels_; }

  void Read(int64_t first_position, int64_t count, int64_t group, void* patches) const {
    const DType dtype = images_.dtype();
    const CopyLoop copy = CopyLoopFor(dtype);
    const ConstElementPointer pixels(Elements(images_) + (group * group_channels_), dtype);
    const ElementPointer out(patches, dtype);
    int64_t written = 0;
    for (int64_t position = first_position; position < first_position + count; ++position) {
      const int64_t column = position % across_.output_size;
      const int64_t row = position / across_.output_size % down_.output_size;
      const int64_t image = position / across_.output_size / down_.output_size;
      for (int64_t i = 0; i < down_.window_size; ++i) {
        for (int64_t j = 0; j < across_.window_size; ++j, written += group_channels_) {
          const int64_t y = InputPosition(down_, row, i);
          const int64_t x = InputPosition(across_, column, j);
          if (y < 0 || y >= down_.input_size || x < 0 || x >= across_.input_size) {
            ZeroElements(dtype, out + written, group_channels_);
          } else {
            const int64_t pixel = (((image * down_.input_size) + y) * across_.input_size) + x;
            copy(pixels + (pixel * images_.dim(3)), 1, out + written, 1, group_channels_);
          }
        }
      }
    }
  }

 private:
  static int64_t InputPosition(const WindowAxis& axis, int64_t output, int64_t in_window) {
    return (output * axis.stride) + (in_window * axis.dilation) - axis.padding_before;
  }

  const Tensor& images_;
  WindowAxis down_;
  WindowAxis across_;
  int64_t group_channels_;
};

class Conv2DKernel final : public Kernel {
 public:
  explicit Conv2DKernel(const Attrs& attrs)
      : multiply_(FindLoop<ProductLoop>("MatMul", attrs.get<DType>("T"))), attrs_(attrs) {}

  absl::Status Compute(KernelContext& c) const override {
    const Tensor& input = c.input(0);
    const Tensor& filter = c.input(1);
    SLUICE_ASSIGN_OR_RETURN(
        const Window window,
        ResolveWindow(attrs_, input.shape().dims(), SubDims(filter.shape().dims(), 0, 2)));
    if (ChannelAxis(attrs_.get<std::string>("data_format")) != 1) {
      return SetOutput(c, 0, Convolve(c, input, filter, window));
    }
    SLUICE_ASSIGN_OR_RETURN(const Tensor images, Transposed(c, input, {0, 2, 3, 1}));
    SLUICE_ASSIGN_OR_RETURN(const Tensor result, Convolve(c, images, filter, window));
    return SetOutput(c, 0, Transposed(c, result, {0, 3, 1, 2}));
  }

 private:
  absl::StatusOr<Tensor> Convolve(const KernelContext& c, const Tensor& images,
                                  const Tensor& filter, const Window& window) const {
    const int64_t filters = filter.dim(3);
    SLUICE_ASSIGN_OR_RETURN(Tensor result,
                            Tensor::Allocate(images.dtype(), {images.dim(0), window[0].output_size,
                                                              window[1].output_size, filters}));
    if (result.size() == 0) return result;
    const ElementPointer out = MutableElements(result);
    const PatchReader reader(images, window, filter.dim(2));
    const int64_t groups = images.dim(3) / filter.dim(2);
    const int64_t group_filters = filters / groups;
    const int64_t positions = result.size() / filters;

    const auto convolve_tiles = [&](int64_t begin, int64_t end) {
      std::vector<std::byte> patches(std::min(positions, kPositionsPerTile) * reader.patch_size() *
                                     DTypeSize(images.dtype()));
      for (int64_t tile = begin; tile < end; ++tile) {
        const int64_t first = tile * kPositionsPerTile;
        const int64_t count = std::min(kPositionsPerTile, positions - first);
        for (int64_t group = 0; group < groups; ++group) {
          reader.Read(first, count, group, patches.data());
          multiply_.run({.rows = count,
                         .columns = group_filters,
                         .depth = reader.patch_size(),
                         .a = {patches.data(), reader.patch_size()},
                         .b = {Elements(filter) + (group * group_filters), filters},
                         .product = out + ((first * filters) + (group * group_filters)),
                         .product_stride = filters});
        }
      }
    };
    c.ParallelFor(DivideRoundingUp(positions, kPositionsPerTile),
                  kPositionsPerTile * filter.size() / 8, convolve_tiles);
    return result;
  }

  ProductLoop multiply_;
  Attrs attrs_;
};

}  // namespace

void RegisterConvolutionKernels(KernelRegistry& kernels) {
  kernels.Add("Conv2D", {}, ViaFloat(FactoryOf<Conv2DKernel>()));
}

}  // namespace sluice::internal
