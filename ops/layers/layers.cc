// The layers that have variables or draw random numbers.

#include "sluice/layers.h"

#include <cmath>
#include <numbers>

#include "core/builder/builder_state.h"
#include "core/words.h"
#include "ops/op_kit.h"

namespace sluice {
namespace {

using internal::Apply;

// The number of nodes so far tells each draw from every other in its graph.
int64_t OwnSeed(const GraphBuilder& graph, int64_t seed) {
  if (seed == 0) return 0;
  const uint64_t nodes = internal::BuilderState::Of(graph).graph().nodes().size();
  return static_cast<int64_t>(static_cast<uint64_t>(seed) * 0x9E3779B97F4A7C15 + nodes);
}

// The size of the last axis. If that is of no use, the graph gets an error and this is 1.
Dim FeaturesOf(const Output& x, const char* layer) {
  if (x.shape().dim(-1) > 0 && IsFloating(x.dtype())) return x.shape().dim(-1);
  x.graph().Fail(InvalidArgument("%s needs floats with a last axis of known size, but %s is %s%s",
                                 layer, internal::Quoted(x.name()), x.dtype(), x.shape()));
  return 1;
}

// Weights from the axes `from` to the axes `to`.
struct Projection {
  const char* equation;
  Dims from;
  Dims to;
  bool use_bias = true;
};

Output Project(const Output& x, const Projection& projection, int64_t seed) {
  const GraphBuilder graph = x.graph();
  const auto fans = static_cast<double>(Shape(projection.from).num_elements()) +
                    static_cast<double>(Shape(projection.to).num_elements());
  const double limit = std::sqrt(6 / fans);
  Dims dims = projection.from;
  dims.insert(dims.end(), projection.to.begin(), projection.to.end());
  const Output kernel = Variable(
      graph.Named("kernel"),
      RandomUniform(
          graph, dims,
          {.min = -limit, .max = limit, .dtype = x.dtype(), .seed = OwnSeed(graph, seed)}));
  Output product = Einsum(projection.equation, {x, kernel});
  if (!projection.use_bias) return product;
  const Output bias = Variable(graph.Named("bias"), Zeros(graph, projection.to, x.dtype()));
  return projection.to.size() == 1 && x.shape().rank() > 1 ? BiasAdd(product, bias)
                                                           : product + bias;
}

// Which scores count, broadcast to [batch, heads, queries, keys]. Not valid if all do.
Output VisibleKeys(const Output& x, const Output& memory, const AttentionOptions& options) {
  Output visible;
  if (options.key_mask.is_valid()) visible = ExpandDims(ExpandDims(options.key_mask, 1), 1);
  if (!options.causal) return visible;
  const Output earlier = CausalMask(x.graph(), Gather(ShapeOf(x), 1), Gather(ShapeOf(memory), 1));
  return visible.is_valid() ? LogicalAnd(visible, earlier) : earlier;
}

}  // namespace

Output Dense(const GraphBuilder& graph, const Output& x, Dim units, const DenseOptions& options) {
  const auto scope = graph.NameScope(graph.NameOr("dense"));
  if (units < 1) graph.Fail(InvalidArgument("Dense has %d units, but needs at least 1", units));
  return Project(x, {"...i,io->...o", {FeaturesOf(x, "Dense")}, {units}, options.use_bias},
                 options.seed);
}

Output LayerNorm(const GraphBuilder& graph, const Output& x, const LayerNormOptions& options) {
  const auto scope = graph.NameScope(graph.NameOr("layer_norm"));
  const Output zeros = Zeros(x.graph(), {FeaturesOf(x, "LayerNorm")}, x.dtype());
  const Output gain = Variable(graph.Named("gain"), OnesLike(zeros));
  const Output bias = Variable(graph.Named("bias"), zeros);
  const Output centred = x - Mean(x, -1, {.keep_dims = true});
  const Output scale =
      options.epsilon_on_deviation
          ? 1 / (StandardDeviation(x, -1, {.keep_dims = true}) + options.epsilon)
          : Rsqrt(Mean(Square(centred), -1, {.keep_dims = true}) + options.epsilon);
  return centred * scale * gain + bias;
}

Output Dropout(const Output& x, const DropoutRate& rate, int64_t seed) {
  const GraphBuilder graph = x.graph();
  if (!(rate.number >= 0) || rate.number >= 1) {
    graph.Fail(
        InvalidArgument("the dropout rate is %g, but must be from 0 to below 1", rate.number));
  }
  if (!rate.tensor.is_valid() && rate.number == 0) return x;
  const auto scope = graph.NameScope("dropout");
  const Output share = Cast(
      rate.tensor.is_valid() ? rate.tensor : Const(graph, Tensor::Scalar(rate.number)), x.dtype());
  const Output draws =
      Apply("RandomUniform", {ShapeOf(x)}, {{"dtype", x.dtype()}, {"seed", OwnSeed(graph, seed)}});
  return x * Select(Less(draws, share), 0, 1 / (1 - share));
}

Output MultiHeadAttention(const GraphBuilder& graph, const Output& x, const Output& memory,
                          const AttentionOptions& options) {
  const auto scope = graph.NameScope(graph.NameOr("attention"));
  const Dim width = FeaturesOf(x, "MultiHeadAttention");
  if (options.heads < 1 || width % options.heads != 0) {
    graph.Fail(InvalidArgument("MultiHeadAttention has %d heads, which do not divide its width, %d",
                               options.heads, width));
    return x;
  }
  const Dim depth = width / options.heads;
  const Dims heads = {options.heads, depth};
  const auto to_heads = [&](const char* name, const Output& steps) {
    const auto own_scope = graph.NameScope(name);
    return Project(steps, {"btw,whd->bthd", {FeaturesOf(steps, "MultiHeadAttention")}, heads},
                   options.seed);
  };
  const Output queries = to_heads("query", x) * (1 / std::sqrt(static_cast<double>(depth)));
  const Output keys = to_heads("key", memory);
  const Output values = to_heads("value", memory);

  Output scores = Einsum("bqhd,bkhd->bhqk", {queries, keys});
  if (const Output visible = VisibleKeys(x, memory, options); visible.is_valid()) {
    // Finite, so that a query that sees nothing does not spread NaNs.
    scores = Select(visible, scores, x.dtype() == DType::kHalf ? -6e4 : -1e30);
  }
  const Output weights = Dropout(Softmax(scores), options.dropout, options.seed);
  const Output mixed = Einsum("bhqk,bkhd->bqhd", {weights, values});
  const auto output_scope = graph.NameScope("output");
  return Project(mixed, {"bthd,hdw->btw", heads, {width}}, options.seed);
}

Output PositionalEncoding(const GraphBuilder& graph, const Operand& length, Dim width,
                          DType dtype) {
  const auto scope = graph.NameScope(graph.NameOr("positions"));
  const GraphBuilder unnamed = graph.Named("");
  std::vector<double> frequencies;
  std::vector<double> phases;
  for (Dim column = 0; column < width; ++column) {
    const auto exponent = static_cast<double>(column - column % 2) / static_cast<double>(width);
    frequencies.push_back(std::pow(10'000.0, -exponent));
    phases.push_back(column % 2 == 0 ? 0 : std::numbers::pi / 2);
  }
  const Output steps = ExpandDims(Cast(Range(unnamed, 0, length), DType::kDouble), 1);
  return Cast(Sin(steps * Tensor::Vector<double>(frequencies) + Tensor::Vector<double>(phases)),
              dtype);
}

Output StandardDeviation(const Output& x, const Operand& axes, const DeviationOptions& options) {
  const auto scope = x.graph().NameScope("deviation");
  const Output squares = Square(x - Mean(x, axes, {.keep_dims = true}));
  Output variance = Mean(squares, axes, {.keep_dims = options.keep_dims});
  if (options.bias_corrected) {
    const Output count = Cast(FloorDiv(SizeOf(x), Maximum(SizeOf(variance), 1)), x.dtype());
    variance = variance * (count / (count - 1));
  }
  // The root has no derivative at 0, and a gradient of 0 times that would still be NaN.
  const Output is_flat = Equal(variance, 0);
  return Select(is_flat, 0, Sqrt(Select(is_flat, 1, variance)));
}

}  // namespace sluice
