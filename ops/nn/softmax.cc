// Softmax, and the cross-entropy losses on it.

#include "ops/nn/registration.h"
#include "ops/op_kit.h"

namespace sluice {
namespace internal {
namespace {

Output SumOfRows(const Output& x) { return Sum(x, -1, {.keep_dims = true}); }

// The gradient of the logits, from that of their softmax.
Output ThroughSoftmax(const Output& softmax, const Output& gradient) {
  return (gradient - SumOfRows(gradient * softmax)) * softmax;
}

absl::Status SoftmaxShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape logits, c.input(0, Rank::AtLeast(1)));
  return c.set_output(0, logits);
}

Gradients SoftmaxGradient(const GradientContext& c) {
  return {ThroughSoftmax(c.output(), c.upstream())};
}

Gradients LogSoftmaxGradient(const GradientContext& c) {
  const Output dy = c.upstream();
  return {dy - SumOfRows(dy) * Exp(c.output())};
}

absl::Status SetLossAndBackprop(ShapeContext& c, const PartialShape& logits) {
  SLUICE_RETURN_IF_ERROR(c.set_output(0, {logits.dim(0)}));
  return c.set_output(1, {logits.dim(0), logits.dim(1)});
}

absl::Status CrossEntropyShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape both, BroadcastShapes(c.input(0), c.input(1)));
  if (both.has_rank() && both.rank() != 2) {
    return InvalidArgument("features %s and labels %s must broadcast to [batch, classes]",
                           c.input(0), c.input(1));
  }
  return SetLossAndBackprop(c, both);
}

absl::Status SparseCrossEntropyShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape logits, c.input(0, Rank::Exactly(2)));
  SLUICE_ASSIGN_OR_RETURN(const PartialShape labels,
                          InputLike(c, 1, {logits.dim(0)}, "a class for each row of features"));
  return SetLossAndBackprop(c, {labels.dim(0), logits.dim(1)});
}

// The second output is softmax(logits) - labels, which is the derivative of the first. It has a
// gradient of its own when second derivatives are taken.
Output CrossEntropyByLogits(const GradientContext& c, const Output& logits) {
  Output gradient = ExpandDims(c.upstream(0), -1) * c.output(1);
  if (!c.upstream_as_is(1).exists()) return gradient;
  return gradient + ThroughSoftmax(Softmax(logits), c.upstream(1));
}

Gradients CrossEntropyGradient(const GradientContext& c) {
  const auto logits = [&] { return BroadcastTo(c.input(0), ShapeOf(c.output(1))); };
  return {Unbroadcast(c, 0, [&] { return CrossEntropyByLogits(c, logits()); }),
          Unbroadcast(c, 1, [&] {
            return -(ExpandDims(c.upstream(0), -1) * LogSoftmax(logits()) + c.upstream(1));
          })};
}

Gradients SparseCrossEntropyGradient(const GradientContext& c) {
  return {CrossEntropyByLogits(c, c.input(0))};
}

}  // namespace

void RegisterSoftmaxOps(OpRegistry& ops) {
  ops.Add({
      .name = "Softmax",
      .summary = "exp(logits), scaled to sum to 1 along the last axis.",
      .inputs = {"logits: T"},
      .outputs = {"softmax: T"},
      .attrs = {"T: floating"},
      .shape = SoftmaxShape,
      .gradient = SoftmaxGradient,
  });
  ops.Add({
      .name = "LogSoftmax",
      .summary = "The logarithm of Softmax.",
      .inputs = {"logits: T"},
      .outputs = {"logsoftmax: T"},
      .attrs = {"T: floating"},
      .shape = SoftmaxShape,
      .gradient = LogSoftmaxGradient,
  });
  ops.Add({
      .name = "SoftmaxCrossEntropyWithLogits",
      .summary = "Each row's cross entropy between labels and softmax(features), and its gradient.",
      .inputs = {"features: T", "labels: T"},
      .outputs = {"loss: T", "backprop: T"},
      .attrs = {"T: floating"},
      .shape = CrossEntropyShape,
      .gradient = CrossEntropyGradient,
  });
  ops.Add({
      .name = "SparseSoftmaxCrossEntropyWithLogits",
      .summary = "SoftmaxCrossEntropyWithLogits where each row's label is one class.",
      .inputs = {"features: T", "labels: Tlabels"},
      .outputs = {"loss: T", "backprop: T"},
      .attrs = {"T: floating", "Tlabels: index = int64"},
      .shape = SparseCrossEntropyShape,
      .gradient = SparseCrossEntropyGradient,
  });
}

}  // namespace internal

Output Softmax(const Output& logits) { return AddOp("Softmax", {logits}).output(); }
Output LogSoftmax(const Output& logits) { return AddOp("LogSoftmax", {logits}).output(); }

Output SoftmaxCrossEntropy(const Output& logits, const Output& labels) {
  return AddOp("SoftmaxCrossEntropyWithLogits", {logits, labels}).output();
}

Output SparseSoftmaxCrossEntropy(const Output& logits, const Output& labels) {
  return AddOp("SparseSoftmaxCrossEntropyWithLogits", {logits, labels}).output();
}

}  // namespace sluice
