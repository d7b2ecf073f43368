// Norms along the last axis, and batch normalisation with its gradient.
#include "core/geometry/window.h"
#include "devices/vulkan/kernels/formula.h"
#include "devices/vulkan/kernels/registration.h"

namespace sluice::internal::vulkan {
namespace {

// The mean and the variance along some axes. They take two passes, since a sum of squares would
// cancel. Without `is_centred`, the mean counts as zero.
class Moments {
 public:
  explicit Moments(bool is_centred)
      : is_centred_(is_centred), square_(Square(Term::Input(0) - Term::Input(1))) {}

  std::array<Tensor, 2> Of(Gpu& gpu, const Tensor& x, const AxisSet& axes) const {
    Operands inputs = {Broadcasting(x, x.rank())};
    const Tensor mean =
        is_centred_ ? Formula::Identity().Mean(gpu, x.shape(), axes, inputs) : Tensor::Scalar(0.0F);
    inputs.push_back(Broadcasting(mean, x.rank()));
    return {mean, square_.Mean(gpu, x.shape(), axes, inputs)};
  }

 private:
  bool is_centred_;
  Formula square_;
};

// Of the inputs x, its mean and its variance.
Term Normalized(const Attrs& attrs) {
  const auto [x, mean, variance] = Inputs<3>();
  return (x - mean) / SquareRoot(variance + attrs.get<float>("epsilon"));
}

class RowNormKernel final : public Kernel {
 public:
  RowNormKernel(bool is_centred, const Attrs& attrs)
      : moments_(is_centred), result_(Normalized(attrs)) {}

  absl::Status Compute(KernelContext& c) const override {
    const Tensor& x = c.input(0);
    const int rank = x.rank();
    const auto [mean, variance] = moments_.Of(Gpu::Of(c), x, AxisSet().set(rank - 1));
    return SetOutput(c, 0,
                     result_.Map(Gpu::Of(c), x.shape(),
                                 {Broadcasting(x, rank), Broadcasting(mean, rank),
                                  Broadcasting(variance, rank)}));
  }

 private:
  Moments moments_;
  Formula result_;
};

// What the forward and the backward kernel of a batch norm have in common.
class ChannelKernel : public Kernel {
 protected:
  explicit ChannelKernel(const Attrs& attrs)
      : has_channels_first_(HasChannelsFirst(attrs)),
        is_training_(attrs.get<bool>("is_training")) {}

  bool is_training() const { return is_training_; }
  int ChannelAxisOf(const Tensor& x) const { return has_channels_first_ ? 1 : x.rank() - 1; }
  AxisSet PixelAxesOf(const Tensor& x) const { return AxisSet().set().reset(ChannelAxisOf(x)); }
  float PixelsOf(const Tensor& x) const {
    return static_cast<float>(
        x.size() / std::max<Dim>(x.dim(ChannelAxisOf(x)), 1));  // NOLINT(*-integer-division)
  }
  // `x`, and then vectors with an element for each of its channels.
  Operands WithChannels(const Tensor& x, std::initializer_list<const Tensor*> vectors) const {
    Operands operands = {Broadcasting(x, x.rank())};
    for (const Tensor* vector : vectors)
      operands.push_back(Along(*vector, ChannelAxisOf(x), x.rank()));
    return operands;
  }

  static absl::Status SetUnusedOutputs(KernelContext& c, int first) {
    for (int i = first; i < c.num_outputs(); ++i) {
      SLUICE_RETURN_IF_ERROR(SetOutput(c, i, Zeros(c, DType::kFloat, c.output_shape(i))));
    }
    return absl::OkStatus();
  }

 private:
  bool has_channels_first_;
  bool is_training_;
};

class BatchNormKernel final : public ChannelKernel {
 public:
  explicit BatchNormKernel(const Attrs& attrs)
      : ChannelKernel(attrs),
        result_((Normalized(attrs) * Term::Input(3)) + Term::Input(4)),
        blend_(Blend(attrs.get<float>("exponential_avg_factor"))) {}

