// The optimizers. The rules are those of the CPU, applied to terms in the place of numbers.
#include "devices/vulkan/kernels/registration.h"
#include "devices/vulkan/kernels/rows.h"
#include "kernels/state/apply.h"

namespace sluice::internal::vulkan {
namespace {

// Its inputs are the variables, the gradient and the settings.
template <typename Rule>
Formula FormulaOf(const Attrs& attrs) {
  auto state = Inputs<Rule::kVariables>();
  MakeRule<Rule>(attrs)(state, Term::Input(Rule::kVariables),
                        Inputs<Rule::kSettings>(Rule::kVariables + 1));
  return Formula(state);
}

class OptimizerKernel final : public UpdateKernel {
 public:
  OptimizerKernel(int num_variables, Formula step, const Attrs& attrs)
      : UpdateKernel(num_variables, attrs), step_(std::move(step)) {}

 private:
  absl::Status Update(const KernelContext& c,
                      absl::Span<const VariableView> variables) const override {
    const ApplyInputs places(c, static_cast<int>(variables.size()));
    const Shape& shape = variables[0].shape;
    const Dim row_size = places.indices ? shape.SplitAround(0).inner : shape.num_elements();
    Operands state;
    for (const VariableView& variable : variables) {
      state.push_back({variable, {{row_size, 1}}, /*is_table=*/places.indices.has_value()});
    }
    Operands inputs = state;
    inputs.push_back(RowsOf(c.input(places.gradient), row_size));
    for (const int setting : places.settings) inputs.push_back({c.input(setting), {{0, 0}}});
    if (!places.indices) {
      step_.Map(Gpu::Of(c), {1, row_size}, state, inputs);
      return absl::OkStatus();
    }
    SLUICE_ASSIGN_OR_RETURN(const Indices rows,
                            Indices::FromInput(c, *places.indices, shape.dim(0)));
    step_.MapRows(Gpu::Of(c), PairsOf(rows), {row_size}, state, inputs);
    return absl::OkStatus();
  }

  Formula step_;
};

}  // namespace

void RegisterOptimizerKernels(KernelRegistry& kernels) {
  ForEachBranchlessRule([&]<typename Rule>(const std::string& optimizer) {
    for (const char* form : kFormsOfApply) {
      AddForFloat(kernels, form + optimizer, [](const KernelSetup& setup) {
        return std::make_unique<OptimizerKernel>(Rule::kVariables, FormulaOf<Rule>(setup.attrs),
                                                 setup.attrs);
      });
    }
  });
}

}  // namespace sluice::internal::vulkan
