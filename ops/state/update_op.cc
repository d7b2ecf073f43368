#include "ops/state/update_op.h"

#include "core/registry/op_def.h"
#include "ops/op_kit.h"

namespace sluice::internal {
namespace {

// An update costs what its largest operand does, however large the variables are.
Cost UpdateCost(int num_variables, CostContext& c) {
  Cost cost;
  for (int i = num_variables; i < c.num_inputs(); ++i) {
    cost.operations = std::max(cost.operations, c.Count(c.input(i)));
  }
  return cost;
}

OpSpec MakeSpec(const UpdateOp& op, bool takes_resources) {
  const std::string type = takes_resources ? op.resource_type_attr : "T";
  OpSpec spec = {.name = takes_resources ? op.resource_name : op.reference_name,
                 .summary = op.summary,
                 .attrs = takes_resources ? op.resource_attrs : op.reference_attrs};
  spec.attrs.insert(spec.attrs.end(), op.attrs.begin(), op.attrs.end());
  spec.attrs.push_back(type + ": " + op.types);
  for (const std::string& name : op.variables) {
    spec.inputs.push_back(name + (takes_resources ? ": resource" : ": Ref(T)"));
  }
  for (const std::string& input : op.inputs) {
    spec.inputs.push_back(input.ends_with(": T") ? input.substr(0, input.size() - 1) + type
                                                 : input);
  }
  if (!takes_resources) spec.outputs = {"output_ref: Ref(T)"};
  spec.shape = [check = op.shape](ShapeContext& c) -> absl::Status {
    SLUICE_ASSIGN_OR_RETURN(const PartialShape shape, check(c));
    return SetAllOutputs(c, shape);
  };
  spec.gradient = NoGradient;
  spec.on_host = op.on_host;
  spec.cost = op.only_replaces ? CostFunction(MovingCost)
                               : std::bind_front(UpdateCost, static_cast<int>(op.variables.size()));
  return spec;
}

}  // namespace

void AddUpdateOp(OpRegistry& ops, const UpdateOp& op) {
  if (!op.reference_name.empty())
    ops.Add(MakeSpec(op, /*takes_resources=*/false), {.state = op.role});
  ops.Add(MakeSpec(op, /*takes_resources=*/true), {.state = op.role});
}

absl::Status CheckRowUpdates(const ShapeContext& c, int variable, int indices, int updates) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape table, c.input(variable, Rank::AtLeast(1)));
  return InputLike(c, updates, JoinShapes(c.input(indices), DropAxes(table, 1)),
                   "a row of the variable for each index")
      .status();
}

Operation AddUpdate(const char* reference_name, const char* resource_name, const Output& variable,
                    absl::Span<const Operand> more_operands) {
  std::vector<Operand> operands = {variable};
  operands.insert(operands.end(), more_operands.begin(), more_operands.end());
  if (variable.dtype() != DType::kResource) return AddOp(reference_name, operands);
  // A handle does not show the dtype that the numbers among the operands must take.
  const OpDef* op = variable.graph().ops().Find(resource_name);
  const char* type_attr = op != nullptr && op->FindAttr("T") != nullptr ? "T" : "dtype";
  return AddOp(resource_name, operands, {{type_attr, ValueType(variable)}});
}

}  // namespace sluice::internal
