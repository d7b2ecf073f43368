// Kernels that apply one step of an optimizer to a variable and its slots.
//
// An optimizer is a rule for one element. It is given the variable and its slots, the gradient, and
// the op's scalar inputs in their order.
#include <cmath>

#include "core/runtime/kernel_call.h"
#include "kernels/indices.h"
#include "kernels/state/update_kernel.h"

namespace sluice::internal {
namespace {

struct GradientDescentRule {
  static constexpr int kVariables = 1;
  static constexpr int kSettings = 1;

  explicit GradientDescentRule(const Attrs& /*attrs*/) {}

  template <typename T>
  void operator()(std::array<T, kVariables>& state, T gradient,
                  const std::array<T, kSettings>& settings) const {
    state[0] -= settings[0] * gradient;
  }
};

struct AdagradRule {
  static constexpr int kVariables = 2;
  static constexpr int kSettings = 1;

  explicit AdagradRule(const Attrs& attrs) : updates_slots(attrs.get<bool>("update_slots")) {}

  template <typename T>
  void operator()(std::array<T, kVariables>& state, T gradient,
                  const std::array<T, kSettings>& settings) const {
    auto& [variable, accumulator] = state;
    accumulator += updates_slots ? gradient * gradient : 0;
    variable -= settings[0] * gradient / std::sqrt(accumulator);
  }

  bool updates_slots;
};

struct MomentumRule {
  static constexpr int kVariables = 2;
  static constexpr int kSettings = 2;

  explicit MomentumRule(const Attrs& attrs) : looks_ahead(attrs.get<bool>("use_nesterov")) {}

  template <typename T>
  void operator()(std::array<T, kVariables>& state, T gradient,
                  const std::array<T, kSettings>& settings) const {
    auto& [variable, velocity] = state;
    const auto [rate, momentum] = settings;
    velocity = (velocity * momentum) + gradient;
    variable -= rate * (looks_ahead ? gradient + (velocity * momentum) : velocity);
  }

  bool looks_ahead;
};

// Where an op has its inputs, which is not the same for all.
struct ApplyInputs {
  ApplyInputs(const KernelContext& c, int num_variables) {
    for (int i = num_variables; i < c.num_inputs(); ++i) {
      const std::string& name = c.call().node.input_ports[i].arg->name;
      if (name == "grad" || name == "delta") {
        gradient = i;
      } else if (name == "indices") {
        indices = i;
      } else {
        settings.push_back(i);
      }
    }
  }

  int gradient = 0;
  std::optional<int> indices;
  absl::InlinedVector<int, 8> settings;
};

template <typename Rule>
class ApplyKernel final : public UpdateKernel {
 public:
  explicit ApplyKernel(const Attrs& attrs) : UpdateKernel(Rule::kVariables, attrs), rule_(attrs) {}

 private:
  absl::Status Update(const KernelContext& c,
                      absl::Span<const VariableView> variables) const override {
    const ApplyInputs inputs(c, Rule::kVariables);
    if (!inputs.indices) {
      c.ParallelFor(c.input(inputs.gradient).size(), Rule::kVariables + 1,
                    [&](int64_t begin, int64_t end) {
                      ApplyToRun(c, inputs, variables, begin, begin, end - begin);
                    });
      return absl::OkStatus();
    }
    const Shape::Split table = variables[0].shape.SplitAround(0);
    SLUICE_ASSIGN_OR_RETURN(const Indices rows,
                            Indices::FromInput(c, *inputs.indices, table.middle));
    for (int64_t i = 0; i < rows.size(); ++i) {
      ApplyToRun(c, inputs, variables, rows[i] * table.inner, i * table.inner, table.inner);
    }
    return absl::OkStatus();
  }

  void ApplyToRun(const KernelContext& c, const ApplyInputs& inputs,
                  absl::Span<const VariableView> variables, int64_t variable_offset,
                  int64_t gradient_offset, int64_t count) const {
    VisitDType(dtype(), kFloatTypes, [&]<typename T>() {
      std::array<Wide<T>, Rule::kSettings> settings{};
      for (int i = 0; i < Rule::kSettings; ++i) {
        settings[i] = static_cast<Wide<T>>(*Elements<T>(c.input(inputs.settings[i])));
      }
      std::array<T*, Rule::kVariables> runs{};
      for (int v = 0; v < Rule::kVariables; ++v) {
        runs[v] = static_cast<T*>(variables[v].data) + variable_offset;
      }
      const T* gradient = Elements<T>(c.input(inputs.gradient)) + gradient_offset;
      const Rule rule = rule_;
      for (int64_t i = 0; i < count; ++i) {
        std::array<Wide<T>, Rule::kVariables> state{};
        for (int v = 0; v < Rule::kVariables; ++v) state[v] = static_cast<Wide<T>>(runs[v][i]);
        rule(state, static_cast<Wide<T>>(gradient[i]), settings);
        for (int v = 0; v < Rule::kVariables; ++v) runs[v][i] = static_cast<T>(state[v]);
      }
    });
  }

  Rule rule_;
};

template <typename Rule>
void AddBothForms(KernelRegistry& kernels, const std::string& op) {
  kernels.Add<ApplyKernel<Rule>>(op);
  kernels.Add<ApplyKernel<Rule>>("Resource" + op);
}

}  // namespace

void RegisterApplyKernels(KernelRegistry& kernels) {
  AddBothForms<GradientDescentRule>(kernels, "ApplyGradientDescent");
  AddBothForms<AdagradRule>(kernels, "ApplyAdagrad");
  AddBothForms<AdagradRule>(kernels, "SparseApplyAdagrad");
  AddBothForms<MomentumRule>(kernels, "ApplyMomentum");
  AddBothForms<MomentumRule>(kernels, "SparseApplyMomentum");
}

}  // namespace sluice::internal