  absl::Status Compute(KernelContext& c) const override {
    Gpu& gpu = Gpu::Of(c);
    const Tensor& x = c.input(0);
    const auto used =
        is_training() ? moments_.Of(gpu, x, PixelAxesOf(x)) : std::array{c.input(3), c.input(4)};
    c.SetOutput(0, result_.Map(gpu, x.shape(),
                               WithChannels(x, {used.data(), &used[1], &c.input(1), &c.input(2)})));
    // The moving variance is the unbiased one.
    const std::array factors = {1.0F, PixelsOf(x) / std::max(PixelsOf(x) - 1, 1.0F)};
    for (int i = 0; i < 2; ++i) {
      const Tensor factor = Tensor::Scalar(factors[i]);
      const Operands moving = {Along(used[i], 0, 1), Broadcasting(factor, 1),
                               Along(c.input(3 + i), 0, 1)};
      c.SetOutput(1 + i, is_training() ? blend_.Map(gpu, c.output_shape(1 + i), moving) : used[i]);
      SLUICE_RETURN_IF_ERROR(SetReshaped(c, 3 + i, used[i]));
    }
    return SetUnusedOutputs(c, 5);
  }

 private:
  // With a share of 1 the old moments may be empty, and so are not read.
  static Term Blend(float share) {
    const auto [now, factor, before] = Inputs<3>();
    return share == 1 ? now * factor : ((1 - share) * before) + (share * factor * now);
  }

  Moments moments_{/*is_centred=*/true};
  Formula result_;
  Formula blend_;
};

class BatchNormGradKernel final : public ChannelKernel {
 public:
  explicit BatchNormGradKernel(const Attrs& attrs)
      : ChannelKernel(attrs),
        by_scale_(Term::Input(4) * Normalized(attrs)),
        by_images_(ByImages(attrs)) {}

  absl::Status Compute(KernelContext& c) const override {
    Gpu& gpu = Gpu::Of(c);
    const Tensor& x = c.input(1);
    const Operand dy = Broadcasting(c.input(0), x.rank());
    Operands inputs = WithChannels(x, {&c.input(3), &c.input(4), &c.input(2)});
    inputs.push_back(dy);
    const Tensor by_scale = by_scale_.Reduce(gpu, Fold::kSum, x.shape(), PixelAxesOf(x), inputs);
    const Tensor by_offset =
        Formula::Identity().Reduce(gpu, Fold::kSum, x.shape(), PixelAxesOf(x), {dy});
    const Tensor pixels = Tensor::Scalar(PixelsOf(x));
    for (const Tensor* more : {&by_scale, &by_offset, &pixels}) {
      inputs.push_back(Broadcasting(*more, x.rank()));
    }
    c.SetOutput(0, by_images_.Map(gpu, x.shape(), inputs));
    SLUICE_RETURN_IF_ERROR(SetReshaped(c, 1, by_scale));
    SLUICE_RETURN_IF_ERROR(SetReshaped(c, 2, by_offset));
    return SetUnusedOutputs(c, 3);
  }

 private:
  // In training the moments move with x, which takes the line that best fits dy out of it.
  Term ByImages(const Attrs& attrs) const {
    const auto [variance, scale, dy, by_scale, by_offset, pixels] = Inputs<6>(/*first=*/2);
    const Term fitted = (by_offset + (by_scale * Normalized(attrs))) / pixels;
    return (is_training() ? dy - fitted : dy) * scale /
           SquareRoot(variance + attrs.get<float>("epsilon"));
  }

  Formula by_scale_;
  Formula by_images_;
};

}  // namespace

void RegisterNormKernels(KernelRegistry& kernels) {
  AddForFloat(kernels, "LayerNorm", FactoryOf<RowNormKernel>(/*is_centred=*/true));
  AddForFloat(kernels, "RmsNorm", FactoryOf<RowNormKernel>(/*is_centred=*/false));
  for (const std::string version : {"", "V2", "V3"}) {
    AddForFloat(kernels, "FusedBatchNorm" + version, FactoryOf<BatchNormKernel>());
    AddForFloat(kernels, "FusedBatchNormGrad" + version, FactoryOf<BatchNormGradKernel>());
  }
}

}  // namespace sluice::internal::vulkan
