// Taking the elements of a pipeline, in a test.
#pragma once

#include <string>
#include <vector>

#include "sluice/data.h"
#include "tests/test_kit.h"

namespace sluice::testing {

using Tensors = Dataset::Tensors;
using Printed = std::vector<std::string>;

// Runs a plan until its data ends, or `most` times. Each result is printed without its dtype and
// shape, and an error, after which it stops, as its message.
inline Printed Drain(const Plan& plan, size_t most = 10'000) {
  Printed results;
  while (results.size() < most) {
    const absl::StatusOr<std::vector<Tensor>> element = plan.Run();
    if (absl::IsOutOfRange(element.status())) break;
    std::string& text = results.emplace_back(element.status().message());
    if (!element.ok()) break;
    for (const Tensor& tensor : *element) {
      const std::string whole = tensor.ToString();
      text += whole.substr(whole.find(' ') + (text.empty() ? 1 : 0));
    }
  }
  return results;
}

inline Plan PlanOf(const Session& session, const Tensors& fetches) {
  return session.Compile({.fetches = {fetches.begin(), fetches.end()}}).value();
}

inline Printed Drain(const Tensors& element, const SessionOptions& options = {}) {
  const absl::StatusOr<Session> session = Session::Create(element.front().graph(), options);
  if (!session.ok()) return {std::string(session.status().message())};
  return Drain(PlanOf(*session, element));
}

inline Output Text(const GraphBuilder& graph, const std::string& text) {
  return Const(graph, Tensor::Scalar(text));
}

// A dataset of an op that has no method, with the input's kind of element.
inline Dataset Then(const Dataset& input, const char* op, std::vector<Operand> arguments = {}) {
  arguments.insert(arguments.begin(), input.handle());
  return {AddOp(op, arguments).output(), input.dtypes(), input.shapes()};
}

// Sliding windows, each as a vector.
inline Dataset Windows(const Dataset& input, int64_t size, int64_t shift) {
  const Output windows =
      Then(input, "WindowDataset", {size, shift, 1, Tensor::Scalar(false)}).handle();
  return Dataset(windows, {DType::kVariant}, {PartialShape()})
      .Interleave([&](const Tensors& window) {
        return Dataset(window[0], input.dtypes(), input.shapes()).Batch(size);
      });
}

// A queue of int64 scalars.
inline Output QueueOf(const GraphBuilder& graph, const char* op, Attrs attrs = {}) {
  attrs.Set("component_types", std::vector{DType::kInt64});
  if (attrs.Find("shapes") == nullptr) attrs.Set("shapes", std::vector{PartialShape()});
  return graph.AddOp(op, {}, std::move(attrs)).output();
}

inline Output Dequeued(const char* op, absl::Span<const Operand> inputs) {
  return AddOp(op, inputs, {{"component_types", std::vector{DType::kInt64}}}).output();
}

}  // namespace sluice::testing
