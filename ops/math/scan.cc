// Running sums and products.

#include "ops/op_kit.h"

namespace sluice::internal {
namespace {

absl::Status ScanShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const std::optional<int64_t> axis, IntegerInput(c, 1));
  if (axis && c.input(0).has_rank())
    SLUICE_RETURN_IF_ERROR(NormalizeAxis(*axis, c.input(0).rank()));
  return UnchangedShape(c);
}

// For each element, the sum of `terms` over the outputs that it went into.
Output SumOverUses(const GradientContext& c, const Output& terms) {
  return Apply("Cumsum", {terms, c.input(1)},
               {{"exclusive", c.attr<bool>("exclusive")}, {"reverse", !c.attr<bool>("reverse")}});
}

Gradients CumsumGradient(const GradientContext& c) { return {SumOverUses(c, c.upstream())}; }

// As in TensorFlow, an element that is 0 gets a gradient of 0.
Gradients CumprodGradient(const GradientContext& c) {
  const Output sums = SumOverUses(c, c.upstream() * Conjugate(c.output()));
  return {Apply("DivNoNan", {sums, Conjugate(c.input(0))})};
}

void AddScan(OpRegistry& ops, const char* name, const char* result, GradientFunction gradient) {
  ops.Add({
      .name = name,
      .summary = absl::StrFormat("The running %s along an axis.", result),
      .inputs = {"x: T", "axis: Tidx"},
      .outputs = {"out: T"},
      .attrs = {"T: {numeric, complex}", "Tidx: index = int32", "exclusive: bool = false",
                "reverse: bool = false"},
      .shape = ScanShape,
      .gradient = std::move(gradient),
      .on_host = {"axis"},
  });
}

}  // namespace

void RegisterScanOps(OpRegistry& ops) {
  AddScan(ops, "Cumsum", "sum", CumsumGradient);
  AddScan(ops, "Cumprod", "product", CumprodGradient);
}

}  // namespace sluice::internal
