// Kernels that compute each element of their output from those at its place in the inputs.
#include "core/geometry/broadcast.h"
#include "core/words.h"
#include "devices/vulkan/kernels/formula.h"
#include "devices/vulkan/kernels/functions.h"
#include "devices/vulkan/kernels/registration.h"

namespace sluice::internal::vulkan {
namespace {

// A tree of functions of any size, as formulas. The result of each is one more input to the next.
class Stages {
 public:
  explicit Stages(int num_inputs) : num_inputs_(num_inputs) {}

  Term Apply(const Function& function, const Term& x, const Term& y) {
    return function.apply(Shortened(x), function.arity == 2 ? Shortened(y) : y);
  }

  std::vector<Formula> EndIn(const Term& result) && {
    formulas_.emplace_back(result);
    return std::move(formulas_);
  }

 private:
  Term Shortened(const Term& x) {
    Formula formula(x);
    if (formula.num_steps() <= (Formula::kMostSteps - kMostStepsOfAFunction) / 2) return x;
    formulas_.push_back(std::move(formula));
    return Term::Input(num_inputs_++);
  }

  int num_inputs_;
  std::vector<Formula> formulas_;
};

class ElementwiseKernel final : public Kernel {
 public:
  // Says how the inputs line up with the output, if not as NumPy would have it.
  using LineUp = std::function<void(const KernelContext& c, Operands& inputs)>;

  explicit ElementwiseKernel(std::vector<Formula> stages, LineUp line_up = {})
      : stages_(std::move(stages)), line_up_(std::move(line_up)) {}

  absl::Status Compute(KernelContext& c) const override {
    Gpu& gpu = Gpu::Of(c);
    SLUICE_ASSIGN_OR_RETURN(const Tensor* const output, c.AllocateOutput(0));
    const int rank = output->rank();
    Operands inputs;
    for (int i = 0; i < c.num_inputs(); ++i) inputs.push_back(Broadcasting(c.input(i), rank));
    if (line_up_) line_up_(c, inputs);
    std::vector<Tensor> held;
    for (const Formula& stage : absl::MakeSpan(stages_).first(stages_.size() - 1)) {
      inputs.push_back(
          Broadcasting(held.emplace_back(stage.Map(gpu, output->shape(), inputs)), rank));
    }
    stages_.back().Map(gpu, output->shape().dims(), {Broadcasting(*output, rank)}, inputs);
    return absl::OkStatus();
  }

 private:
  std::vector<Formula> stages_;
  LineUp line_up_;
};

// Equal and NotEqual may be asked to take shapes that do not broadcast for a plain answer.
class LenientComparisonKernel final : public Kernel {
 public:
  LenientComparisonKernel(const Term& comparison, bool answer)
      : strict_({Formula(comparison)}), answer_(answer) {}

  absl::Status Compute(KernelContext& c) const override {
    if (BroadcastShapes(c.input(0).shape(), c.input(1).shape()).ok()) return strict_.Compute(c);
    return SetOutput(c, 0, Filled(c, {}, Tensor::Scalar(answer_)));
  }

