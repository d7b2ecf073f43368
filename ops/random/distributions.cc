// Ops that draw from distributions whose parameters are tensors.

#include <numbers>

#include "ops/op_kit.h"
#include "ops/random/registration.h"
#include "ops/random/streams.h"

namespace sluice::internal {
namespace {

// The parameter is the last input, and the requested shape is that of the draws for each element.
absl::Status DrawsForEachShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape draws, RequestedDraws(c));
  return c.set_output(0, JoinShapes(draws, c.input(c.num_inputs() - 1)));
}

// The requested shape is that of the output, and ends with the broadcast of the last inputs.
absl::Status DrawsInAllShape(int num_parameters, ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape draws, RequestedDraws(c));
  PartialShape sets;
  for (int i = c.num_inputs() - num_parameters; i < c.num_inputs(); ++i) {
    SLUICE_ASSIGN_OR_RETURN(sets, BroadcastShapes(sets, c.input(i)));
  }
  if (draws.has_rank() && sets.has_rank() &&
      (draws.rank() < sets.rank() || !Merge(DropAxes(draws, draws.rank() - sets.rank()), sets))) {
    return InvalidArgument("shape is %s, but must end with that of the parameters, %s", draws,
                           sets);
  }
  return c.set_output(0, draws);
}

absl::Status DrawsByRowShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape draws, RequestedDraws(c));
  if (draws == PartialShape()) return InvalidArgument("shape is empty, but must have an axis");
  for (int i = 1; i < c.num_inputs(); ++i) {
    SLUICE_RETURN_IF_ERROR(c.input(i, Rank::AtMost(1)));
    if (Compatible(ElementCount(c.input(i)), 1)) continue;
    SLUICE_RETURN_IF_ERROR(InputLike(c, i, {draws.dim(0)}, "or have one element"));
  }
  return c.set_output(0, draws);
}

absl::Status MultinomialShape(ShapeContext& c) {
  SLUICE_RETURN_IF_ERROR(CheckStreamInputs(c));
  SLUICE_ASSIGN_OR_RETURN(const PartialShape logits, c.input(0, Rank::Exactly(2)));
  if (logits.dim(1) == 0) return InvalidArgument("logits has shape %s, with no class", logits);
  SLUICE_RETURN_IF_ERROR(RequireScalar(c, 1));
  SLUICE_ASSIGN_OR_RETURN(const Dim count, SizeInput(c, 1));
  return c.set_output(0, {logits.dim(0), count});
}

absl::Status IndexShuffleShape(ShapeContext& c) {
  if (const auto rounds = c.attr<int64_t>("rounds"); rounds % 2 != 0 || rounds > 1024) {
    return InvalidArgument("rounds is %d, but must be even, and at most 1024", rounds);
  }
  SLUICE_ASSIGN_OR_RETURN(const PartialShape seeds, c.input(1, Rank{1, 2}));
  if (!Compatible(seeds.dim(-1), 3)) {
    return InvalidArgument("seed has shape %s, but a seed is three numbers", seeds);
  }
  PartialShape shape = DropLastAxes(seeds, 1);
  for (const int index : {0, 2}) {
    SLUICE_ASSIGN_OR_RETURN(const PartialShape given, c.input(index, Rank::AtMost(1)));
    SLUICE_ASSIGN_OR_RETURN(shape, BroadcastShapes(shape, given));
  }
  return c.set_output(0, shape);
}

// These two hold the quantile of each draw fixed: Figurnov, Mohamed and Mnih, "Implicit
// reparameterization gradients" (2018).

Gradients GammaGradient(const GradientContext& c) {
  const Output alpha = c.input(c.num_inputs() - 1);
  Gradients gradients(c.num_inputs());
  gradients.back() =
      SumToShapeOf(c.upstream() * Apply("RandomGammaGrad", {alpha, c.output()}), alpha);
  return gradients;
}

Gradients BoundedNormalGradient(const GradientContext& c) {
  const auto standardised = [&](const Output& x) { return (x - c.input(2)) / c.input(3); };
  const Output z = standardised(c.output());
  const Output low = standardised(c.input(4));
  const Output high = standardised(c.input(5));
  // The mass beyond x, in whichever tail holds the bounds, where it keeps its digits.
  const Output side = Select(Greater(low, 0), OnesLike(low), -1) / std::numbers::sqrt2;
  const auto tail = [&](const Output& x) { return Apply("Erfc", {x * side}); };
  const Output quantile = Apply("DivNoNan", {tail(z) - tail(low), tail(high) - tail(low)});
  const auto by_bound = [&](const Output& bound, const Output& share) {
    return Apply("MulNoNan", {Exp((Square(z) - Square(bound)) / 2), share});
  };
  const Output by_low = by_bound(low, 1 - quantile);
  const Output by_high = by_bound(high, quantile);
  const Output by_deviation =
      z - Apply("MulNoNan", {low, by_low}) - Apply("MulNoNan", {high, by_high});
  Gradients gradients(2);
  for (const Output& slope : {1 - by_low - by_high, by_deviation, by_low, by_high}) {
    gradients.emplace_back(
        SumToShapeOf(c.upstream() * slope, c.input(static_cast<int>(gradients.size()))));
  }
  return gradients;
}

