#include "session/passes/fusion/patterns.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace sluice::internal {
namespace {

// These keep a sweep linear.
constexpr int kMostExpansionSteps = 32;
constexpr size_t kMostTerms = 8;
constexpr size_t kMostOperandsNear = 12;

bool IsArithmetic(const GraphEditor& graph, int id) {
  static constexpr auto kOps = std::to_array<absl::string_view>(
      {"Add", "AddV2", "Sub", "Neg", "Mul", "RealDiv", "Square", "Pow"});
  return graph[id].control_inputs.empty() && std::ranges::count(kOps, graph.op(id)) > 0;
}

Polynomial Times(const Polynomial& a, const Polynomial& b) {
  Polynomial product;
  if (a.size() * b.size() > kMostTerms) return product;
  for (const Term& x : a) {
    for (const Term& y : b) {
      Term& term = product.emplace_back(Term{x.coefficient * y.coefficient, x.factors});
      term.factors.insert(term.factors.end(), y.factors.begin(), y.factors.end());
    }
  }
  return product;
}

Polynomial Plus(Polynomial a, const Polynomial& b) {
  if (a.empty() || b.empty()) return {};
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

Polynomial Number(double value) { return {{value, {}}}; }

class Expander {
 public:
  Expander(const GraphEditor& graph, absl::FunctionRef<bool(Endpoint)> is_factor)
      : graph_(graph), is_factor_(is_factor) {}

  // NOLINTNEXTLINE(misc-no-recursion): the steps are few.
  Polynomial Of(Endpoint at) {
    if (++steps_ > kMostExpansionSteps) return {};
    if (const std::optional<float> number = ScalarAt(graph_, at)) return Number(*number);
    if (is_factor_(at) || !IsArithmetic(graph_, at.node)) return {{1, {at}}};
    const std::string& op = graph_.op(at.node);
    const Endpoints& inputs = graph_[at.node].inputs;
    const Polynomial x = Of(inputs[0]);
    if (op == "Neg") return Times(x, Number(-1));
    if (op == "Square") return Times(x, x);
    if (op == "Mul") return Times(x, Of(inputs[1]));
    if (op == "Sub") return Plus(x, Times(Of(inputs[1]), Number(-1)));
    if (op.starts_with("Add")) return Plus(x, Of(inputs[1]));
    const float y = ScalarAt(graph_, inputs[1]).value_or(0);
    if (op == "RealDiv") return y != 0 ? Times(x, Number(1.0 / y)) : Polynomial();
    return y == 3 ? Times(Times(x, x), x) : Polynomial();
  }

 private:
  const GraphEditor& graph_;
  absl::FunctionRef<bool(Endpoint)> is_factor_;
  int steps_ = 0;
};

}  // namespace

const TypedNode* Producer(const GraphEditor& graph, Endpoint at, absl::string_view op) {
  const TypedNode& node = graph[at.node];
  return graph.op(at.node) == op && node.control_inputs.empty() ? &node : nullptr;
}

bool IsPlainFloatNode(const GraphEditor& graph, int id) {
  const TypedNode& node = graph[id];
  return node.num_outputs() == 1 && node.output_ports[0].dtype == DType::kFloat &&
         node.control_inputs.empty() && graph.dependence(id) != Dependence::kOnControlFlow &&
         node.outputs[0].shape.known();
}

std::optional<float> ScalarAt(const GraphEditor& graph, Endpoint at) {
  const Tensor* const constant = graph.constant(at);
  if (constant == nullptr || constant->dtype() != DType::kFloat || constant->size() != 1) {
    return std::nullopt;
  }
  const float value = constant->values<float>().front();
  return std::isfinite(value) ? std::optional(value) : std::nullopt;
}

Polynomial Expand(const GraphEditor& graph, Endpoint at,
                  absl::FunctionRef<bool(Endpoint)> is_factor) {
  return Expander(graph, is_factor).Of(at);
}

bool AreEqual(Polynomial a, Polynomial b) {
  for (Polynomial* terms : {&a, &b}) {
    for (Term& term : *terms) std::ranges::sort(term.factors);
    std::ranges::sort(*terms, {}, &Term::factors);
  }
  return std::ranges::equal(a, b, [](const Term& x, const Term& y) {
    return x.factors == y.factors && std::abs((x.coefficient / y.coefficient) - 1) < 3e-7;
  });
}

Endpoints OperandsNear(const GraphEditor& graph, Endpoint at) {
  Endpoints found = {at};
  for (size_t next = 0; next < found.size() && found.size() < kMostOperandsNear; ++next) {
    const int id = found[next].node;
    if (!IsArithmetic(graph, id)) continue;
    for (const Endpoint input : graph[id].inputs) {
      if (graph.constant(input) == nullptr && std::ranges::count(found, input) == 0) {
        found.push_back(input);
      }
    }
  }
  found.erase(found.begin());
  return found;
}

}  // namespace sluice::internal
