// Convolutions and pools with their gradients, of any rank and format.
#include "devices/vulkan/kernels/contraction.h"
#include "devices/vulkan/kernels/formula.h"
#include "devices/vulkan/kernels/registration.h"

namespace sluice::internal::vulkan {
namespace {

using Kind = Contraction::Kind;

// The strides of a batch of images, by the names of their axes.
ImageDims StridesOf(const Shape& images, bool channels_first) {
  return ImageDims::From(RowMajorStrides(images.dims()), channels_first);
}

// A window between two batches of images, of which a contraction reads one as its a.
struct Slide {
  // The axes of the output's pixels and of the taps, for reading the input.
  Contraction Forward() const {
    Contraction sum = {.rows = {{.size = batch, .a = input.batch, .c = output.batch}}};
    for (size_t i = 0; i < window.size(); ++i) {
      const WindowAxis& axis = window[i];
      sum.image.push_back({-axis.padding_before, 1, axis.input_size, input.spatial[i]});
      sum.rows.push_back({.size = axis.output_size, .c = output.spatial[i]});
      sum.rows.back().position[i] = axis.stride;
      sum.depth.push_back({.size = axis.window_size, .b = taps[i]});
      sum.depth.back().position[i] = axis.dilation;
    }
    return sum;
  }

  // Those of the input's pixels and of the taps, for reading the output.
  Contraction Backward() const {
    Contraction sum = {.rows = {{.size = batch, .a = output.batch, .c = input.batch}}};
    for (size_t i = 0; i < window.size(); ++i) {
      const WindowAxis& axis = window[i];
      sum.image.push_back({axis.padding_before, axis.stride, axis.output_size, output.spatial[i]});
      sum.rows.push_back({.size = axis.input_size, .c = input.spatial[i]});
      sum.rows.back().position[i] = 1;
      sum.depth.push_back({.size = axis.window_size, .b = taps[i]});
      sum.depth.back().position[i] = -axis.dilation;
    }
    return sum;
  }

  Window window;
  Dim batch;
  ImageDims input;  // These three are strides.
  ImageDims output;
  Dims taps = Dims(3, 0);
};

// Which of a convolution's three tensors a kernel computes.
enum class Computes : uint8_t { kOutput, kInputGradient, kFilterGradient };

class ConvolutionKernel final : public Kernel {
 public:
  ConvolutionKernel(Computes computes, const Attrs& attrs)
      : computes_(computes), settings_(attrs) {}

  absl::Status Compute(KernelContext& c) const override {
    const Shape& own = c.output_shape(0);
    const Shape& input = computes_ == Computes::kInputGradient ? own : c.input(0).shape();
    const Shape& filter = computes_ == Computes::kFilterGradient ? own : c.input(1).shape();
    const Shape& output = computes_ == Computes::kOutput ? own : c.input(2).shape();
    if (input.num_elements() == 0 || output.num_elements() == 0) {
      return SetOutput(c, 0, Zeros(c, DType::kFloat, own));
    }
    const bool channels_first = settings_.channels_first;
    const ImageDims images = ImageDims::From(input.dims(), channels_first);
    SLUICE_ASSIGN_OR_RETURN(
        const Window window,
        ResolveWindow(settings_, images, SubDims(filter.dims(), 0, filter.rank() - 2)));
    const Slide slide = {window, images.batch, StridesOf(input, channels_first),
                         StridesOf(output, channels_first), RowMajorStrides(filter.dims())};

    // The elements of a depthwise filter are those of one with a group for each channel.
    const Dim out_channels = ImageDims::From(output.dims(), channels_first).channels;
    const Dim ins = filter.dim(-2) * filter.dim(-1) / out_channels;  // In each group.
    const Dim groups = images.channels / ins;
    const Dim outs = out_channels / groups;
    const Dim in_step = slide.input.channels;
    const Dim out_step = slide.output.channels;
    if (computes_ == Computes::kInputGradient) {
      Contraction sum = slide.Backward();
      sum.batches = {{groups, outs * out_step, outs, ins * in_step}};
      sum.columns = {{.size = ins, .b = out_channels, .c = in_step}};
      sum.depth.push_back({.size = outs, .a = out_step, .b = 1});
      return SetOutput(c, 0, sum.Run(Gpu::Of(c), c.input(2), c.input(1), own));
    }
    Contraction sum = slide.Forward();
    sum.batches = {{groups, ins * in_step, outs, outs * out_step}};
    sum.columns = {{.size = outs, .b = 1, .c = out_step}};
    sum.depth.push_back({.size = ins, .a = in_step, .b = out_channels});
    if (computes_ == Computes::kOutput) {
      return SetOutput(c, 0, sum.Run(Gpu::Of(c), c.input(0), c.input(1), own));
    }
    // The filter and the output change places.
    std::swap(sum.rows, sum.depth);
    for (Contraction::Axes* axes : {&sum.batches, &sum.rows, &sum.columns, &sum.depth}) {
      for (Contraction::Axis& axis : *axes) std::swap(axis.b, axis.c);
    }
    return SetOutput(c, 0, sum.Run(Gpu::Of(c), c.input(0), c.input(2), own));
  }

 private:
  Computes computes_;
  WindowSettings settings_;
};

enum class Pool : uint8_t { kMax, kMaxGradient, kAverage, kAverageGradient };

class PoolKernel final : public Kernel {
 public:
  PoolKernel(Pool pool, const Attrs& attrs)
      : pool_(pool), settings_(attrs), has_window_inputs_(attrs.Find("ksize") == nullptr) {}

