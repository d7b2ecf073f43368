// Recurrent networks that were exported for cuDNN. The gradient runs the network again, so the
// space that cuDNN reserves for it stays empty.
#include "kernels/blocks.h"
#include "kernels/recurrent/cudnn_pass.h"
#include "kernels/recurrent/registration.h"
#include "kernels/via_float.h"

namespace sluice::internal {
namespace {

// The tensors of one call, with time or the passes along their first axis.
class CudnnCall {
 public:
  static absl::StatusOr<CudnnCall> Of(KernelContext& c) {
    CudnnCall call(c);
    SLUICE_ASSIGN_OR_RETURN(call.x, call.Read(0));
    SLUICE_ASSIGN_OR_RETURN(call.hidden, call.Read(1));
    const bool is_lstm = AttrOf<std::string>(c, "rnn_mode") == "lstm";
    const int64_t directions = AttrOf<std::string>(c, "direction") == "bidirectional" ? 2 : 1;
    SLUICE_ASSIGN_OR_RETURN(call.rnn,
                            CudnnLayout::Of(AttrsOf(c), call.hidden.dim(0) / directions,
                                            c.input(is_lstm ? 2 : 1).dim(2), call.x.dim(2)));
    SLUICE_ASSIGN_OR_RETURN(call.cell, call.ReadCell(2));
    call.lengths.assign(call.x.dim(1), call.x.dim(0));
    if (c.num_inputs() > 4 && c.input(4).dtype() == DType::kInt32)
      call.lengths = ToDims(c.input(4));
    for (const int64_t length : call.lengths) {
      if (length >= 0 && length <= call.x.dim(0)) continue;
      return InvalidArgument("sequence_lengths has %d, but input has %d steps", length,
                             call.x.dim(0));
    }
    return call;
  }

  // A copy, which may be written to.
  absl::StatusOr<Tensor> Read(int index) const {
    return is_time_major_ ? c_.input(index).Clone() : Transposed(c_, c_.input(index), {1, 0, 2});
  }
  // The same for the state of an LSTM's cells, which has no columns in another network.
  absl::StatusOr<Tensor> ReadCell(int index) const {
    if (rnn.cell == RnnCell::kLstm) return Read(index);
    return Tensor::Zeros(x.dtype(), {hidden.dim(0), hidden.dim(1), 0});
  }

  // Sets the first outputs, and the others to zeros.
  absl::Status Write(const Tensor& sequence, const Tensor& hiddens, const Tensor& cells) const {
    const std::array results = {&sequence, &hiddens, &cells};
    for (int i = 0; i < c_.num_outputs(); ++i) {
      if (i >= (rnn.cell == RnnCell::kLstm ? 3 : 2)) {
        SLUICE_RETURN_IF_ERROR(
            SetOutput(c_, i, Tensor::Zeros(OutputType(c_, i), c_.output_shape(i))));
      } else {
        SLUICE_RETURN_IF_ERROR(SetOutput(
            c_, i, is_time_major_ ? *results[i] : Transposed(c_, *results[i], {1, 0, 2})));
      }
    }
    return absl::OkStatus();
  }

  CudnnLayout rnn = {};
  Tensor x;
  Tensor hidden;
  Tensor cell;
  Dims lengths;

 private:
  explicit CudnnCall(KernelContext& c)
      : c_(c), is_time_major_(AttrsOf(c).get("time_major", true)) {}

  KernelContext& c_;
  bool is_time_major_;
};

template <typename T>
Rows<T> MutableRowsOf(Tensor& x) {
  return {MutableElements<T>(x), x.dim(0) * x.dim(1), x.dim(2)};
}

template <typename T>
CudnnPass<T>::State StateOfPass(int64_t pass, Tensor& hiddens, Tensor& cells) {
  const int64_t batch = hiddens.dim(1);
  return {MutableRowsOf<T>(hiddens).Slice(pass * batch, batch),
          MutableRowsOf<T>(cells).Slice(pass * batch, batch)};
}

template <typename T>
class CudnnRnnKernel final : public Kernel {
 public:
  CudnnRnnKernel(bool is_gradient, const Attrs& /*attrs*/) : is_gradient_(is_gradient) {}

