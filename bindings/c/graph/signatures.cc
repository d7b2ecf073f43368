#include "bindings/c/graph/signatures.h"

#include <algorithm>

#include "core/builder/operand_types.h"
#include "core/registry/left_out.h"
#include "core/wire/function.h"
#include "core/words.h"

namespace sluice::c_api {
namespace {

void SetUnlessGiven(Attrs& attrs, const std::string& name, AttrValue value) {
  if (!name.empty() && attrs.Find(name) == nullptr) attrs.Set(name, std::move(value));
}

}  // namespace

absl::StatusOr<const internal::OpDef*> FindOp(const std::string& op,
                                              const internal::FunctionLibrary& functions) {
  const internal::OpDef* const found = GlobalOps().Find(op);
  if (found != nullptr || functions.contains(op)) return found;
  if (const std::string why = internal::WhyLeftOut(op); !why.empty()) {
    return Unimplemented("there is no op %s. %s", internal::Quoted(op), why);
  }
  return NotFound("Sluice has no op %s, and no function has that name", internal::Quoted(op));
}

absl::Status InferAttrs(absl::Span<const Argument> arguments,
                        const internal::FunctionLibrary& functions, Node& node) {
  SLUICE_ASSIGN_OR_RETURN(const internal::OpDef* const op, FindOp(node.op, functions));
  std::vector<internal::OperandType> operands;
  for (const Argument& argument : arguments) {
    for (const DType dtype : argument.dtypes) operands.push_back({dtype, /*is_literal=*/false});
  }
  if (op == nullptr) {
    const auto& inputs = functions.at(node.op)->def().signature().input_arg();
    for (int i = 0; i < std::min<int64_t>(inputs.size(), std::ssize(operands)); ++i) {
      SetUnlessGiven(node.attrs, inputs[i].type_attr(), operands[i].dtype);
    }
    return absl::OkStatus();
  }
  // Only the grouping can tell the lengths of several lists.
  for (size_t i = 0; arguments.size() == op->inputs.size() && i < arguments.size(); ++i) {
    const internal::ArgDef& arg = op->inputs[i];
    if (!arguments[i].is_list) continue;
    if (!arg.is_list()) return InvalidArgument("%s is one tensor, but was given a list", arg.name);
    if (arg.is_type_list) SetUnlessGiven(node.attrs, arg.type_attr, arguments[i].dtypes);
    SetUnlessGiven(node.attrs, arg.count_attr, std::ssize(arguments[i].dtypes));
  }
  return internal::InferAttrs(*op, operands, node.attrs);
}

absl::StatusOr<internal::TypedNode> Bind(const Node& node,
                                         const internal::FunctionLibrary& functions) {
  SLUICE_ASSIGN_OR_RETURN(const internal::OpDef* const op, FindOp(node.op, functions));
  if (op != nullptr) return internal::TypedNode::Bind(node, *op);
  const internal::FunctionAttr callee = internal::CalleeOf(node);
  SLUICE_ASSIGN_OR_RETURN(const internal::FunctionBody body,
                          internal::Instantiate(callee, functions, GlobalOps()));
  const Node call = {
      .name = node.name,
      .op = "PartitionedCall",
      .attrs = {{"f", callee}, {"Tin", body.argument_types}, {"Tout", body.result_types}}};
  return internal::TypedNode::Bind(call, *GlobalOps().Find(call.op));
}

absl::StatusOr<int> LengthOfArgument(absl::Span<const internal::ArgDef> args,
                                     const internal::Ports& ports, absl::string_view name) {
  const auto* const arg = std::ranges::find_if(
      args, [&](const internal::ArgDef& candidate) { return candidate.name == name; });
  if (arg == args.end()) return InvalidArgument("there is no argument %s", internal::Quoted(name));
  return static_cast<int>(std::ranges::count(ports, arg, &internal::Port::arg));
}

}  // namespace sluice::c_api