  absl::Status Compute(KernelContext& c) const override {
    const Shape& own = c.output_shape(0);
    const Shape& input = pool_ == Pool::kAverageGradient ? own : c.input(0).shape();
    if (input.num_elements() == 0 || own.num_elements() == 0) {
      return SetOutput(c, 0, Zeros(c, DType::kFloat, own));
    }
    WindowSettings settings = settings_;
    if (has_window_inputs_) {
      settings.sizes.entries = ToDims(c.input(c.num_inputs() - 2));
      settings.strides.entries = ToDims(c.input(c.num_inputs() - 1));
    }
    const ImageDims images = ImageDims::From(input.dims(), settings.channels_first);
    SLUICE_ASSIGN_OR_RETURN(const Pooling pooling, ResolvePooling(settings, images));
    if (pooling.window.size() > 3) return Unimplemented("a GPU pools along at most three axes");
    const Shape output(pooling.output.InOrder(settings.channels_first));
    Slide slide = {pooling.window, images.batch, StridesOf(input, settings.channels_first),
                   StridesOf(output, settings.channels_first)};
    // For a window that also slides along the channels.
    slide.input.spatial.push_back(slide.input.channels);
    slide.output.spatial.push_back(slide.output.channels);

    Contraction forward = slide.Forward();
    forward.batches = {
        {.size = pooling.channels, .a = slide.input.channels, .c = slide.output.channels}};
    Contraction backward = slide.Backward();
    backward.batches = {
        {.size = pooling.channels, .a = slide.output.channels, .c = slide.input.channels}};
    const bool is_max = pool_ == Pool::kMax || pool_ == Pool::kMaxGradient;
    return SetOutput(c, 0,
                     is_max ? Maxima(c, forward, backward, output)
                            : Averages(c, forward, backward, pooling, output));
  }

 private:
  Tensor Maxima(const KernelContext& c, Contraction forward, Contraction backward,
                const Shape& output) const {
    Gpu& gpu = Gpu::Of(c);
    const Tensor& images = c.input(0);
    forward.kind = Kind::kMaximum;
    Tensor greatest = forward.Run(gpu, images, images, output);
    if (pool_ == Pool::kMax) return greatest;
    forward.kind = Kind::kFirstMatch;
    for (Contraction::Axes* axes : {&forward.batches, &forward.rows}) {
      for (Contraction::Axis& axis : *axes) axis.b = axis.c;
    }
    backward.kind = Kind::kSumOfWinners;
    return backward.Run(gpu, c.input(2), forward.Run(gpu, images, greatest, output),
                        images.shape());
  }

  Tensor Averages(const KernelContext& c, Contraction forward, Contraction backward,
                  const Pooling& pooling, const Shape& output) const {
    Gpu& gpu = Gpu::Of(c);
    const Tensor taps = TapsWithinImage(pooling);
    const auto divided = [&](const Tensor& sums) {
      return quotient_.Map(gpu, output,
                           {Broadcasting(sums, output.rank()), Broadcasting(taps, output.rank())});
    };
    forward.kind = backward.kind = Kind::kSum;
    if (pool_ == Pool::kAverage) return divided(forward.Run(gpu, c.input(0), c.input(0), output));
    const Tensor shares = divided(c.input(1));
    return backward.Run(gpu, shares, shares, c.output_shape(0));
  }

  // For each pixel of the output, in a shape that broadcasts to it.
  Tensor TapsWithinImage(const Pooling& pooling) const {
    std::vector<float> counts = {1};
    for (const WindowAxis& axis : pooling.window) {
      for (const float so_far : std::exchange(counts, {})) {
        for (Dim i = 0; i < axis.output_size; ++i) {
          const Dim first = (i * axis.stride) - axis.padding_before;
          const Dim taps =
              std::min(first + axis.window_size, axis.input_size) - std::max<Dim>(first, 0);
          counts.push_back(so_far * static_cast<float>(taps));
        }
      }
    }
    const ImageDims dims = {1, pooling.output.spatial, pooling.output.channels / pooling.channels};
    return Tensor::Of<float>(Shape(dims.InOrder(settings_.channels_first)), counts);
  }

  Pool pool_;
  WindowSettings settings_;
  bool has_window_inputs_;
  Formula quotient_{Term::Input(0) / Term::Input(1)};
};

}  // namespace

void RegisterWindowKernels(KernelRegistry& kernels) {
  const auto add = [&](const KernelFactory& factory, std::initializer_list<const char*> ops) {
    for (const char* op : ops) AddForFloat(kernels, op, factory);
  };
  add(FactoryOf<ConvolutionKernel>(Computes::kOutput),
      {"Conv2D", "Conv3D", "DepthwiseConv2dNative"});
  add(FactoryOf<ConvolutionKernel>(Computes::kInputGradient),
      {"Conv2DBackpropInput", "Conv2DBackpropInputV2", "Conv3DBackpropInput",
       "Conv3DBackpropInputV2", "DepthwiseConv2dNativeBackpropInput"});
  add(FactoryOf<ConvolutionKernel>(Computes::kFilterGradient),
      {"Conv2DBackpropFilter", "Conv2DBackpropFilterV2", "Conv3DBackpropFilter",
       "Conv3DBackpropFilterV2", "DepthwiseConv2dNativeBackpropFilter"});
  add(FactoryOf<PoolKernel>(Pool::kMax), {"MaxPool", "MaxPoolV2", "MaxPool3D"});
  add(FactoryOf<PoolKernel>(Pool::kMaxGradient), {"MaxPoolGrad", "MaxPoolGradV2", "MaxPool3DGrad"});
  add(FactoryOf<PoolKernel>(Pool::kAverage), {"AvgPool", "AvgPool3D"});
  add(FactoryOf<PoolKernel>(Pool::kAverageGradient), {"AvgPoolGrad", "AvgPool3DGrad"});
}

}  // namespace sluice::internal::vulkan
