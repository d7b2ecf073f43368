// Running sums and products.

#include <limits>

#include "ops/math/registration.h"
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
Output SumOverUses(const GradientContext& c, const Output& terms, const char* sum = "Cumsum") {
  return Apply(sum, {terms, c.input(1)},
               {{"exclusive", c.attr<bool>("exclusive")}, {"reverse", !c.attr<bool>("reverse")}});
}

Gradients CumsumGradient(const GradientContext& c) { return {SumOverUses(c, c.upstream())}; }

// As in TensorFlow, an element that is 0 gets a gradient of 0.
Gradients CumprodGradient(const GradientContext& c) {
  const Output sums = SumOverUses(c, c.upstream() * Conjugate(c.output()));
  return {Apply("DivNoNan", {sums, Conjugate(c.input(0))})};
}

// An element's gradient is the sum of upstream * exp(x - output) over its uses. To keep that from
// overflowing, the positive and the negative terms are each summed as logarithms.
Gradients LogsumexpGradient(const GradientContext& c) {
  const auto sum_of_positive = [&](const Output& dy) {
    const double none = -std::numeric_limits<double>::infinity();
    const Output terms = Select(Greater(dy, 0), Log(dy) - c.output(), none);
    return Exp(SumOverUses(c, terms, "CumulativeLogsumexp") + c.input(0));
  };
  return {sum_of_positive(c.upstream()) - sum_of_positive(-c.upstream())};
}

void AddScan(OpRegistry& ops, const char* name, const char* result, GradientFunction gradient,
             const std::string& types = "{numeric, complex}") {
  ops.Add({
      .name = name,
      .summary = absl::StrFormat("The running %s along an axis.", result),
      .inputs = {"x: T", "axis: Tidx"},
      .outputs = {"out: T"},
      .attrs = {"T: " + types, "Tidx: index = int32", "exclusive: bool = false",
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
  AddScan(ops, "CumulativeLogsumexp", "ln(sum(exp(x)))", LogsumexpGradient, "floating");
}

}  // namespace sluice::internal
