// Checking gradients against finite differences.
#include <cmath>

#include "core/tensor/element_types.h"
#include "core/tensor/print.h"
#include "sluice/ops.h"
#include "sluice/testing.h"

namespace sluice::testing {
namespace {

using internal::IsComplex;

// What central differences can show at the precision of a dtype.
constexpr FiniteDifferences kFine = {.step = 1e-6, .tolerance = 1e-5};
constexpr FiniteDifferences kCoarse = {.step = 1e-3, .tolerance = 2e-3};

bool IsDifferentiable(DType dtype) { return IsFloating(dtype) || IsComplex(dtype); }
bool IsFine(DType dtype) { return dtype == DType::kDouble || dtype == DType::kComplex128; }

absl::Status CheckIsMeasurable(DType dtype) {
  if (!IsFloating(dtype) || DTypeSize(dtype) >= sizeof(float)) return absl::OkStatus();
  return InvalidArgument("it is %s, which is too coarse for finite differences", dtype);
}

// A complex element is two numbers. Its gradient holds the derivatives by each.
int PartsPerElement(const Tensor& tensor) { return IsComplex(tensor.dtype()) ? 2 : 1; }

double NumberAt(const Tensor& tensor, int64_t i) {
  return IsFine(tensor.dtype()) ? static_cast<const double*>(tensor.data())[i]
                                : static_cast<const float*>(tensor.data())[i];
}

void SetNumberAt(Tensor& tensor, int64_t i, double value) {
  if (IsFine(tensor.dtype())) {
    static_cast<double*>(tensor.mutable_data())[i] = value;
  } else {
    static_cast<float*>(tensor.mutable_data())[i] = static_cast<float>(value);
  }
}

std::vector<Output> PartsAsDoubles(const Output& y) {
  if (!IsComplex(y.dtype())) return {Cast(y, DType::kDouble)};
  const Attrs attrs = {{"Tout", IsFine(y.dtype()) ? DType::kDouble : DType::kFloat}};
  return {Cast(AddOp("Real", {y}, attrs).output(), DType::kDouble),
          Cast(AddOp("Imag", {y}, attrs).output(), DType::kDouble)};
}

using MultiFunction = std::function<std::vector<Output>(absl::Span<const Output>)>;

class GradientCheck {
 public:
  explicit GradientCheck(const FiniteDifferences& chosen) : chosen_(chosen) {}

  absl::Status Run(const MultiFunction& function, absl::Span<const Tensor> inputs,
                   bool shapes_are_known) && {
    SLUICE_ASSIGN_OR_RETURN(const std::vector<Output> arguments,
                            AddArguments(inputs, shapes_are_known));
    std::vector<Output> ys = function(arguments);
    SLUICE_RETURN_IF_ERROR(graph_.status());
    std::erase_if(ys, [](const Output& y) { return !IsDifferentiable(y.dtype()); });
    if (xs_.empty() || ys.empty()) {
      return InvalidArgument("it has no floating-point input or output");
    }
    // In one sum, the rounding of a float32 output would drown the changes of a float64 one.
    std::vector<Output> fine;
    std::vector<Output> coarse;
    for (const Output& y : ys) {
      SLUICE_RETURN_IF_ERROR(WithContext("output " + y.name(), CheckIsMeasurable(y.dtype())));
      (IsFine(y.dtype()) ? fine : coarse).push_back(y);
    }
    SLUICE_RETURN_IF_ERROR(CheckOutputs(fine));
    return CheckOutputs(coarse);
  }

 private:
  absl::StatusOr<std::vector<Output>> AddArguments(absl::Span<const Tensor> inputs,
                                                   bool shapes_are_known) {
    std::vector<Output> arguments;
    for (const Tensor& input : inputs) {
      SLUICE_RETURN_IF_ERROR(
          WithContext(absl::StrFormat("input %d", arguments.size()), input.status()));
      if (!IsDifferentiable(input.dtype())) {
        arguments.push_back(Const(graph_, input));
        continue;
      }
      labels_.push_back(absl::StrFormat("input %d", arguments.size()));
      SLUICE_RETURN_IF_ERROR(WithContext(labels_.back(), CheckIsMeasurable(input.dtype())));
      arguments.push_back(Placeholder(graph_, input.dtype(),
                                      shapes_are_known ? input.shape() : PartialShape::Unknown()));
      xs_.push_back(arguments.back());
      feeds_.push_back(input);
    }
    return arguments;
  }

  absl::StatusOr<Plan> Compile(absl::Span<const Output> fetches) const {
    SLUICE_ASSIGN_OR_RETURN(const Session session,
                            Session::Create(graph_, TestOptions({.threads = 1})));
    return session.Compile(
        {.feeds = {xs_.begin(), xs_.end()}, .fetches = {fetches.begin(), fetches.end()}});
  }

