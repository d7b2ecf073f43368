#include "core/registry/signature.h"

#include <algorithm>
#include <optional>

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>

#include "core/registry/left_out.h"
#include "core/wire/compact_tensor.h"
#include "core/words.h"

namespace sluice::internal {
namespace {

absl::Status CheckElement(const AttrDef& def, DType dtype) {
  if (std::ranges::count(def.allowed_types, dtype) > 0) return absl::OkStatus();
  if (DTypeSize(dtype) == 0) {
    const std::string why = WhyLeftOut(dtype);
    return Unimplemented("is %s, which is not implemented%s%s", dtype, why.empty() ? "" : ". ",
                         why);
  }
  std::vector<std::string> names(def.allowed_types.size());
  std::ranges::transform(def.allowed_types, names.begin(), DTypeName);
  return InvalidArgument("is %s, but must be %s", dtype, ListOf(names, "or", names.size()));
}

absl::Status CheckElement(const AttrDef& def, const std::string& text) {
  if (def.allowed_strings.empty() || std::ranges::count(def.allowed_strings, text) > 0) {
    return absl::OkStatus();
  }
  return InvalidArgument("is %s, but must be %s", Quoted(text), ListOf(def.allowed_strings, "or"));
}

absl::Status CheckElement(const AttrDef& def, int64_t number) {
  if (def.is_list || number >= def.minimum.value_or(number)) return absl::OkStatus();
  return InvalidArgument("is %d, but must be at least %d", number, def.minimum.value_or(0));
}

absl::Status CheckElement(const AttrDef& /*def*/, const PartialShape& shape) {
  const auto is_size = [](Dim dim) { return dim >= kUnknownDim; };
  if (shape.rank() <= kMaxRank && std::ranges::all_of(shape.dims(), is_size)) {
    return absl::OkStatus();
  }
  return InvalidArgument("is %s, which no tensor can have", shape);
}

absl::Status CheckElement(const AttrDef& /*def*/, const Tensor& tensor) {
  if (tensor.has_value()) return absl::OkStatus();
  return InvalidArgument("is not a valid tensor: %s", tensor.status().message());
}

template <typename T>
absl::Status CheckElement(const AttrDef& /*def*/, const T& /*anything*/) {
  return absl::OkStatus();
}

bool IsEmptyList(const AttrValue& value) {
  return std::visit(
      []<typename T>(const T& held) {
        if constexpr (std::ranges::range<T> && !std::is_same_v<T, std::string>) return held.empty();
        return false;
      },
      value.variant());
}

template <typename T>
absl::Status CheckValueOf(const AttrDef& def, const char* kind_name, AttrValue& value) {
  if (const T* element = value.get_if<T>(); element != nullptr && !def.is_list) {
    return CheckElement(def, *element);
  }
  if constexpr (!std::is_same_v<T, Tensor>) {
    // In a file, an empty list does not say what it is a list of.
    if (def.is_list && IsEmptyList(value)) value = std::vector<T>();
    if (const auto* list = value.get_if<std::vector<T>>(); list != nullptr && def.is_list) {
      if (std::ssize(*list) < def.minimum.value_or(0)) {
        return InvalidArgument("must have at least %s", CountOf(def.minimum.value_or(0), "item"));
      }
      for (const T& element : *list) SLUICE_RETURN_IF_ERROR(CheckElement(def, element));
      return absl::OkStatus();
    }
  }
  return InvalidArgument("is %s, but must be of kind %s", value.ToString(),
                         def.is_list ? absl::StrCat("list(", kind_name, ")") : kind_name);
}

// The message goes after the attr's name.
absl::Status CheckValue(const AttrDef& def, AttrValue& value) {
  if (def.kind == AttrKind::kTensor && CompactTensor::In(value)) return absl::OkStatus();
  if (const auto* opaque = value.get_if<OpaqueAttr>()) {
    return InvalidArgument("cannot be used: %s", opaque->problem);
  }
  switch (def.kind) {
    case AttrKind::kInt:
      return CheckValueOf<int64_t>(def, "int", value);
    case AttrKind::kFloat:
      return CheckValueOf<float>(def, "float", value);
    case AttrKind::kBool:
      return CheckValueOf<bool>(def, "bool", value);
    case AttrKind::kString:
      return CheckValueOf<std::string>(def, "string", value);
    case AttrKind::kType:
      return CheckValueOf<DType>(def, "type", value);
    case AttrKind::kShape:
      return CheckValueOf<PartialShape>(def, "shape", value);
    case AttrKind::kFunction:
      return CheckValueOf<FunctionAttr>(def, "func", value);
    case AttrKind::kTensor:
      break;
  }
  return CheckValueOf<Tensor>(def, "tensor", value);
}

}  // namespace

absl::StatusOr<Attrs> BindAttrs(const OpDef& op, Attrs attrs) {
  for (const AttrDef& def : op.attrs) {
    const AttrValue* given = attrs.Find(def.name);
    std::optional<AttrValue> value = given != nullptr ? *given : def.default_value;
    if (!value) return InvalidArgument("attr '%s' is missing, and has no default", def.name);
    if (const absl::Status status = CheckValue(def, *value); !status.ok()) {
      return absl::Status(status.code(), absl::StrCat("attr '", def.name, "' ", status.message()));
    }
    // Otherwise the attrs stay shared with the node's.
    if (given == nullptr || given->variant().index() != value->variant().index()) {
      attrs.Set(def.name, *std::move(value));
    }
  }
  // The shape function of a Const does without the elements. That of another op may not.
  if (op.name != "Const" && std::ranges::count(op.attrs, AttrKind::kTensor, &AttrDef::kind) > 0) {
    SLUICE_RETURN_IF_ERROR(ExpandCompactTensors(attrs));
  }
  return attrs;
}

std::vector<std::string> UnknownAttrs(const OpDef& op, const Attrs& attrs) {
  std::vector<std::string> names;
  for (const auto& [name, value] : attrs) {
    if (!absl::StartsWith(name, "_") && op.FindAttr(name) == nullptr) names.push_back(name);
  }
  return names;
}

absl::StatusOr<Ports> ExpandArgs(absl::Span<const ArgDef> args, const Attrs& attrs,
                                 int64_t longest) {
  Ports ports;
  for (const ArgDef& arg : args) {
    if (arg.is_type_list) {
      for (const DType dtype : attrs.get<std::vector<DType>>(arg.type_attr)) {
        ports.push_back({&arg, dtype});
      }
      continue;
    }
    const int64_t count = arg.is_list() ? attrs.get<int64_t>(arg.count_attr) : 1;
    if (count < 0 || count > longest) {
      return InvalidArgument("attr '%s' is %d, but must be from 0 to %d", arg.count_attr, count,
                             longest);
    }
    ports.insert(ports.end(), count, {&arg, attrs.get<DType>(arg.type_attr, arg.dtype)});
  }
  return ports;
}

std::string PortName(const Ports& ports, int index) {
  const ArgDef* arg = ports[index].arg;
  if (!arg->is_list()) return arg->name;
  const auto first = std::ranges::find(ports, arg, &Port::arg) - ports.begin();
  return absl::StrCat(arg->name, "[", index - first, "]");
}

}  // namespace sluice::internal
