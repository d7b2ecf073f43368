// Pooling and its gradients, and the patches that a window sees.
#include "kernels/blocks.h"
#include "kernels/image_format.h"
#include "kernels/indices.h"
#include "kernels/kernel_kit.h"
#include "kernels/loops/loops.h"
#include "kernels/via_float.h"
#include "kernels/window/registration.h"
#include "kernels/window/stencil.h"

namespace sluice::internal {
namespace {

struct Pool {
  Stencil stencil;
  Dim channels;
  Shape input;  // These two have their channels last.
  Shape output;
};

class PoolKernel : public Kernel {
 public:
  explicit PoolKernel(const Attrs& attrs)
      : settings_(attrs), format_(attrs), has_window_inputs_(attrs.Find("ksize") == nullptr) {}

  absl::Status Compute(KernelContext& c) const final {
    const Shape& input = PooledShape(c);
    if (input.num_elements() == 0 || c.output_shape(0).num_elements() == 0) {
      for (int i = 0; i < c.num_outputs(); ++i) {
        SLUICE_RETURN_IF_ERROR(SetOutput(c, i, Tensor::Zeros(OutputType(c, i), c.output_shape(i))));
      }
      return absl::OkStatus();
    }
    WindowSettings settings = settings_;
    if (has_window_inputs_) {
      settings.sizes.entries = ToDims(c.input(c.num_inputs() - 2));
      settings.strides.entries = ToDims(c.input(c.num_inputs() - 1));
    }
    const ImageDims images = format_.DimsOf(input);
    SLUICE_ASSIGN_OR_RETURN(const Pooling pooling, ResolvePooling(settings, images));
    SLUICE_ASSIGN_OR_RETURN(Stencil stencil, Stencil::Create(images.batch, pooling.window));
    return format_.Write(c, Run(c, {.stencil = std::move(stencil),
                                    .channels = pooling.channels,
                                    .input = Shape(images.InOrder(/*channels_first=*/false)),
                                    .output = Shape(pooling.output.InOrder(false))}));
  }

 protected:
  const ImageFormat& format() const { return format_; }

 private:
  // Of the images that the window slides over.
  virtual const Shape& PooledShape(const KernelContext& c) const { return c.input(0).shape(); }
  // Returns output 0, with its channels last.
  virtual absl::StatusOr<Tensor> Run(KernelContext& c, const Pool& pool) const = 0;

  WindowSettings settings_;
  ImageFormat format_;
  bool has_window_inputs_;
};

// The dtype in which elements are compared and gradients summed.
DType PoolType(DType dtype) { return IsInteger(dtype) ? DType::kInt64 : dtype; }

// Applies a loop that looks for the greatest element of each window.
class WindowSearch {
 public:
  WindowSearch(const char* loop, const Attrs& attrs)
      : dtype_(PoolType(attrs.get("TInput", attrs.get<DType>("T")))),
        loop_(FindLoop<StencilLoop>(loop, dtype_)) {}

  absl::StatusOr<Tensor> Run(const KernelContext& c, const Pool& pool, const Tensor& images,
                             DType result_type) const {
    SLUICE_ASSIGN_OR_RETURN(const Tensor source, images.Cast(dtype_));
    SLUICE_ASSIGN_OR_RETURN(Tensor result, Tensor::Allocate(result_type, pool.output));
    pool.stencil.Apply(c, loop_, {pool.channels, source.data(), nullptr, result.mutable_data()});
    return result;
  }

 private:
  DType dtype_;
  StencilLoop loop_;
};

class MaxPoolKernel final : public PoolKernel {
 public:
  explicit MaxPoolKernel(const Attrs& attrs) : PoolKernel(attrs), maximum_("Max", attrs) {}

 private:
  absl::StatusOr<Tensor> Run(KernelContext& c, const Pool& pool) const override {
    SLUICE_ASSIGN_OR_RETURN(const Tensor images, format().Read(c, 0));
    SLUICE_ASSIGN_OR_RETURN(const Tensor greatest,
                            maximum_.Run(c, pool, images, PoolType(images.dtype())));
    return greatest.Cast(images.dtype());
  }

