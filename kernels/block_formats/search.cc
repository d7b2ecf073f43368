#include "kernels/block_formats/search.h"

#include <cmath>
#include <limits>

#include "kernels/kernel_kit.h"

namespace sluice::internal {
namespace {

constexpr int kScalesTried = 13;
constexpr float kInfinity = std::numeric_limits<float>::infinity();

template <int kSize>
using SubBlock = Eigen::Array<float, kSize, 1>;

// How the levels that are nearest at some scale lie to the values.
struct Fit {
  // The squared error, less the squares of the values.
  float ErrorAt(float scale) const { return scale * ((scale * norm) - (2 * dot)); }
  float BestScale() const { return norm > 0 ? dot / norm : 0; }
  void Add(const Fit& other, float multiple = 1) {
    dot += other.dot * multiple;
    norm += other.norm * multiple * multiple;
  }

  float dot = 0;   // Of the levels and the values.
  float norm = 0;  // Of the levels, squared.
};

// Fits a sub-block at a scale, and if it is given a block, notes the codes there.
using Fitter = absl::FunctionRef<Fit(int sub_block, float scale, BlockCodes* block)>;

float Inverse(float scale) { return scale == 0 ? 0 : 1 / scale; }
float Between(float first, float last, int i) {
  return first + ((last - first) * static_cast<float>(i) / (kScalesTried - 1));
}
bool IsSmaller(float a, float b) { return std::abs(a) < std::abs(b); }

float AsHalf(float x) { return static_cast<float>(Eigen::half(x)); }
uint16_t HalfBits(float x) { return Eigen::numext::bit_cast<uint16_t>(Eigen::half(x)); }

int NearestCode(float x, int codes) {
  return static_cast<int>(std::lrint(std::clamp(x, 0.0F, static_cast<float>(codes - 1))));
}

// The nearest code and its neighbours, as the first and the end.
std::pair<int, int> CodesAround(float x, int codes) {
  const int nearest = NearestCode(x, codes);
  return {std::max(nearest - 1, 0), std::min(nearest + 2, codes)};
}

template <int kSize>
[[gnu::flatten]] SubBlock<kSize> NearestLevels(const SubBlock<kSize>& x, int lowest, int highest) {
  constexpr float kRounder = 0x1.8p23F;
  return (x.max(static_cast<float>(lowest)).min(static_cast<float>(highest)) + kRounder) - kRounder;
}

// A negative reach makes the scale take its sign from the peak, so that the peak gets the lowest
// level, which is the one furthest from zero.
float BestFreeScale(const float* x, const ScaleRules& rules, int sub_block, Fitter fit_at) {
  x += sub_block * rules.sub_block_size;
  const float extreme = *std::max_element(x, x + rules.sub_block_size, IsSmaller);
  const float peak = rules.least_reach < 0 ? extreme : std::abs(extreme);
  Fit best;
  for (int i = 0; i < kScalesTried; ++i) {
    const float reach = Between(rules.least_reach, rules.greatest_reach, i);
    const Fit fit = fit_at(sub_block, peak / reach, nullptr);
    if (fit.ErrorAt(fit.BestScale()) < best.ErrorAt(best.BestScale())) best = fit;
  }
  return best.BestScale();
}

std::optional<BlockCodes> SearchScales(const float* x, const ScaleRules& rules, Fitter fit_at) {
  const auto multiple_of = [&](int code) {
    return static_cast<float>(rules.first_multiple + (code * rules.multiple_step));
  };
  std::array<float, 16> wanted = {};
  for (int s = 0; s < rules.sub_blocks; ++s) wanted[s] = BestFreeScale(x, rules, s, fit_at);
  float unit = AsHalf(std::ranges::max(wanted, IsSmaller) /
                      std::max(multiple_of(0), multiple_of(rules.codes - 1), IsSmaller));
  if (!std::isfinite(unit)) return std::nullopt;

  BlockCodes block;
  Fit whole;
  for (int s = 0; s < rules.sub_blocks; ++s) {
    const auto [first, end] = CodesAround(
        ((wanted[s] * Inverse(unit)) - multiple_of(0)) / static_cast<float>(rules.multiple_step),
        rules.codes);
    Fit best;
    float least_error = kInfinity;
    for (int code = first; code < end; ++code) {
      const Fit fit = fit_at(s, unit * multiple_of(code), nullptr);
      if (const float error = fit.ErrorAt(unit * multiple_of(code)); error < least_error) {
        least_error = error;
        best = fit;
        block.scales[s] = code;
      }
    }
    whole.Add(best, multiple_of(block.scales[s]));
  }
  if (const float refit = AsHalf(whole.BestScale()); std::isfinite(refit)) unit = refit;
  block.unit = HalfBits(unit);
  for (int s = 0; s < rules.sub_blocks; ++s) fit_at(s, unit * multiple_of(block.scales[s]), &block);
  return block;
}

// The code of the nearest level to each half of a whole number from -128 on.
std::array<uint8_t, 512> NearestIq4Codes() {
  const int8_t* const levels = codebooks::kIq4.values;
  std::array<uint8_t, 512> codes = {};
  int code = 0;
  for (int halves = -256; halves < 256; ++halves) {
    if (code < 15 && halves >= levels[code] + levels[code + 1]) ++code;
    codes[halves + 256] = code;
  }
  return codes;
}

// Levels that are multiplied by `scale`, less `minimum`.
struct Line {
  float scale;
  float minimum;
};

template <int kSize>
[[gnu::flatten]] Line BestLine(const SubBlock<kSize>& x, int levels) {
  const float least = std::min(x.minCoeff(), 0.0F);
  const float range = x.maxCoeff() - least;
  const auto top = static_cast<float>(levels - 1);
  const SubBlock<kSize> raised = x - least;
  Line best = {range / top, -least};
  float least_error = kInfinity;
  for (int i = 0; i < kScalesTried; ++i) {
    // What the range overshoots the levels by is shared between its two ends.
    const float excess = Between(-1, 1.4F, i);
    const SubBlock<kSize> q = NearestLevels<kSize>(
        (raised * ((top + excess) * Inverse(range))) - (excess / 2), 0, levels - 1);
    const float sum = q.sum();
    const float norm = q.square().sum();
    const float dot = (q * x).sum();
    const float scale = ((kSize * dot) - (sum * x.sum())) * Inverse((kSize * norm) - (sum * sum));
    Line line = {scale, ((scale * sum) - x.sum()) / kSize};
    if (line.minimum < 0) line = {dot * Inverse(norm), 0};
    const float error = ((q * line.scale) - line.minimum - x).square().sum();
    if (error < least_error) {
      least_error = error;
      best = line;
    }
  }
  return best;
}

// Takes the signs off 8 values, and returns them.
uint16_t TakeSigns(float* group, bool must_be_even) {
  unsigned signs = 0;
  for (int i = 0; i < 8; ++i) {
    signs |= group[i] < 0 ? 1U << i : 0;
    group[i] = std::abs(group[i]);
  }
  if (must_be_even && std::popcount(signs) % 2 == 1) {
    float* const smallest = std::min_element(group, group + 8);
    signs ^= 1U << (smallest - group);
    *smallest = -*smallest;
  }
  return signs;
}

}  // namespace

std::optional<BlockCodes> SearchEvenLevels(const float* x, const ScaleRules& rules, int levels) {
  return SearchScales(x, rules, [&](int s, float scale, BlockCodes* block) {
    const SubBlock<16> values = SubBlock<16>::Map(x + (16 * s));
    const int middle = levels / 2;
    const SubBlock<16> q = NearestLevels<16>(values * Inverse(scale), -middle, middle - 1);
    for (int i = 0; block != nullptr && i < 16; ++i) {
      block->codes[(16 * s) + i] = static_cast<int>(q[i]) + middle;
    }
    return Fit{(q * values).sum(), q.square().sum()};
  });
}

std::optional<BlockCodes> SearchIq4Levels(const float* x, const ScaleRules& rules) {
  static const std::array<uint8_t, 512> nearest = NearestIq4Codes();
  return SearchScales(x, rules, [&](int s, float scale, BlockCodes* block) {
    const SubBlock<32> values = SubBlock<32>::Map(x + (32 * s));
    const Eigen::Array<int, 32, 1> places =
        ((values * (2 * Inverse(scale))) + 256).max(0).min(511).cast<int>();
    SubBlock<32> q;
    for (int i = 0; i < 32; ++i) q[i] = codebooks::kIq4.values[nearest[places[i]]];
    for (int i = 0; block != nullptr && i < 32; ++i)
      block->codes[(32 * s) + i] = nearest[places[i]];
    return Fit{(q * values).sum(), q.square().sum()};
  });
}

template <int kSubBlockSize>
[[gnu::flatten]] std::optional<BlockCodes> SearchWithMinimums(const float* x, int levels,
                                                              int scale_codes) {
  using Values = SubBlock<kSubBlockSize>;
  std::array<Line, 256 / kSubBlockSize> lines = {};
  Line units = {0, 0};
  for (size_t s = 0; s < lines.size(); ++s) {
    lines[s] = BestLine<kSubBlockSize>(Values::Map(x + (s * kSubBlockSize)), levels);
    units = {std::max(units.scale, lines[s].scale), std::max(units.minimum, lines[s].minimum)};
  }
  const auto top = static_cast<float>(scale_codes - 1);
  units = {AsHalf(units.scale / top), AsHalf(units.minimum / top)};
  if (!std::isfinite(units.scale + units.minimum)) return std::nullopt;

  BlockCodes block = {HalfBits(units.scale), HalfBits(units.minimum)};
  for (size_t s = 0; s < lines.size(); ++s) {
    const Values values = Values::Map(x + (s * kSubBlockSize));
    const auto [first_scale, end_scale] =
        CodesAround(lines[s].scale * Inverse(units.scale), scale_codes);
    const auto [first_minimum, end_minimum] =
        CodesAround(lines[s].minimum * Inverse(units.minimum), scale_codes);
    Values q = Values::Zero();
    float least_error = kInfinity;
    for (int minimum = first_minimum; minimum < end_minimum; ++minimum) {
      const Values raised = values + (units.minimum * static_cast<float>(minimum));
      for (int scale = first_scale; scale < end_scale; ++scale) {
        const float step = units.scale * static_cast<float>(scale);
        const Values tried = NearestLevels<kSubBlockSize>(raised * Inverse(step), 0, levels - 1);
        if (const float error = ((tried * step) - raised).square().sum(); error < least_error) {
          least_error = error;
          q = tried;
          block.scales[s] = scale;
          block.minimums[s] = minimum;
        }
      }
    }
    for (int i = 0; i < kSubBlockSize; ++i) {
      block.codes[(s * kSubBlockSize) + i] = static_cast<int>(q[i]);
    }
  }
  return block;
}
template std::optional<BlockCodes> SearchWithMinimums<16>(const float*, int, int);
template std::optional<BlockCodes> SearchWithMinimums<32>(const float*, int, int);

CodebookSearch::CodebookSearch(const Codebook& codebook, float factor, Signs signs,
                               const ScaleRules& rules)
    : columns_(codebook.columns), signs_(signs), rules_(rules) {
  const bool is_shifted = signs == Signs::kShiftPerGroup || signs == Signs::kShiftPerSubBlock;
  for (const float shift : is_shifted ? std::vector{0.125F, -0.125F} : std::vector{0.0F}) {
    const auto level = [&](int index, int column) {
      return (codebook.values[(index * columns_) + column] * factor) + shift;
    };
    SortedEntries& sorted = shifts_.emplace_back();
    for (int index = 0; index < codebook.entries; ++index) {
      float norm = 0;
      for (int j = 0; j < columns_; ++j) norm += level(index, j) * level(index, j);
      sorted.entries.push_back({.norm = norm, .dot = 0, .index = index});
    }
    std::ranges::stable_sort(sorted.entries, {}, &Candidate::norm);
    for (int j = 0; j < columns_; ++j) {
      for (const Candidate& entry : sorted.entries) sorted.columns.push_back(level(entry.index, j));
    }
  }
}

// At any scale above 0, the nearest entry has the least scale * norm - 2 * dot, and so is a corner
// of the upper hull of the points (norm, dot). One pass over the codebook thus serves all scales.
std::vector<CodebookSearch::Candidate> CodebookSearch::Shortlist(const SortedEntries& sorted,
                                                                 const float* group) {
  constexpr int kAtOnce = 32;
  const size_t size = sorted.entries.size();
  std::vector<Candidate> hull;
  hull.reserve(kAtOnce);
  float bar = -kInfinity;
  for (size_t first = 0; first < size; first += kAtOnce) {
    SubBlock<kAtOnce> dots = SubBlock<kAtOnce>::Zero();
    const float* value = group;
    for (size_t at = first; at < sorted.columns.size(); at += size) {
      dots += SubBlock<kAtOnce>::Map(&sorted.columns[at]) * *value++;
    }
    if (dots.maxCoeff() <= bar) continue;
    for (int i = 0; i < kAtOnce; ++i) {
      if (dots[i] <= bar) continue;
      Candidate next = sorted.entries[first + i];
      next.dot = bar = dots[i];
      const auto hides = [&next](const Candidate& a, const Candidate& b) {
        return (b.dot - a.dot) * (next.norm - a.norm) <= (next.dot - a.dot) * (b.norm - a.norm);
      };
      while (hull.size() > 1 && hides(hull.end()[-2], hull.back())) hull.pop_back();
      hull.push_back(next);
    }
  }
  return hull;
}

std::optional<BlockCodes> CodebookSearch::operator()(const float* x) const {
  std::array<float, 256> values = {};
  std::copy_n(x, values.size(), values.begin());
  std::array<uint16_t, 32> signs = {};
  for (size_t g = 0; shifts_.size() == 1 && g < signs.size(); ++g) {
    signs[g] = TakeSigns(&values[8 * g], signs_ == Signs::kSeven);
  }
  std::vector<std::vector<Candidate>> shortlists;  // [groups, shifts]
  for (size_t i = 0; i < values.size(); i += columns_) {
    for (const SortedEntries& sorted : shifts_) shortlists.push_back(Shortlist(sorted, &values[i]));
  }

  const int groups = rules_.sub_block_size / columns_;
  const int sharing = signs_ == Signs::kShiftPerGroup ? 1 : groups;
  const auto fit_shifted = [&](int first, size_t shift, float scale, BlockCodes* block) {
    Fit fit;
    for (int g = first; g < first + sharing; ++g) {
      const Candidate best =
          std::ranges::min(shortlists[(g * shifts_.size()) + shift], {},
                           [&](const Candidate& c) { return (scale * c.norm) - (2 * c.dot); });
      fit.Add({best.dot, best.norm});
      if (block != nullptr) block->codes[g] = best.index;
      if (block != nullptr && shifts_.size() > 1) signs[g] = shift;
    }
    return fit;
  };
  std::optional<BlockCodes> found =
      SearchScales(x, rules_, [&](int s, float scale, BlockCodes* to) {
        Fit fit;
        for (int first = s * groups; first < (s + 1) * groups; first += sharing) {
          const auto error_of = [&](size_t shift) {
            return fit_shifted(first, shift, scale, nullptr).ErrorAt(scale);
          };
          fit.Add(fit_shifted(first, shifts_.size() > 1 && error_of(1) < error_of(0) ? 1 : 0, scale,
                              to));
        }
        return fit;
      });
  if (found) found->signs = signs;
  return found;
}

}  // namespace sluice::internal
