// The kernels that read labels off the frames of a model that was trained with the CTC loss.
#include <queue>

#include <absl/container/flat_hash_map.h>

#include "core/threads/run_limits.h"
#include "kernels/alignment/frames.h"
#include "kernels/alignment/registration.h"
#include "kernels/sparse/sparse.h"

namespace sluice::internal {
namespace {

// Sets outputs to a sparse matrix with a row for each list of labels; see Sparse::SetOutputs.
absl::Status SetLabels(KernelContext& c, absl::Span<const Places> rows, int first, int step) {
  Sparse matrix = {.points = Points(2), .values = {}, .shape = {std::ssize(rows), 0}};
  Places labels;
  for (int64_t row = 0; row < std::ssize(rows); ++row) {
    for (int64_t i = 0; i < std::ssize(rows[row]); ++i) matrix.points.Add({row, i});
    labels.insert(labels.end(), rows[row].begin(), rows[row].end());
    matrix.shape[1] = std::max(matrix.shape[1], std::ssize(rows[row]));
  }
  SLUICE_ASSIGN_OR_RETURN(matrix.values, IntegerVector(DType::kInt64, labels));
  return matrix.SetOutputs(c, first, step);
}

// As in TensorFlow, the last output is minus the sum of the best scores, as they were given.
absl::Status DecodeGreedily(KernelContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const ScoredFrames frames, ScoredFrames::FromInputs(c));
  auto blank = AttrOf<int64_t>(c, "blank_index");
  if (blank < -frames.classes() || blank >= frames.classes()) {
    return InvalidArgument("blank_index is %d, but there are %d classes", blank, frames.classes());
  }
  if (blank < 0) blank += frames.classes();
  const bool merges_repeats = AttrOf<bool>(c, "merge_repeated");
  SLUICE_ASSIGN_OR_RETURN(Tensor costs, Tensor::Zeros(DType::kDouble, c.output_shape(3)));
  std::vector<Places> labels(frames.batch());
  for (int64_t sequence = 0; sequence < frames.batch(); ++sequence) {
    for (int64_t time = 0, previous = blank; time < frames.length(sequence); ++time) {
      const absl::Span<const double> frame = frames.frame(sequence, time);
      const int64_t best = std::ranges::max_element(frame) - frame.begin();
      MutableElements<double>(costs)[sequence] -= frame[best];
      const bool repeats = std::exchange(previous, best) == best;
      if (best != blank && !(merges_repeats && repeats)) labels[sequence].push_back(best);
    }
  }
  SLUICE_RETURN_IF_ERROR(SetLabels(c, labels, 0, 1));
  return SetOutput(c, 3, costs.Cast(OutputType(c, 3)));
}

// Keeps the likeliest lists of labels for the frames so far. The last class is the blank.
class BeamSearch {
 public:
  explicit BeamSearch(int64_t width) : width_(width) {}

  void Read(absl::Span<const double> frame) {
    for (const int64_t id : beam_) prefixes_[id].before = prefixes_[id].now;
    for (const int64_t id : beam_) Prolong(prefixes_[id], frame);
    for (const int64_t id : beam_) contenders_.emplace(prefixes_[id].now.total(), id);
    for (const int64_t id : beam_) Extend(id, frame);
    beam_.resize(contenders_.size());
    for (; !contenders_.empty(); contenders_.pop()) {
      beam_[contenders_.size() - 1] = contenders_.top().second;
    }
  }

  // Of the prefixes in the beam, by falling probability.
  int64_t size() const { return std::ssize(beam_); }
  double LogProbability(int64_t place) const { return prefixes_[beam_[place]].now.total(); }
  Places Labels(int64_t place) const {
    Places labels;
    for (int64_t id = beam_[place]; id != kEmpty; id = prefixes_[id].parent) {
      labels.push_back(prefixes_[id].label);
    }
    std::ranges::reverse(labels);
    return labels;
  }

 private:
  static constexpr int64_t kEmpty = 0;

  // Of the paths that spell a prefix, by what their last frame is.
  struct Chances {
    double total() const { return AddLogs(blank, label); }

    double blank = kImpossible;
    double label = kImpossible;
  };
  struct Prefix {
    // The paths that a frame of class `next` makes longer by a label.
    double ReadyFor(int64_t next) const { return next == label ? before.blank : before.total(); }

    int64_t parent = kEmpty;
    int64_t label = -1;
    Chances before = {};  // Without the frame that is being read.
    Chances now = {};
    bool is_in_beam = true;
  };