  WindowSearch maximum_;
};

// What is done at the winner of each window.
enum class AtWinners : uint8_t { kReport, kAddGradient, kReadGradient };

class PoolWinnersKernel final : public PoolKernel {
 public:
  PoolWinnersKernel(AtWinners action, const Attrs& attrs)
      : PoolKernel(attrs),
        action_(action),
        are_given_(action != AtWinners::kReport && attrs.Find("Targmax") != nullptr),
        positions_span_batch_(attrs.get<bool>("include_batch_in_index")),
        search_("ArgMax", attrs) {}

 private:
  absl::StatusOr<Tensor> Run(KernelContext& c, const Pool& pool) const override {
    SLUICE_ASSIGN_OR_RETURN(Tensor winners,
                            are_given_ ? GivenWinners(c, pool) : FindWinners(c, pool));
    if (action_ == AtWinners::kReport) {
      SLUICE_ASSIGN_OR_RETURN(Tensor greatest, ReadAt(c, winners, c.input(0)));
      if (!positions_span_batch_) ShiftByImage(winners, -ImageSize(pool.input));
      SLUICE_RETURN_IF_ERROR(SetOutput(
          c, 1, IntegerTensor(OutputType(c, 1), winners.shape(), winners.values<int64_t>())));
      return greatest;
    }
    SLUICE_ASSIGN_OR_RETURN(const Tensor gradients, format().Read(c, are_given_ ? 1 : 2));
    if (action_ == AtWinners::kReadGradient) return ReadAt(c, winners, gradients);
    return AddAt(c, winners, gradients, pool.input);
  }

  static int64_t ImageSize(const Shape& batch) { return batch.num_elements(1, batch.rank()); }

  static void ShiftByImage(Tensor& positions, int64_t step) {
    const int64_t each = ImageSize(positions.shape());
    auto* const values = MutableElements<int64_t>(positions);
    for (int64_t i = 0; i < positions.size(); ++i) values[i] += i / each * step;
  }

  // These two give positions in the whole batch, each within its own image.
  absl::StatusOr<Tensor> FindWinners(const KernelContext& c, const Pool& pool) const {
    SLUICE_ASSIGN_OR_RETURN(const Tensor images, format().Read(c, 0));
    return search_.Run(c, pool, images, DType::kInt64);
  }
  absl::StatusOr<Tensor> GivenWinners(const KernelContext& c, const Pool& pool) const {
    const int64_t image_size = ImageSize(pool.input);
    SLUICE_ASSIGN_OR_RETURN(
        const Indices given,
        Indices::FromInput(c, 2, positions_span_batch_ ? pool.input.num_elements() : image_size));
    SLUICE_ASSIGN_OR_RETURN(Tensor winners, Tensor::Allocate(DType::kInt64, pool.output));
    auto* const positions = MutableElements<int64_t>(winners);
    for (int64_t i = 0; i < given.size(); ++i) {
      const int64_t image = i / ImageSize(pool.output);
      positions[i] = positions_span_batch_ ? given[i] : given[i] + (image * image_size);
      if (positions[i] / image_size != image) {
        return InvalidArgument("argmax has %d for image %d, which lies in another", given[i],
                               image);
      }
    }
    return winners;
  }

  static absl::StatusOr<Tensor> ReadAt(const KernelContext& c, const Tensor& winners,
                                       const Tensor& images) {
    SLUICE_ASSIGN_OR_RETURN(Tensor result, Tensor::Allocate(images.dtype(), winners.shape()));
    const CopyLoop copy = CopyLoopFor(images.dtype());
    const ConstElementPointer from = Elements(images);
    const ElementPointer to = MutableElements(result);
    const auto* const positions = Elements<int64_t>(winners);
    c.ParallelFor(result.size(), 4, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) copy(from + positions[i], 1, to + i, 1, 1);
    });
    return result;
  }

