// Ops between complex numbers and their parts.

#include <array>

#include "ops/math/registration.h"
#include "ops/op_kit.h"

namespace sluice::internal {
namespace {

DType ComplexTypeFor(DType part) {
  return part == DType::kFloat ? DType::kComplex64 : DType::kComplex128;
}

DType PartTypeOf(DType complex) {
  return complex == DType::kComplex64 ? DType::kFloat : DType::kDouble;
}

Output FromParts(const Output& real, const Output& imaginary) {
  return Apply("Complex", {real, imaginary}, {{"Tout", ComplexTypeFor(real.dtype())}});
}

Output PartOf(const char* op, const Output& z) {
  return Apply(op, {z}, {{"Tout", PartTypeOf(z.dtype())}});
}

Output AsComplex(const Output& real) { return Cast(real, ComplexTypeFor(real.dtype())); }
Output AsImaginary(const Output& real) { return FromParts(ZerosLike(real), real); }

template <DType (*kOutputTypeFor)(DType)>
absl::Status SamePrecisionShape(ShapeContext& c) {
  const DType wanted = kOutputTypeFor(c.attr<DType>("T"));
  if (c.attr<DType>("Tout") == wanted) return BroadcastShape(c);
  return InvalidArgument("Tout is %s, but must be %s for a T of %s", c.attr<DType>("Tout"), wanted,
                         c.attr<DType>("T"));
}

Gradients ComplexGradient(const GradientContext& c) {
  return {Unbroadcast(c, 0, [&] { return PartOf("Real", c.upstream()); }),
          Unbroadcast(c, 1, [&] { return PartOf("Imag", c.upstream()); })};
}

struct PartOp {
  const char* name;
  const char* summary;
  Output (*derivative)(const GradientContext& c);
};

constexpr auto kPartOps = std::to_array<PartOp>({
    {"Real", "real part", [](const GradientContext& c) { return AsComplex(c.upstream()); }},
    {"Imag", "imaginary part", [](const GradientContext& c) { return AsImaginary(c.upstream()); }},
    {"ComplexAbs", "distance from 0",
     [](const GradientContext& c) {
       return AsComplex(Apply("DivNoNan", {c.upstream(), c.output()})) * c.input(0);
     }},
    {"Angle", "angle",
     [](const GradientContext& c) { return AsImaginary(c.upstream()) / Conjugate(c.input(0)); }},
});

}  // namespace

void RegisterComplexOps(OpRegistry& ops) {
  ops.Add({
      .name = "Complex",
      .summary = "Complex numbers from their parts.",
      .inputs = {"real: T", "imag: T"},
      .outputs = {"out: Tout"},
      .attrs = {"T: {float, double} = float", "Tout: complex = complex64"},
      .shape = SamePrecisionShape<ComplexTypeFor>,
      .gradient = ComplexGradient,
      .is_elementwise = true,
  });
  for (const PartOp& op : kPartOps) {
    ops.Add({
        .name = op.name,
        .summary = absl::StrFormat("The %s of each complex number.", op.summary),
        .inputs = {"input: T"},
        .outputs = {"output: Tout"},
        .attrs = {"T: complex = complex64", "Tout: {float, double} = float"},
        .shape = SamePrecisionShape<PartTypeOf>,
        .gradient = [&op](const GradientContext& c) { return Gradients{op.derivative(c)}; },
        .is_elementwise = true,
    });
  }
  ops.Add({
      .name = "Conj",
      .summary = "The conjugate of each complex number.",
      .inputs = {"input: T"},
      .outputs = {"output: T"},
      .attrs = {"T: complex = complex64"},
      .shape = UnchangedShape,
      .gradient = [](const GradientContext& c) { return Gradients{Conjugate(c.upstream())}; },
      .is_elementwise = true,
  });
}

}  // namespace sluice::internal
