// TensorFlow's fused LSTM, for one step or for a sequence, and its gradients. It computes in
// float32.
#include "core/threads/run_limits.h"
#include "kernels/recurrent/lstm_cell.h"
#include "kernels/recurrent/registration.h"
#include "kernels/via_float.h"

namespace sluice::internal {
namespace {

// The order of the gates among the columns of the weights, which starts with the input gate and
// ends with the output gate.
enum class GateOrder : uint8_t { kCandidateFirst, kForgetFirst };

// The inputs that all these ops have. Those for a sequence have its length in front.
struct BlockInputs {
  enum Index : uint8_t {
    kX = 0,
    kState = 1,
    kHidden = 2,
    kWeights = 3,
    kPeepholes = 4,
    kBias = 7,
    kTrace = 8
  };

  static absl::StatusOr<BlockInputs> Of(const KernelContext& c, GateOrder order) {
    const int first = c.input(0).dtype() == DType::kInt64 ? 1 : 0;
    const Tensor& x = c.input(first);
    const int64_t steps = first > 0 ? ToInteger(c.input(0)) : 1;
    if (first > 0 && (steps < 0 || steps > x.dim(0))) {
      return InvalidArgument("seq_len_max is %d, but x has %d steps", steps, x.dim(0));
    }
    BlockInputs in = {c, order, first, steps, x.dim(-2), {c.input(first + kState).dim(1)}};
    in.cell.forget_bias = AttrOf<float>(c, "forget_bias");
    in.cell.clip = AttrOf<float>(c, "cell_clip");
    if (AttrOf<bool>(c, "use_peephole")) {
      in.cell.peepholes = {in[kPeepholes].data, in[kPeepholes + 1].data, nullptr,
                           in[kPeepholes + 2].data};
    }
    return in;
  }

  Rows<const float> operator[](int index) const { return RowsOf<float>(c.input(first + index)); }

  // Of the weights, those for x and those for the hidden state.
  template <typename T>
  std::pair<Rows<T>, Rows<T>> Split(Rows<T> weights) const {
    const int64_t for_x = weights.count - cell.units;
    return {weights.Slice(0, for_x), weights.Slice(for_x, cell.units)};
  }

  LstmGates<float> GatesIn(float* row) const {
    const int64_t forget = order == GateOrder::kForgetFirst ? 1 : 2;
    return {row, row + (forget * cell.units), row + ((3 - forget) * cell.units),
            row + (3 * cell.units)};
  }

  // What the rows of step `step` start from: input `initial`, or the step before in `all`.
  Rows<const float> Before(int64_t step, Index initial, Rows<const float> all) const {
    return step == 0 ? (*this)[initial] : all.Slice((step - 1) * batch, batch);
  }

  const KernelContext& c;
  GateOrder order;
  int first;
  int64_t steps;
  int64_t batch;
  LstmCell<float> cell;
};

// What the forward ops give for each step, and the gradient ops take.
enum LstmTrace : uint8_t {
  kInputGate,
  kStates,
  kForgetGate,
  kOutputGate,
  kCandidate,
  kSquashed,
  kHiddens
};

class BlockLstmKernel final : public Kernel {
 public:
  BlockLstmKernel(GateOrder order, const Attrs& /*attrs*/) : order_(order) {}

  absl::Status Compute(KernelContext& c) const override {
    SLUICE_ASSIGN_OR_RETURN(const BlockInputs in, BlockInputs::Of(c, order_));
    CellMath<float> math(c);
    SLUICE_ASSIGN_OR_RETURN(const std::vector<Rows<float>> out, math.ZeroOutputs());
    if (out[kHiddens].size() == 0) return absl::OkStatus();
    SLUICE_ASSIGN_OR_RETURN(const Rows<float> sums,
                            math.Zeros(in.steps * in.batch, 4 * in.cell.units));
    const auto [for_x, for_hidden] = in.Split(in[BlockInputs::kWeights]);
    CellMath<float>::SetEachRow(in[BlockInputs::kBias].data, sums);
    math.AddProduct(in[BlockInputs::kX].Slice(0, sums.count), for_x, sums);
    for (int64_t step = 0; step < in.steps; ++step) {
      SLUICE_RETURN_IF_ERROR(RunLimits::Check());
      math.AddProduct(in.Before(step, BlockInputs::kHidden, out[kHiddens]), for_hidden,
                      sums.Slice(step * in.batch, in.batch));
      const Rows<const float> previous = in.Before(step, BlockInputs::kState, out[kStates]);
      for (int64_t i = 0, row = step * in.batch; i < in.batch; ++i, ++row) {
        const LstmGates<float> gates = in.GatesIn(sums[row]);
        in.cell.Step(math, gates, previous[i], out[kStates][row], out[kSquashed][row],
                     out[kHiddens][row]);
        std::copy_n(gates.input, in.cell.units, out[kInputGate][row]);
        std::copy_n(gates.forget, in.cell.units, out[kForgetGate][row]);
        std::copy_n(gates.candidate, in.cell.units, out[kCandidate][row]);
        std::copy_n(gates.output, in.cell.units, out[kOutputGate][row]);
      }
    }
    return absl::OkStatus();
  }

