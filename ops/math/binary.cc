// Ops that combine two tensors element by element.

#include <array>

#include "ops/op_kit.h"

namespace sluice {
namespace internal {
namespace {

// The tensors of z = f(x, y), and the gradient of z.
struct Terms {
  Output x;
  Output y;
  Output z;
  Output dz;
};

// The gradient of x or of y, in the shape of z.
using BinaryDerivative = Output (*)(const Terms& t);

struct BinaryOp {
  const char* name;
  const char* summary;
  BinaryDerivative by_x;  // Null where it is zero.
  BinaryDerivative by_y;
  absl::Status (*shape)(ShapeContext&) = BroadcastShape;
};

Output Unchanged(const Terms& t) { return t.dz; }
Output ByDividend(const Terms& t) { return t.dz / t.y; }
Output ByDivisor(const Terms& t) { return -(t.dz * t.z / t.y); }

// clang-format off
#define SLUICE_DERIVATIVE(expression) [](const Terms& t) { return expression; }

// A tie gives the gradient of Maximum and Minimum to x.
constexpr auto kArithmeticOps = std::to_array<BinaryOp>({
    {"Add", "x + y", Unchanged, Unchanged},
    {"AddV2", "x + y", Unchanged, Unchanged},
    {"Sub", "x - y", Unchanged, SLUICE_DERIVATIVE(-t.dz)},
    {"Mul", "x * y", SLUICE_DERIVATIVE(t.dz * t.y), SLUICE_DERIVATIVE(t.dz * t.x)},
    {"Div", "x / y, toward zero for integers", ByDividend, ByDivisor},
    {"RealDiv", "x / y, toward zero for integers", ByDividend, ByDivisor},
    {"FloorDiv", "x / y rounded down", nullptr, nullptr},
    {"FloorMod", "x modulo y, with the sign of y",
     Unchanged, SLUICE_DERIVATIVE(-t.dz * FloorDiv(t.x, t.y))},
    {"Maximum", "the greater of x and y",
     SLUICE_DERIVATIVE(Select(Less(t.x, t.y), 0, t.dz)),
     SLUICE_DERIVATIVE(Select(Less(t.x, t.y), t.dz, 0))},
    {"Minimum", "the lesser of x and y",
     SLUICE_DERIVATIVE(Select(Less(t.y, t.x), 0, t.dz)),
     SLUICE_DERIVATIVE(Select(Less(t.y, t.x), t.dz, 0))},
    {"SquaredDifference", "(x - y) squared",
     SLUICE_DERIVATIVE(t.dz * 2 * (t.x - t.y)), SLUICE_DERIVATIVE(t.dz * 2 * (t.y - t.x))},
    {"ReluGrad", "x where y is positive, and 0 elsewhere",
     SLUICE_DERIVATIVE(Apply("ReluGrad", t.dz, t.y)), nullptr, SameShape},
    {"SigmoidGrad", "y * x * (1 - x)",
     SLUICE_DERIVATIVE(t.dz * t.y * (1 - t.x * 2)),
     SLUICE_DERIVATIVE(Apply("SigmoidGrad", t.x, t.dz)), SameShape},
    {"TanhGrad", "y * (1 - x * x)",
     SLUICE_DERIVATIVE(t.dz * t.y * t.x * -2),
     SLUICE_DERIVATIVE(Apply("TanhGrad", t.x, t.dz)), SameShape},
});

#undef SLUICE_DERIVATIVE
// clang-format on

Gradients BinaryGradient(const BinaryOp& op, const GradientContext& c) {
  const Terms terms = {.x = c.input(0), .y = c.input(1), .z = c.output(), .dz = c.upstream()};
  Gradients gradients;
  for (const BinaryDerivative derivative : {op.by_x, op.by_y}) {
    const int input = static_cast<int>(gradients.size());
    gradients.push_back(derivative == nullptr ? Gradient() : Unbroadcast(c, input, [&] {
      return derivative(terms);
    }));
  }
  return gradients;
}

absl::Status EqualityShape(ShapeContext& c) {
  if (c.attr<bool>("incompatible_shape_error")) return BroadcastShape(c);
  if (!c.input(0).known() || !c.input(1).known()) return absl::OkStatus();
  return BroadcastShape(c).ok() ? absl::OkStatus() : ScalarShape(c);
}

void AddPredicate(OpRegistry& ops, const char* name, const char* summary, const std::string& type,
                  std::vector<std::string> attrs, ShapeFunction shape = BroadcastShape) {
  ops.Add({
      .name = name,
      .summary = absl::StrFormat("For each pair of elements, whether %s.", summary),
      .inputs = {"x: " + type, "y: " + type},
      .outputs = {"z: bool"},
      .attrs = std::move(attrs),
      .shape = std::move(shape),
  });
}

// Operators name their nodes as TensorFlow's do.
Output Operator(const char* name, const char* op, const Operand& x, const Operand& y) {
  return GraphBuilder::Of({x, y}).Named(name).AddOp(op, {x, y}).output();
}

}  // namespace

void RegisterBinaryOps(OpRegistry& ops) {
  for (const BinaryOp& op : kArithmeticOps) {
    ops.Add({
        .name = op.name,
        .summary = absl::StrFormat("For each pair of elements, %s.", op.summary),
        .inputs = {"x: T", "y: T"},
        .outputs = {"z: T"},
        .attrs = {"T: numeric"},
        .shape = op.shape,
        .gradient = [&op](const GradientContext& c) { return BinaryGradient(op, c); },
    });
  }
  const std::vector<std::string> equality = {"T: type", "incompatible_shape_error: bool = true"};
  AddPredicate(ops, "Equal", "x == y", "T", equality, EqualityShape);
  AddPredicate(ops, "NotEqual", "x != y", "T", equality, EqualityShape);
  AddPredicate(ops, "Less", "x < y", "T", {"T: numeric"});
  AddPredicate(ops, "LessEqual", "x <= y", "T", {"T: numeric"});
  AddPredicate(ops, "Greater", "x > y", "T", {"T: numeric"});
  AddPredicate(ops, "GreaterEqual", "x >= y", "T", {"T: numeric"});
  AddPredicate(ops, "LogicalAnd", "x and y", "bool", {});
  AddPredicate(ops, "LogicalOr", "x or y", "bool", {});
  ops.Add({
      .name = "AddN",
      .summary = "The sum of tensors of one shape.",
      .inputs = {"inputs: N * T"},
      .outputs = {"sum: T"},
      .attrs = {"N: int >= 1", "T: {numeric, variant}"},
      .shape = SameShape,
      .gradient =
          [](const GradientContext& c) { return Gradients(c.num_inputs(), c.upstream_as_is()); },
  });
}

}  // namespace internal

using internal::Operator;

Output operator+(const Operand& x, const Operand& y) { return Operator("add", "AddV2", x, y); }
Output operator-(const Operand& x, const Operand& y) { return Operator("sub", "Sub", x, y); }
Output operator*(const Operand& x, const Operand& y) { return Operator("mul", "Mul", x, y); }
Output operator/(const Operand& x, const Operand& y) {
  return Operator("truediv", "RealDiv", x, y);
}
Output FloorDiv(const Operand& x, const Operand& y) {
  return Operator("floordiv", "FloorDiv", x, y);
}
Output FloorMod(const Operand& x, const Operand& y) { return Operator("mod", "FloorMod", x, y); }
Output Maximum(const Operand& x, const Operand& y) { return AddOp("Maximum", {x, y}).output(); }
Output Minimum(const Operand& x, const Operand& y) { return AddOp("Minimum", {x, y}).output(); }
Output Equal(const Operand& x, const Operand& y) { return AddOp("Equal", {x, y}).output(); }
Output Less(const Operand& x, const Operand& y) { return AddOp("Less", {x, y}).output(); }

Output AddN(absl::Span<const Output> terms) {
  if (terms.size() == 1) return terms.front();
  return AddOp("AddN", std::vector<Operand>(terms.begin(), terms.end())).output();
}

}  // namespace sluice
