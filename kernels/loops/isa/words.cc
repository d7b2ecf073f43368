// A step of word2vec's negative sampling, for a block of words.
#include "kernels/loops/isa/isa.h"
#include "kernels/loops/word_block.h"
#include "simd/math.h"

namespace sluice::internal::SLUICE_ISA {
namespace {

constexpr int kWordInputs = WordBlock::kInputs;
constexpr int kWordSlots = WordBlock::kPaddedInputs;
// So many targets fill a vector with their scores.
constexpr int kTargetsAtOnce = kLanes<float> > kWordSlots ? kLanes<float> / kWordSlots : 1;

[[gnu::flatten]] void ScoreWords(const WordBlock& block, float* scores) {
  const WordBlock& next = *block.next;
  for (int first = 0; first < block.num_targets; first += kTargetsAtOnce) {
    Several<const float*, kTargetsAtOnce> targets;
    Several<const float*, kTargetsAtOnce> upcoming;
    Unrolled<kTargetsAtOnce>([&](int t) {
      targets[t] = block.targets[Least(first + t, block.num_targets - 1)];
      upcoming[t] = next.targets[Least(first + t, next.num_targets - 1)];
    });
    Several<Vector<float>, kTargetsAtOnce * kWordSlots> sums = {};
    ForEachVector<float>(block.size, [&](int64_t at, const auto& lanes) {
      Several<Vector<float>, kWordInputs> inputs;
      Unrolled<kWordInputs>([&](int i) { inputs[i] = lanes.Load(block.inputs[i] + at); });
      Unrolled<kTargetsAtOnce>([&](int t) {
        __builtin_prefetch(upcoming[t] + at, /*rw=*/1, /*locality=*/2);
        const Vector<float> target = lanes.Load(targets[t] + at);
        Unrolled<kWordInputs>([&](int i) { sums[(t * kWordSlots) + i] += target * inputs[i]; });
      });
    });
    StoreLaneSums<kTargetsAtOnce * kWordSlots>(sums, scores + (first * kWordSlots));
  }
}

[[gnu::flatten]] void ScoresToWordSteps(const WordBlock& block, float* values) {
  constexpr float kSaturated = 30;
  ForEachVector<float>(int64_t{block.num_targets} * kWordSlots, [&](int64_t at, const auto& lanes) {
    const Vector<float> score = lanes.Load(values + at);
    const Vector<float> bounded = Greater()(Splat(-kSaturated), Lesser()(Splat(kSaturated), score));
    const Vector<float> expected =
        lanes.Load(&block.weight[0][0] + at) / (1 + BoundedExp(-bounded));
    lanes.Store((lanes.Load(&block.seen[0][0] + at) - expected) * block.rate, values + at);
  });
}

// A slice of the inputs stays in registers while the targets pass.
[[gnu::flatten]] void MoveWords(const WordBlock& block, const float* steps) {
  const int num_targets = block.num_targets;
  ForEachVector<float>(block.size, [&](int64_t at, const auto& lanes) {
    Several<Vector<float>, kWordInputs> inputs;
    Several<Vector<float>, kWordInputs> changes = {};
    Unrolled<kWordInputs>([&](int i) {
      inputs[i] = lanes.Load(block.inputs[i] + at);
      __builtin_prefetch(block.next->inputs[i] + at, /*rw=*/1, /*locality=*/2);
    });
    for (int t = 0; t < num_targets; ++t) {
      float* const slice = block.targets[t] + at;
      const Vector<float> target = lanes.Load(slice);
      Vector<float> moved = target;
      Unrolled<kWordInputs>([&](int i) {
        const float step = steps[(t * kWordSlots) + i];
        changes[i] += step * target;
        moved += step * inputs[i];
      });
      lanes.Store(moved, slice);
    }
    // Loading again gives a word that is an input twice both of its changes.
    Unrolled<kWordInputs>([&](int i) {
      lanes.Store(lanes.Load(block.inputs[i] + at) + changes[i], block.inputs[i] + at);
    });
  });
}

void TrainWords(const WordBlock& block) {
  alignas(kVectorBytes) Several<float, WordBlock::kMostTargets * kWordSlots> values;
  ScoreWords(block, values);
  ScoresToWordSteps(block, values);
  MoveWords(block, values);
}

}  // namespace

void ListWordLoops(LoopSink& sink) { sink.Add("NegTrain", DType::kFloat, WordLoop{TrainWords}); }

}  // namespace sluice::internal::SLUICE_ISA
