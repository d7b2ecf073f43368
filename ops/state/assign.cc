// Ops that set a variable, or combine a value into it, as a whole or row by row.

#include <array>

#include "ops/op_kit.h"
#include "ops/state/registration.h"
#include "ops/state/update_op.h"

namespace sluice {
namespace internal {
namespace {

absl::StatusOr<PartialShape> LikeTheVariable(ShapeContext& c) {
  return InputLike(c, 1, c.input(0), "like the variable");
}

absl::StatusOr<PartialShape> AssignShape(ShapeContext& c) {
  return c.attr<bool>("validate_shape") ? LikeTheVariable(c) : c.input(1);
}

absl::StatusOr<PartialShape> ScatterShape(ShapeContext& c) {
  const bool is_one_value_for_all = c.input(2) == PartialShape();
  if (!is_one_value_for_all) SLUICE_RETURN_IF_ERROR(CheckRowUpdates(c, 0, 1, 2));
  return c.input(0, Rank::AtLeast(1));
}

absl::Status CounterShape(ShapeContext& c) {
  SLUICE_RETURN_IF_ERROR(RequireScalar(c, 0));
  return ScalarShape(c);
}

struct Combination {
  std::string name;
  const char* summary;
};

}  // namespace

void RegisterAssignOps(OpRegistry& ops) {
  AddUpdateOp(ops, {.reference_name = "Assign",
                    .resource_name = "AssignVariableOp",
                    .summary = "Gives a variable a value.",
                    .variables = {"ref"},
                    .inputs = {"value: T"},
                    .types = "type",
                    .reference_attrs = {"validate_shape: bool = true", "use_locking: bool = true"},
                    .resource_attrs = {"validate_shape: bool = false"},
                    .resource_type_attr = "dtype",
                    .shape = AssignShape,
                    .only_replaces = true,
                    .role = StateRole::kAssigns});
  for (const auto& [name, summary] : {Combination{"Add", "Adds a value to a variable."},
                                      Combination{"Sub", "Subtracts a value from a variable."}}) {
    AddUpdateOp(ops, {.reference_name = "Assign" + name,
                      .resource_name = "Assign" + name + "VariableOp",
                      .summary = summary,
                      .variables = {"ref"},
                      .inputs = {"value: T"},
                      .types = "{numeric, complex}",
                      .reference_attrs = {"use_locking: bool = false"},
                      .resource_type_attr = "dtype",
                      .shape = LikeTheVariable});
  }
  for (const auto& [name, summary] : std::to_array<Combination>({
           {"Update", "Replaces rows of a variable."},
           {"Add", "Adds to rows of a variable."},
           {"Sub", "Subtracts from rows of a variable."},
           {"Mul", "Multiplies rows of a variable."},
           {"Div", "Divides rows of a variable."},
           {"Min", "Lowers rows of a variable to the updates."},
           {"Max", "Raises rows of a variable to the updates."},
       })) {
    const bool replaces = name == "Update";
    AddUpdateOp(ops, {.reference_name = "Scatter" + name,
                      .resource_name = "ResourceScatter" + name,
                      .summary = summary,
                      .variables = {"ref"},
                      .inputs = {"indices: Tindices", "updates: T"},
                      .types = replaces ? "type" : "numeric",
                      .attrs = {"Tindices: index"},
                      .reference_attrs = {replaces ? "use_locking: bool = true"
                                                   : "use_locking: bool = false"},
                      .resource_type_attr = "dtype",
                      .shape = ScatterShape,
                      .only_replaces = replaces});
  }
  for (const auto& [name, variable] :
       {std::pair{"CountUpTo", "ref: Ref(T)"}, {"ResourceCountUpTo", "resource: resource"}}) {
    ops.Add({.name = name,
             .summary = "The value of a counter, which then goes up by 1. At its limit, an error.",
             .inputs = {variable},
             .outputs = {"output: T"},
             .attrs = {"T: index", "limit: int"},
             .shape = CounterShape,
             .is_stateful = true},
            {.state = StateRole::kUpdates});
  }
}

}  // namespace internal

Operation Assign(const Output& variable, const Operand& value) {
  return internal::AddUpdate("Assign", "AssignVariableOp", variable, {value});
}

Operation AssignAdd(const Output& variable, const Operand& value) {
  return internal::AddUpdate("AssignAdd", "AssignAddVariableOp", variable, {value});
}

Operation ScatterAdd(const Output& variable, const Operand& indices, const Operand& updates) {
  return internal::AddUpdate("ScatterAdd", "ResourceScatterAdd", variable, {indices, updates});
}

Operation ScatterSub(const Output& variable, const Operand& indices, const Operand& updates) {
  return internal::AddUpdate("ScatterSub", "ResourceScatterSub", variable, {indices, updates});
}

}  // namespace sluice
