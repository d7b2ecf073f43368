#pragma once

#include <random>

#include "tests/test_kit.h"

namespace sluice::testing {

// Arithmetic, shapes and variables of both kinds, with random requests, colocations and control
// edges. Each variable is read and updated in a fixed order, so the values do not depend on timing.
class RandomGraph {
 public:
  explicit RandomGraph(uint32_t seed,
                       std::vector<std::string> requests = {"/job:localhost", "/cpu:0", "/cpu:1",
                                                            "/cpu:2"})
      : bits_(seed) {
    requests.insert(requests.begin(), 3, "");
    values_ = {Placeholder(builder_.Named("x"), DType::kFloat, shape())};
    for (int i = 0; i < 40; ++i) {
      const auto after = builder_.ControlDependencies({Pick().operation()});
      // The members of a group ask for one device or for none.
      const auto request = builder_.DeviceScope(requests[bits_() % requests.size()]);
      if (bits_() % 5 == 0) {
        const auto beside = builder_.ColocateWith(Pick().operation());
        values_.push_back(AddValue());
      } else {
        values_.push_back(AddValue());
      }
    }
  }

  Graph Build() const { return builder_.Build().value(); }

  // Returns every value of the second of two steps.
  absl::StatusOr<std::vector<Tensor>> Run(const Tensor& x, const SessionOptions& options) const {
    SLUICE_ASSIGN_OR_RETURN(const Session session, Session::Create(Build(), options));
    SLUICE_ASSIGN_OR_RETURN(
        const Plan step,
        session.Compile({.feeds = {"x"}, .fetches = {values_.begin(), values_.end()}}));
    SLUICE_RETURN_IF_ERROR(step.Run({x}));
    return step.Run({x});
  }

  static Shape shape() { return {64, 64}; }

 private:
  Output Pick() { return values_[bits_() % values_.size()]; }

  Output AddValue() {
    const Output a = Pick();
    const Output b = Pick();
    switch (bits_() % 6) {
      case 0:
        return Tanh(MatMul(a, b));
      case 1:
        return Fill(builder_, ShapeOf(a), 0.25) - b;
      case 2:
        return Concat({Split(a, 2, 0)[1], Split(b, 2, 0)[0]}, 0);
      case 3:
        return SumThroughVariable(a, b);
      default:
        return Tanh(a + b);
    }
  }

  Output SumThroughVariable(const Output& a, const Output& b) {
    const Output v = builder_
                         .AddOp(bits_() % 2 == 0 ? "VariableV2" : "VarHandleOp", {},
                                {{"dtype", DType::kFloat}, {"shape", PartialShape(shape())}})
                         .output();
    const auto after_set = builder_.ControlDependencies({Assign(v, a)});
    const auto after_add = builder_.ControlDependencies({AssignAdd(v, b)});
    const auto anywhere = builder_.DeviceScope("");
    return Tanh(ReadVariable(v));
  }

  std::mt19937 bits_;
  GraphBuilder builder_;
  std::vector<Output> values_;
};

}  // namespace sluice::testing