 private:
  ElementwiseKernel strict_;
  bool answer_;
};

std::unique_ptr<Kernel> KernelOf(const Term& result, ElementwiseKernel::LineUp line_up = {}) {
  return std::make_unique<ElementwiseKernel>(std::vector{Formula(result)}, std::move(line_up));
}

KernelFactory Computing(const Term& result, const ElementwiseKernel::LineUp& line_up = {}) {
  return [=](const KernelSetup& /*setup*/) { return KernelOf(result, line_up); };
}

std::unique_ptr<Kernel> MakeFunction(const std::string& op, const KernelSetup& setup) {
  const Term result = Functions().at(op).apply(Term::Input(0), Term::Input(1));
  if (setup.attrs.get<bool>("incompatible_shape_error", true)) return KernelOf(result);
  return std::make_unique<LenientComparisonKernel>(result, op == "NotEqual");
}

// Operands count the results of the steps first, and then the inputs.
absl::StatusOr<std::unique_ptr<Kernel>> MakeTree(const KernelSetup& setup) {
  const auto names = setup.attrs.get<std::vector<std::string>>("steps");
  const auto operands = setup.attrs.get<std::vector<int64_t>>("operands");
  const auto num_inputs = static_cast<int>(setup.attrs.get<int64_t>("N"));
  std::vector<std::optional<Term>> values(names.size());
  for (int i = 0; i < num_inputs; ++i) values.emplace_back(Term::Input(i));
  Stages stages(num_inputs);
  auto next = operands.begin();
  for (size_t step = 0; step < names.size(); ++step) {
    const auto function = Functions().find(names[step]);
    if (function == Functions().end()) {
      return InvalidArgument("no function is called %s", Quoted(names[step]));
    }
    std::array<Term, 2> taken;
    for (Term& operand : absl::MakeSpan(taken).first(function->second.arity)) {
      if (next == operands.end() || *next < 0 || *next >= std::ssize(values) || !values[*next]) {
        return InvalidArgument("its operands do not suit its steps");
      }
      operand = *values[*next++];
    }
    values[step] = stages.Apply(function->second, taken[0], taken[1]);
  }
  return std::make_unique<ElementwiseKernel>(std::move(stages).EndIn(*values.at(names.size() - 1)));
}

std::unique_ptr<Kernel> MakeSum(const KernelSetup& setup) {
  const auto num_inputs = static_cast<int>(setup.attrs.get<int64_t>("N"));
  Stages stages(num_inputs);
  Term sum = Term::Input(0);
  for (int i = 1; i < num_inputs; ++i)
    sum = stages.Apply(Functions().at("Add"), sum, Term::Input(i));
  return std::make_unique<ElementwiseKernel>(std::move(stages).EndIn(sum));
}

std::unique_ptr<Kernel> MakeBiasAdd(const KernelSetup& setup) {
  const int channels = ChannelAxis(setup.attrs.get<std::string>("data_format"));
  return KernelOf(Term::Input(0) + Term::Input(1), [=](const KernelContext& c, Operands& inputs) {
    const int rank = c.input(0).rank();
    inputs[1] = Along(c.input(1), (channels + rank) % rank, rank);
  });
}

// It scales input 0 where input `feature` is not positive.
std::unique_ptr<Kernel> MakeLeakyRelu(int feature, const KernelSetup& setup) {
  return KernelOf(Term::Input(0) *
                  Select(Term::Input(feature) > 0, 1, setup.attrs.get<float>("alpha")));
}

void LineUpWithFirstAxes(const KernelContext& c, Operands& inputs) {
  Dims condition = c.input(0).shape().dims();
  condition.resize(c.input(1).rank(), 1);
  inputs[0].layout = {BroadcastStrides(Shape(condition), c.input(1).rank())};
}

}  // namespace

void RegisterElementwiseKernels(KernelRegistry& kernels) {
  for (const auto& [op, function] : Functions()) {
    AddForFloat(kernels, op, std::bind_front(MakeFunction, op));
  }
  AddForFloat(kernels, "_FusedElementwise", MakeTree);
  AddForFloat(kernels, "AccumulateNV2", MakeSum);
  AddForFloat(kernels, "AddN", MakeSum);
  AddForFloat(kernels, "BiasAdd", MakeBiasAdd);
  AddForFloat(kernels, "BiasAddV1", MakeBiasAdd);
  AddForFloat(kernels, "LeakyRelu", std::bind_front(MakeLeakyRelu, 0));
  AddForFloat(kernels, "LeakyReluGrad", std::bind_front(MakeLeakyRelu, 1));

  const auto [x, y, z] = Inputs<3>();
  AddForFloat(kernels, "ClipByValue", Computing(Larger(Smaller(x, z), y)));
  for (const DType dtype : {DType::kFloat, DType::kBool}) {
    kernels.Add("Select", {{"T", dtype}}, Computing(Select(x, y, z), LineUpWithFirstAxes));
    kernels.Add("SelectV2", {{"T", dtype}}, Computing(Select(x, y, z)));
    for (const DType to : {DType::kFloat, DType::kBool}) {
      kernels.Add("Cast", {{"SrcT", dtype}, {"DstT", to}}, Computing(x));
    }
  }
}

}  // namespace sluice::internal::vulkan
