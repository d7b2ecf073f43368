#include "word2vec/sgns/train_tiles.h"

#include <algorithm>
#include <array>
#include <new>
#include <vector>

#include <hwy/aligned_allocator.h>

#include "word2vec/sgns/losses.h"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "word2vec/sgns/train_tiles.cc"
#include <hwy/foreach_target.h>  // Must come before the rest of Highway.
#include <hwy/highway.h>
#include <hwy/contrib/math/math-inl.h>
// clang-format on

// A loop over targets must be unrolled for its arrays to live in registers.
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is declared.
#define WORD2VEC_FOR_EACH_TARGET(t) _Pragma("GCC unroll 6") for (int t = 0; t < Tile::kTargets; ++t)

HWY_BEFORE_NAMESPACE();
namespace word2vec::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::CappedTag<float, kFloatsPerLine>;
using Vector = hn::Vec<Floats>;
using TargetVectors = std::array<Vector, Tile::kTargets>;
constexpr Floats kFloats;
constexpr int64_t kLanes = hn::MaxLanes(kFloats);

struct Rows {
  // `mean` is null, or stands for the one context.
  Rows(const Tables& tables, const Tile& tile, float* mean)
      : size(tables.row_size), num_contexts(tile.num_contexts) {
    for (int c = 0; c < Tile::kMaxContexts; ++c) {
      contexts[c] = tables.contexts + (tile.contexts[c] * size);
    }
    if (mean != nullptr) contexts[0] = mean;
    WORD2VEC_FOR_EACH_TARGET(t) targets[t] = tables.targets + (tile.targets[t] * size);
  }

  int64_t size;
  int num_contexts;
  std::array<float*, Tile::kMaxContexts> contexts;
  std::array<float*, Tile::kTargets> targets;
};

// Each context's dot product with each target.
HWY_INLINE void Score(const Rows& rows, PairValues& scores) {
  for (int c = 0; c < rows.num_contexts; ++c) {
    TargetVectors sums;
    WORD2VEC_FOR_EACH_TARGET(t) sums[t] = hn::Zero(kFloats);
    for (int64_t i = 0; i < rows.size; i += kLanes) {
      const Vector context = hn::LoadU(kFloats, rows.contexts[c] + i);
      WORD2VEC_FOR_EACH_TARGET(t) {
        sums[t] = hn::MulAdd(context, hn::LoadU(kFloats, rows.targets[t] + i), sums[t]);
      }
    }
    WORD2VEC_FOR_EACH_TARGET(t) scores[c][t] = hn::GetLane(hn::SumOfLanes(kFloats, sums[t]));
  }
}

// Turns each score into minus the derivative of its loss, times the learning rate.
HWY_INLINE void ScoresToSteps(const Tile& tile, float learning_rate, PairValues& values) {
  constexpr hn::CappedTag<float, Tile::kPaddedTargets> kRow;
  for (size_t t = 0; t < Tile::kTargets; t += hn::Lanes(kRow)) {
    const auto sign = hn::LoadU(kRow, &tile.signs[t]);
    for (int c = 0; c < tile.num_contexts; ++c) {
      // The cap keeps Exp within its domain.
      const auto margin = hn::Min(sign * hn::LoadU(kRow, &values[c][t]), hn::Set(kRow, 30));
      const auto step =
          sign * hn::Set(kRow, learning_rate) / (hn::Set(kRow, 1) + hn::Exp(kRow, margin));
      hn::StoreU(step, kRow, &values[c][t]);
    }
  }
}

// Moves the slice at column `i` of each context along the targets, and of each target along the
// contexts. The targets stay in registers while the contexts pass.
HWY_INLINE void UpdateSlice(const Rows& rows, const PairValues& steps, int64_t i) {
  TargetVectors targets;
  TargetVectors changes;
  WORD2VEC_FOR_EACH_TARGET(t) {
    targets[t] = hn::LoadU(kFloats, rows.targets[t] + i);
    changes[t] = hn::Zero(kFloats);
  }
  for (int c = 0; c < rows.num_contexts; ++c) {
    const Vector context = hn::LoadU(kFloats, rows.contexts[c] + i);
    Vector moved = context;
    WORD2VEC_FOR_EACH_TARGET(t) {
      const Vector step = hn::Set(kFloats, steps[c][t]);
      moved = hn::MulAdd(step, targets[t], moved);
      changes[t] = hn::MulAdd(step, context, changes[t]);
    }
    hn::StoreU(moved, kFloats, rows.contexts[c] + i);
  }
  // Loading again gives a word that is a target twice both of its changes.
  WORD2VEC_FOR_EACH_TARGET(t) {
    float* const slice = rows.targets[t] + i;
    hn::StoreU(hn::LoadU(kFloats, slice) + changes[t], kFloats, slice);
  }
}

HWY_INLINE void AddCorrections(const Tile& tile, absl::Span<const float> corrections,
                               PairValues& scores) {
  for (int c = 0; c < tile.num_contexts; ++c) {
    WORD2VEC_FOR_EACH_TARGET(t) scores[c][t] += corrections[tile.targets[t]];
  }
}

