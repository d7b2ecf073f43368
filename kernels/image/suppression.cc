// Non-maximum suppression, hard and soft.
#include <cmath>
#include <limits>
#include <queue>

#include "kernels/kernel_kit.h"
#include "kernels/via_float.h"

namespace sluice::internal {
namespace {

// The area that two boxes share, over the area that they cover. Corners may come in either order.
float OverlapRatio(const float* a, const float* b) {
  float area_a = 1;
  float area_b = 1;
  float shared = 1;
  for (const int axis : {0, 1}) {
    const auto [a_low, a_high] = std::minmax(a[axis], a[axis + 2]);
    const auto [b_low, b_high] = std::minmax(b[axis], b[axis + 2]);
    area_a *= a_high - a_low;
    area_b *= b_high - b_low;
    shared *= std::max(std::min(a_high, b_high) - std::max(a_low, b_low), 0.0F);
  }
  return area_a <= 0 || area_b <= 0 ? 0 : shared / (area_a + area_b - shared);
}

struct SuppressionRules {
  int64_t most;
  float overlap_limit;
  float score_floor;
  float softness;  // If positive, overlap lowers a score instead of dropping the box.
};

struct Picks {
  std::vector<int32_t> boxes;
  std::vector<float> scores;
};

struct CandidateBox {
  // Of equal scores, the earlier box goes first.
  friend bool operator<(const CandidateBox& a, const CandidateBox& b) {
    return std::pair(a.score, b.box) < std::pair(b.score, a.box);
  }

  float score;
  int32_t box;
  int64_t picks_seen = 0;  // Whose overlap the score already allows for.
};

// Scores only fall, so a candidate need be held against the picks only once it is the best.
Picks PickBoxes(const float* boxes, absl::Span<const float> scores, const SuppressionRules& rules) {
  std::priority_queue<CandidateBox> queue;
  for (int32_t box = 0; box < std::ssize(scores); ++box) {
    if (scores[box] > rules.score_floor) queue.push({scores[box], box});
  }
  Picks picks;
  while (!queue.empty() && std::ssize(picks.boxes) < rules.most) {
    const CandidateBox best = queue.top();
    queue.pop();
    float score = best.score;
    bool is_dropped = false;
    for (int64_t i = std::ssize(picks.boxes) - 1; i >= best.picks_seen && !is_dropped; --i) {
      const float overlap =
          OverlapRatio(boxes + (int64_t{4} * best.box), boxes + (int64_t{4} * picks.boxes[i]));
      if (rules.softness > 0) {
        score *= std::exp(-0.5F / rules.softness * overlap * overlap);
        is_dropped = std::isnan(score) || score <= rules.score_floor;
      } else {
        is_dropped = overlap > rules.overlap_limit;
      }
    }
    if (is_dropped) continue;
    if (score == best.score) {
      picks.boxes.push_back(best.box);
      picks.scores.push_back(score);
    } else {
      queue.push({score, best.box, std::ssize(picks.boxes)});
    }
  }
  return picks;
}

template <typename T>
absl::Status SetPicksOutput(KernelContext& c, int index, const std::vector<T>& picks,
                            int64_t size) {
  SLUICE_ASSIGN_OR_RETURN(Tensor padded, Tensor::Zeros(kDTypeOf<T>, {size}));
  std::ranges::copy(picks, MutableElements<T>(padded));
  return SetOutput(c, index, std::move(padded));
}

class SuppressionKernel final : public Kernel {
 public:
  explicit SuppressionKernel(const Attrs& attrs)
      : overlap_limit_(attrs.get<float>("iou_threshold")),
        is_padded_(attrs.get<bool>("pad_to_max_output_size")) {}

  absl::Status Compute(KernelContext& c) const override {
    const auto input_or = [&](int index, float otherwise) {
      return index < c.num_inputs() ? c.input(index).scalar<float>() : otherwise;
    };
    const SuppressionRules rules = {
        .most = ToInteger(c.input(2)),
        .overlap_limit = input_or(3, overlap_limit_),
        .score_floor = input_or(4, std::numeric_limits<float>::lowest()),
        .softness = input_or(5, 0)};
    if (std::isnan(rules.overlap_limit) || rules.overlap_limit < 0 || rules.overlap_limit > 1) {
      return InvalidArgument("iou_threshold is %g, but must be from 0 to 1", rules.overlap_limit);
    }
    if (std::isnan(rules.softness) || rules.softness < 0) {
      return InvalidArgument("soft_nms_sigma is %g, but must be at least 0", rules.softness);
    }
    const Picks picks = PickBoxes(Elements<float>(c.input(0)), c.input(1).values<float>(), rules);
    const auto count = static_cast<int32_t>(picks.boxes.size());
    const int64_t size = is_padded_ ? rules.most : count;
    if (c.num_outputs() > 1) c.SetOutput(c.num_outputs() - 1, Tensor::Scalar(count));
    if (c.num_outputs() > 2) SLUICE_RETURN_IF_ERROR(SetPicksOutput(c, 1, picks.scores, size));
    return SetPicksOutput(c, 0, picks.boxes, size);
  }

 private:
  float overlap_limit_;
  bool is_padded_;
};

}  // namespace

void RegisterSuppressionKernels(KernelRegistry& kernels) {
  for (const std::string version : {"", "V2", "V3", "V4", "V5"}) {
    kernels.Add("NonMaxSuppression" + version, {}, ViaFloat(FactoryOf<SuppressionKernel>()));
  }
}

}  // namespace sluice::internal