struct SamplerOp {
  const char* name;
  Stream stream;
  std::vector<std::string> parameters;  // The inputs after the shape.
  std::string shape_type;
  std::vector<std::string> attrs;
  ShapeFunction shape;
  GradientFunction gradient = NoGradient;
  std::string output_type = "dtype";
};

void AddSamplerOps(OpRegistry& ops, const char* summary, std::initializer_list<SamplerOp> family) {
  for (const SamplerOp& op : family) {
    OpSpec spec = {.name = op.name,
                   .summary = summary,
                   .inputs = op.parameters,
                   .outputs = {"output: " + op.output_type},
                   .attrs = op.attrs,
                   .shape = op.shape,
                   .gradient = op.gradient,
                   .on_host = {"shape"}};
    spec.inputs.insert(spec.inputs.begin(), "shape: " + op.shape_type);
    spec.attrs.push_back(op.shape_type + ": index = int32");
    AddSamplerOp(ops, op.stream, std::move(spec));
  }
}

void AddParameterizedOps(OpRegistry& ops) {
  const auto in_all = [](int count) -> ShapeFunction {
    return std::bind_front(DrawsInAllShape, count);
  };
  const std::string counts = ": {half, float, double, index}";
  const std::string whole = "dtype" + counts + " = int64";
  const std::string real = "dtype: floating";
  const std::vector<std::string> trials = {"counts: T", "probs: T"};
  const std::vector<std::string> bounded = {"means: dtype", "stddevs: dtype", "minvals: dtype",
                                            "maxvals: dtype"};
  // clang-format off
  AddSamplerOps(ops, "Gamma numbers of scale 1", {
      {"RandomGamma", Stream::kNode, {"alpha: T"}, "S", {"T: floating"}, DrawsForEachShape, GammaGradient, "T"},
      {"StatelessRandomGammaV2", Stream::kSeed, {"alpha: dtype"}, "T", {real}, in_all(1), GammaGradient},
      {"StatelessRandomGammaV3", Stream::kKey, {"alpha: dtype"}, "shape_dtype", {real}, in_all(1), GammaGradient}});
  AddSamplerOps(ops, "Poisson numbers", {
      {"RandomPoisson", Stream::kNode, {"rate: dtype"}, "S", {real}, DrawsForEachShape},
      {"RandomPoissonV2", Stream::kNode, {"rate: R"}, "S", {whole, "R" + counts + " = double"}, DrawsForEachShape},
      {"StatelessRandomPoisson", Stream::kSeed, {"lam: Rtype"}, "T", {whole, "Rtype" + counts}, in_all(1)}});
  AddSamplerOps(ops, "Binomial numbers", {
      {"StatefulRandomBinomial", Stream::kGenerator, trials, "S", {whole, "T" + counts + " = double"}, in_all(2)},
      {"StatelessRandomBinomial", Stream::kSeed, trials, "S", {whole, "T" + counts + " = double"}, in_all(2)}});
  AddSamplerOps(ops, "Normal numbers between two bounds", {
      {"ParameterizedTruncatedNormal", Stream::kNode, bounded, "T", {real}, DrawsByRowShape},
      {"StatelessParameterizedTruncatedNormal", Stream::kSeed, bounded, "S", {real}, in_all(4), BoundedNormalGradient}});
  // clang-format on
}

}  // namespace

void RegisterDistributionOps(OpRegistry& ops) {
  AddParameterizedOps(ops);
  for (const auto& [name, stream] :
       {std::pair{"Multinomial", Stream::kNode}, {"StatelessMultinomial", Stream::kSeed}}) {
    AddSamplerOp(ops, stream,
                 {.name = name,
                  .summary = "Classes drawn by the softmax of each row",
                  .inputs = {"logits: T", "num_samples: int32"},
                  .outputs = {"output: output_dtype"},
                  .attrs = {"T: numeric", "output_dtype: index = int64"},
                  .shape = MultinomialShape,
                  .on_host = {"num_samples"}},
                 /*position=*/2);
  }
  ops.Add({
      .name = "RandomIndexShuffle",
      .summary = "Where each index goes in the permutation of 0 to max_index that a seed gives.",
      .inputs = {"index: dtype", "seed: Tseed", "max_index: dtype"},
      .outputs = {"output: dtype"},
      .attrs = {"dtype: {index, uint32, uint64}", "Tseed: {index, uint32, uint64}",
                "rounds: int >= 4 = 4"},
      .shape = IndexShuffleShape,
  });
}

}  // namespace sluice::internal
