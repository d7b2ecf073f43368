#include "tests/ops/gradient_cases.h"

namespace sluice::testing {
namespace {

// Gradients flow only from the states among the outputs.
GradientCase OfStates(const std::string& op, std::vector<Tensor> inputs, const Attrs& attrs,
                      const std::vector<int>& states) {
  return {op, std::move(inputs), {}, [=](absl::Span<const Output> xs) {
            const Operation cell = AddOp(op, std::vector<Operand>(xs.begin(), xs.end()), attrs);
            std::vector<Operand> parts;
            parts.reserve(states.size());
            for (const int state : states) parts.emplace_back(Reshape(cell.output(state), {-1}));
            return Concat(parts, 0);
          }};
}

// These take no doubles.
void AddBlockCases(GradientCases& cases) {
  const auto any = [](const Shape& shape) { return Random<float>(shape); };
  std::vector<Tensor> inputs = {any({2, 1}), any({2, 2}), any({2, 2}), any({3, 8}),
                                any({2}),    any({2}),    any({2}),    any({8})};
  const Attrs attrs = {{"use_peephole", true}, {"cell_clip", -1.0}};
  cases.push_back(OfStates("LSTMBlockCell", inputs, attrs, {1, 6}));
  inputs[0] = any({3, 2, 1});
  inputs.insert(inputs.begin(), Tensor::Scalar<int64_t>(2));
  for (const char* op : {"BlockLSTM", "BlockLSTMV2"})
    cases.push_back(OfStates(op, inputs, attrs, {1, 6}));
  cases.push_back(OfStates("GRUBlockCell",
                           {any({2, 1}), any({2, 2}), any({3, 4}), any({3, 2}), any({4}), any({2})},
                           {}, {3}));
}

// Two layers in both directions, of 2 units over 1 input.
void AddCudnnCase(GradientCases& cases, const std::string& version, const char* mode,
                  int64_t projected = 0) {
  Attrs attrs = {{"rnn_mode", mode}, {"direction", "bidirectional"}};
  if (projected > 0) attrs.Set("num_proj", projected);
  Attrs typed = attrs;
  typed.Set("T", DType::kDouble);
  typed.Set("S", DType::kInt64);
  const Dim size =
      RunOp("CudnnRNNParamsSize", {Int(2), Int(2), Int(1)}, typed)->values<int64_t>()[0];
  std::vector<Tensor> inputs = {Any({2, 2, 1}), Any({4, 2, projected > 0 ? projected : 2}),
                                Any({4, 2, 2}), Any({size})};
  if (version == "V3") inputs.push_back(IntVector({1, 2}));
  cases.push_back(OfStates("CudnnRNN" + version, inputs, attrs, {0, 1, 2}));
}

}  // namespace

void AddRecurrentGradientCases(GradientCases& cases) {
  AddBlockCases(cases);
  AddCudnnCase(cases, "", "rnn_tanh");
  AddCudnnCase(cases, "V2", "rnn_relu");
  AddCudnnCase(cases, "V3", "gru");
  AddCudnnCase(cases, "V3", "lstm", /*projected=*/1);
}

}  // namespace sluice::testing
