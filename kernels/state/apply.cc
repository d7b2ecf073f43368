// Kernels that apply one step of an optimizer to a variable and its slots.
#include "kernels/state/apply.h"

#include "kernels/indices.h"
#include "kernels/state/registration.h"

namespace sluice::internal {
namespace {

// Calls `apply(variable_offset, gradient_offset, count)` for each run of elements to update.
absl::Status ForEachUpdatedRun(const KernelContext& c, const ApplyInputs& inputs,
                               absl::Span<const VariableView> variables,
                               absl::FunctionRef<void(int64_t, int64_t, int64_t)> apply) {
  if (!inputs.indices) {
    c.ParallelFor(c.input(inputs.gradient).size(), std::ssize(variables) + 1,
                  [&](int64_t begin, int64_t end) { apply(begin, begin, end - begin); });
    return absl::OkStatus();
  }
  const Shape::Split table = variables[0].shape.SplitAround(0);
  SLUICE_ASSIGN_OR_RETURN(const Indices rows, Indices::FromInput(c, *inputs.indices, table.middle));
  ForEachUpdate(c, rows, table.inner * std::ssize(variables),
                [&](int64_t i) { apply(rows[i] * table.inner, i * table.inner, table.inner); });
  return absl::OkStatus();
}

// The rule and the settings are copies, so that the compiler knows that no write changes them.
template <typename T, typename Rule>
void ApplyToRun(const Rule rule, const std::array<Wide<T>, Rule::kSettings> settings,
                absl::Span<const VariableView> variables, int64_t offset, const T* gradient,
                int64_t count) {
  std::array<T*, Rule::kVariables> runs{};
  for (int v = 0; v < Rule::kVariables; ++v) runs[v] = static_cast<T*>(variables[v].data) + offset;
  for (int64_t i = 0; i < count; ++i) {
    std::array<Wide<T>, Rule::kVariables> state{};
#pragma GCC unroll 4
    for (int v = 0; v < Rule::kVariables; ++v) state[v] = static_cast<Wide<T>>(runs[v][i]);
    rule(state, static_cast<Wide<T>>(gradient[i]), settings);
#pragma GCC unroll 4
    for (int v = 0; v < Rule::kVariables; ++v) runs[v][i] = static_cast<T>(state[v]);
  }
}

// A count of steps is an int64, and every other setting a T.
template <typename T>
Wide<T> SettingOf(const Tensor& setting) {
  return setting.dtype() == DType::kInt64 ? static_cast<Wide<T>>(*Elements<int64_t>(setting))
                                          : static_cast<Wide<T>>(*Elements<T>(setting));
}

template <typename Rule>
class ApplyKernel final : public UpdateKernel {
 public:
  explicit ApplyKernel(const Attrs& attrs)
      : UpdateKernel(Rule::kVariables, attrs), rule_(MakeRule<Rule>(attrs)) {}

 private:
  absl::Status Update(const KernelContext& c,
                      absl::Span<const VariableView> variables) const override {
    const ApplyInputs inputs(c, Rule::kVariables);
    return WithElementType(dtype(), kFloatTypes, [&]<typename T>() {
      std::array<Wide<T>, Rule::kSettings> settings{};
      for (int i = 0; i < Rule::kSettings; ++i) {
        settings[i] = SettingOf<T>(c.input(inputs.settings[i]));
      }
      if constexpr (requires { rule_.Check(settings); }) {
        if (const char* problem = rule_.Check(settings)) return absl::InvalidArgumentError(problem);
      }
      const T* gradient = Elements<T>(c.input(inputs.gradient));
      return ForEachUpdatedRun(c, inputs, variables, [&](int64_t at, int64_t from, int64_t count) {
        ApplyToRun(rule_, settings, variables, at, gradient + from, count);
      });
    });
  }

  Rule rule_;
};

template <typename Rule>
void AddAllForms(KernelRegistry& kernels, const std::string& optimizer) {
  for (const char* form : kFormsOfApply) {
    kernels.Add<ApplyKernel<Rule>>(form + optimizer);
  }
}

}  // namespace

void RegisterApplyKernels(KernelRegistry& kernels) {
  ForEachBranchlessRule([&]<typename Rule>(const char* name) { AddAllForms<Rule>(kernels, name); });
  AddAllForms<SignRule<false>>(kernels, "AddSign");
  AddAllForms<SignRule<true>>(kernels, "PowerSign");
  AddAllForms<DualAveragingRule>(kernels, "AdagradDA");
  AddAllForms<FtrlRule<false>>(kernels, "Ftrl");
  AddAllForms<FtrlRule<true>>(kernels, "FtrlV2");
}

}  // namespace sluice::internal