  static absl::StatusOr<Tensor> AddAt(const KernelContext& c, const Tensor& winners,
                                      const Tensor& gradients, const Shape& shape) {
    SLUICE_ASSIGN_OR_RETURN(const Tensor terms, gradients.Cast(PoolType(gradients.dtype())));
    SLUICE_ASSIGN_OR_RETURN(Tensor result, Tensor::Allocate(terms.dtype(), shape));
    const int64_t image_size = ImageSize(shape);
    const int64_t each = ImageSize(winners.shape());
    const auto* const positions = Elements<int64_t>(winners);
    VisitDType(terms.dtype(), kWideFloatTypes + Types<int64_t>(), [&]<typename T>() {
      T* const sums = MutableElements<T>(result);
      const T* const values = Elements<T>(terms);
      c.ParallelFor(shape.dim(0), image_size + (4 * each), [&](int64_t begin, int64_t end) {
        std::fill(sums + (begin * image_size), sums + (end * image_size), T{0});
        for (int64_t i = begin * each; i < end * each; ++i) sums[positions[i]] += values[i];
      });
    });
    return result.Cast(gradients.dtype());
  }

  AtWinners action_;
  bool are_given_;
  bool positions_span_batch_;
  WindowSearch search_;
};

class MaxPoolGradKernel final : public PoolKernel {
 public:
  explicit MaxPoolGradKernel(const Attrs& attrs)
      : PoolKernel(attrs),
        dtype_(PoolType(attrs.get<DType>("T"))),
        reward_(FindLoop<StencilLoop>("MaxGrad", dtype_)) {}

 private:
  absl::StatusOr<Tensor> Run(KernelContext& c, const Pool& pool) const override {
    SLUICE_ASSIGN_OR_RETURN(Tensor images, format().Read(c, 0));
    SLUICE_ASSIGN_OR_RETURN(images, images.Cast(dtype_));
    SLUICE_ASSIGN_OR_RETURN(Tensor gradients, format().Read(c, 2));
    SLUICE_ASSIGN_OR_RETURN(gradients, gradients.Cast(dtype_));
    SLUICE_ASSIGN_OR_RETURN(Tensor result, Tensor::Allocate(dtype_, pool.input));
    const ElementPointer sums = MutableElements(result);
    const StencilOperands operands = {pool.channels, images.data(), gradients.data(), sums + 0};
    const int64_t image_size = result.size() / result.dim(0);
    const int64_t lines = pool.stencil.num_lines() / result.dim(0);
    // Windows may overlap, so an image has one thread.
    c.ParallelFor(result.dim(0), 4 * image_size, [&](int64_t image, int64_t end) {
      for (; image < end; ++image) {
        ZeroElements(dtype_, sums + (image * image_size), image_size);
        pool.stencil.ForEachRun(image * lines, (image + 1) * lines,
                                [&](const PixelRun& run) { reward_.run(operands, run); });
      }
    });
    return result.Cast(OutputType(c, 0));
  }

  DType dtype_;
  StencilLoop reward_;
};

class AvgPoolKernel final : public PoolKernel {
 public:
  AvgPoolKernel(bool is_gradient, const Attrs& attrs)
      : PoolKernel(attrs),
        is_gradient_(is_gradient),
        sum_(FindLoop<StencilLoop>("Sum", attrs.get<DType>("T"))),
        divide_(FindLoop<BinaryLoop>("Div", attrs.get<DType>("T"))),
        to_element_(CastLoopFor(DType::kInt64, attrs.get<DType>("T"))) {}

 private:
  const Shape& PooledShape(const KernelContext& c) const override {
    return is_gradient_ ? c.output_shape(0) : c.input(0).shape();
  }

  absl::StatusOr<Tensor> Run(KernelContext& c, const Pool& pool) const override {
    SLUICE_ASSIGN_OR_RETURN(const Tensor given, format().Read(c, is_gradient_ ? 1 : 0));
    SLUICE_ASSIGN_OR_RETURN(Tensor means, Tensor::Allocate(given.dtype(), pool.output));
    const StencilOperands forward = {pool.channels, given.data(), nullptr, means.mutable_data()};
    const ConstElementPointer dividends = Elements(is_gradient_ ? given : means);
    const ElementPointer quotients = MutableElements(means);
    pool.stencil.ForEachRun(c, pool.channels, [&](const PixelRun& run) {
      if (!is_gradient_) sum_.run(forward, run);
      alignas(double) std::array<std::byte, sizeof(double)> count;
      to_element_(&run.num_taps, count.data(), 1);
      const int64_t first = run.result * pool.channels;
      divide_.run(dividends + first, 1, count.data(), 0, quotients + first,
                  run.count * pool.channels);
    });
    if (!is_gradient_) return means;

    SLUICE_ASSIGN_OR_RETURN(Tensor shares, Tensor::Allocate(given.dtype(), pool.input));
    const StencilOperands reverse = {pool.channels, means.data(), nullptr, shares.mutable_data()};
    pool.stencil.ForEachReversePhase([&](const Stencil& phase) { phase.Apply(c, sum_, reverse); });
    return shares;
  }

