// Making inputs, and running small graphs on them.
#include <cmath>
#include <mutex>
#include <random>

#include "sluice/ops.h"
#include "sluice/testing.h"

namespace sluice::testing {
namespace {

// Starts afresh in each test, so that a test's numbers do not depend on which ran before it.
uint64_t NextSeed() {
  static std::mutex mutex;
  static const ::testing::TestInfo* last_test = nullptr;
  static uint64_t calls = 0;
  const std::scoped_lock lock(mutex);
  const ::testing::TestInfo* test = ::testing::UnitTest::GetInstance()->current_test_info();
  if (std::exchange(last_test, test) != test) calls = 0;
  return ++calls;
}

}  // namespace

Tensor Random(DType dtype, const Shape& shape, double min, double max) {
  std::mt19937_64 bits(NextSeed());
  Tensor numbers = Tensor::Allocate(DType::kDouble, shape).value_or(Tensor());
  for (double& number : numbers.mutable_values<double>()) {
    // The standard's distributions differ from one library to the next.
    number = min + ((max - min) * static_cast<double>(bits() >> 11U) * 0x1p-53);
    if (!IsFloating(dtype)) number = std::floor(number);
  }
  return numbers.Cast(dtype).value_or(Tensor());
}

absl::StatusOr<Tensor> Evaluate(const Output& x, const SessionOptions& options) {
  return Evaluate(x, Feeds(), options);
}

absl::StatusOr<Tensor> Evaluate(const Output& x, Feeds feeds, const SessionOptions& options) {
  SLUICE_ASSIGN_OR_RETURN(std::vector<Tensor> values, EvaluateAll({x}, feeds, options));
  return std::move(values.front());
}

absl::StatusOr<std::vector<Tensor>> EvaluateAll(absl::Span<const Output> xs, Feeds feeds,
                                                const SessionOptions& options) {
  if (xs.empty()) return InvalidArgument("there is no output to evaluate");
  SLUICE_ASSIGN_OR_RETURN(const Session session,
                          Session::Create(xs.front().graph(), TestOptions(options)));
  return session.Run(feeds, {xs.begin(), xs.end()});
}

absl::StatusOr<std::vector<Tensor>> RunOpForAll(absl::string_view op,
                                                absl::Span<const Tensor> inputs, Attrs attrs,
                                                const SessionOptions& options) {
  const GraphBuilder graph(Graph(), *(options.ops != nullptr ? options.ops : &GlobalOps()));
  RunSpec spec;
  std::vector<Operand> operands;
  for (const Tensor& input : inputs) {
    SLUICE_RETURN_IF_ERROR(
        WithContext(absl::StrFormat("input %d", operands.size()), input.status()));
    const Output placeholder = Placeholder(graph.Named("input"), input.dtype());
    spec.feeds.emplace_back(placeholder);
    operands.emplace_back(placeholder);
  }
  const Operation operation = graph.AddOp(op, operands, std::move(attrs));
  for (const Output& output : operation.outputs()) spec.fetches.emplace_back(output);
  spec.targets = {operation};
  SLUICE_ASSIGN_OR_RETURN(const Session session, Session::Create(graph, TestOptions(options)));
  SLUICE_ASSIGN_OR_RETURN(const Plan plan, session.Compile(spec));
  return plan.Run(inputs);
}

absl::StatusOr<Tensor> RunOp(absl::string_view op, absl::Span<const Tensor> inputs, Attrs attrs,
                             const SessionOptions& options) {
  SLUICE_ASSIGN_OR_RETURN(std::vector<Tensor> outputs,
                          RunOpForAll(op, inputs, std::move(attrs), options));
  return outputs.empty() ? Tensor() : std::move(outputs.front());
}

}  // namespace sluice::testing