  void Prolong(Prefix& prefix, absl::Span<const double> frame) const {
    prefix.now.blank = prefix.before.total() + frame.back();
    if (prefix.label < 0) return;
    if (const Prefix& parent = prefixes_[prefix.parent]; parent.is_in_beam) {
      prefix.now.label = AddLogs(prefix.now.label, parent.ReadyFor(prefix.label));
    }
    prefix.now.label += frame[prefix.label];
  }

  bool Qualifies(double total) const {
    return total > kImpossible &&
           (std::ssize(contenders_) < width_ || total > contenders_.top().first);
  }

  void Extend(int64_t id, absl::Span<const double> frame) {
    const Prefix parent = prefixes_[id];
    const double total = parent.before.total();
    if (!Qualifies(total)) return;
    for (int64_t label = 0; label + 1 < std::ssize(frame); ++label) {
      const auto known = children_.find(std::pair(id, label));
      if (known != children_.end() && prefixes_[known->second].is_in_beam) continue;
      const double chance = (label == parent.label ? parent.before.blank : total) + frame[label];
      if (Qualifies(chance)) {
        Admit(id, label, chance);
      } else if (known != children_.end()) {
        // It was pushed out of the beam. TensorFlow then does not extend it either.
        prefixes_[known->second].before = {};
      }
    }
  }

  void Admit(int64_t parent, int64_t label, double chance) {
    if (std::ssize(contenders_) == width_) {
      prefixes_[contenders_.top().second].is_in_beam = false;
      contenders_.pop();
    }
    const auto [child, is_new] = children_.try_emplace({parent, label}, std::ssize(prefixes_));
    if (is_new) prefixes_.push_back({.parent = parent, .label = label});
    prefixes_[child->second].now = {.label = chance};
    prefixes_[child->second].is_in_beam = true;
    contenders_.emplace(chance, child->second);
  }

  using Contender = std::pair<double, int64_t>;

  int64_t width_;
  std::vector<Prefix> prefixes_ = {{.now = {.blank = 0}}};  // All that were ever in the beam.
  absl::flat_hash_map<std::pair<int64_t, int64_t>, int64_t> children_;  // By parent and label.
  Places beam_ = {kEmpty};
  // The next beam, with its least likely prefix on top.
  std::priority_queue<Contender, std::vector<Contender>, std::greater<>> contenders_;
};

absl::Status DecodeWithBeam(KernelContext& c) {
  SLUICE_ASSIGN_OR_RETURN(ScoredFrames frames, ScoredFrames::FromInputs(c));
  frames.Normalize(c);
  const auto width = AttrOf<int64_t>(c, "beam_width");
  const int paths = c.num_outputs() / 3;
  const bool merges_repeats = AttrOf<bool>(c, "merge_repeated");
  SLUICE_ASSIGN_OR_RETURN(Tensor chances, Tensor::Zeros(DType::kDouble, c.output_shape(3 * paths)));
  std::vector<Places> labels(chances.size());  // By path, and then by sequence.
  for (int64_t sequence = 0; sequence < frames.batch(); ++sequence) {
    BeamSearch search(width);
    for (int64_t time = 0; time < frames.length(sequence); ++time) {
      SLUICE_RETURN_IF_ERROR(RunLimits::Check());
      const int64_t next_size = std::min(width, MultiplyDims(search.size(), frames.classes()));
      SLUICE_RETURN_IF_ERROR(CheckRoomFor(next_size, "beams", {time + 1, 128}));
      search.Read(frames.frame(sequence, time));
    }
    if (search.size() < paths) {
      return InvalidArgument("top_paths is %d, but sequence %d has only %d", paths, sequence,
                             search.size());
    }
    for (int path = 0; path < paths; ++path) {
      Places& own = labels[(path * frames.batch()) + sequence] = search.Labels(path);
      if (merges_repeats) own.erase(std::ranges::unique(own).begin(), own.end());
      MutableElements<double>(chances)[(sequence * paths) + path] = search.LogProbability(path);
    }
  }
  for (int path = 0; path < paths; ++path) {
    const auto rows = absl::MakeSpan(labels).subspan(path * frames.batch(), frames.batch());
    SLUICE_RETURN_IF_ERROR(SetLabels(c, rows, path, paths));
  }
  return SetOutput(c, 3 * paths, chances.Cast(OutputType(c, 3 * paths)));
}

}  // namespace

void RegisterCtcDecoderKernels(KernelRegistry& kernels) {
  kernels.Add("CTCGreedyDecoder", DecodeGreedily);
  kernels.Add("CTCBeamSearchDecoder", DecodeWithBeam);
}

}  // namespace sluice::internal
