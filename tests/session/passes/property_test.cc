// Random graphs give the same values, and leave the same variables, with and without the passes.
#include <random>

#include "tests/test_kit.h"

namespace sluice::testing {
namespace {

// All its tensors are [4,4]. Each use of a variable waits for the one before, often by way of nodes
// that a pass would like to drop, so there is one right result.
class RandomProgram {
 public:
  explicit RandomProgram(int seed) : random_(seed) {
    values_ = {Placeholder(graph_.Named("x"), DType::kFloat, {kUnknownDim, 4}), Constant({4, 4})};
    variables_ = {Variable(graph_, Constant({4, 4})), ResourceVariable(graph_, Constant({4, 4})),
                  ResourceVariable(graph_, Constant({4, 4}))};
    last_effect_ = Group(graph_, {});
    for (int i = 0; i < 30; ++i) {
      const auto device = graph_.DeviceScope(Below(8) == 0 ? "/cpu:1" : "");
      values_.push_back(Below(5) == 0 ? UseVariable() : Compute());
    }
    for (const Output& variable : variables_) reads_.emplace_back(ReadVariable(variable));
  }

  // The fetches of two steps, and then the variables.
  std::vector<Tensor> Run(const Tensor& x, bool optimize) const {
    const Session session =
        Session::Create(
            graph_, {.threads = 2, .cpu_devices = 2, .soft_placement = true, .optimize = optimize})
            .value();
    std::vector<Tensor> all;
    for (int step = 0; step < 3; ++step) {
      const std::vector<Tensor> fetched =
          (step < 2 ? session.Run({{"x", x}}, {values_.end() - 3, values_.end()}, {last_effect_})
                    : session.Run({}, reads_))
              .value();
      all.insert(all.end(), fetched.begin(), fetched.end());
    }
    return all;
  }

 private:
  size_t Below(size_t limit) { return random_() % limit; }
  Output Constant(const Shape& shape) const { return Const(graph_, Random<float>(shape)); }
  // Mostly a recent one, so that there are chains to fuse.
  Output Any() {
    return values_.end()[-1 - static_cast<int>(Below(std::min(values_.size(), 1 + Below(6))))];
  }

  Output Compute() {
    const Output x = Any();
    const Output y = Any();
    switch (Below(14)) {
      case 0:
        return Tanh(MatMul(x, Constant({4, 4})));
      case 1:
        return MatMul(Transpose(Tanh(x), {1, 0}), Tanh(y));
      case 2:
        return Relu(x);
      case 3:
        return x + y;
      case 4:
        return x * Constant({4});
      case 5:
        return x - Constant(Below(2) == 0 ? Shape{4} : Shape{4, 1});
      case 6:
        return (x * 1) + 0;
      case 7:
        return AddOp("IdentityN", {x, y}).output(static_cast<int>(Below(2)));
      case 8:
        return Reshape(Reshape(x, {-1}), ShapeOf(y));
      case 9:
        return Tanh(x) * Tanh(x);
      case 10:
        return Fill(graph_, AddOp("Shape", {x}).output(), 0.5);
      case 11:
        return -x;
      case 12:
        return MatMul(Tanh(x), Constant({4, 4}));
      default:
        return Branch(x, y);
    }
  }

  Output Branch(const Output& x, const Output& y) const {
    const Operation fork = AddOp("Switch", {x, Less(Sum(y), 0.123)});
    const Output taken = Identity(graph_, fork.output(1));
    const Output otherwise = -fork.output(0);
    const Output folded = [&] {
      const auto inside = graph_.ControlDependencies({taken.operation()});
      return Constant({4, 4}) * 2;
    }();
    return AddOp("Merge", {otherwise, folded}).output();
  }

  Output UseVariable() {
    const size_t which = Below(variables_.size());
    const Output& variable = variables_[which];
    const auto after = graph_.ControlDependencies({last_effect_});
    if (which < 2 && Below(2) == 0) {
      last_effect_ = AssignAdd(variable, Tanh(Any()));
      return Any();
    }
    Output value = ReadVariable(variable) * 1;
    last_effect_ =
        (Below(2) == 0 ? AddOp("Size", {value}).output() : Identity(graph_, value)).operation();
    return value;
  }

  std::mt19937 random_;
  GraphBuilder graph_;
  std::vector<Output> values_;
  std::vector<Output> variables_;
  std::vector<Name> reads_;
  Operation last_effect_;
};

TEST(RandomGraphs, KeepTheirValuesAndEffectsUnderThePasses) {
  for (int seed = 0; seed < 60; ++seed) {
    const RandomProgram program(seed);
    const Tensor x = Random<float>({4, 4});
    const std::vector<Tensor> expected = program.Run(x, /*optimize=*/false);
    const std::vector<Tensor> optimized = program.Run(x, /*optimize=*/true);
    for (size_t i = 0; i < expected.size(); ++i) {
      ASSERT_THAT(optimized[i], TensorNear(expected[i], {.relative = 1e-4, .absolute = 1e-4}))
          << "seed " << seed << ", result " << i;
    }
  }
}

}  // namespace
}  // namespace sluice::testing