  bool is_gradient_;
  StencilLoop sum_;
  BinaryLoop divide_;
  CastLoop to_element_;
};

class ImagePatchesKernel final : public Kernel {
 public:
  explicit ImagePatchesKernel(const Attrs& attrs) : settings_(attrs) {}

  absl::Status Compute(KernelContext& c) const override {
    const Tensor& input = c.input(0);
    SLUICE_ASSIGN_OR_RETURN(Tensor patches, Tensor::Zeros(input.dtype(), c.output_shape(0)));
    if (patches.size() == 0) return SetOutput(c, 0, std::move(patches));
    const ImageDims images = ImageDims::From(input.shape().dims(), /*channels_first=*/false);
    SLUICE_ASSIGN_OR_RETURN(Window window, ResolveWindow(settings_, images));
    if (window.size() == 3 && settings_.padding == "SAME") Center(window);
    const int64_t taps = patches.dim(-1) / images.channels;
    const RowCopier copy_pixel(input.dtype(), {images.channels});
    SLUICE_ASSIGN_OR_RETURN(const Stencil stencil, Stencil::Create(images.batch, window));
    stencil.ForEachRun(c, images.channels, [&](const PixelRun& run) {
      for (int64_t i = 0; i < run.count; ++i) {
        for (const Tap& tap : absl::MakeSpan(run.taps, run.num_taps)) {
          copy_pixel(input, tap.source + (i * run.source_step), patches,
                     ((run.result + i) * taps) + tap.weight);
        }
      }
    });
    return SetOutput(c, 0, std::move(patches));
  }

 private:
  // TensorFlow centers the patches of a volume even where they need no padding, but leave a margin.
  static void Center(Window& window) {
    for (WindowAxis& axis : window) {
      const Dim reach = ((axis.output_size - 1) * axis.stride) + axis.window_size;
      axis.padding_before = (reach - axis.input_size) / 2;
    }
  }

  WindowSettings settings_;
};

}  // namespace

void RegisterPoolingKernels(KernelRegistry& kernels) {
  const auto add = [&](const KernelFactory& factory, std::initializer_list<const char*> ops) {
    for (const char* op : ops) kernels.Add(op, {}, ViaFloat(factory));
  };
  add(FactoryOf<MaxPoolKernel>(), {"MaxPool", "MaxPoolV2", "MaxPool3D"});
  add(FactoryOf<PoolWinnersKernel>(AtWinners::kReport), {"MaxPoolWithArgmax"});
  add(FactoryOf<MaxPoolGradKernel>(), {"MaxPoolGrad", "MaxPoolGradV2", "MaxPool3DGrad"});
  add(FactoryOf<PoolWinnersKernel>(AtWinners::kAddGradient), {"MaxPoolGradWithArgmax"});
  add(FactoryOf<PoolWinnersKernel>(AtWinners::kReadGradient),
      {"MaxPoolGradGrad", "MaxPoolGradGradV2", "MaxPool3DGradGrad", "MaxPoolGradGradWithArgmax"});
  add(FactoryOf<AvgPoolKernel>(/*is_gradient=*/false), {"AvgPool", "AvgPool3D"});
  add(FactoryOf<AvgPoolKernel>(/*is_gradient=*/true), {"AvgPoolGrad", "AvgPool3DGrad"});
  kernels.Add<ImagePatchesKernel>("ExtractImagePatches");
  kernels.Add<ImagePatchesKernel>("ExtractVolumePatches");
}

}  // namespace sluice::internal