// Moves the rows of the first of `tiles`, and fetches those that come after it.
HWY_INLINE void Update(const Tables& tables, absl::Span<const Tile> tiles, float* mean,
                       const PairValues& steps) {
  // A word is first needed as a context this many tiles before it is the centre.
  constexpr size_t kContextLead = (Tile::kMaxContexts / 2) + 1;
  const auto ahead = [&](size_t n) -> const Tile& { return tiles[std::min(n, tiles.size() - 1)]; };
  const Rows rows(tables, tiles.front(), mean);
  const Rows next(tables, ahead(2), nullptr);
  const float* next_context = tables.contexts + (ahead(kContextLead).centre * rows.size);
  for (int64_t line = 0; line < rows.size; line += kFloatsPerLine) {
    // Spread over the arithmetic, the prefetches never wait for each other.
    WORD2VEC_FOR_EACH_TARGET(t) __builtin_prefetch(next.targets[t] + line);
    __builtin_prefetch(next_context + line);
    for (int64_t i = 0; i < kFloatsPerLine; i += kLanes) UpdateSlice(rows, steps, line + i);
  }
}

// CBOW's one context: the mean of a bag's rows. Each of them then moves as far as the mean has.
class BagMean {
 public:
  BagMean(const Tables& tables, absl::Span<const int32_t> bags)
      : tables_(tables), bags_(bags), rows_(hwy::AllocateAligned<float>(2 * tables.row_size)) {
    if (rows_ == nullptr) throw std::bad_alloc();
  }

  // Null if there are no bags.
  HWY_INLINE float* TakeNext() {
    if (bags_.empty()) return nullptr;
    bag_ = bags_.subspan(1, bags_.front());
    bags_.remove_prefix(1 + bag_.size());
    const float share = 1 / static_cast<float>(bag_.size());
    for (int64_t i = 0; i < 2 * tables_.row_size; i += kLanes)
      hn::Store(hn::Zero(kFloats), kFloats, mean() + i);
    for (const int32_t word : bag_) AddScaled(RowOf(word), share, before());
    AddScaled(before(), 1, mean());
    return mean();
  }

  HWY_INLINE void MoveBag() {
    AddScaled(before(), -1, mean());
    for (const int32_t word : bag_) AddScaled(mean(), 1, RowOf(word));
  }

 private:
  float* RowOf(int32_t word) const { return tables_.contexts + (word * tables_.row_size); }
  float* mean() const { return rows_.get(); }
  float* before() const { return rows_.get() + tables_.row_size; }

  // The size of a bag is random, so the inner loop is over a row, whose end can be predicted.
  HWY_INLINE void AddScaled(const float* from, float scale, float* to) const {
    const Vector factor = hn::Set(kFloats, scale);
    for (int64_t i = 0, size = tables_.row_size; i < size; i += kLanes) {
      hn::StoreU(hn::MulAdd(factor, hn::LoadU(kFloats, from + i), hn::LoadU(kFloats, to + i)),
                 kFloats, to + i);
    }
  }

  Tables tables_;
  absl::Span<const int32_t> bags_;
  absl::Span<const int32_t> bag_;
  hwy::AlignedFreeUniquePtr<float[]> rows_;  // NOLINT(*-avoid-c-arrays)
};

LossSum TrainTiles(const Tables& tables, const Tiles& work, const Objective& objective,
                   float learning_rate) {
  LossSum loss;
  BagMean bags(tables, work.bags);
  std::vector<PairValues> values(1);
  for (absl::Span<const Tile> rest = work.tiles; !rest.empty();) {
    size_t size = 1;
    while (rest[size - 1].has_more_targets) ++size;
    if (size > values.size()) values.resize(size);
    const absl::Span<const Tile> window = rest.first(size);
    float* const mean = bags.TakeNext();
    for (size_t n = 0; n < size; ++n) {
      Score(Rows(tables, window[n], mean), values[n]);
      if (!objective.corrections.empty())
        AddCorrections(window[n], objective.corrections, values[n]);
    }
    if (rest.size() == work.tiles.size()) loss = LossOf(window, values, objective.is_softmax);
    if (objective.is_softmax) SoftmaxScoresToSteps(window, learning_rate, absl::MakeSpan(values));
    for (size_t n = 0; n < size; ++n, rest.remove_prefix(1)) {
      if (!objective.is_softmax) ScoresToSteps(window[n], learning_rate, values[n]);
      Update(tables, rest, mean, values[n]);
    }
    if (mean != nullptr) bags.MoveBag();
  }
  return loss;
}

}  // namespace
}  // namespace word2vec::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace word2vec {

HWY_EXPORT(TrainTiles);

LossSum TrainTiles(const Tables& tables, const Tiles& work, const Objective& objective,
                   float learning_rate) {
  return HWY_DYNAMIC_DISPATCH(TrainTiles)(tables, work, objective, learning_rate);
}

void LimitInstructions(sluice::InstructionSet widest) {
  int64_t too_wide = 0;
  if (widest < sluice::InstructionSet::kAvx512) too_wide |= HWY_AVX3 | HWY_AVX3_DL;
  if (widest < sluice::InstructionSet::kAvx2) too_wide |= HWY_AVX2;
  hwy::DisableTargets(too_wide);
}

}  // namespace word2vec
#endif
