// TensorFlow's fused GRU cell, whose reset gate acts before the product, and its gradient.
#include "kernels/recurrent/cell_math.h"
#include "kernels/recurrent/registration.h"

namespace sluice::internal {
namespace {

using GruMath = CellMath<float>;

// Each matrix of weights has the rows for x, and then those for the hidden state.
struct GruInputs {
  explicit GruInputs(const KernelContext& c)
      : x(RowsOf<float>(c.input(0))),
        hidden(RowsOf<float>(c.input(1))),
        gate_weights(RowsOf<float>(c.input(2))),
        candidate_weights(RowsOf<float>(c.input(3))) {}

  Rows<const float> ForX(Rows<const float> weights) const { return weights.Slice(0, x.width); }
  Rows<const float> ForHidden(Rows<const float> weights) const {
    return weights.Slice(x.width, hidden.width);
  }

  Rows<const float> x;
  Rows<const float> hidden;
  Rows<const float> gate_weights;  // The columns of the reset gate, and then of the update gate.
  Rows<const float> candidate_weights;
};

absl::Status GruStep(KernelContext& c) {
  const GruInputs in(c);
  GruMath math(c);
  SLUICE_ASSIGN_OR_RETURN(const std::vector<Rows<float>> out, math.ZeroOutputs());
  if (in.hidden.size() == 0) return absl::OkStatus();
  const auto [reset, update, candidate, next] = std::tuple(out[0], out[1], out[2], out[3]);
  const int64_t units = in.hidden.width;
  SLUICE_ASSIGN_OR_RETURN(const Rows<float> sums, math.Zeros(in.hidden.count, 2 * units));
  GruMath::SetEachRow(Elements<float>(c.input(4)), sums);
  math.AddProduct(in.x, in.ForX(in.gate_weights), sums);
  math.AddProduct(in.hidden, in.ForHidden(in.gate_weights), sums);
  for (int64_t row = 0; row < sums.count; ++row) {
    math.Sigmoid(sums[row], units, reset[row]);
    math.Sigmoid(sums[row] + units, units, update[row]);
  }
  SLUICE_ASSIGN_OR_RETURN(const Rows<float> kept, math.Zeros(in.hidden.count, units));
  for (int64_t i = 0; i < kept.size(); ++i) kept.data[i] = reset.data[i] * in.hidden.data[i];
  GruMath::SetEachRow(Elements<float>(c.input(5)), candidate);
  math.AddProduct(in.x, in.ForX(in.candidate_weights), candidate);
  math.AddProduct(kept, in.ForHidden(in.candidate_weights), candidate);
  math.Tanh(candidate.data, candidate.size(), candidate.data);
  for (int64_t i = 0; i < next.size(); ++i) {
    next.data[i] = candidate.data[i] + (update.data[i] * (in.hidden.data[i] - candidate.data[i]));
  }
  return absl::OkStatus();
}

absl::Status GruStepBack(KernelContext& c) {
  constexpr auto kBack = GruMath::Transposing::kSecond;
  const GruInputs in(c);
  const GruMath math(c);
  SLUICE_ASSIGN_OR_RETURN(const std::vector<Rows<float>> out, math.ZeroOutputs());
  const auto [by_x, by_hidden, by_candidate_sums, by_gate_sums] =
      std::tuple(out[0], out[1], out[2], out[3]);
  const auto* const reset = Elements<float>(c.input(6));
  const auto* const update = Elements<float>(c.input(7));
  const auto* const candidate = Elements<float>(c.input(8));
  const auto* const by_next = Elements<float>(c.input(9));
  for (int64_t i = 0; i < by_hidden.size(); ++i) {
    by_candidate_sums.data[i] = by_next[i] * (1 - update[i]) * (1 - (candidate[i] * candidate[i]));
  }
  math.AddProduct(by_candidate_sums, in.ForHidden(in.candidate_weights), by_hidden, kBack);
  const int64_t units = in.hidden.width;
  for (int64_t i = 0; i < by_hidden.size(); ++i) {
    const float hidden = in.hidden.data[i];
    const float by_kept = by_hidden.data[i];
    float* const of_reset = by_gate_sums[i / units] + (i % units);
    of_reset[0] = by_kept * hidden * reset[i] * (1 - reset[i]);
    of_reset[units] = by_next[i] * (hidden - candidate[i]) * update[i] * (1 - update[i]);
    by_hidden.data[i] = (by_kept * reset[i]) + (by_next[i] * update[i]);
  }
  math.AddProduct(by_gate_sums, in.ForHidden(in.gate_weights), by_hidden, kBack);
  math.AddProduct(by_gate_sums, in.ForX(in.gate_weights), by_x, kBack);
  math.AddProduct(by_candidate_sums, in.ForX(in.candidate_weights), by_x, kBack);
  return absl::OkStatus();
}

}  // namespace

void RegisterBlockGruKernels(KernelRegistry& kernels) {
  kernels.Add("GRUBlockCell", GruStep);
  kernels.Add("GRUBlockCellGrad", GruStepBack);
}

}  // namespace sluice::internal
