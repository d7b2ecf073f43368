// Non-maximum suppression, hard and soft.
#include <array>
#include <cmath>
#include <limits>
#include <queue>

#include "kernels/image/registration.h"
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
Picks PickBoxes(absl::Span<const float> scores, const SuppressionRules& rules,
                absl::FunctionRef<float(int64_t box, int64_t pick)> overlap_of) {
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
      const float overlap = overlap_of(best.box, picks.boxes[i]);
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

// The same by OverlapRatio, for boxes that lie `stride` floats apart.
absl::StatusOr<Picks> PickByArea(const float* boxes, int64_t stride, absl::Span<const float> scores,
                                 const SuppressionRules& rules) {
  if (!(rules.overlap_limit >= 0 && rules.overlap_limit <= 1)) {
    return InvalidArgument("iou_threshold is %g, but must be from 0 to 1", rules.overlap_limit);
  }
  return PickBoxes(scores, rules, [&](int64_t box, int64_t pick) {
    return OverlapRatio(boxes + (box * stride), boxes + (pick * stride));
  });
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
    if (std::isnan(rules.softness) || rules.softness < 0) {
      return InvalidArgument("soft_nms_sigma is %g, but must be at least 0", rules.softness);
    }
    SLUICE_ASSIGN_OR_RETURN(const Picks picks, PickByArea(Elements<float>(c.input(0)), 4,
                                                          c.input(1).values<float>(), rules));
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

absl::Status SuppressByGivenOverlaps(KernelContext& c) {
  const Tensor& overlaps = c.input(0);
  const SuppressionRules rules = {.most = ToInteger(c.input(2)),
                                  .overlap_limit = c.input(3).scalar<float>(),
                                  .score_floor = c.input(4).scalar<float>(),
                                  .softness = 0};
  const Picks picks = PickBoxes(c.input(1).values<float>(), rules, [&](int64_t box, int64_t pick) {
    return Elements<float>(overlaps)[(box * overlaps.dim(1)) + pick];
  });
  return SetPicksOutput(c, 0, picks.boxes, std::ssize(picks.boxes));
}

struct Detection {
  float score;
  int64_t label;
  const float* box;
};

// The picks of all classes in one image, the best first.
absl::StatusOr<std::vector<Detection>> DetectionsIn(const KernelContext& c, int64_t image) {
  const Tensor& boxes = c.input(0);
  const int64_t count = boxes.dim(1);
  const int64_t classes = c.input(1).dim(2);
  const SuppressionRules rules = {.most = ToInteger(c.input(2)),
                                  .overlap_limit = c.input(4).scalar<float>(),
                                  .score_floor = c.input(5).scalar<float>(),
                                  .softness = 0};
  const int64_t stride = 4 * boxes.dim(2);
  std::vector<Detection> detections;
  std::vector<float> scores(count);
  for (int64_t label = 0; label < classes; ++label) {
    for (int64_t i = 0; i < count; ++i) {
      scores[i] = Elements<float>(c.input(1))[(((image * count) + i) * classes) + label];
    }
    const float* const first =
        Elements<float>(boxes) + (image * count * stride) + (4 * (label % boxes.dim(2)));
    SLUICE_ASSIGN_OR_RETURN(const Picks picks, PickByArea(first, stride, scores, rules));
    for (const int64_t box : picks.boxes) {
      detections.push_back({scores[box], label, first + (box * stride)});
    }
  }
  std::ranges::sort(detections, {},
                    [](const Detection& d) { return std::tuple(-d.score, d.label, d.box); });
  return detections;
}

absl::Status SuppressInEachClass(KernelContext& c) {
  std::array<Tensor, 4> outputs;
  for (int i = 0; i < c.num_outputs(); ++i) {
    SLUICE_ASSIGN_OR_RETURN(outputs[i], Tensor::Zeros(OutputType(c, i), c.output_shape(i)));
  }
  auto& [boxes, scores, labels, counts] = outputs;
  const bool clips = AttrOf<bool>(c, "clip_boxes");
  const int64_t room = scores.dim(1);
  for (int64_t image = 0; image < counts.size() && c.input(1).size() > 0; ++image) {
    SLUICE_ASSIGN_OR_RETURN(std::vector<Detection> detections, DetectionsIn(c, image));
    detections.resize(std::min(std::ssize(detections), room));
    MutableElements<int32_t>(counts)[image] = static_cast<int32_t>(detections.size());
    for (int64_t at = image * room; const Detection& detection : detections) {
      std::transform(detection.box, detection.box + 4, MutableElements<float>(boxes) + (4 * at),
                     [&](float edge) { return clips ? std::clamp(edge, 0.0F, 1.0F) : edge; });
      MutableElements<float>(scores)[at] = detection.score;
      MutableElements<float>(labels)[at++] = static_cast<float>(detection.label);
    }
  }
  for (int i = 0; i < c.num_outputs(); ++i) c.SetOutput(i, std::move(outputs[i]));
  return absl::OkStatus();
}

}  // namespace

void RegisterSuppressionKernels(KernelRegistry& kernels) {
  kernels.Add("NonMaxSuppressionWithOverlaps", SuppressByGivenOverlaps);
  kernels.Add("CombinedNonMaxSuppression", SuppressInEachClass);
  for (const std::string version : {"", "V2", "V3", "V4", "V5"}) {
    kernels.Add("NonMaxSuppression" + version, {}, ViaFloat(FactoryOf<SuppressionKernel>()));
  }
}

}  // namespace sluice::internal
