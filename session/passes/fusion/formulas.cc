// Activations and norms that a graph spells out in several ops.
#include <algorithm>
#include <array>
#include <numbers>

#include "core/tensor/integers.h"
#include "session/passes/fusion/patterns.h"
#include "session/passes/passes.h"

namespace sluice::internal {
namespace {

// op(x) = x * (open + gated * gate(linear * x + cubic * x^3))
struct GatedFormula {
  const char* op;
  const char* gate;
  double open;
  double gated;
  double linear;
  double cubic = 0;
};
constexpr double kRootOfHalf = std::numbers::sqrt2 / 2;
constexpr double kTanhSlope = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
constexpr auto kGatedFormulas = std::to_array<GatedFormula>({
    {"GeluErf", "Erfc", 0, 0.5, -kRootOfHalf},
    {"GeluErf", "Erf", 0.5, 0.5, kRootOfHalf},
    {"Gelu", "Tanh", 0.5, 0.5, kTanhSlope, 0.044715 * kTanhSlope},
    {"Silu", "Sigmoid", 0, 1, 1},
});

bool Follows(const GraphEditor& graph, int id, const GatedFormula& formula, Endpoint gate,
             Endpoint x) {
  const auto expands_to = [&](Endpoint at, Polynomial wanted) {
    std::erase_if(wanted, [](const Term& term) { return term.coefficient == 0; });
    return AreEqual(Expand(graph, at, [&](Endpoint factor) { return factor == x; }), wanted);
  };
  return expands_to({id, 0}, {{formula.open, {x}}, {formula.gated, {x, gate}}}) &&
         expands_to(graph[gate.node].inputs[0],
                    {{formula.linear, {x}}, {formula.cubic, {x, x, x}}});
}

bool FuseActivation(GraphEditor& graph, int id, Endpoint gate, const Endpoints& near) {
  for (const GatedFormula& formula : kGatedFormulas) {
    // A gate that a gradient needs too would be computed twice.
    if (Producer(graph, gate, formula.gate) == nullptr || !graph.sole_consumer(gate.node)) continue;
    for (const Endpoint x : near) {
      if (graph.shape(x) == graph.shape({id, 0}) && !graph.may_alias(x.node) &&
          Follows(graph, id, formula, gate, x)) {
        return graph.Replace(id, formula.op, {x}, {{"T", DType::kFloat}});
      }
    }
  }
  return false;
}

// What `at` is the mean of, along the last axis, which it keeps.
std::optional<Endpoint> RowsOfMean(const GraphEditor& graph, Endpoint at) {
  const TypedNode* const mean = Producer(graph, at, "Mean");
  if (mean == nullptr || !mean->attrs.get<bool>("keep_dims")) return std::nullopt;
  const Tensor* const axes = graph.constant(mean->inputs[1]);
  const PartialShape& rows = graph.shape(mean->inputs[0]);
  if (axes == nullptr || axes->size() != 1 || rows.rank() < 1) return std::nullopt;
  const int64_t axis = ToInteger(*axes);
  return axis == -1 || axis == rows.rank() - 1 ? std::optional(mean->inputs[0]) : std::nullopt;
}

// (x - mean) * factor * scale + offset, where factor is 1 / sqrt(the mean square of x - mean +
// epsilon). Without a mean, it is an RMS norm.
struct Norm {
  Endpoint factor;
  Endpoint x;
  float epsilon;
  std::optional<Endpoint> mean = {};
  std::optional<Endpoint> scale = {};
  std::optional<Endpoint> offset = {};
};

std::optional<Norm> NormOfFactor(const GraphEditor& graph, Endpoint factor) {
  const TypedNode* const root = Producer(graph, factor, "Rsqrt");
  if (root == nullptr) return std::nullopt;
  Polynomial sum = Expand(graph, root->inputs[0], [](Endpoint) { return false; });
  std::ranges::sort(sum, {}, &Term::factors);
  if (sum.size() != 2 || !sum[0].factors.empty() || sum[1].factors.size() != 1 ||
      sum[1].coefficient != 1) {
    return std::nullopt;
  }
  const std::optional<Endpoint> squares = RowsOfMean(graph, sum[1].factors[0]);
  if (!squares) return std::nullopt;
  const TypedNode* const square = Producer(graph, *squares, "Square");
  const TypedNode* const difference = square != nullptr
                                          ? Producer(graph, square->inputs[0], "Sub")
                                          : Producer(graph, *squares, "SquaredDifference");
  const auto epsilon = static_cast<float>(sum[0].coefficient);
  if (difference != nullptr && RowsOfMean(graph, difference->inputs[1]) == difference->inputs[0]) {
    return Norm{factor, difference->inputs[0], epsilon, difference->inputs[1]};
  }
  return square != nullptr ? std::optional(Norm{factor, square->inputs[0], epsilon}) : std::nullopt;
}

std::optional<Norm> NormEndingIn(const GraphEditor& graph, int id, Norm norm) {
  const PartialShape& shape = graph.shape(norm.x);
  if (shape != graph.shape({id, 0}) || graph.may_alias(norm.x.node)) return std::nullopt;
  const auto is_own = [&](Endpoint at) {
    return at == norm.x || at == norm.mean || at == norm.factor;
  };
  const auto is_parameter = [&](Endpoint at) {
    const std::optional<Shape> own = graph.shape(at).known();
    return own && own->rank() > 0 && own->rank() <= shape.rank() && own->dim(-1) == shape.dim(-1) &&
           own->num_elements() == shape.dim(-1) && !graph.may_alias(at.node);
  };
  // A single row has the shape of a parameter, and so has each step on the way from it.
  const bool is_one_row = is_parameter(norm.x);
  const Polynomial terms = Expand(
      graph, {id, 0}, [&](Endpoint at) { return is_own(at) || (is_parameter(at) && !is_one_row); });
  for (const Term& term : terms) {
    const auto other = std::ranges::find_if_not(term.factors, is_own);
    if (other == term.factors.end()) continue;
    if (!is_parameter(*other)) return std::nullopt;
    (term.factors.size() == 1 ? norm.offset : norm.scale) = *other;
  }
  Polynomial wanted = {{1, {norm.x, norm.factor}}};
  if (norm.mean) wanted.push_back({-1, {*norm.mean, norm.factor}});
  for (Term& term : wanted) {
    if (norm.scale) term.factors.push_back(*norm.scale);
  }
  if (norm.offset) wanted.push_back({1, {*norm.offset}});
  return AreEqual(terms, wanted) ? std::optional(norm) : std::nullopt;
}

bool FuseNorm(GraphEditor& graph, int id, Endpoint factor) {
  const std::optional<Norm> bare = NormOfFactor(graph, factor);
  const std::optional<Norm> norm = bare ? NormEndingIn(graph, id, *bare) : std::nullopt;
  if (!norm) return false;
  // The next node may add the scale or the offset.
  const std::optional<int> next = graph.sole_consumer(id);
  if (next && graph[*next].num_outputs() == 1 && NormEndingIn(graph, *next, *bare)) return false;
  const auto or_else = [&](std::optional<Endpoint> given, float neutral) {
    return given ? *given : graph.AddConstant(id, Tensor::Scalar(neutral));
  };
  return graph.Replace(id, norm->mean ? "_LayerNormMulAdd" : "RmsNormMulAdd",
                       {norm->x, or_else(norm->scale, 1), or_else(norm->offset, 0)},
                       {{"T", DType::kFloat}, {"epsilon", norm->epsilon}});
}

}  // namespace

void FuseFormulas(GraphEditor& graph, int id) {
  if (graph[id].num_inputs() != 2 || !IsPlainFloatNode(graph, id)) return;
  const Endpoints near = OperandsNear(graph, {id, 0});
  for (const Endpoint operand : near) {
    if (FuseActivation(graph, id, operand, near) || FuseNorm(graph, id, operand)) return;
  }
}

}  // namespace sluice::internal
