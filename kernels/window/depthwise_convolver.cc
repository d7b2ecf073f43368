// Convolution of each channel alone. Where a channel has several filters, it is repeated for each.
#include "kernels/blocks.h"
#include "kernels/kernel_kit.h"
#include "kernels/loops/loops.h"
#include "kernels/math/reducer.h"
#include "kernels/window/convolver.h"
#include "kernels/window/line_convolver.h"

namespace sluice::internal {
namespace {

// The gradient of the filter is summed in at most this many parts, which threads share.
constexpr int64_t kMostFilterParts = 32;

int64_t FiltersPerChannel(const Convolution& convolution) {
  return convolution.out_channels / convolution.in_channels;
}

absl::StatusOr<Tensor> RepeatEach(const KernelContext& c, const Tensor& x, int64_t times) {
  SLUICE_ASSIGN_OR_RETURN(const Tensor column, x.Reshaped({x.size(), 1}));
  return Broadcast(c, column, {x.size(), times});
}

void ConvolveLines(const KernelContext& c, const LineConvolver& convolver,
                   const Convolution& convolution, const Tensor& source, Tensor& output) {
  const WindowAxis& down = convolution.window[0];
  const int64_t source_line = convolution.window[1].input_size * convolution.out_channels;
  const int64_t result_line = convolution.window[1].output_size * convolution.out_channels;
  const int64_t pairs = DivideRoundingUp(down.output_size, 2);
  auto* const results = MutableElements<float>(output);
  const auto convolve = [&](int64_t begin, int64_t end) {
    for (int64_t pair = begin; pair < end; ++pair) {
      const int64_t image = pair / pairs;
      const int64_t line = pair % pairs * 2;
      const float* const first = Elements<float>(source) + (image * down.input_size * source_line);
      convolver.Convolve(
          line, std::min(line + 2, down.output_size),
          [&](int64_t y) { return first + (y * source_line); },
          results + (((image * down.output_size) + line) * result_line));
    }
  };
  c.ParallelFor(convolution.stencil.batch() * pairs, 2 * convolver.cost_per_line(), convolve);
}

class DepthwiseConvolver final : public Convolver {
 public:
  explicit DepthwiseConvolver(DType dtype)
      : weighted_sum_(FindLoop<StencilLoop>("WeightedSum", dtype)),
        weighted_sum_grad_(FindLoop<StencilLoop>("WeightedSumGrad", dtype)),
        sum_("Add", dtype) {}

  absl::Status Convolve(const KernelContext& c, const Convolution& convolution, const Tensor& input,
                        const Tensor& filter, const Epilogue& epilogue,
                        Tensor& output) const override {
    SLUICE_ASSIGN_OR_RETURN(const Tensor source,
                            RepeatEach(c, input, FiltersPerChannel(convolution)));
    if (source.dtype() == DType::kFloat && epilogue.addend == nullptr) {
      if (const auto lines = LineConvolver::For(convolution.window, convolution.out_channels,
                                                Elements<float>(filter), epilogue)) {
        ConvolveLines(c, *lines, convolution, source, output);
        return absl::OkStatus();
      }
    }
    convolution.stencil.Apply(
        c, weighted_sum_,
        {convolution.out_channels, source.data(), filter.data(), output.mutable_data(), epilogue});
    return absl::OkStatus();
  }

  absl::Status BackpropInput(const KernelContext& c, const Convolution& convolution,
                             const Tensor& filter, const Tensor& output,
                             Tensor& input) const override {
    const auto backprop_into = [&](Tensor& result) {
      const StencilOperands operands = {convolution.out_channels, output.data(), filter.data(),
                                        result.mutable_data()};
      convolution.stencil.ForEachReversePhase(
          [&](const Stencil& phase) { phase.Apply(c, weighted_sum_, operands); });
    };
    if (FiltersPerChannel(convolution) == 1) {
      backprop_into(input);
      return absl::OkStatus();
    }
    SLUICE_ASSIGN_OR_RETURN(
        Tensor repeated,
        Tensor::Allocate(input.dtype(), {input.size(), FiltersPerChannel(convolution)}));
    backprop_into(repeated);
    SLUICE_ASSIGN_OR_RETURN(input, sum_.Reduce(c, repeated, AxisSet().set(1), input.shape()));
    return absl::OkStatus();
  }

  absl::Status BackpropFilter(const KernelContext& c, const Convolution& convolution,
                              const Tensor& input, const Tensor& output,
                              Tensor& filter) const override {
    const Stencil& stencil = convolution.stencil;
    SLUICE_ASSIGN_OR_RETURN(const Tensor source,
                            RepeatEach(c, input, FiltersPerChannel(convolution)));
    const int64_t part_lines = DivideRoundingUp(stencil.num_lines(), kMostFilterParts);
    SLUICE_ASSIGN_OR_RETURN(
        Tensor parts,
        Tensor::Zeros(filter.dtype(),
                      {DivideRoundingUp(stencil.num_lines(), part_lines), filter.size()}));
    const ElementPointer totals = MutableElements(parts);
    const auto sum_parts = [&](int64_t begin, int64_t end) {
      for (int64_t part = begin; part < end; ++part) {
        const StencilOperands operands = {convolution.out_channels, source.data(), output.data(),
                                          totals + (part * filter.size())};
        stencil.ForEachRun(part * part_lines,
                           std::min((part + 1) * part_lines, stencil.num_lines()),
                           [&](const PixelRun& run) { weighted_sum_grad_.run(operands, run); });
      }
    };
    c.ParallelFor(parts.dim(0), part_lines * stencil.taps_per_line() * convolution.out_channels,
                  sum_parts);
    SLUICE_ASSIGN_OR_RETURN(filter, sum_.Reduce(c, parts, AxisSet().set(0), filter.shape()));
    return absl::OkStatus();
  }

 private:
  StencilLoop weighted_sum_;
  StencilLoop weighted_sum_grad_;
  Reducer sum_;
};

}  // namespace

std::unique_ptr<Convolver> MakeDepthwiseConvolver(DType dtype) {
  return std::make_unique<DepthwiseConvolver>(dtype);
}

}  // namespace sluice::internal
