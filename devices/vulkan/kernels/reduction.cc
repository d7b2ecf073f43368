// Kernels that fold along some axes, and the softmax with its losses.
#include "devices/vulkan/kernels/formula.h"
#include "devices/vulkan/kernels/registration.h"
#include "kernels/indices.h"

namespace sluice::internal::vulkan {
namespace {

// The axes are input 1 if there is one, and otherwise all.
absl::StatusOr<AxisSet> AxesAskedFor(const KernelContext& c) {
  if (c.num_inputs() == 1) return AxisSet().set();
  return NormalizeAxes(ToDims(c.input(1)), c.input(0).rank());
}

class ReductionKernel final : public Kernel {
 public:
  ReductionKernel(Fold fold, const Term& value, const Attrs& /*attrs*/)
      : fold_(fold), value_(value) {}

  absl::Status Compute(KernelContext& c) const override {
    const Tensor& x = c.input(0);
    SLUICE_ASSIGN_OR_RETURN(const AxisSet axes, AxesAskedFor(c));
    return SetReshaped(
        c, 0, value_.Reduce(Gpu::Of(c), fold_, x.shape(), axes, {Broadcasting(x, x.rank())}));
  }

 private:
  Fold fold_;
  Formula value_;
};

absl::Status TakeMean(KernelContext& c) {
  const Tensor& x = c.input(0);
  SLUICE_ASSIGN_OR_RETURN(const AxisSet axes, AxesAskedFor(c));
  return SetReshaped(
      c, 0, Formula::Identity().Mean(Gpu::Of(c), x.shape(), axes, {Broadcasting(x, x.rank())}));
}

absl::Status SumEachChannel(KernelContext& c) {
  const Tensor& x = c.input(0);
  SLUICE_ASSIGN_OR_RETURN(
      const int axis, NormalizeAxis(ChannelAxis(AttrOf<std::string>(c, "data_format")), x.rank()));
  return SetReshaped(
      c, 0,
      Formula::Identity().Reduce(Gpu::Of(c), Fold::kSum, x.shape(), AxisSet().set().reset(axis),
                                 {Broadcasting(x, x.rank())}));
}

enum class Form : uint8_t { kSoftmax, kLogSoftmax, kCrossEntropy, kSparseCrossEntropy };

class SoftmaxKernel final : public Kernel {
 public:
  SoftmaxKernel(Form form, const Attrs& /*attrs*/)
      : form_(form), exponential_(Exp(Shifted())), result_(ResultOf(form)), loss_(LossOf(form)) {}

  absl::Status Compute(KernelContext& c) const override {
    Gpu& gpu = Gpu::Of(c);
    const int last_output = c.num_outputs() - 1;
    const Shape& shape = c.output_shape(last_output);
    const int rank = shape.rank();
    const AxisSet classes = AxisSet().set(rank - 1);
    Operands inputs = {Broadcasting(c.input(0), rank)};
    const Tensor greatest = Formula::Identity().Reduce(gpu, Fold::kMaximum, shape, classes, inputs);
    inputs.push_back(Broadcasting(greatest, rank));
    const Tensor sums = exponential_.Reduce(gpu, Fold::kSum, shape, classes, inputs);
    inputs.push_back(Broadcasting(sums, rank));
    if (form_ == Form::kCrossEntropy) inputs.push_back(Broadcasting(c.input(1), rank));
    if (form_ == Form::kSparseCrossEntropy) return TakeLabels(c, shape, inputs);
    c.SetOutput(last_output, result_.Map(gpu, shape, inputs));
    if (last_output == 0) return absl::OkStatus();
    return SetReshaped(c, 0, loss_.Reduce(gpu, Fold::kSum, shape, classes, inputs));
  }

 private:
  // The inputs of the formulas are the logits, their greatest, the sum of the exponentials, and
  // the labels.
  static Term Shifted() { return Term::Input(0) - Term::Input(1); }
  static Term ResultOf(Form form) {
    if (form == Form::kLogSoftmax) return Shifted() - Log(Term::Input(2));
    const Term chance = Exp(Shifted()) / Term::Input(2);
    return form == Form::kCrossEntropy ? chance - Term::Input(3) : chance;
  }
  static Term LossOf(Form form) {
    const Term surprise = Log(Term::Input(2)) - Shifted();
    return form == Form::kCrossEntropy ? Term::Input(3) * surprise : surprise;
  }

  // Each logit is a row of a table, from which a label picks one.
  absl::Status TakeLabels(KernelContext& c, const Shape& shape, Operands inputs) const {
    Gpu& gpu = Gpu::Of(c);
    SLUICE_ASSIGN_OR_RETURN(const Indices labels, Indices::FromInput(c, 1, shape.dim(1)));
    std::vector<RowPair> picks(labels.size());
    for (uint32_t i = 0; i < picks.size(); ++i) {
      picks[i] = {static_cast<uint32_t>((i * shape.dim(1)) + labels[i]), i};
    }
    const Tensor backprop = result_.Map(gpu, shape, inputs);
    const Operand table = {backprop, {{1}}, /*is_table=*/true};
    less_one_.MapRows(gpu, picks, {}, {table}, {table});
    c.SetOutput(1, backprop);

    SLUICE_ASSIGN_OR_RETURN(const Tensor* const loss, c.AllocateOutput(0));
    for (Operand& input : inputs) input.layout = {{1}};
    inputs[0].is_table = true;
    loss_.MapRows(gpu, std::move(picks), {}, {{*loss, {{1}}}}, inputs);
    return absl::OkStatus();
  }

  Form form_;
  Formula exponential_;
  Formula result_;
  Formula loss_;
  Formula less_one_{Term::Input(0) - 1};
};

}  // namespace

void RegisterReductionKernels(KernelRegistry& kernels) {
  const Term x = Term::Input(0);
  AddForFloat(kernels, "Sum", FactoryOf<ReductionKernel>(Fold::kSum, x));
  AddForFloat(kernels, "Prod", FactoryOf<ReductionKernel>(Fold::kProduct, x));
  AddForFloat(kernels, "Max", FactoryOf<ReductionKernel>(Fold::kMaximum, x));
  AddForFloat(kernels, "Min", FactoryOf<ReductionKernel>(Fold::kMinimum, x));
  AddForFloat(kernels, "L2Loss", FactoryOf<ReductionKernel>(Fold::kSum, x * x * 0.5));
  AddForFloat(kernels, "Mean", TakeMean);
  AddForFloat(kernels, "BiasAddGrad", SumEachChannel);
  for (const auto& [op, form] :
       {std::pair{"Softmax", Form::kSoftmax},
        {"LogSoftmax", Form::kLogSoftmax},
        {"SoftmaxCrossEntropyWithLogits", Form::kCrossEntropy},
        {"SparseSoftmaxCrossEntropyWithLogits", Form::kSparseCrossEntropy}}) {
    AddForFloat(kernels, op, FactoryOf<SoftmaxKernel>(form));
  }
}

}  // namespace sluice::internal::vulkan
