// GoogleTest helpers for testing graphs and custom ops. Link Sluice::testing.
#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <ostream>
#include <string>
#include <utility>
#include <vector>

#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>
#include <absl/types/span.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "sluice/attrs.h"
#include "sluice/graph_builder.h"
#include "sluice/session.h"
#include "sluice/status.h"
#include "sluice/tensor.h"

// Defines a test as TEST does. Its body runs on each device, with the passes on and with them off.
#define SLUICE_TEST_ON_EACH_DEVICE(suite, name)                                 \
  void suite##_##name##_Body();                                                 \
  TEST(suite, name) { ::sluice::testing::OnEachDevice(suite##_##name##_Body); } \
  void suite##_##name##_Body()

namespace sluice {

// GoogleTest finds these by their arguments. Without them it would print a dump of bytes.
template <typename T>
void PrintTo(const absl::StatusOr<T>& result, std::ostream* out) {
  *out << (result.ok() ? ::testing::PrintToString(*result) : result.status().ToString());
}
inline void PrintTo(const Output& output, std::ostream* out) { *out << output.name(); }

}  // namespace sluice

namespace sluice::testing {

// Matchers of a Status or a StatusOr.

MATCHER(IsOk, negation ? "is an error" : "is OK") {
  *result_listener << "whose status is " << internal::StatusOf(arg);
  return arg.ok();
}

MATCHER_P(IsOkAndHolds, value_matcher,
          (negation ? "is an error or holds no value that " : "holds a value that ") +
              ::testing::DescribeMatcher<const typename std::decay_t<arg_type>::value_type&>(
                  value_matcher)) {
  if (arg.ok()) return ::testing::ExplainMatchResult(value_matcher, *arg, result_listener);
  *result_listener << "whose status is " << arg.status();
  return false;
}

MATCHER_P2(StatusIs, code, message_matcher,
           (negation ? "is not " : "is ") + absl::StatusCodeToString(code) +
               " with a message that " +
               ::testing::DescribeMatcher<const std::string&>(message_matcher)) {
  const absl::Status& status = internal::StatusOf(arg);
  *result_listener << "whose status is " << status;
  return status.code() == code && ::testing::Value(std::string(status.message()), message_matcher);
}

// Matchers of a Tensor. Dtype and shape must be equal, and NaN matches NaN. A failure lists the
// first elements that differ.

// A float may be off by absolute + relative * |expected|.
struct Tolerance {
  double relative = 1e-5;
  double absolute = 1e-6;
};
::testing::Matcher<const Tensor&> TensorNear(Tensor expected, const Tolerance& tolerance = {});
::testing::Matcher<const Tensor&> TensorEq(Tensor expected);

template <Element T>
::testing::Matcher<const Tensor&> TensorNear(const Shape& shape, absl::Span<const T> values,
                                             const Tolerance& tolerance = {}) {
  return TensorNear(Tensor::Of<T>(shape, values), tolerance);
}
template <Element T>
::testing::Matcher<const Tensor&> TensorEq(const Shape& shape, absl::Span<const T> values) {
  return TensorEq(Tensor::Of<T>(shape, values));
}

// Matches the placement() of a Plan in which `node` is on a device that `device` names, in whole or
// in part: "/cpu:1", "cpu:1", "/job:localhost".
::testing::Matcher<const DeviceAssignment&> Places(Name node, std::string device);

// Inputs.

// Uniform numbers in [min, max), rounded down for an integer dtype. They differ from call to call,
// but a test gets the same ones each time that it runs, alone or among others.
Tensor Random(DType dtype, const Shape& shape, double min = -1, double max = 1);

template <Element T>
Tensor Random(const Shape& shape, double min = -1, double max = 1) {
  return Random(kDTypeOf<T>, shape, min, max);
}

// Running things.

using Feeds = std::initializer_list<std::pair<Name, Tensor>>;

// The value of `x` in a new session, after the initialisers.
absl::StatusOr<Tensor> Evaluate(const Output& x, const SessionOptions& options = {});
absl::StatusOr<Tensor> Evaluate(const Output& x, Feeds feeds, const SessionOptions& options = {});
// The values of several outputs of one graph, from a single run.
absl::StatusOr<std::vector<Tensor>> EvaluateAll(absl::Span<const Output> xs, Feeds feeds = {},
                                                const SessionOptions& options = {});

// Runs one op, with its inputs fed. Attrs that follow from them may be left out.
absl::StatusOr<std::vector<Tensor>> RunOpForAll(absl::string_view op,
                                                absl::Span<const Tensor> inputs, Attrs attrs = {},
                                                const SessionOptions& options = {});
// The same, for the first output alone.
absl::StatusOr<Tensor> RunOp(absl::string_view op, absl::Span<const Tensor> inputs,
                             Attrs attrs = {}, const SessionOptions& options = {});

// Devices.

// Calls `body` for the CPU, for a GPU if there is one, and for each of `more_devices`: once with
// the passes and once without. Meanwhile the helpers of this file run graphs that way, and a
// failure says which way it was. Nodes that the device cannot run go to the CPU.
void OnEachDevice(const std::function<void()>& body, absl::Span<Device* const> more_devices = {});
// For a test that creates its own session: `options`, changed to suit the call of OnEachDevice that
// is under way, if any.
SessionOptions TestOptions(SessionOptions options = {});

// Gradients.

// What is left at 0 follows the dtypes: 1e-6 and 1e-5 for float64, and 1e-3 and 2e-3 for float32.
struct FiniteDifferences {
  double step = 0;       // For an element of size 1 or less. It grows with larger ones.
  double tolerance = 0;  // A derivative may be off by tolerance * (1 + |derivative|).
};

// Compares the derivatives by each element of each float or complex input with finite differences,
// first with the inputs' shapes known to the graph and then without. Other inputs become constants.
using GraphFunction = std::function<Output(absl::Span<const Output> inputs)>;
::testing::AssertionResult GradientIsCorrect(const GraphFunction& function,
                                             absl::Span<const Tensor> inputs,
                                             const FiniteDifferences& differences = {});
// The same for all float and complex outputs of one op.
::testing::AssertionResult GradientIsCorrect(absl::string_view op, absl::Span<const Tensor> inputs,
                                             const Attrs& attrs = {},
                                             const FiniteDifferences& differences = {});

}  // namespace sluice::testing
