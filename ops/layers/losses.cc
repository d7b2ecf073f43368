// Losses that come to one number.

#include "ops/op_kit.h"
#include "sluice/layers.h"

namespace sluice {
namespace {

// Labels of [n] would broadcast against predictions of [n, 1], and train toward nonsense.
void RequireOneShape(const char* loss, const PartialShape& predictions, const Output& labels) {
  if (Merge(predictions, labels.shape())) return;
  labels.graph().Fail(InvalidArgument("%s has labels of shape %s, but needs %s", loss,
                                      labels.shape(), predictions));
}

Output ErrorsOf(const char* loss, const Output& predictions, const Output& labels) {
  RequireOneShape(loss, predictions.shape(), labels);
  return predictions - labels;
}

}  // namespace

Output WeightedMean(const Output& losses, const Output& weights) {
  if (!weights.is_valid()) return Mean(losses);
  const Output spread = BroadcastTo(Cast(weights, losses.dtype()), ShapeOf(losses));
  const Output counted = Sum(Cast(NotEqual(spread, 0), losses.dtype()));
  return Sum(losses * spread) / Maximum(counted, 1);
}

Output MeanSquaredError(const Output& predictions, const Output& labels, const Output& weights) {
  const auto scope = predictions.graph().NameScope("mean_squared_error");
  return WeightedMean(Square(ErrorsOf("MeanSquaredError", predictions, labels)), weights);
}

Output MeanAbsoluteError(const Output& predictions, const Output& labels, const Output& weights) {
  const auto scope = predictions.graph().NameScope("mean_absolute_error");
  return WeightedMean(Abs(ErrorsOf("MeanAbsoluteError", predictions, labels)), weights);
}

Output HuberLoss(const Output& predictions, const Output& labels, double delta,
                 const Output& weights) {
  const auto scope = predictions.graph().NameScope("huber_loss");
  const Output error = Abs(ErrorsOf("HuberLoss", predictions, labels));
  const Output near = Minimum(error, delta);
  return WeightedMean(near * (error - near * 0.5), weights);
}

Output BinaryCrossEntropy(const Output& logits, const Output& labels, const Output& weights) {
  const auto scope = logits.graph().NameScope("binary_cross_entropy");
  RequireOneShape("BinaryCrossEntropy", logits.shape(), labels);
  // Unlike softplus(x) - x * label, this does not cancel for large logits.
  const Output of_true = labels * Softplus(-logits);
  return WeightedMean(of_true + (1 - labels) * Softplus(logits), weights);
}

Output CategoricalCrossEntropy(const Output& logits, const Output& labels, const Output& weights) {
  const auto scope = logits.graph().NameScope("categorical_cross_entropy");
  RequireOneShape("CategoricalCrossEntropy", internal::DropLastAxes(logits.shape(), 1), labels);
  const Output classes = Gather(ShapeOf(logits), RankOf(logits) - 1);
  const Output rows = Reshape(logits, Pack({-1, classes}));
  const Output losses = SparseSoftmaxCrossEntropy(rows, Reshape(labels, {-1}));
  return WeightedMean(Reshape(losses, ShapeOf(labels)), weights);
}

}  // namespace sluice
