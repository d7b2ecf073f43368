// Layers that make each row from the same row of their inputs, with no more than a matrix.
#include "importers/paddle/layer.h"

namespace sluice::internal::paddle {
namespace {

Output FullyConnected(Layer& layer) {
  std::vector<Output> terms;
  for (int i = 0; i < layer.num_inputs(); ++i) {
    const Output x = layer.Floats(i);
    terms.push_back(MatMul(x, layer.Matrix(i, WidthOf(x), layer.size())));
  }
  return SumOfTerms(terms);
}

Output AddTo(Layer& layer) {
  std::vector<Output> terms = {layer.Floats(0)};
  for (int i = 1; i < layer.num_inputs(); ++i) terms.push_back(layer.Floats(i, WidthOf(terms[0])));
  return SumOfTerms(terms);
}

Output Concatenation(Layer& layer) {
  std::vector<Output> parts(layer.num_inputs());
  for (int i = 0; i < layer.num_inputs(); ++i) parts[i] = layer.Floats(i);
  return SideBySide(parts);
}

Output SlopeIntercept(Layer& layer) {
  return layer.config().slope() * layer.Floats(0) + layer.config().intercept();
}

Output Clamp(Layer& layer) {
  const schema::ClipConfig& clip = layer.input(0).clip_conf();
  layer.Require(layer.input(0).has_clip_conf(), "its input has no clip_conf");
  layer.Require(clip.min() <= clip.max(), "min is %g, but max is only %g", clip.min(), clip.max());
  return Apply("ClipByValue", {layer.Floats(0), clip.min(), clip.max()});
}

Output ScaleRows(Layer& layer) {
  const Output weight = layer.Floats(0, 1);
  return weight * layer.Floats(1);
}

Output Interpolate(Layer& layer) {
  const Output weight = layer.Floats(0, 1);
  const Output first = layer.Floats(1);
  const Output second = layer.Floats(2, WidthOf(first));
  return weight * first + (1 - weight) * second;
}

Output DotProduct(Layer& layer) {
  const Output x = layer.Floats(0);
  return Sum(x * layer.Floats(1, WidthOf(x)), 1, {.keep_dims = true});
}

Output Repeat(Layer& layer) {
  const Output x = layer.Floats(0);
  const Dim times = layer.config().num_filters();
  layer.Require(times > 0, "num_filters is 0, but must be positive");
  if (layer.config().user_arg() != "as_col_vec") return Tile(x, {1, times});
  return Reshape(Tile(ExpandDims(x, 2), {1, 1, times}), {-1, MultiplyDims(WidthOf(x), times)});
}

}  // namespace

void AddDenseLayers(LayerTypes& types) {
  types.insert({
      {"fc", {FullyConnected, 1, LayerType::kMany}},
      {"addto", {AddTo, 1, LayerType::kMany}},
      {"concat", {Concatenation, 1, LayerType::kMany}},
      {"slope_intercept", {SlopeIntercept}},
      {"clip", {Clamp}},
      {"scaling", {ScaleRows, 2}},
      {"interpolation", {Interpolate, 3}},
      {"dot_prod", {DotProduct, 2}},
      {"featmap_expand", {Repeat}},
  });
}

}  // namespace sluice::internal::paddle
