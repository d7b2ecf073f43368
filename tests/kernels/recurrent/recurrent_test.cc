// Each fused cell against the same equations in plain ops.
#include "tests/kernels/reference.h"

namespace sluice::testing {
namespace {

using Outputs = std::vector<Output>;

constexpr Dim kSteps = 3;
constexpr Dim kBatch = 2;
constexpr Dim kInputs = 5;
constexpr Dim kUnits = 4;

class RecurrentCell : public ::testing::Test {
 protected:
  Output Any(const Shape& shape) const { return Const(graph, Random<float>(shape)); }
  static auto IsNear(const Output& plain) { return GivesNear(Evaluate(plain).value()); }

  // The hidden state after each step, from the sums of the input, forget, candidate and output
  // gates.
  Output PlainLstm(const std::function<Outputs(const Output& x, const Output& h)>& sums) const {
    std::vector<Operand> hiddens;
    Output h = hidden;
    Output c = cell;
    for (int64_t step = 0; step < kSteps; ++step) {
      const Outputs gates = sums(Gather(x, step), h);
      c = (Sigmoid(gates[1]) * c) + (Sigmoid(gates[0]) * Tanh(gates[2]));
      h = Sigmoid(gates[3]) * Tanh(c);
      hiddens.emplace_back(h);
    }
    return Pack(hiddens);
  }

  const GraphBuilder graph;
  const Output x = Any({kSteps, kBatch, kInputs});
  const Output hidden = Any({kBatch, kUnits});
  const Output cell = Any({kBatch, kUnits});
};

TEST_F(RecurrentCell, BlockLstmHasItsGatesInTheOrderOfItsVersion) {
  const Output w = Any({kInputs + kUnits, 4 * kUnits});
  const Output b = Any({4 * kUnits});
  const Output unused = Any({kUnits});
  const auto fused = [&](const char* op) {
    return AddOp(op, {Long(kSteps), x, cell, hidden, w, unused, unused, unused, b}).output(6);
  };
  const auto sums = [&](const Output& input, const Output& h) {
    return Split(MatMul(Concat({input, h}, 1), w) + b, 4, 1);
  };
  EXPECT_THAT(Evaluate(fused("BlockLSTMV2")), IsNear(PlainLstm(sums)));
  EXPECT_THAT(Evaluate(fused("BlockLSTM")),
              IsNear(PlainLstm([&](const Output& input, const Output& h) {
                const Outputs gates = sums(input, h);
                return Outputs{gates[0], gates[2] + 1, gates[1], gates[3]};
              })));
}

TEST_F(RecurrentCell, GruResetsBeforeItsProduct) {
  const Output input = Gather(x, 0);
  const Outputs w = {Any({kInputs + kUnits, 2 * kUnits}), Any({kInputs + kUnits, kUnits})};
  const Outputs b = {Any({2 * kUnits}), Any({kUnits})};
  const Outputs gates = Split(Sigmoid(MatMul(Concat({input, hidden}, 1), w[0]) + b[0]), 2, 1);
  const Output candidate = Tanh(MatMul(Concat({input, hidden * gates[0]}, 1), w[1]) + b[1]);
  EXPECT_THAT(Evaluate(AddOp("GRUBlockCell", {input, hidden, w[0], w[1], b[0], b[1]}).output(3)),
              IsNear((gates[1] * hidden) + ((1 - gates[1]) * candidate)));
}

TEST_F(RecurrentCell, CudnnLstmReadsItsParametersAndStopsAtEachLength) {
  const Output for_x = Any({4 * kUnits, kInputs});
  const Output for_h = Any({4 * kUnits, kUnits});
  const Output biases = Any({2, 4 * kUnits});
  const Output params =
      Concat({Reshape(for_x, {-1}), Reshape(for_h, {-1}), Reshape(biases, {-1})}, 0);
  const Output plain = PlainLstm([&](const Output& input, const Output& h) {
    return Split(MatMul(input, for_x, {.transpose_b = true}) +
                     MatMul(h, for_h, {.transpose_b = true}) + Sum(biases, 0),
                 4, 1);
  });
  const auto fused = [&](const Tensor& lengths) {
    return Evaluate(
        AddOp("CudnnRNNV3", {x, ExpandDims(hidden, 0), ExpandDims(cell, 0), params, lengths})
            .output());
  };
  EXPECT_THAT(fused(IntVector({3, 1})), IsNear(plain * Floats({3, 2, 1}, {1, 1, 1, 0, 1, 0})));
  EXPECT_THAT(fused(IntVector({4, 1})), FailsWith("sequence_lengths has 4, but input has 3 steps"));
}

}  // namespace
}  // namespace sluice::testing
