// The kernels of convolutions and their gradients, of any rank and format.
#include "kernels/image_format.h"
#include "kernels/kernel_kit.h"
#include "kernels/product/fusion.h"
#include "kernels/via_float.h"
#include "kernels/window/convolver.h"
#include "kernels/window/registration.h"

namespace sluice::internal {
namespace {

// Which of a convolution's three tensors a kernel computes.
enum class Computes : uint8_t { kOutput, kInputGradient, kFilterGradient };

class ConvolutionKernel final : public Kernel {
 public:
  ConvolutionKernel(Computes computes, bool may_use_winograd, const KernelSetup& setup)
      : computes_(computes), settings_(setup.attrs), format_(setup.attrs), fusion_(setup.attrs) {
    const auto dtype = setup.attrs.get<DType>("T");
    dense_ = MakeDenseConvolver(
        dtype, computes == Computes::kOutput ? PackedWeights::Of(setup, 1) : nullptr);
    if (IsFloating(dtype)) depthwise_ = MakeDepthwiseConvolver(dtype);
    if (!may_use_winograd || dtype != DType::kFloat) return;
    const bool has_constant_filter = computes == Computes::kOutput &&
                                     setup.constant_inputs.size() > 1 &&
                                     setup.constant_inputs[1].has_value();
    dense_ = MakeWinogradConvolver(std::move(dense_),
                                   has_constant_filter ? setup.constant_inputs[1] : Tensor());
  }

  absl::Status Compute(KernelContext& c) const override {
    const Shape& own = c.output_shape(0);
    const Shape& input = computes_ == Computes::kInputGradient ? own : c.input(0).shape();
    const Shape& filter = computes_ == Computes::kFilterGradient ? own : c.input(1).shape();
    const Shape& output = computes_ == Computes::kOutput ? own : c.input(2).shape();
    // An empty input can still have a padded output, which a fused op gives its bias.
    if (output.num_elements() == 0 ||
        (input.num_elements() == 0 && computes_ != Computes::kOutput)) {
      return SetOutput(c, 0, Tensor::Zeros(OutputType(c, 0), own));
    }
    const ImageDims images = format_.DimsOf(input);
    SLUICE_ASSIGN_OR_RETURN(
        const Window window,
        ResolveWindow(settings_, images, SubDims(filter.dims(), 0, filter.rank() - 2)));
    // The elements of a depthwise filter are those of one with a group for each channel.
    const Dim out_channels = format_.DimsOf(output).channels;
    const Dim group_channels = filter.dim(-2) * filter.dim(-1) / out_channels;
    SLUICE_ASSIGN_OR_RETURN(Stencil stencil, Stencil::Create(images.batch, window));
    const Convolution convolution = {.window = window,
                                     .stencil = std::move(stencil),
                                     .in_channels = images.channels,
                                     .out_channels = out_channels,
                                     .groups = images.channels / group_channels};
    const bool is_depthwise = depthwise_ != nullptr && group_channels == 1 && images.channels > 1;
    const Convolver& convolver = is_depthwise ? *depthwise_ : *dense_;
    if (computes_ == Computes::kOutput) return Convolve(c, convolver, convolution);
    if (computes_ == Computes::kInputGradient) return BackpropInput(c, convolver, convolution);
    return BackpropFilter(c, convolver, convolution);
  }

 private:
  absl::Status Convolve(KernelContext& c, const Convolver& convolver,
                        const Convolution& convolution) const {
    SLUICE_ASSIGN_OR_RETURN(const Tensor input, format_.Read(c, 0));
    Epilogue epilogue = fusion_.EpilogueFor(c);
    const auto convolve_into = [&](Tensor& output) {
      return convolver.Convolve(c, convolution, input, c.input(1), epilogue, output);
    };
    if (!format_.has_channels_first()) {
      SLUICE_ASSIGN_OR_RETURN(Tensor* const output, Fusion::AllocateResult(c));
      return convolve_into(*output);
    }
    const bool has_addend = c.num_inputs() > Fusion::kAddendInput;
    SLUICE_ASSIGN_OR_RETURN(Tensor output,
                            has_addend ? format_.Read(c, Fusion::kAddendInput)
                                       : Tensor::Allocate(input.dtype(), format_.WorkingShape(c)));
    if (has_addend) epilogue.addend = output.data();
    SLUICE_RETURN_IF_ERROR(convolve_into(output));
    return format_.Write(c, std::move(output));
  }

  absl::Status BackpropInput(KernelContext& c, const Convolver& convolver,
                             const Convolution& convolution) const {
    SLUICE_ASSIGN_OR_RETURN(const Tensor output, format_.Read(c, 2));
    SLUICE_ASSIGN_OR_RETURN(Tensor input,
                            Tensor::Allocate(output.dtype(), format_.WorkingShape(c)));
    SLUICE_RETURN_IF_ERROR(convolver.BackpropInput(c, convolution, c.input(1), output, input));
    return format_.Write(c, std::move(input));
  }

  absl::Status BackpropFilter(KernelContext& c, const Convolver& convolver,
                              const Convolution& convolution) const {
    SLUICE_ASSIGN_OR_RETURN(const Tensor input, format_.Read(c, 0));
    SLUICE_ASSIGN_OR_RETURN(const Tensor output, format_.Read(c, 2));
    SLUICE_ASSIGN_OR_RETURN(Tensor* const filter, c.AllocateOutput(0));
    return convolver.BackpropFilter(c, convolution, input, output, *filter);
  }

  Computes computes_;
  WindowSettings settings_;
  ImageFormat format_;
  Fusion fusion_;
  std::unique_ptr<Convolver> dense_;
  std::unique_ptr<Convolver> depthwise_;
};

}  // namespace

void RegisterConvolutionKernels(KernelRegistry& kernels) {
  const auto add = [&](Computes computes, std::initializer_list<const char*> ops) {
    for (const char* op : ops) {
      // Winograd's sums round differently, so only the ops that the optimiser makes may use them.
      const bool may_use_winograd = *op == '_';
      kernels.Add(op, {}, ViaFloat([=](const KernelSetup& setup) {
                    return std::make_unique<ConvolutionKernel>(computes, may_use_winograd, setup);
                  }));
    }
  };
  add(Computes::kOutput, {"Conv2D", "Conv3D", "DepthwiseConv2dNative", "_BiasedConv2D",
                          "_BiasedDepthwiseConv2dNative"});
  add(Computes::kInputGradient,
      {"Conv2DBackpropInput", "Conv2DBackpropInputV2", "Conv3DBackpropInput",
       "Conv3DBackpropInputV2", "DepthwiseConv2dNativeBackpropInput"});
  add(Computes::kFilterGradient,
      {"Conv2DBackpropFilter", "Conv2DBackpropFilterV2", "Conv3DBackpropFilter",
       "Conv3DBackpropFilterV2", "_TiledConv2DBackpropFilter",
       "DepthwiseConv2dNativeBackpropFilter"});
}

}  // namespace sluice::internal
