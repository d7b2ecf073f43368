// Ops that combine two tensors element by element.

#include <array>

#include "core/tensor/element_types.h"
#include "ops/math/registration.h"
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
  const char* types;
  BinaryDerivative by_x = nullptr;  // Null where it is zero.
  BinaryDerivative by_y = nullptr;
};

Output Unchanged(const Terms& t) { return t.dz; }
Output ByDividend(const Terms& t) { return t.dz / t.y; }
Output ByDivisor(const Terms& t) { return -(t.dz * t.z / t.y); }
Output ByModulus(const Terms& t) { return -t.dz * Apply("TruncateDiv", {t.x, t.y}); }
Output OneUnlessZero(const Output& x) { return Cast(Apply("NotEqual", {x, 0}), x.dtype()); }

// Zero where the base has no logarithm.
Output ByExponent(const Terms& t) {
  const Output has_logarithm = Apply(IsComplex(t.x.dtype()) ? "NotEqual" : "Greater", {t.x, 0});
  return t.dz * t.z * Log(Select(has_logarithm, t.x, 1));
}

// For the ops that take the gradient of an activation, and are linear in it.
Output ByNegativeActivation(const Terms& t) { return Select(Less(t.y, 0), t.dz * t.x, 0); }
// The result is y times the conjugate of a function of x, which has this slope.
Output ByOutput(const Terms& t, const Output& slope) { return Conjugate(t.dz * t.y) * slope; }
Output ByReciprocal(const Terms& t) { return ByOutput(t, t.x * -2); }
Output ByGradientOfReciprocal(const Terms& t) { return Apply("ReciprocalGrad", {t.x, t.dz}); }

// clang-format off
#define SLUICE_DERIVATIVE(...) [](const Terms& t) { return __VA_ARGS__; }

constexpr const char* kNumbers = "{numeric, complex}";
constexpr const char* kAnalyticTypes = "{floating, complex}";

// A tie gives the gradient of Maximum and Minimum to x.
constexpr auto kArithmeticOps = std::to_array<BinaryOp>({
    {"Add", "x + y", "{numeric, complex, string}", Unchanged, Unchanged},
    {"AddV2", "x + y", kNumbers, Unchanged, Unchanged},
    {"Sub", "x - y", kNumbers, Unchanged, SLUICE_DERIVATIVE(-t.dz)},
    {"Mul", "x * y", kNumbers, SLUICE_DERIVATIVE(t.dz * t.y), SLUICE_DERIVATIVE(t.dz * t.x)},
    {"MulNoNan", "x * y, and 0 where y is", "{floating, complex}",
     SLUICE_DERIVATIVE(Apply("MulNoNan", {t.dz, t.y})),
     SLUICE_DERIVATIVE(Apply("MulNoNan", {t.x, t.dz}))},
    {"Div", "x / y, toward zero for integers", kNumbers, ByDividend, ByDivisor},
    {"RealDiv", "x / y, toward zero for integers", kNumbers, ByDividend, ByDivisor},
    {"DivNoNan", "x / y, and 0 where y is", "{floating, complex}",
     SLUICE_DERIVATIVE(Apply("DivNoNan", {t.dz, t.y})),
     SLUICE_DERIVATIVE(-t.dz * Apply("DivNoNan", {t.z, t.y}))},
    {"FloorDiv", "x / y rounded down", "numeric"},
    {"TruncateDiv", "x / y rounded toward zero", "numeric"},
    {"FloorMod", "x modulo y, with the sign of y", "numeric",
     Unchanged, SLUICE_DERIVATIVE(-t.dz * FloorDiv(t.x, t.y))},
    {"Mod", "x modulo y, with the sign of x", "numeric", Unchanged, ByModulus},
    {"TruncateMod", "x modulo y, with the sign of x", "numeric", Unchanged, ByModulus},
    {"Pow", "x to the power y", "{signed, complex}",
     SLUICE_DERIVATIVE(t.dz * t.y * Pow(t.x, t.y - 1)), ByExponent},
    {"Maximum", "the greater of x and y", "numeric",
     SLUICE_DERIVATIVE(Select(Less(t.x, t.y), 0, t.dz)),
     SLUICE_DERIVATIVE(Select(Less(t.x, t.y), t.dz, 0))},
    {"Minimum", "the lesser of x and y", "numeric",
     SLUICE_DERIVATIVE(Select(Less(t.y, t.x), 0, t.dz)),
     SLUICE_DERIVATIVE(Select(Less(t.y, t.x), t.dz, 0))},
    {"SquaredDifference", "(x - y) squared", "numeric",
     SLUICE_DERIVATIVE(t.dz * 2 * (t.x - t.y)), SLUICE_DERIVATIVE(t.dz * 2 * (t.y - t.x))},
    {"Atan2", "the angle of the point (y, x)", "floating",
     SLUICE_DERIVATIVE(t.dz * t.y / (Square(t.x) + Square(t.y))),
     SLUICE_DERIVATIVE(-t.dz * t.x / (Square(t.x) + Square(t.y)))},
    {"Xdivy", "x / y, and 0 where x is", "floating",
     SLUICE_DERIVATIVE(t.dz * Apply("Xdivy", {OneUnlessZero(t.x), t.y})),
     SLUICE_DERIVATIVE(-t.dz * Apply("Xdivy", {t.x, Square(t.y)}))},
    {"Xlogy", "x * ln(y), and 0 where x is", "floating",
     SLUICE_DERIVATIVE(t.dz * Apply("Xlogy", {OneUnlessZero(t.x), t.y})),
     SLUICE_DERIVATIVE(t.dz * Apply("Xdivy", {t.x, t.y}))},
    {"Xlog1py", "x * ln(1 + y), and 0 where x is", "floating",
     SLUICE_DERIVATIVE(t.dz * Apply("Xlog1py", {OneUnlessZero(t.x), t.y})),
     SLUICE_DERIVATIVE(t.dz * Apply("Xdivy", {t.x, t.y + 1}))},
    {"Polygamma", "derivative number x of Digamma, at y", "floating",
     nullptr, SLUICE_DERIVATIVE(t.dz * Apply("Polygamma", {t.x + 1, t.y}))},
    {"BitwiseAnd", "x & y", "integer"},
    {"BitwiseOr", "x | y", "integer"},
    {"BitwiseXor", "x ^ y", "integer"},
    {"LeftShift", "x << y", "integer"},
    {"RightShift", "x >> y", "integer"},
});