  absl::Status Compute(KernelContext& c) const override {
    if (c.input(1).size() == 0) return CellMath<T>(c).ZeroOutputs().status();
    SLUICE_ASSIGN_OR_RETURN(CudnnCall call, CudnnCall::Of(c));
    const CudnnLayout& rnn = call.rnn;
    CellMath<T> math(c);
    std::vector<CudnnPass<T>> passes;
    std::vector<Tensor> sequences = {call.x};  // The input of each layer, and then the output.
    for (int64_t pass = 0; pass < rnn.passes(); ++pass) {
      if (pass % rnn.directions == 0) {
        const Shape shape = {call.x.dim(0), call.x.dim(1), rnn.directions * rnn.hidden_size()};
        SLUICE_ASSIGN_OR_RETURN(sequences.emplace_back(), Tensor::Zeros(kDTypeOf<T>, shape));
      }
      passes.emplace_back(math, rnn, pass, Elements<T>(c.input(3)), call.lengths,
                          RowsOf<T>(sequences.end()[-2]));
      SLUICE_RETURN_IF_ERROR(passes.back().Run(StateOfPass<T>(pass, call.hidden, call.cell),
                                               MutableRowsOf<T>(sequences.back())));
    }
    if (is_gradient_) return RunBack(c, call, passes, sequences);
    return call.Write(sequences.back(), call.hidden, call.cell);
  }

 private:
  static absl::Status RunBack(KernelContext& c, const CudnnCall& call,
                              std::vector<CudnnPass<T>>& passes,
                              const std::vector<Tensor>& sequences) {
    const int upstream = c.input(4).dtype() == DType::kInt32 ? 8 : 7;
    SLUICE_ASSIGN_OR_RETURN(Tensor by_x, call.Read(upstream));
    SLUICE_ASSIGN_OR_RETURN(Tensor by_hidden, call.Read(upstream + 1));
    SLUICE_ASSIGN_OR_RETURN(Tensor by_cell, call.ReadCell(upstream + 2));
    SLUICE_ASSIGN_OR_RETURN(Tensor by_params, Tensor::Zeros(kDTypeOf<T>, c.input(3).shape()));
    const int64_t directions = call.rnn.directions;
    for (int64_t layer = call.rnn.layers - 1; layer >= 0; --layer) {
      const Tensor by_y = std::move(by_x);
      SLUICE_ASSIGN_OR_RETURN(by_x, Tensor::Zeros(kDTypeOf<T>, sequences[layer].shape()));
      for (int64_t pass = layer * directions; pass < (layer + 1) * directions; ++pass) {
        SLUICE_RETURN_IF_ERROR(
            passes[pass].RunBack(RowsOf<T>(by_y), StateOfPass<T>(pass, by_hidden, by_cell),
                                 MutableRowsOf<T>(by_x), MutableElements<T>(by_params)));
      }
    }
    SLUICE_RETURN_IF_ERROR(call.Write(by_x, by_hidden, by_cell));
    return SetOutput(c, 3, std::move(by_params));
  }

  bool is_gradient_;
};

absl::Status TellParamsSize(KernelContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const CudnnLayout rnn,
                          CudnnLayout::Of(AttrsOf(c), ToInteger(c.input(0)), ToInteger(c.input(1)),
                                          ToInteger(c.input(2))));
  return SetOutput(c, 0, IntegerVector(OutputType(c, 0), {rnn.size()}));
}

absl::Status JoinParams(KernelContext& c) {
  SLUICE_ASSIGN_OR_RETURN(Tensor* const params, c.AllocateOutput(0));
  int64_t at = 0;
  for (int i = 3; i < c.num_inputs(); at += c.input(i++).size()) {
    CopyElements(params->dtype(), c.input(i).data(), MutableElements(*params) + at,
                 c.input(i).size());
  }
  return absl::OkStatus();
}

absl::Status SplitParams(KernelContext& c) {
  int64_t at = 0;
  for (int i = 0; i < c.num_outputs(); ++i) {
    SLUICE_ASSIGN_OR_RETURN(Tensor* const piece, c.AllocateOutput(i));
    CopyElements(piece->dtype(), Elements(c.input(3)) + at, piece->mutable_data(), piece->size());
    at += piece->size();
  }
  return absl::OkStatus();
}

}  // namespace

void RegisterCudnnKernels(KernelRegistry& kernels) {
  for (const std::string version : {"", "V2", "V3"}) {
    kernels.Add("CudnnRNN" + version, {}, ForAllFloats<CudnnRnnKernel>(/*is_gradient=*/false));
    kernels.Add("CudnnRNNBackprop" + version, {},
                ForAllFloats<CudnnRnnKernel>(/*is_gradient=*/true));
  }
  kernels.Add("CudnnRNNParamsSize", TellParamsSize);
  for (const std::string version : {"", "V2"}) {
    kernels.Add("CudnnRNNCanonicalToParams" + version, JoinParams);
    kernels.Add("CudnnRNNParamsToCanonical" + version, SplitParams);
  }
}

}  // namespace sluice::internal
