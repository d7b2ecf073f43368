#include "word2vec/gpu/windows.h"

#include <bit>

#include "devices/vulkan/kernels/formula.h"
#include "devices/vulkan/kernels/registration.h"
#include "word2vec/gpu/limits.h"
#include "word2vec/sgns/window_settings.h"

namespace sluice::word2vec {
namespace {

namespace vulkan = internal::vulkan;

constexpr std::initializer_list<uint32_t> kWindowsCode =
#include "word2vec/gpu/windows.comp.inc"
    ;

class GpuWindowKernel final : public Kernel {
 public:
  explicit GpuWindowKernel(const KernelSetup& setup)
      : gpu_(dynamic_cast<vulkan::Gpu&>(*setup.device)), settings_(setup.attrs) {
    const auto store = [&](const auto& values) {
      return gpu_.Store(values.data(), values.size() * sizeof(values[0]));
    };
    const TileSampler sampler(settings_.counts, settings_.sampling);
    chances_to_keep_ = store(sampler.chances_to_keep());
    noise_ = store(sampler.noise().slots());
    corrections_ = store(settings_.Corrections());
  }

  absl::Status Compute(KernelContext& c) const override {
    return c.UpdateVariables(
        {.num_variables = 2, .use_locking = false},
        [&](absl::Span<const VariableView> tables) { return Train(c, tables); });
  }

 private:
  absl::Status Train(KernelContext& c, absl::Span<const VariableView> tables) const {
    const SamplingOptions& sampling = settings_.sampling;
    const Dim num_words = tables[kContexts].shape.dim(0);
    const Dim row_size = tables[kContexts].shape.dim(1);
    SLUICE_RETURN_IF_ERROR(CheckSuitsGpu(sampling, settings_.loss, row_size));
    const Tensor& ids = c.input(kText);
    SLUICE_RETURN_IF_ERROR(CheckIds(ids.values<int32_t>(), num_words));

    const Tensor text = gpu_.Store(ids.data(), ids.byte_size());
    const int64_t stretch_size = StretchSize(sampling);
    const int64_t stretches = internal::DivideRoundingUp(ids.size(), stretch_size);
    const Tensor losses = gpu_.NewTensor({stretches, 2});
    const uint32_t lanes = gpu_.context().gpu().subgroup_size;
    const vulkan::Constants constants = {
        lanes, static_cast<uint32_t>(internal::DivideRoundingUp(row_size, lanes)),
        corrections_.size() > 0 ? 1U : 0U};
    const uint64_t seed = settings_.seed + c.input(kPosition).scalar<int64_t>();
    // Each launch writes the tables, and so waits for the one before it.
    const int64_t at_once = StretchesAtOnce(num_words);
    for (int64_t first = 0; first < stretches; first += at_once) {
      vulkan::Launch launch(gpu_, {kWindowsCode, /*is_one_subgroup=*/true}, constants);
      launch.Write(tables[kContexts]).Write(tables[kTargets]).Read(text).Read(chances_to_keep_);
      launch.Read(noise_).Read(corrections_).Read(c.input(kLearningRates)).Write(losses);
      launch.Pass(seed, seed >> 32U, ids.size(), first, stretch_size);
      launch.Pass(num_words, row_size, sampling.window, sampling.negatives);
      launch.Run(std::min(at_once, stretches - first));
    }

    const Tensor sums = vulkan::Formula::Identity().Reduce(gpu_, vulkan::Fold::kSum, losses.shape(),
                                                           internal::AxisSet().set(0),
                                                           {vulkan::Broadcasting(losses, 2)});
    c.SetOutput(0, mean_.Map(gpu_, {}, {{sums, {{}, 0}}, {sums, {{}, 1}}}));
    return absl::OkStatus();
  }

  vulkan::Gpu& gpu_;
  WindowSettings settings_;
  Tensor chances_to_keep_;
  Tensor noise_;
  Tensor corrections_;
  vulkan::Formula mean_{vulkan::Term::Input(0) / Larger(vulkan::Term::Input(1), 1)};
};

}  // namespace

void RegisterGpuWindows(const char* op) {
  vulkan::MutableGpuKernels().Add(
      op, {}, [](const KernelSetup& setup) { return std::make_unique<GpuWindowKernel>(setup); });
}

}  // namespace sluice::word2vec