 private:
  GateOrder order_;
};

// One step back for each sequence. `by_state` has what later steps give, and gets what this gives.
// `by_peepholes` are three outputs.
void BlockStepBack(const BlockInputs& in, int64_t step, Rows<const float> by_hidden,
                   Rows<float> by_state, Rows<float> by_sums, const Rows<float>* by_peepholes) {
  const auto trace = [&](LstmTrace part) { return in[BlockInputs::kTrace + int{part}]; };
  const Rows<const float> previous = in.Before(step, BlockInputs::kState, trace(kStates));
  const Rows<const float> upstream = RowsOf<float>(in.c.input(in.c.num_inputs() - 2));
  for (int64_t i = 0, row = step * in.batch; i < in.batch; ++i, ++row) {
    CellMath<float>::Add(upstream[row], in.cell.units, by_state[i]);
    const LstmGates<float> by_gates = in.GatesIn(by_sums[row]);
    in.cell.StepBack({trace(kInputGate)[row], trace(kForgetGate)[row], trace(kCandidate)[row],
                      trace(kOutputGate)[row]},
                     previous[i], trace(kSquashed)[row], by_hidden[i], by_state[i], by_gates);
    if (in.cell.peepholes.input == nullptr) continue;
    in.cell.Peep(by_gates.input, previous[i], by_peepholes[0].data);
    in.cell.Peep(by_gates.forget, previous[i], by_peepholes[1].data);
    in.cell.Peep(by_gates.output, trace(kStates)[row], by_peepholes[2].data);
  }
}

// It gives the gradients of the state, of the gates' sums and of the peepholes.
class LstmCellGradKernel final : public Kernel {
 public:
  explicit LstmCellGradKernel(const Attrs& /*attrs*/) {}

  absl::Status Compute(KernelContext& c) const override {
    SLUICE_ASSIGN_OR_RETURN(const BlockInputs in, BlockInputs::Of(c, GateOrder::kCandidateFirst));
    SLUICE_ASSIGN_OR_RETURN(const std::vector<Rows<float>> out, CellMath<float>(c).ZeroOutputs());
    if (out[0].size() == 0) return absl::OkStatus();
    BlockStepBack(in, 0, RowsOf<float>(c.input(c.num_inputs() - 1)), out[0], out[1], &out[2]);
    return absl::OkStatus();
  }
};

// It gives a gradient for each of the BlockInputs.
class BlockLstmGradKernel final : public Kernel {
 public:
  BlockLstmGradKernel(GateOrder order, const Attrs& /*attrs*/) : order_(order) {}

  absl::Status Compute(KernelContext& c) const override {
    using Math = CellMath<float>;
    using In = BlockInputs;
    SLUICE_ASSIGN_OR_RETURN(const In in, In::Of(c, order_));
    Math math(c);
    SLUICE_ASSIGN_OR_RETURN(const std::vector<Rows<float>> by, math.ZeroOutputs());
    if (by[In::kHidden].size() == 0) return absl::OkStatus();
    SLUICE_ASSIGN_OR_RETURN(const Rows<float> by_sums,
                            math.Zeros(in.steps * in.batch, 4 * in.cell.units));
    const auto [for_x, for_hidden] = in.Split(in[In::kWeights]);
    const auto [by_for_x, by_for_hidden] = in.Split(by[In::kWeights]);
    const Rows<float> by_hidden = by[In::kHidden];
    for (int64_t step = in.steps - 1; step >= 0; --step) {
      SLUICE_RETURN_IF_ERROR(RunLimits::Check());
      Math::Add(RowsOf<float>(c.input(c.num_inputs() - 1))[step * in.batch], by_hidden.size(),
                by_hidden.data);
      BlockStepBack(in, step, by_hidden, by[In::kState], by_sums, &by[In::kPeepholes]);
      const Rows<float> of_step = by_sums.Slice(step * in.batch, in.batch);
      std::fill_n(by_hidden.data, by_hidden.size(), 0);
      math.AddProduct(of_step, for_hidden, by_hidden, Math::Transposing::kSecond);
      math.AddProduct(in.Before(step, In::kHidden, in[In::kTrace + int{kHiddens}]), of_step,
                      by_for_hidden, Math::Transposing::kFirst);
    }
    math.AddProduct(by_sums, for_x, by[In::kX].Slice(0, by_sums.count), Math::Transposing::kSecond);
    math.AddProduct(in[In::kX].Slice(0, by_sums.count), by_sums, by_for_x,
                    Math::Transposing::kFirst);
    Math::AddEachRow(by_sums, by[In::kBias].data);
    return absl::OkStatus();
  }

 private:
  GateOrder order_;
};

}  // namespace

void RegisterBlockLstmKernels(KernelRegistry& kernels) {
  for (const auto& [version, order] :
       {std::pair<std::string, GateOrder>{"", GateOrder::kCandidateFirst},
        {"V2", GateOrder::kForgetFirst}}) {
    kernels.Add("BlockLSTM" + version, {}, ViaFloat(FactoryOf<BlockLstmKernel>(order)));
    kernels.Add("BlockLSTMGrad" + version, {}, ViaFloat(FactoryOf<BlockLstmGradKernel>(order)));
  }
  kernels.Add("LSTMBlockCell", {},
              ViaFloat(FactoryOf<BlockLstmKernel>(GateOrder::kCandidateFirst)));
  kernels.Add("LSTMBlockCellGrad", {}, ViaFloat(FactoryOf<LstmCellGradKernel>()));
}

}  // namespace sluice::internal
