// Ops that apply one step of an optimizer to a variable and its slots.

#include <array>

#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>

#include "ops/op_kit.h"
#include "ops/state/registration.h"
#include "ops/state/update_op.h"

namespace sluice::internal {
namespace {

struct ApplyOp {
  const char* name;
  const char* summary;
  const char* variables;
  const char* inputs;     // The gradient, among scalar settings.
  const char* flag = "";  // A bool attr.
  bool has_sparse_form = true;
  bool has_reference_form = true;
};

constexpr const char* kNesterov = "use_nesterov: bool = false";
constexpr const char* kUpdateSlots = "update_slots: bool = true";
constexpr const char* kLinearByRate = "multiply_linear_by_lr: bool = false";

constexpr auto kApplyOps = std::to_array<ApplyOp>({
    {"GradientDescent", "gradient descent", "var", "alpha delta", "", false},
    {"ProximalGradientDescent", "gradient descent with L1 and L2 shrinkage", "var",
     "alpha l1 l2 delta"},
    {"Momentum", "descent with momentum", "var accum", "lr grad momentum", kNesterov},
    {"KerasMomentum", "descent with momentum that includes the rate", "var accum",
     "lr grad momentum", kNesterov, true, false},
    {"Adagrad", "Adagrad", "var accum", "lr grad", kUpdateSlots},
    {"AdagradV2", "Adagrad with an epsilon", "var accum", "lr epsilon grad", kUpdateSlots},
    {"ProximalAdagrad", "Adagrad with L1 and L2 shrinkage", "var accum", "lr l1 l2 grad"},
    {"Adadelta", "Adadelta", "var accum accum_update", "lr rho epsilon grad"},
    {"RMSProp", "RMSProp", "var ms mom", "lr rho momentum epsilon grad"},
    {"CenteredRMSProp", "RMSProp by the variance", "var mg ms mom", "lr rho momentum epsilon grad"},
    {"Adam", "Adam", "var m v", "beta1_power beta2_power lr beta1 beta2 epsilon grad", kNesterov,
     false},
    {"AdamWithAmsgrad", "AMSGrad", "var m v vhat",
     "beta1_power beta2_power lr beta1 beta2 epsilon grad", "", false, false},
    {"AdaMax", "AdaMax", "var m v", "beta1_power lr beta1 beta2 epsilon grad", "", false},
    {"AddSign", "AddSign", "var m", "lr alpha sign_decay beta grad", "", false},
    {"PowerSign", "PowerSign", "var m", "lr logbase sign_decay beta grad", "", false},
    {"AdagradDA", "Adagrad with dual averaging",
     "var gradient_accumulator gradient_squared_accumulator", "grad lr l1 l2 global_step"},
    {"Ftrl", "FTRL-proximal", "var accum linear", "grad lr l1 l2 lr_power", kLinearByRate},
    {"FtrlV2", "FTRL-proximal with L2 shrinkage", "var accum linear",
     "grad lr l1 l2 l2_shrinkage lr_power", kLinearByRate},
});

bool IsGradientName(absl::string_view name) { return name == "grad" || name == "delta"; }

// A sparse gradient is followed by its indices.
absl::StatusOr<PartialShape> ApplyShape(int num_variables, bool is_sparse, ShapeContext& c) {
  PartialShape shape = c.input(0);
  for (int i = 1; i < c.num_inputs(); ++i) {
    const bool is_gradient = IsGradientName(c.input_name(i));
    if (is_gradient && is_sparse) {
      SLUICE_RETURN_IF_ERROR(c.input(i + 1, Rank::Exactly(1)));
      SLUICE_RETURN_IF_ERROR(CheckRowUpdates(c, 0, i + 1, i));
      ++i;
    } else if (is_gradient || i < num_variables) {
      SLUICE_ASSIGN_OR_RETURN(shape, InputLike(c, i, shape, "like the variable"));
    } else {
      SLUICE_RETURN_IF_ERROR(RequireScalar(c, i));
    }
  }
  return shape;
}

void AddApplyOp(OpRegistry& ops, const ApplyOp& apply, bool is_sparse) {
  const std::string name = absl::StrCat(is_sparse ? "SparseApply" : "Apply", apply.name);
  UpdateOp op = {.reference_name = apply.has_reference_form ? name : "",
                 .resource_name = "Resource" + name,
                 .summary = absl::StrCat("One step of ", apply.summary,
                                         is_sparse ? ", on the rows that the indices name." : "."),
                 .variables = absl::StrSplit(apply.variables, ' '),
                 .types = "floating",
                 .attrs = {"use_locking: bool = false"},
                 .role = StateRole::kAppliesGradient};
  for (const absl::string_view input : absl::StrSplit(apply.inputs, ' ')) {
    op.inputs.push_back(absl::StrCat(input, input == "global_step" ? ": int64" : ": T"));
    if (is_sparse && IsGradientName(input)) op.inputs.emplace_back("indices: Tindices");
  }
  if (is_sparse) op.attrs.emplace_back("Tindices: index");
  if (*apply.flag != '\0') op.attrs.emplace_back(apply.flag);
  op.shape = std::bind_front(ApplyShape, static_cast<int>(op.variables.size()), is_sparse);
  AddUpdateOp(ops, op);
}

}  // namespace

void RegisterApplyOps(OpRegistry& ops) {
  for (const ApplyOp& apply : kApplyOps) {
    AddApplyOp(ops, apply, /*is_sparse=*/false);
    if (apply.has_sparse_form) AddApplyOp(ops, apply, /*is_sparse=*/true);
  }
}

}  // namespace sluice::internal
