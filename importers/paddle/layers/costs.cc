// Layers that give a cost for each row.
#include <bit>
#include <numeric>

#include "importers/paddle/layer.h"

namespace sluice::internal::paddle {
namespace {

// Sums the columns, and applies the weight if there is an input at `weight`.
Output CostOfRows(Layer& layer, const Output& costs, int weight) {
  const Output sum = Sum(costs, 1, {.keep_dims = true});
  return weight < layer.num_inputs() ? sum * layer.Floats(weight, 1) : sum;
}

// For the costs of a prediction and a label, whose gradient `coeff` scales.
Output CostWithCoeff(Layer& layer, const Output& costs) {
  layer.gradient_scale = layer.config().coeff();
  return CostOfRows(layer, costs, 2);
}

// As [rows, 1].
Output ClassOfRows(Layer& layer, Dim num_classes) {
  const int index = IdLabelOf(layer.config());
  const Output ids = layer.Ids(index);
  const Output is_class = Apply("LogicalAnd", {Less(-1, ids), Less(ids, num_classes)});
  const std::string rule = absl::StrFormat("%s must be from 0 to %d",
                                           layer.input(index).input_layer_name(), num_classes - 1);
  return ExpandDims(Checked(ids, is_class, rule, {ids}), 1);
}

Output CrossEntropy(Layer& layer) {
  const Output x = layer.Floats(0);
  const Output label = ClassOfRows(layer, WidthOf(x));
  return CostWithCoeff(layer, -Log(Apply("GatherV2", {x, label, 1}, {{"batch_dims", 1}})));
}

Output BinaryCrossEntropy(Layer& layer) {
  const Output x = layer.Floats(0);
  const Output y = layer.Floats(1, WidthOf(x));
  return CostWithCoeff(layer, -(Apply("Xlogy", {y, x}) + Apply("Xlog1py", {1 - y, -x})));
}

Output Residual(Layer& layer) {
  const Output x = layer.Floats(0);
  return x - layer.Floats(1, WidthOf(x));
}

Output SquareError(Layer& layer) { return CostWithCoeff(layer, Square(Residual(layer))); }

Output HuberRegression(Layer& layer) {
  const double delta = layer.config().type() == "smooth_l1" ? 1 : layer.config().delta();
  const Output distance = Abs(Residual(layer));
  const Output near = Minimum(distance, delta);
  return CostWithCoeff(layer, near * (distance - near / 2));
}

Output HuberClassification(Layer& layer) {
  const Output x = layer.Floats(0, 1);
  const Output margin = x * (2 * Cast(ClassOfRows(layer, 2), DType::kFloat) - 1);
  return CostWithCoeff(layer, Select(Less(margin, -1), -4 * margin, Square(Relu(1 - margin))));
}

Output RankCost(Layer& layer) {
  const Output left = layer.Floats(0, 1);
  const Output margin = left - layer.Floats(1, 1);
  return CostOfRows(layer, Softplus(margin) - layer.Floats(2, 1) * margin, 3);
}

Output SumCost(Layer& layer) { return CostOfRows(layer, layer.Floats(0), 1); }

// Whether features come first, then the label, and then at most `spare` inputs.
bool CheckSampledCost(Layer& layer, int spare) {
  const int label = IdLabelOf(layer.config());
  const Dim classes = layer.config().num_classes();
  return layer.Require(label > 0 && layer.num_inputs() <= label + 1 + spare,
                       "its inputs must be features, which have parameters, and then a label") &&
         layer.Require(classes >= 2 && classes <= INT32_MAX / 2,
                       "num_classes is %d, but must be from 2 to 2^30 - 1", classes);
}

// For each row, the scores of the `picked` ones among `count` rows of weights. The rest are never
// read, and get no gradient.
Output PickedScores(Layer& layer, const Output& picked, Dim count) {
  std::vector<Output> terms;
  for (int i = 0; i < IdLabelOf(layer.config()); ++i) {
    const Output x = layer.Floats(i);
    const Output weights = Gather(layer.Matrix(i, count, WidthOf(x)), picked);
    terms.push_back(Squeeze(BatchMatMul(weights, ExpandDims(x, 2)), {2}));
  }
  if (const Output bias = layer.TakeBias(count); bias.is_valid()) {
    terms.push_back(Gather(bias, picked));
  }
  return SumOfTerms(terms);
}

// A class is a leaf of a binary tree that is numbered as a heap is, from 1.
Output HierarchicalSigmoid(Layer& layer) {
  if (!CheckSampledCost(layer, /*spare=*/0)) return {};
  const uint32_t classes = layer.config().num_classes();
  Dims powers(std::bit_width(classes - 1));
  for (size_t level = 0; level < powers.size(); ++level) powers[level] = Dim{1} << level;
  const Output path = FloorDiv(ClassOfRows(layer, classes) + classes, powers);
  const Output parent = FloorDiv(path, 2);
  // Above the root of a short path the score is 0, which costs log 2, as it does in Paddle.
  const Output scores = PickedScores(layer, Maximum(parent - 1, 0), classes - 1);
  const Output z = Select(Less(0, parent), Saturate(scores, -40, 40), 0);
  const Output bit = Cast(FloorMod(path, 2), DType::kFloat);
  return CostOfRows(layer, Softplus(z) - bit * z, layer.num_inputs());
}

// Classes of `shape`, by the config's distribution.
Output DrawClasses(Layer& layer, const Output& shape) {
  const GraphBuilder& graph = layer.graph();
  const auto& chances = layer.config().neg_sampling_dist();
  if (chances.empty()) {
    const double count = layer.config().num_classes();
    return RandomUniform(graph, shape, {.max = count, .dtype = DType::kInt32});
  }
  std::vector<double> bounds(chances.size());
  std::partial_sum(chances.begin(), chances.end(), bounds.begin());
  const double total = bounds.back();
  layer.Require(total > 0 && std::ranges::min(chances) >= 0,
                "neg_sampling_dist is not a distribution");
  for (double& bound : bounds) bound /= total;
  const Output draws = Reshape(RandomUniform(graph, shape, {.dtype = DType::kDouble}), {1, -1});
  return Reshape(Apply("UpperBound", {Tensor::Of<double>({1, chances.size()}, bounds), draws}),
                 shape);
}

Output NoiseContrast(Layer& layer) {
  const schema::LayerConfig& config = layer.config();
  const Activation act = layer.TakeActivation();
  const Dim classes = config.num_classes();
  const Dim samples = config.num_neg_samples();
  const std::vector<float> chances(config.neg_sampling_dist().begin(),
                                   config.neg_sampling_dist().end());
  if (!CheckSampledCost(layer, /*spare=*/1)) return {};
  layer.Require(samples > 0, "num_neg_samples is %d, but must be positive", samples);
  layer.Require(chances.empty() || std::ssize(chances) == classes,
                "neg_sampling_dist has %d values for %d classes", chances.size(), classes);

  const Output label = ClassOfRows(layer, classes);
  const Output negatives =
      layer.graph()
          .Named("negatives")
          .AddOp("PlaceholderWithDefault", {DrawClasses(layer, Pack({RowCountOf(label), samples}))},
                 {{"shape", PartialShape{kUnknownDim, samples}}})
          .output();
  const Output picked = Concat({label, negatives}, 1);
  const Output signal = act(PickedScores(layer, picked, classes));
  const Output chance = chances.empty()
                            ? Const(layer.graph(), Tensor::Scalar(1 / static_cast<float>(classes)))
                            : Gather(Const(layer.graph(), Tensor::Vector<float>(chances)), picked);
  const Output noise = chance * samples;
  const Output is_label = Equal(Range(layer.graph(), 0, samples + 1), 0);
  return CostOfRows(layer, Log(signal + noise) - Log(Select(is_label, signal, noise)),
                    IdLabelOf(config) + 1);
}

}  // namespace

int IdLabelOf(const schema::LayerConfig& config) {
  const std::string& type = config.type();
  if (type == "multi-class-cross-entropy" || type == "huber_classification") return 1;
  if (type != "hsigmoid" && type != "nce") return -1;
  for (int i = 0; i < config.inputs_size(); ++i) {
    if (config.inputs(i).input_parameter_name().empty()) return i;
  }
  return -1;
}

void AddCostLayers(LayerTypes& types) {
  types.insert({
      {"multi-class-cross-entropy", {CrossEntropy, 2, 3}},
      {"soft_binary_class_cross_entropy", {BinaryCrossEntropy, 2, 3}},
      {"square_error", {SquareError, 2, 3}},
      {"huber_regression", {HuberRegression, 2, 3}},
      {"smooth_l1", {HuberRegression, 2, 3}},
      {"huber_classification", {HuberClassification, 2, 3}},
      {"rank-cost", {RankCost, 3, 4}},
      {"sum_cost", {SumCost, 1, 2}},
      {"hsigmoid", {HierarchicalSigmoid, 2, LayerType::kMany}},
      {"nce", {NoiseContrast, 2, LayerType::kMany}},
  });
}

}  // namespace sluice::internal::paddle
