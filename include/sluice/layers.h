// Layers and losses, composed of ordinary ops. See docs/layers.md.
//
// A layer that takes a builder adds its own variables, in the scope that the builder names:
// Dense(graph.Named("hidden"), x, 128) has "hidden/kernel" and "hidden/bias". The last axis of its
// input is the features, and its size must be known. A `seed` of 0 gives other random numbers in
// each session. Any other may be shared, since each layer draws from a stream of its own.
#pragma once

#include <cstdint>
#include <utility>

#include "sluice/graph_builder.h"
#include "sluice/ops/math.h"

namespace sluice {

// x * kernel + bias. The kernel starts uniform, in the range that Glorot and Bengio give.
struct DenseOptions {
  bool use_bias = true;
  int64_t seed = 0;
};
Output Dense(const GraphBuilder& graph, const Output& x, Dim units,
             const DenseOptions& options = {});

// gain * (x - mean) / sqrt(variance + epsilon) + bias, along the last axis.
struct LayerNormOptions {
  double epsilon = 1e-6;
  bool epsilon_on_deviation = false;  // Divides by deviation + epsilon instead.
};
Output LayerNorm(const GraphBuilder& graph, const Output& x, const LayerNormOptions& options = {});

// The share of elements to drop: a number, or a scalar, which can be fed 0 for inference.
struct DropoutRate {
  // NOLINTBEGIN(*-explicit-constructor)
  DropoutRate(double rate = 0) : number(rate) {}
  DropoutRate(Output rate) : tensor(std::move(rate)) {}
  // NOLINTEND(*-explicit-constructor)

  double number = 0;
  Output tensor;
};
// Sets elements to 0 at random, and scales the rest to keep the mean.
Output Dropout(const Output& x, const DropoutRate& rate, int64_t seed = 0);

// Each step of `x`, [batch, queries, width], takes a weighted mean of the steps of `memory`,
// [batch, keys, features]. The result has the shape of `x`.
struct AttentionOptions {
  int heads = 1;         // It must divide the width.
  bool causal = false;   // Query i sees only the keys up to i.
  Output key_mask = {};  // Bool [batch, keys], false for padding. Each query must be left a key.
  DropoutRate dropout = {};
  int64_t seed = 0;
};
Output MultiHeadAttention(const GraphBuilder& graph, const Output& x, const Output& memory,
                          const AttentionOptions& options = {});

// Bool [batch, length]: true for the first lengths[i] steps of row i.
Output PaddingMask(const Output& lengths, const Operand& length);
// Bool [queries, keys]: true on and below the diagonal.
Output CausalMask(const GraphBuilder& graph, const Operand& queries, const Operand& keys);

// [length, width]. Columns 2i and 2i + 1 are the sine and cosine of step / 10000^(2i / width).
Output PositionalEncoding(const GraphBuilder& graph, const Operand& length, Dim width,
                          DType dtype = DType::kFloat);

// Its gradient is 0 where all elements are equal.
struct DeviationOptions {
  bool keep_dims = false;
  bool bias_corrected = false;  // Divides by n - 1.
};
Output StandardDeviation(const Output& x, const Operand& axes,
                         const DeviationOptions& options = {});

// Zeros below a diagonal of the matrices in the last two axes. 1 is that above the main one.
Output UpperTriangle(const Output& x, int64_t diagonal = 0);

// The sum of losses * weights, over the number of them whose weight is not 0. The weights may be a
// bool mask, and broadcast to the losses. Without them, it is the mean.
Output WeightedMean(const Output& losses, const Output& weights = {});

// Each is the WeightedMean of a loss for each element. The first two arguments have one shape.
Output MeanSquaredError(const Output& predictions, const Output& labels,
                        const Output& weights = {});
Output MeanAbsoluteError(const Output& predictions, const Output& labels,
                         const Output& weights = {});
// Half the squared error up to an error of `delta`, and linear beyond.
Output HuberLoss(const Output& predictions, const Output& labels, double delta = 1,
                 const Output& weights = {});
Output BinaryCrossEntropy(const Output& logits, const Output& labels, const Output& weights = {});
// Logits are [..., classes], and labels the numbers of classes, [...].
Output CategoricalCrossEntropy(const Output& logits, const Output& labels,
                               const Output& weights = {});

}  // namespace sluice