  // A plain sum would hide a gradient that sends the right values to the wrong places.
  absl::StatusOr<Output> SumUnderRandomWeights(const std::vector<Output>& ys) const {
    SLUICE_ASSIGN_OR_RETURN(const Plan forward, Compile(ys));
    SLUICE_ASSIGN_OR_RETURN(const std::vector<Tensor> values, forward.Run(feeds_));
    std::vector<Output> terms;
    for (size_t i = 0; i < ys.size(); ++i) {
      for (const Output& part : PartsAsDoubles(ys[i])) {
        terms.push_back(Sum(part * Random<double>(values[i].shape(), 0.5, 1.5)));
      }
    }
    return AddN(terms);
  }

  // `ys` are all of one precision.
  absl::Status CheckOutputs(const std::vector<Output>& ys) const {
    if (ys.empty()) return absl::OkStatus();
    SLUICE_ASSIGN_OR_RETURN(const Output sum, SumUnderRandomWeights(ys));
    std::vector<Output> dense(xs_.size());
    std::ranges::transform(AddGradients(sum, xs_), xs_, dense.begin(), ToDense);
    SLUICE_ASSIGN_OR_RETURN(const Plan backward, Compile(dense));
    SLUICE_ASSIGN_OR_RETURN(const std::vector<Tensor> claimed, backward.Run(feeds_));
    SLUICE_ASSIGN_OR_RETURN(const Plan forward, Compile({sum}));
    for (size_t i = 0; i < xs_.size(); ++i) {
      const bool is_fine = IsFine(ys.front().dtype()) && IsFine(xs_[i].dtype());
      FiniteDifferences precision = is_fine ? kFine : kCoarse;
      if (chosen_.step > 0) precision.step = chosen_.step;
      if (chosen_.tolerance > 0) precision.tolerance = chosen_.tolerance;
      SLUICE_RETURN_IF_ERROR(
          WithContext(labels_[i], CheckInput(forward, i, claimed[i], precision)));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<double> MeasureSlope(const Plan& forward, size_t feed, int64_t number,
                                      double step) const {
    const double at = NumberAt(feeds_[feed], number);
    std::vector<Tensor> feeds = feeds_;
    double rise = 0;
    double run = 0;
    for (const double side : {1, -1}) {
      SetNumberAt(feeds[feed], number, at + (side * step * std::max(1.0, std::abs(at))));
      SLUICE_ASSIGN_OR_RETURN(const std::vector<Tensor> values, forward.Run(feeds));
      rise += side * values.front().scalar<double>();
      run += side * NumberAt(feeds[feed], number);  // As it was rounded.
    }
    return rise / run;
  }

  absl::Status CheckInput(const Plan& forward, size_t feed, const Tensor& claimed,
                          const FiniteDifferences& precision) const {
    const Shape& shape = feeds_[feed].shape();
    if (claimed.shape() != shape) {
      return InvalidArgument("it has shape %s, but its gradient has %s", shape, claimed.shape());
    }
    const int parts = PartsPerElement(claimed);
    for (int64_t number = 0; number < claimed.size() * parts; ++number) {
      SLUICE_ASSIGN_OR_RETURN(const double measured,
                              MeasureSlope(forward, feed, number, precision.step));
      const double given = NumberAt(claimed, number);
      if (std::isfinite(measured) &&
          std::abs(given - measured) <= precision.tolerance * (1 + std::abs(measured))) {
        continue;
      }
      return InvalidArgument("the %sgradient at %s is %g, but finite differences give %g",
                             number % parts == 1 ? "imaginary part of the " : "",
                             internal::PositionToString(shape, number / parts), given, measured);
    }
    return absl::OkStatus();
  }

  FiniteDifferences chosen_;
  GraphBuilder graph_;
  // For each input that has a gradient.
  std::vector<std::string> labels_;
  std::vector<Output> xs_;
  std::vector<Tensor> feeds_;
};

::testing::AssertionResult Check(const MultiFunction& function, absl::Span<const Tensor> inputs,
                                 const FiniteDifferences& differences) {
  for (const bool shapes_are_known : {true, false}) {
    const absl::Status status = GradientCheck(differences).Run(function, inputs, shapes_are_known);
    if (!status.ok()) {
      return ::testing::AssertionFailure()
             << (shapes_are_known ? "" : "with unknown shapes, ") << status.message();
    }
  }
  return ::testing::AssertionSuccess();
}

}  // namespace

::testing::AssertionResult GradientIsCorrect(const GraphFunction& function,
                                             absl::Span<const Tensor> inputs,
                                             const FiniteDifferences& differences) {
  return Check([&](absl::Span<const Output> xs) { return std::vector{function(xs)}; }, inputs,
               differences);
}

::testing::AssertionResult GradientIsCorrect(absl::string_view op, absl::Span<const Tensor> inputs,
                                             const Attrs& attrs,
                                             const FiniteDifferences& differences) {
  const auto apply = [&](absl::Span<const Output> xs) {
    return AddOp(op, std::vector<Operand>(xs.begin(), xs.end()), attrs).outputs();
  };
  return Check(apply, inputs, differences);
}

}  // namespace sluice::testing
