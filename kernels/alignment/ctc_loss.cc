// The kernel of the CTC loss, by the forward-backward algorithm.
#include "core/threads/run_limits.h"
#include "kernels/alignment/frames.h"
#include "kernels/alignment/registration.h"
#include "kernels/sparse/sparse.h"

namespace sluice::internal {
namespace {

// The states that a path through the frames goes through: the labels, with a blank around each.
class Trellis {
 public:
  Trellis(const Places& labels, int64_t blank, bool merges_repeats)
      : classes_((2 * labels.size()) + 1, blank), merges_repeats_(merges_repeats) {
    for (size_t i = 0; i < labels.size(); ++i) classes_[(2 * i) + 1] = labels[i];
  }

  int64_t size() const { return std::ssize(classes_); }
  int64_t class_of(int64_t state) const { return classes_[state]; }

  // The sum of `paths` over the states from which one step leads to `state`. The rules are the same
  // forwards, where `direction` is 1, and backwards, where it is -1.
  double Arriving(const double* paths, int64_t state, int64_t direction) const {
    const auto exists = [&](int64_t other) { return other >= 0 && other < size(); };
    const bool is_blank = state % 2 == 0;
    double sum = is_blank || merges_repeats_ ? paths[state] : kImpossible;
    if (exists(state - direction)) sum = AddLogs(sum, paths[state - direction]);
    const int64_t beyond = state - (2 * direction);
    if (!is_blank && exists(beyond) && (!merges_repeats_ || classes_[beyond] != classes_[state])) {
      sum = AddLogs(sum, paths[beyond]);
    }
    return sum;
  }

