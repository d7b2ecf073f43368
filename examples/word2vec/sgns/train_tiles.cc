#include "word2vec/sgns/train_tiles.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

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

// A number for each context and target of a tile.
using PairValues = std::array<std::array<float, Tile::kPaddedTargets>, Tile::kMaxContexts>;

struct Rows {
  Rows(const Tables& tables, const Tile& tile)
      : size(tables.row_size), num_contexts(tile.num_contexts) {
    for (int c = 0; c < Tile::kMaxContexts; ++c) {
      contexts[c] = tables.contexts + (tile.contexts[c] * size);
    }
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

void TrainTiles(const Tables& tables, absl::Span<const Tile> tiles, float learning_rate) {
  // A word is first needed as a context this many tiles before it is the centre.
  constexpr size_t kContextLead = (Tile::kMaxContexts / 2) + 1;
  const auto ahead = [&](size_t n) -> const Tile& { return tiles[std::min(n, tiles.size() - 1)]; };
  PairValues values = {};
  for (size_t n = 0; n < tiles.size(); ++n) {
    const Rows rows(tables, tiles[n]);
    Score(rows, values);
    ScoresToSteps(tiles[n], learning_rate, values);

    const Rows next(tables, ahead(n + 1));
    const float* next_context = tables.contexts + (ahead(n + kContextLead).targets[0] * rows.size);
    for (int64_t line = 0; line < rows.size; line += kFloatsPerLine) {
      // Spread over the arithmetic, the prefetches never wait for each other.
      WORD2VEC_FOR_EACH_TARGET(t) __builtin_prefetch(next.targets[t] + line);
      __builtin_prefetch(next_context + line);
      for (int64_t i = 0; i < kFloatsPerLine; i += kLanes) UpdateSlice(rows, values, line + i);
    }
  }
}

}  // namespace
}  // namespace word2vec::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace word2vec {

HWY_EXPORT(TrainTiles);

void TrainTiles(const Tables& tables, absl::Span<const Tile> tiles, float learning_rate) {
  HWY_DYNAMIC_DISPATCH(TrainTiles)(tables, tiles, learning_rate);
}

void LimitInstructions(sluice::InstructionSet widest) {
  int64_t too_wide = 0;
  if (widest < sluice::InstructionSet::kAvx512) too_wide |= HWY_AVX3 | HWY_AVX3_DL;
  if (widest < sluice::InstructionSet::kAvx2) too_wide |= HWY_AVX2;
  hwy::DisableTargets(too_wide);
}

LossSum LossOf(const Tables& tables, const Tile& tile) {
  LossSum sum;
  for (const int32_t word : absl::MakeSpan(tile.contexts).first(tile.num_contexts)) {
    const float* context = tables.contexts + (word * tables.row_size);
    for (int t = 0; t < Tile::kTargets; ++t) {
      if (tile.signs[t] == 0) continue;
      const float* target = tables.targets + (tile.targets[t] * tables.row_size);
      const float margin =
          tile.signs[t] * std::transform_reduce(context, context + tables.row_size, target, 0.0F);
      sum.loss += std::log1p(std::exp(-std::abs(margin))) - std::min(margin, 0.0F);
      ++sum.terms;
    }
  }
  return sum;
}

}  // namespace word2vec
#endif
