// Checking gradients against finite differences.
#include <cmath>

#include "core/tensor/print.h"
#include "sluice/ops.h"
#include "sluice/testing.h"

namespace sluice::testing {
namespace {

// Central differences in float64 at this step are good to about eight digits.
constexpr double kStep = 1e-6;
constexpr double kTolerance = 1e-5;

using MultiFunction = std::function<std::vector<Output>(absl::Span<const Output>)>;

// The function's outputs under random weights, summed. A plain sum would hide a gradient that sends
// the right values to the wrong places.
class WeightedSum {
 public:
  absl::Status Build(const MultiFunction& function, absl::Span<const Tensor> inputs,
                     bool shapes_are_known) {
    std::vector<Output> arguments;
    for (const Tensor& input : inputs) {
      if (input.dtype() != DType::kDouble) {
        arguments.push_back(Const(graph_, input));
        continue;
      }
      arguments.push_back(Placeholder(graph_, input.dtype(),
                                      shapes_are_known ? input.shape() : PartialShape::Unknown()));
      positions_.push_back(std::ssize(arguments) - 1);
      xs_.push_back(arguments.back());
      feeds_.push_back(input);
    }
    std::vector<Output> ys = function(arguments);
    SLUICE_RETURN_IF_ERROR(graph_.status());
    std::erase_if(ys, [](const Output& y) { return y.dtype() != DType::kDouble; });
    if (xs_.empty() || ys.empty()) return InvalidArgument("it has no float64 input or output");

    SLUICE_ASSIGN_OR_RETURN(const Plan forward, Compile(ys));
    SLUICE_ASSIGN_OR_RETURN(const std::vector<Tensor> values, forward.Run(feeds_));
    for (size_t i = 0; i < ys.size(); ++i) {
      ys[i] = Sum(ys[i] * Random<double>(values[i].shape(), 0.5, 1.5));
    }
    sum_ = AddN(ys);
    return graph_.status();
  }

  absl::Status CheckGradients() {
    const Gradients gradients = AddGradients(sum_, xs_);
    std::vector<Output> dense(xs_.size());
    std::ranges::transform(gradients, xs_, dense.begin(), ToDense);
    SLUICE_ASSIGN_OR_RETURN(const Plan backward, Compile(dense));
    SLUICE_ASSIGN_OR_RETURN(const std::vector<Tensor> claimed, backward.Run(feeds_));
    SLUICE_ASSIGN_OR_RETURN(const Plan forward, Compile({sum_}));
    for (size_t i = 0; i < xs_.size(); ++i) {
      SLUICE_RETURN_IF_ERROR(WithContext(absl::StrFormat("input %d", positions_[i]),
                                         CheckGradient(forward, i, claimed[i])));
    }
    return absl::OkStatus();
  }

 private:
  absl::StatusOr<Plan> Compile(absl::Span<const Output> fetches) const {
    SLUICE_ASSIGN_OR_RETURN(const Session session, Session::Create(graph_, {.threads = 1}));
    return session.Compile(
        {.feeds = {xs_.begin(), xs_.end()}, .fetches = {fetches.begin(), fetches.end()}});
  }

  absl::StatusOr<double> SumWithShift(const Plan& forward, size_t feed, int64_t element,
                                      double shift) const {
    std::vector<Tensor> feeds = feeds_;
    feeds[feed].mutable_values<double>()[element] += shift;
    SLUICE_ASSIGN_OR_RETURN(const std::vector<Tensor> values, forward.Run(feeds));
    return values.front().scalar<double>();
  }

  absl::Status CheckGradient(const Plan& forward, size_t feed, const Tensor& claimed) const {
    const Shape& shape = feeds_[feed].shape();
    if (claimed.shape() != shape) {
      return InvalidArgument("it has shape %s, but its gradient has %s", shape, claimed.shape());
    }
    for (int64_t element = 0; element < claimed.size(); ++element) {
      SLUICE_ASSIGN_OR_RETURN(const double above, SumWithShift(forward, feed, element, kStep));
      SLUICE_ASSIGN_OR_RETURN(const double below, SumWithShift(forward, feed, element, -kStep));
      const double measured = (above - below) / (2 * kStep);
      const double given = claimed.values<double>()[element];
      if (std::isfinite(measured) &&
          std::abs(given - measured) <= kTolerance * (1 + std::abs(measured))) {
        continue;
      }
      return InvalidArgument("the gradient at %s is %g, but finite differences give %g",
                             internal::PositionToString(shape, element), given, measured);
    }
    return absl::OkStatus();
  }

  GraphBuilder graph_;
  // For each float64 input.
  std::vector<int64_t> positions_;
  std::vector<Output> xs_;
  std::vector<Tensor> feeds_;
  Output sum_;
};

::testing::AssertionResult Check(const MultiFunction& function, absl::Span<const Tensor> inputs) {
  for (const bool shapes_are_known : {true, false}) {
    WeightedSum sum;
    absl::Status status = sum.Build(function, inputs, shapes_are_known);
    if (status.ok()) status = sum.CheckGradients();
    if (!status.ok()) {
      return ::testing::AssertionFailure()
             << (shapes_are_known ? "" : "with unknown shapes, ") << status.message();
    }
  }
  return ::testing::AssertionSuccess();
}

}  // namespace

::testing::AssertionResult GradientIsCorrect(const GraphFunction& function,
                                             absl::Span<const Tensor> inputs) {
  return Check([&](absl::Span<const Output> xs) { return std::vector{function(xs)}; }, inputs);
}

::testing::AssertionResult GradientIsCorrect(absl::string_view op, absl::Span<const Tensor> inputs,
                                             const Attrs& attrs) {
  const auto apply = [&](absl::Span<const Output> xs) {
    return AddOp(op, std::vector<Operand>(xs.begin(), xs.end()), attrs).outputs();
  };
  return Check(apply, inputs);
}

}  // namespace sluice::testing
