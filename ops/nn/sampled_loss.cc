// Losses that compare each example's true classes with a sample of the others.

#include "ops/op_kit.h"
#include "ops/random/candidates.h"

namespace sluice {
namespace {

// Each less the logarithm of how often its class is expected in a sample.
struct SampledLogits {
  Output of_true;     // [batch, num_true]
  Output of_sampled;  // [batch, num_sampled]
  int64_t num_true;
};

// What to add to the sampled logits so that those of an example's own labels vanish.
Output AccidentalHitMask(const Output& labels, int64_t num_true, const Output& sampled,
                         const Output& logits) {
  const Operation hits =
      AddOp("ComputeAccidentalHits", {labels, sampled}, {{"num_true", num_true}});
  const Output places = Pack({hits.output(0), Cast(hits.output(1), DType::kInt32)}, /*axis=*/1);
  return AddOp("SparseToDense", {places, ShapeOf(logits), Cast(hits.output(2), logits.dtype()), 0},
               {{"validate_indices", false}})
      .output();
}

SampledLogits ComputeLogits(const SampledLossArguments& a, bool remove_hits_by_default) {
  const int64_t num_true = internal::NumTrue(a.labels);
  const Output labels = Cast(a.labels, DType::kInt64);
  const Candidates candidates =
      a.candidates ? *a.candidates : LogUniformCandidateSampler(labels, a.sampler);
  const auto offsets = [&](const Output& classes, const Output& expected_count) {
    const Output biases = EmbeddingLookup(a.biases, classes);
    return biases - Log(Cast(StopGradient(expected_count), biases.dtype()));
  };

  const Output true_products = ExpandDims(a.inputs, 1) * EmbeddingLookup(a.weights, labels);
  const Output true_dots = Sum(true_products, 2);
  const Output of_true = true_dots + offsets(labels, candidates.true_expected_count);

  const Output sampled_dots =
      MatMul(a.inputs, EmbeddingLookup(a.weights, candidates.sampled), {.transpose_b = true});
  Output of_sampled = sampled_dots + offsets(candidates.sampled, candidates.sampled_expected_count);
  if (a.remove_accidental_hits.value_or(remove_hits_by_default)) {
    of_sampled = of_sampled + AccidentalHitMask(labels, num_true, candidates.sampled, of_sampled);
  }
  return {.of_true = of_true, .of_sampled = of_sampled, .num_true = num_true};
}

}  // namespace

// The logistic loss of logit x for a label z is softplus(x) - x * z. The true classes share a label
// of 1, and the sampled ones have 0.
Output NceLoss(const SampledLossArguments& arguments) {
  const auto scope = arguments.inputs.graph().NameScope("nce_loss");
  const SampledLogits logits = ComputeLogits(arguments, /*remove_hits_by_default=*/false);
  const Output of_true = Sum(Softplus(logits.of_true) - logits.of_true / logits.num_true, 1);
  return of_true + Sum(Softplus(logits.of_sampled), 1);
}

Output SampledSoftmaxLoss(const SampledLossArguments& arguments) {
  const auto scope = arguments.inputs.graph().NameScope("sampled_softmax_loss");
  const SampledLogits logits = ComputeLogits(arguments, /*remove_hits_by_default=*/true);
  const Output true_labels = OnesLike(logits.of_true) / logits.num_true;
  const Output labels = Concat({true_labels, ZerosLike(logits.of_sampled)}, 1);
  return SoftmaxCrossEntropy(Concat({logits.of_true, logits.of_sampled}, 1), StopGradient(labels));
}

}  // namespace sluice
