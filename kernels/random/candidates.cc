// Kernels that draw a few classes out of many.
#include <cmath>
#include <limits>
#include <mutex>
#include <numeric>

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "core/state/variable_store.h"
#include "core/threads/run_limits.h"
#include "kernels/indices.h"
#include "kernels/kernel_kit.h"
#include "kernels/random/class_distribution.h"
#include "kernels/random/registration.h"

namespace sluice::internal {
namespace {

// Classes that are all but impossible would keep a search for distinct ones going for ever.
constexpr int64_t kMostRepeatsInARow = 50'000'000;
constexpr int64_t kDrawsPerLook = 1 << 14;

class SamplerKernel final : public RandomKernel {
 public:
  SamplerKernel(std::unique_ptr<ClassDistribution> distribution, const Attrs& attrs)
      : RandomKernel(attrs),
        distribution_(std::move(distribution)),
        range_(attrs.get<int64_t>("range_max")),
        is_unique_(attrs.get<bool>("unique")) {}

  absl::Status Compute(KernelContext& c) const override {
    SLUICE_ASSIGN_OR_RETURN(const Indices true_classes, Indices::FromInput(c, 0, range_));
    SLUICE_ASSIGN_OR_RETURN(Tensor* const sampled, c.AllocateOutput(0));
    SLUICE_ASSIGN_OR_RETURN(Tensor* const true_counts, c.AllocateOutput(1));
    SLUICE_ASSIGN_OR_RETURN(Tensor* const sampled_counts, c.AllocateOutput(2));
    std::unique_lock lock(learning_, std::defer_lock);
    if (distribution_->learns()) lock.lock();
    SLUICE_ASSIGN_OR_RETURN(const int64_t tries, Draw(sampled->mutable_values<int64_t>()));

    const auto expected_count = [&, draws = static_cast<float>(tries)](int64_t id) {
      const float p = distribution_->Probability(id);
      return tries == sampled->size() ? p * draws : -std::expm1(draws * std::log1p(-p));
    };
    std::ranges::transform(true_classes, MutableElements<float>(*true_counts), expected_count);
    std::ranges::transform(sampled->values<int64_t>(), MutableElements<float>(*sampled_counts),
                           expected_count);
    for (const int64_t id : true_classes) distribution_->Learn(id);
    return absl::OkStatus();
  }

 private:
  // Returns the number of draws, those that were dropped as repeats among them.
  absl::StatusOr<int64_t> Draw(absl::Span<int64_t> sampled) const {
    PhiloxStream stream = node_stream().Reserve(absl::uint128(sampled.size()) * 512);
    absl::flat_hash_set<int64_t> seen(is_unique_ ? sampled.size() : 0);
    int64_t tries = 0;
    for (int64_t& id : sampled) {
      const int64_t give_up_at = tries + kMostRepeatsInARow;
      do {
        if (tries++ == give_up_at) {
          return InvalidArgument("only %d of %d unique classes came up; the rest are too unlikely",
                                 seen.size(), sampled.size());
        }
        if (tries % kDrawsPerLook == 0) SLUICE_RETURN_IF_ERROR(RunLimits::Check());
        id = distribution_->Draw(stream);
      } while (is_unique_ && !seen.insert(id).second);
    }
    return tries;
  }

  std::unique_ptr<ClassDistribution> distribution_;
  mutable std::mutex learning_;
  int64_t range_;
  bool is_unique_;
};

KernelFactory SamplerOf(DistributionOrError (*make)(const Attrs&, const ReadableFiles&)) {
  return [make](const KernelSetup& setup) -> absl::StatusOr<std::unique_ptr<Kernel>> {
    SLUICE_ASSIGN_OR_RETURN(std::unique_ptr<ClassDistribution> distribution,
                            make(setup.attrs, setup.variables.files()));
    const auto wanted = setup.attrs.get<int64_t>("num_sampled");
    if (setup.attrs.get<bool>("unique") && wanted > distribution->support()) {
      return InvalidArgument("it must draw %d unique classes, but only %d can come up", wanted,
                             distribution->support());
    }
    return std::make_unique<SamplerKernel>(std::move(distribution), setup.attrs);
  };
}

absl::Status TakeAllClasses(KernelContext& c) {
  SLUICE_RETURN_IF_ERROR(Indices::FromInput(c, 0, c.output_shape(0).dim(0)));
  SLUICE_ASSIGN_OR_RETURN(Tensor* const classes, c.AllocateOutput(0));
  const absl::Span<int64_t> ids = classes->mutable_values<int64_t>();
  std::iota(ids.begin(), ids.end(), 0);
  for (const int index : {1, 2}) {
    SLUICE_ASSIGN_OR_RETURN(Tensor* const counts, c.AllocateOutput(index));
    std::ranges::fill(counts->mutable_values<float>(), 1);
  }
  return absl::OkStatus();
}

absl::Status FindAccidentalHits(KernelContext& c) {
  const absl::Span<const int64_t> true_classes = c.input(0).values<int64_t>();
  const absl::Span<const int64_t> sampled = c.input(1).values<int64_t>();
  absl::flat_hash_map<int64_t, int64_t> position_of(sampled.size());
  for (int64_t i = 0; i < std::ssize(sampled); ++i) position_of[sampled[i]] = i;

  std::vector<int64_t> rows;
  std::vector<int64_t> positions;
  for (int64_t i = 0; i < std::ssize(true_classes); ++i) {
    if (const auto hit = position_of.find(true_classes[i]); hit != position_of.end()) {
      rows.push_back(i / c.input(0).dim(1));
      positions.push_back(hit->second);
    }
  }
  c.SetOutput(1, Tensor::Vector<int64_t>(positions));
  c.SetOutput(
      2, Tensor::Vector<float>(std::vector(rows.size(), std::numeric_limits<float>::lowest())));
  return SetOutput(c, 0, IntegerVector(DType::kInt32, rows));
}

}  // namespace

void RegisterCandidateKernels(KernelRegistry& kernels) {
  kernels.Add("LogUniformCandidateSampler", {}, SamplerOf(MakeLogUniform));
  kernels.Add("UniformCandidateSampler", {}, SamplerOf(MakeUniform));
  kernels.Add("FixedUnigramCandidateSampler", {}, SamplerOf(MakeUnigram));
  kernels.Add("LearnedUnigramCandidateSampler", {}, SamplerOf(MakeLearned));
  kernels.Add("ThreadUnsafeUnigramCandidateSampler", {}, SamplerOf(MakeLearned));
  kernels.Add("AllCandidateSampler", TakeAllClasses);
  kernels.Add("ComputeAccidentalHits", FindAccidentalHits);
}

}  // namespace sluice::internal