// These take the gradient through a unary op in one pass, and do not broadcast. The last four take the
// conjugate of a complex x.
constexpr auto kBackpropOps = std::to_array<BinaryOp>({
    {"ReluGrad", "x where y is positive, and 0 elsewhere", "numeric",
     SLUICE_DERIVATIVE(Apply("ReluGrad", {t.dz, t.y}))},
    {"Relu6Grad", "x where y is between 0 and 6, and 0 elsewhere", "numeric",
     SLUICE_DERIVATIVE(Apply("Relu6Grad", {t.dz, t.y}))},
    {"EluGrad", "x times the slope of Elu where it gives y", "floating",
     SLUICE_DERIVATIVE(Apply("EluGrad", {t.dz, t.y})), ByNegativeActivation},
    {"SeluGrad", "x times the slope of Selu where it gives y", "floating",
     SLUICE_DERIVATIVE(Apply("SeluGrad", {t.dz, t.y})), ByNegativeActivation},
    {"SoftplusGrad", "x / (1 + exp(-y))", "floating",
     SLUICE_DERIVATIVE(Apply("SoftplusGrad", {t.dz, t.y})),
     SLUICE_DERIVATIVE(Apply("SigmoidGrad", {Sigmoid(t.y), t.dz * t.x}))},
    {"SiluGrad", "x times the slope of Silu at y", "floating",
     SLUICE_DERIVATIVE(Apply("SiluGrad", {t.dz, t.y})),
     SLUICE_DERIVATIVE(Apply("SigmoidGrad", {Sigmoid(t.y), t.dz * t.x}) * (2 - t.y * Tanh(t.y / 2)))},
    {"SoftsignGrad", "x / (1 + |y|) squared", "floating",
     SLUICE_DERIVATIVE(Apply("SoftsignGrad", {t.dz, t.y})),
     SLUICE_DERIVATIVE(t.dz * t.z * Sign(t.y) * -2 / (1 + Abs(t.y)))},
    {"SigmoidGrad", "y * x * (1 - x)", kAnalyticTypes,
     SLUICE_DERIVATIVE(t.dz * t.y * (1 - t.x * 2)), SLUICE_DERIVATIVE(Apply("SigmoidGrad", {t.x, t.dz}))},
    {"TanhGrad", "y * (1 - x * x)", kAnalyticTypes,
     SLUICE_DERIVATIVE(t.dz * t.y * t.x * -2), SLUICE_DERIVATIVE(Apply("TanhGrad", {t.x, t.dz}))},
    {"SqrtGrad", "y / (2 * x)", kAnalyticTypes,
     SLUICE_DERIVATIVE(ByOutput(t, -0.5 / Square(t.x))), SLUICE_DERIVATIVE(Apply("SqrtGrad", {t.x, t.dz}))},
    {"RsqrtGrad", "-y * x * x * x / 2", kAnalyticTypes,
     SLUICE_DERIVATIVE(ByOutput(t, Square(t.x) * -1.5)), SLUICE_DERIVATIVE(Apply("RsqrtGrad", {t.x, t.dz}))},
    {"ReciprocalGrad", "-y * x * x", kAnalyticTypes, ByReciprocal, ByGradientOfReciprocal},
    {"InvGrad", "-y * x * x", kAnalyticTypes, ByReciprocal, ByGradientOfReciprocal},
});

#undef SLUICE_DERIVATIVE
// clang-format on

