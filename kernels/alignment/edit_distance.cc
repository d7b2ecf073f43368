// The kernel of the Levenshtein distance.
#include <limits>

#include "core/threads/run_limits.h"
#include "kernels/alignment/registration.h"
#include "kernels/kernel_kit.h"
#include "kernels/sparse/sparse.h"

namespace sluice::internal {
namespace {

int64_t CountEdits(const Places& a, const Places& b) {
  // Element j is the distance from the part of a that has been read to the first j elements of b.
  Places distances = PlacesBetween(0, std::ssize(b) + 1);
  for (const int64_t symbol : a) {
    RunLimits::ThrowIfStopped();
    int64_t diagonal = distances[0]++;
    for (size_t j = 0; j < b.size(); ++j) {
      const int64_t replacing = diagonal + (symbol == b[j] ? 0 : 1);
      diagonal = distances[j + 1];
      distances[j + 1] = std::min({replacing, diagonal + 1, distances[j] + 1});
    }
  }
  return distances.back();
}

absl::Status MeasureEdits(KernelContext& c) {
  SLUICE_ASSIGN_OR_RETURN(Tensor distances, Tensor::Zeros(DType::kFloat, c.output_shape(0)));
  SLUICE_ASSIGN_OR_RETURN(const Tensor values,
                          Joined(c.input(1).dtype(), {c.input(1), c.input(4)}));
  SLUICE_ASSIGN_OR_RETURN(const Places symbols, CodesOf(values));
  Points owners(1);  // For each value, the place of its sequence in the result.
  for (const int first : {0, 3}) {
    SLUICE_ASSIGN_OR_RETURN(
        const Places offsets,
        Points(c.input(first)).OffsetsIn(distances.shape(), InputName(c, first)));
    for (const int64_t offset : offsets) owners.Add({offset});
  }
  const PointGroups pairs(owners);
  std::vector<Places> hypotheses(pairs.distinct.size());
  std::vector<Places> truths(pairs.distinct.size());
  for (int64_t i = 0; i < values.size(); ++i) {
    (i < c.input(1).size() ? hypotheses : truths)[pairs.group_of[i]].push_back(symbols[i]);
  }
  const bool normalizes = AttrOf<bool>(c, "normalize");
  for (int64_t pair = 0; pair < pairs.distinct.size(); ++pair) {
    auto distance = static_cast<float>(CountEdits(hypotheses[pair], truths[pair]));
    if (normalizes) {
      distance = truths[pair].empty() ? std::numeric_limits<float>::infinity()
                                      : distance / static_cast<float>(truths[pair].size());
    }
    MutableElements<float>(distances)[pairs.distinct[pair][0]] = distance;
  }
  return SetOutput(c, 0, std::move(distances));
}

}  // namespace

void RegisterEditDistanceKernels(KernelRegistry& kernels) {
  kernels.Add("EditDistance", MeasureEdits);
}

}  // namespace sluice::internal
