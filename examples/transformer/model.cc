#include "transformer/model.h"

#include <cmath>
#include <functional>
#include <string>

#include <sluice/layers.h>
#include <sluice/ops.h>

namespace transformer {
namespace {

using sluice::DType;
using sluice::kUnknownDim;
using sluice::Output;

class Blocks {
 public:
  Blocks(const Model& inputs, const ModelOptions& options)
      : graph_(inputs.source.graph()),
        options_(options),
        dropout_(inputs.dropout),
        time_(Gather(ShapeOf(inputs.source), 1)),
        is_real_(PaddingMask(inputs.lengths, time_)),
        positions_(PositionalEncoding(graph_, time_, options.width)) {}

  const Output& is_real() const { return is_real_; }

  Output Encode(const Output& source) const {
    const auto scope = graph_.NameScope("encoder");
    Output x = Embed(source);
    for (int layer = 0; layer < options_.layers; ++layer) {
      x = Sublayer("self", x, [&](const Output& y) { return Attend(y, y, /*causal=*/false); });
      x = Sublayer("feed_forward", x, [&](const Output& y) { return FeedForward(y); });
    }
    return Norm(x);
  }

  Output Decode(const Output& labels, const Output& memory) const {
    const auto scope = graph_.NameScope("decoder");
    // A step of zeros starts the sequence, and the last label is never seen.
    const Output padded = Pad(labels, sluice::Tensor::Of<int32_t>({3, 2}, {0, 0, 1, 0, 0, 0}));
    const Output shifted = Slice(padded, {0, 0, 0}, ShapeOf(labels));
    Output x = Embed(sluice::AddOp("EnsureShape", {shifted}, {{"shape", labels.shape()}}).output());
    for (int layer = 0; layer < options_.layers; ++layer) {
      x = Sublayer("self", x, [&](const Output& y) { return Attend(y, y, /*causal=*/true); });
      x = Sublayer("cross", x,
                   [&](const Output& y) { return Attend(y, memory, /*causal=*/false); });
      x = Sublayer("feed_forward", x, [&](const Output& y) { return FeedForward(y); });
    }
    return Linear("output", Norm(x), kValues);
  }

 private:
  Output Linear(const char* name, const Output& x, int units) const {
    return Dense(graph_.Named(name), x, units, {.seed = options_.seed});
  }
  Output Drop(const Output& x) const { return Dropout(x, dropout_, options_.seed); }
  Output Norm(const Output& x) const {
    return LayerNorm(graph_, x, {.epsilon = 1e-6, .epsilon_on_deviation = true});
  }

  Output Embed(const Output& x) const {
    return Drop(Linear("embedding", x, options_.width) * std::sqrt(options_.width) + positions_);
  }

  Output Sublayer(const char* name, const Output& x,
                  const std::function<Output(const Output&)>& function) const {
    const auto scope = graph_.NameScope(name);
    return x + Drop(function(Norm(x)));
  }

  Output Attend(const Output& x, const Output& memory, bool causal) const {
    return MultiHeadAttention(graph_, x, memory,
                              {.heads = options_.heads,
                               .causal = causal,
                               .key_mask = is_real_,
                               .dropout = dropout_,
                               .seed = options_.seed});
  }

  Output FeedForward(const Output& x) const {
    return Linear("second", Drop(Relu(Linear("first", x, options_.width))), options_.width);
  }

  sluice::GraphBuilder graph_;
  ModelOptions options_;
  Output dropout_;
  Output time_;
  Output is_real_;
  Output positions_;
};

}  // namespace

Model BuildModel(const sluice::GraphBuilder& graph, const ModelOptions& options) {
  Model model;
  model.source =
      Placeholder(graph.Named("source"), DType::kFloat, {kUnknownDim, kUnknownDim, kFeatures});
  model.labels =
      Placeholder(graph.Named("labels"), DType::kFloat, {kUnknownDim, kUnknownDim, kValues});
  model.lengths = Placeholder(graph.Named("lengths"), DType::kInt32, {kUnknownDim});
  model.dropout = graph.Named("dropout_rate")
                      .AddOp("PlaceholderWithDefault", {sluice::Tensor::Scalar(0.0F)},
                             {{"shape", sluice::PartialShape()}})
                      .output();

  const Blocks blocks(model, options);
  const Output memory = blocks.Encode(model.source);
  model.predictions = Identity(graph.Named("predictions"), blocks.Decode(model.labels, memory));
  model.loss = Identity(graph.Named("loss"), MeanSquaredError(model.predictions, model.labels,
                                                              ExpandDims(blocks.is_real(), -1)));
  return model;
}

}  // namespace transformer