 private:
  Places classes_;
  bool merges_repeats_;
};

// Returns the loss of one sequence, and writes its part of the gradient by all the scores.
double LossOfSequence(const ScoredFrames& frames, int64_t sequence, const Trellis& trellis,
                      double* gradient) {
  const int64_t length = frames.length(sequence);
  const int64_t states = trellis.size();
  // Row t + 1 sums the paths that are in each state at time t. Before them, all are in the first.
  std::vector<double> forward((length + 1) * states, kImpossible);
  forward[0] = 0;
  for (int64_t time = 0; time < length; ++time) {
    RunLimits::ThrowIfStopped();
    for (int64_t state = 0; state < states; ++state) {
      forward[((time + 1) * states) + state] =
          trellis.Arriving(&forward[time * states], state, 1) +
          frames.frame(sequence, time)[trellis.class_of(state)];
    }
  }
  const double likelihood = trellis.Arriving(&forward[length * states], states - 1, 1);

  std::vector<double> later(states, kImpossible);
  later.back() = 0;
  std::vector<double> now(states);
  for (int64_t time = length - 1; time >= 0; --time) {
    RunLimits::ThrowIfStopped();
    const absl::Span<const double> frame = frames.frame(sequence, time);
    double* const by_score = gradient + frames.offset(sequence, time);
    for (size_t i = 0; i < frame.size(); ++i) by_score[i] = std::exp(frame[i]);
    for (int64_t state = 0; state < states && likelihood != kImpossible; ++state) {
      const double rest = trellis.Arriving(later.data(), state, -1);
      by_score[trellis.class_of(state)] -=
          std::exp(forward[((time + 1) * states) + state] + rest - likelihood);
      now[state] = rest + frame[trellis.class_of(state)];
    }
    std::swap(now, later);
  }
  return -likelihood;
}

// The labels of each sequence, as the sparse tensor in inputs 1 and 2 has them.
absl::StatusOr<std::vector<Places>> LabelsOf(const KernelContext& c, int64_t batch) {
  const Points points(c.input(1));
  SLUICE_RETURN_IF_ERROR(
      points.CheckInside({batch, std::numeric_limits<Dim>::max()}, InputName(c, 1)));
  SLUICE_RETURN_IF_ERROR(points.CheckRising(InputName(c, 1)));
  SLUICE_ASSIGN_OR_RETURN(const Indices values,
                          Indices::FromInput(c, 2, std::numeric_limits<int64_t>::max()));
  std::vector<Places> labels(batch);
  for (int64_t i = 0; i < points.size(); ++i) labels[points[i][0]].push_back(values[i]);
  return labels;
}

// A label that is the blank, or no class at all, is padding.
absl::Status DropPadding(Places& labels, int64_t blank, int64_t classes) {
  const auto is_padding = [&](int64_t label) { return label == blank || label >= classes; };
  const auto padding = std::ranges::find_if(labels, is_padding);
  if (!std::all_of(padding, labels.end(), is_padding)) {
    return InvalidArgument("a label follows %d, which is the blank or no class", *padding);
  }
  labels.erase(padding, labels.end());
  return absl::OkStatus();
}

absl::Status CtcLoss(KernelContext& c, bool has_blank_first) {
  SLUICE_ASSIGN_OR_RETURN(ScoredFrames frames, ScoredFrames::FromInputs(c));
  SLUICE_ASSIGN_OR_RETURN(std::vector<Places> labels, LabelsOf(c, frames.batch()));
  const int64_t blank = has_blank_first ? 0 : frames.classes() - 1;
  Places counted;  // The sequences that have a loss.
  for (int64_t sequence = 0; sequence < frames.batch(); ++sequence) {
    Places& own = labels[sequence];
    const int64_t length = frames.length(sequence);
    if (std::ssize(own) > length && !AttrOf<bool>(c, "ignore_longer_outputs_than_inputs")) {
      return InvalidArgument(
          "sequence %d has %d labels, but only %d frames. To skip such sequences, set "
          "ignore_longer_outputs_than_inputs.",
          sequence, own.size(), length);
    }
    if (length > 0 && std::ssize(own) <= length) counted.push_back(sequence);
    if (AttrOf<bool>(c, "preprocess_collapse_repeated")) {
      own.erase(std::ranges::unique(own).begin(), own.end());
    }
    SLUICE_RETURN_IF_ERROR(WithContext(absl::StrFormat("sequence %d", sequence),
                                       DropPadding(own, blank, frames.classes())));
    SLUICE_RETURN_IF_ERROR(CheckRoomFor(length, "frames", {std::ssize(own), 2, sizeof(double)}));
  }

  frames.Normalize(c);
  SLUICE_ASSIGN_OR_RETURN(Tensor loss, Tensor::Zeros(DType::kDouble, {frames.batch()}));
  SLUICE_ASSIGN_OR_RETURN(Tensor gradient, Tensor::Zeros(DType::kDouble, c.input(0).shape()));
  auto* const losses = MutableElements<double>(loss);
  auto* const by_score = MutableElements<double>(gradient);
  const bool merges_repeats = AttrOf<bool>(c, "ctc_merge_repeated");
  const int64_t cost = MultiplyDims(gradient.dim(0), 20 * (frames.classes() + 100));
  c.ParallelFor(std::ssize(counted), cost, [&](int64_t begin, int64_t end) {
    for (const int64_t sequence : absl::MakeSpan(counted).subspan(begin, end - begin)) {
      const Trellis trellis(labels[sequence], blank, merges_repeats);
      losses[sequence] = LossOfSequence(frames, sequence, trellis, by_score);
    }
  });
  SLUICE_RETURN_IF_ERROR(SetOutput(c, 0, loss.Cast(OutputType(c, 0))));
  return SetOutput(c, 1, gradient.Cast(OutputType(c, 1)));
}

}  // namespace

void RegisterCtcLossKernels(KernelRegistry& kernels) {
  kernels.Add("CTCLoss", [](KernelContext& c) { return CtcLoss(c, /*has_blank_first=*/false); });
  kernels.Add("CTCLossV2", [](KernelContext& c) { return CtcLoss(c, /*has_blank_first=*/true); });
}

}  // namespace sluice::internal
