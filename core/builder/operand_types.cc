#include "core/builder/operand_types.h"

#include <algorithm>
#include <cstring>
#include <utility>
#include <vector>

#include "core/tensor/element_types.h"
#include "core/words.h"

namespace sluice::internal {
namespace {

// The argument that each operand belongs to. Lists whose lengths are not given share what is left.
absl::StatusOr<std::vector<const ArgDef*>> MatchArgs(const OpDef& op, int64_t num_operands,
                                                     Attrs& attrs) {
  const auto known_length = [&](const ArgDef& arg) -> int64_t {
    if (!arg.is_list()) return 1;
    if (const auto* types = attrs.get_if<std::vector<DType>>(arg.type_attr)) {
      return std::ssize(*types);
    }
    return attrs.get<int64_t>(arg.count_attr, -1);
  };
  int64_t spare = num_operands;
  int64_t open_lists = 0;
  for (const ArgDef& arg : op.inputs) {
    const int64_t length = known_length(arg);
    if (length < 0) ++open_lists;
    spare -= std::max<int64_t>(length, 0);
  }
  if (spare < 0 || (open_lists == 0 ? spare : spare % open_lists) != 0) {
    return InvalidArgument("%s do not fit the op's arguments", CountOf(num_operands, "input"));
  }
  std::vector<const ArgDef*> args;
  for (const ArgDef& arg : op.inputs) {
    const int64_t length = known_length(arg) >= 0 ? known_length(arg) : spare / open_lists;
    args.insert(args.end(), length, &arg);
    if (!arg.count_attr.empty()) attrs.Set(arg.count_attr, length);
  }
  return args;
}

DType CommonType(const AttrDef& attr, absl::Span<const OperandType> operands) {
  const auto typed = std::ranges::find(operands, false, &OperandType::is_literal);
  if (typed != operands.end()) return typed->dtype;
  for (const DType dtype : {DType::kFloat, DType::kInt64, DType::kInt32}) {
    if (std::ranges::count(operands, dtype, &OperandType::dtype) > 0 &&
        std::ranges::count(attr.allowed_types, dtype) > 0) {
      return dtype;
    }
  }
  return attr.allowed_types.front();
}

}  // namespace

absl::Status InferAttrs(const OpDef& op, absl::Span<const OperandType> operands, Attrs& attrs) {
  SLUICE_ASSIGN_OR_RETURN(const std::vector<const ArgDef*> args,
                          MatchArgs(op, std::ssize(operands), attrs));
  for (const AttrDef& attr : op.attrs) {
    if (attr.kind != AttrKind::kType || attrs.Find(attr.name) != nullptr) continue;
    std::vector<OperandType> users;
    for (size_t i = 0; i < args.size(); ++i) {
      if (args[i]->type_attr == attr.name) users.push_back(operands[i]);
    }
    if (users.empty()) continue;
    if (attr.is_list) {
      std::vector<DType> dtypes(users.size());
      std::ranges::transform(users, dtypes.begin(), &OperandType::dtype);
      attrs.Set(attr.name, std::move(dtypes));
    } else {
      attrs.Set(attr.name, CommonType(attr, users));
    }
  }
  return absl::OkStatus();
}

DType NaturalType(const Tensor& literal) {
  if (IsFloating(literal.dtype())) return DType::kFloat;
  return ConvertLiteral(literal, DType::kInt32).ok() ? DType::kInt32 : DType::kInt64;
}

absl::StatusOr<Tensor> ConvertLiteral(const Tensor& literal, DType dtype) {
  SLUICE_ASSIGN_OR_RETURN(Tensor converted, literal.Cast(dtype));
  if (IsFloating(dtype) || IsComplex(dtype)) return converted;
  SLUICE_ASSIGN_OR_RETURN(const Tensor back, converted.Cast(literal.dtype()));
  if (std::memcmp(back.data(), literal.data(), literal.byte_size()) != 0) {
    return InvalidArgument("the operand %s cannot be a %s", literal.ToString(), dtype);
  }
  return converted;
}

}  // namespace sluice::internal