Gradients BinaryGradient(const BinaryOp& op, const GradientContext& c) {
  const Terms terms = {.x = Conjugate(c.input(0)),
                       .y = Conjugate(c.input(1)),
                       .z = Conjugate(c.output()),
                       .dz = c.upstream()};
  Gradients gradients;
  for (const BinaryDerivative derivative : {op.by_x, op.by_y}) {
    const int input = static_cast<int>(gradients.size());
    gradients.push_back(derivative == nullptr ? Gradient() : Unbroadcast(c, input, [&] {
      return derivative(terms);
    }));
  }
  return gradients;
}

void AddBinaryOp(OpRegistry& ops, const BinaryOp& op, ShapeFunction shape) {
  ops.Add({.name = op.name,
           .summary = absl::StrFormat("For each pair of elements, %s.", op.summary),
           .inputs = {"x: T", "y: T"},
           .outputs = {"z: T"},
           .attrs = {std::string("T: ") + op.types},
           .shape = std::move(shape),
           .gradient = op.by_x == nullptr && op.by_y == nullptr
                           ? GradientFunction(NoGradient)
                           : [&op](const GradientContext& c) { return BinaryGradient(op, c); },
           .is_elementwise = true},
          {.never_aliases = true});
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
      .is_elementwise = true,
  });
}

// Operators name their nodes as TensorFlow's do.
Output Operator(const char* name, const char* op, const Operand& x, const Operand& y) {
  return GraphBuilder::Of({x, y}).Named(name).AddOp(op, {x, y}).output();
}

}  // namespace

void RegisterBinaryOps(OpRegistry& ops) {
  for (const BinaryOp& op : kArithmeticOps) AddBinaryOp(ops, op, BroadcastShape);
  for (const BinaryOp& op : kBackpropOps) AddBinaryOp(ops, op, SameShape);
  const std::vector<std::string> equality = {"T: type", "incompatible_shape_error: bool = true"};
  AddPredicate(ops, "Equal", "x == y", "T", equality, EqualityShape);
  AddPredicate(ops, "NotEqual", "x != y", "T", equality, EqualityShape);
  AddPredicate(ops, "Less", "x < y", "T", {"T: numeric"});
  AddPredicate(ops, "LessEqual", "x <= y", "T", {"T: numeric"});
  AddPredicate(ops, "Greater", "x > y", "T", {"T: numeric"});
  AddPredicate(ops, "GreaterEqual", "x >= y", "T", {"T: numeric"});
  AddPredicate(ops, "LogicalAnd", "x and y", "bool", {});
  AddPredicate(ops, "LogicalOr", "x or y", "bool", {});
  OpSpec sum = {
      .name = "AddN",
      .summary = "The sum of tensors of one shape.",
      .inputs = {"inputs: N * T"},
      .outputs = {"sum: T"},
      .attrs = {"N: int >= 1", "T: {numeric, complex, variant}"},
      .shape = SameShape,
      .gradient =
          [](const GradientContext& c) { return Gradients(c.num_inputs(), c.upstream_as_is()); },
      .is_elementwise = true,
  };
  ops.Add(sum);
  sum.name = "AccumulateNV2";
  sum.attrs = {"N: int >= 1", "T: {numeric, complex}", "shape: shape"};
  sum.shape = [](ShapeContext& c) -> absl::Status {
    SLUICE_RETURN_IF_ERROR(InputLike(c, 0, c.attr<PartialShape>("shape"), "as the attr says"));
    return SameShape(c);
  };
  sum.is_elementwise = false;
  ops.Add(std::move(sum));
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
Output Pow(const Operand& x, const Operand& y) { return Operator("pow", "Pow", x, y); }
Output Maximum(const Operand& x, const Operand& y) { return AddOp("Maximum", {x, y}).output(); }
Output Minimum(const Operand& x, const Operand& y) { return AddOp("Minimum", {x, y}).output(); }
Output Equal(const Operand& x, const Operand& y) { return AddOp("Equal", {x, y}).output(); }
Output Less(const Operand& x, const Operand& y) { return AddOp("Less", {x, y}).output(); }
Output NotEqual(const Operand& x, const Operand& y) { return AddOp("NotEqual", {x, y}).output(); }
Output LessEqual(const Operand& x, const Operand& y) { return AddOp("LessEqual", {x, y}).output(); }
Output Greater(const Operand& x, const Operand& y) { return AddOp("Greater", {x, y}).output(); }
Output GreaterEqual(const Operand& x, const Operand& y) {
  return AddOp("GreaterEqual", {x, y}).output();
}
Output LogicalAnd(const Operand& x, const Operand& y) {
  return AddOp("LogicalAnd", {x, y}).output();
}
Output LogicalOr(const Operand& x, const Operand& y) { return AddOp("LogicalOr", {x, y}).output(); }
Output LogicalNot(const Output& x) { return AddOp("LogicalNot", {x}).output(); }

Output AddN(absl::Span<const Output> terms) {
  if (terms.size() == 1) return terms.front();
  return AddOp("AddN", std::vector<Operand>(terms.begin(), terms.end())).output();
}

}  // namespace sluice
