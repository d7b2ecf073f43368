#include "core/registry/op_def.h"

#include <algorithm>
#include <array>
#include <utility>

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include "core/registry/default_rules.h"
#include "core/tensor/element_types.h"
#include "core/tensor/quantized_types.h"
#include "core/words.h"

namespace sluice::internal {
namespace {

using Text = absl::string_view;

// The trimmed text on each side of the first `separator`. Without one, the second is absent.
std::pair<Text, std::optional<Text>> Cut(Text text, Text separator) {
  const size_t at = text.find(separator);
  if (at == Text::npos) return {absl::StripAsciiWhitespace(text), std::nullopt};
  return {absl::StripAsciiWhitespace(text.substr(0, at)),
          absl::StripAsciiWhitespace(text.substr(at + separator.size()))};
}

// Strips `open` and `close` if they surround the text.
bool Unwrap(Text& text, Text open, Text close) {
  Text inner = text;
  if (!absl::ConsumePrefix(&inner, open) || !absl::ConsumeSuffix(&inner, close)) return false;
  text = inner;
  return true;
}

std::vector<Text> SplitAtCommas(Text text) {
  std::vector<Text> items = absl::StrSplit(text, ',', absl::SkipWhitespace());
  for (Text& item : items) item = absl::StripAsciiWhitespace(item);
  return items;
}

template <typename... Ts>
std::vector<DType> DTypesOf(Types<Ts...> /*types*/) {
  return {kDTypeOf<Ts>...};
}

// Empty if `name` is not a class of types.
std::vector<DType> TypeClass(Text name) {
  if (name == "floating") return DTypesOf(kFloatTypes);
  if (name == "complex") return DTypesOf(kComplexTypes);
  if (name == "integer") return DTypesOf(kIntegerTypes);
  if (name == "index") return {DType::kInt32, DType::kInt64};
  if (name == "signed") return DTypesOf(kSignedTypes);
  if (name == "numeric") return DTypesOf(kNumericTypes);
  if (name == "type") return DTypesOf(kDataTypes);
  std::vector<DType> quantized(kQuantizedTypes.size());
  std::ranges::transform(kQuantizedTypes, quantized.begin(), &QuantizedType::dtype);
  if (name == "quantized") return quantized;
  if (name != "any") return {};
  std::vector<DType> all = DTypesOf(kDataTypes);
  all.insert(all.end(), quantized.begin(), quantized.end());
  all.insert(all.end(), {DType::kResource, DType::kVariant});
  return all;
}

// "{float, integer}" allows those types; "{SAME, VALID}" allows those strings.
void ParseChoices(Text choices, AttrDef& attr) {
  for (Text choice : SplitAtCommas(choices)) {
    Unwrap(choice, "'", "'");
    attr.allowed_strings.emplace_back(choice);
  }
  attr.kind = AttrKind::kString;
  std::vector<DType> types;
  for (const std::string& choice : attr.allowed_strings) {
    std::vector<DType> more = TypeClass(choice);
    if (const std::optional<DType> dtype = ParseDType(choice)) more = {*dtype};
    if (more.empty()) return;
    types.insert(types.end(), more.begin(), more.end());
  }
  attr.kind = AttrKind::kType;
  attr.allowed_types = std::move(types);
  attr.allowed_strings.clear();
}

bool ParseKind(Text text, AttrDef& attr) {
  static constexpr std::array<std::pair<Text, AttrKind>, 7> kKinds = {{
      {"int", AttrKind::kInt},
      {"float", AttrKind::kFloat},
      {"bool", AttrKind::kBool},
      {"string", AttrKind::kString},
      {"shape", AttrKind::kShape},
      {"func", AttrKind::kFunction},
      {"tensor", AttrKind::kTensor},
  }};
  attr.is_list = Unwrap(text, "list(", ")");
  if (Unwrap(text, "{", "}")) {
    ParseChoices(text, attr);
    return true;
  }
  for (const auto& [name, kind] : kKinds) {
    attr.kind = kind;
    if (text == name) return !attr.is_list || kind != AttrKind::kTensor;
  }
  attr.kind = AttrKind::kType;
  attr.allowed_types = TypeClass(text);
  return !attr.allowed_types.empty();
}

bool ParseValue(Text text, int64_t& value) { return absl::SimpleAtoi(text, &value); }
bool ParseValue(Text text, float& value) { return absl::SimpleAtof(text, &value); }
bool ParseValue(Text text, bool& value) { return absl::SimpleAtob(text, &value); }

bool ParseValue(Text text, std::string& value) {
  Unwrap(text, "'", "'");
  value = std::string(text);
  return true;
}

bool ParseValue(Text text, DType& value) {
  value = ParseDType(text).value_or(DType::kInvalid);
  return value != DType::kInvalid;
}

bool ParseValue(Text text, PartialShape& value) {
  value = text == "[]" ? PartialShape() : PartialShape::Unknown();
  return text == "[]" || text == "unknown";
}

template <typename T>
std::optional<AttrValue> ParseDefaultOf(Text text, bool is_list) {
  T value{};
  if (!is_list) return ParseValue(text, value) ? std::optional<AttrValue>(value) : std::nullopt;
  if (!Unwrap(text, "[", "]")) return std::nullopt;
  std::vector<T> values;
  for (const Text item : SplitAtCommas(text)) {
    if (!ParseValue(item, value)) return std::nullopt;
    values.push_back(value);
  }
  return values;
}

std::optional<AttrValue> ParseDefault(Text text, const AttrDef& attr) {
  switch (attr.kind) {
    case AttrKind::kInt:
      return ParseDefaultOf<int64_t>(text, attr.is_list);
    case AttrKind::kFloat:
      return ParseDefaultOf<float>(text, attr.is_list);
    case AttrKind::kBool:
      return ParseDefaultOf<bool>(text, attr.is_list);
    case AttrKind::kString:
      return ParseDefaultOf<std::string>(text, attr.is_list);
    case AttrKind::kType:
      return ParseDefaultOf<DType>(text, attr.is_list);
    case AttrKind::kShape:
      return ParseDefaultOf<PartialShape>(text, attr.is_list);
    case AttrKind::kTensor:  // A vector of int64.
      if (const auto list = ParseDefaultOf<int64_t>(text, /*is_list=*/true)) {
        return Tensor::Vector<int64_t>(*list->get_if<std::vector<int64_t>>());
      }
      break;
    case AttrKind::kFunction:
      break;
  }
  return std::nullopt;
}

// name: kind [>= minimum] [= default]
std::optional<AttrDef> ParseAttr(Text text) {
  const auto [name, definition] = Cut(text, ":");
  if (name.empty() || !definition) return std::nullopt;
  const auto [constraint, default_text] = Cut(*definition, " = ");
  const auto [kind, minimum] = Cut(constraint, ">=");
  AttrDef attr;
  attr.name = std::string(name);
  if (!ParseKind(kind, attr)) return std::nullopt;
  if (minimum && !ParseValue(*minimum, attr.minimum.emplace())) return std::nullopt;
  if (default_text) {
    attr.default_value = ParseDefault(*default_text, attr);
    if (!attr.default_value) return std::nullopt;
  }
  return attr;
}

// name: [Ref(] [count *] type [)]
std::optional<ArgDef> ParseArg(Text text, const OpDef& op) {
  const auto [name, definition] = Cut(text, ":");
  if (name.empty() || !definition) return std::nullopt;
  ArgDef arg;
  arg.name = std::string(name);
  Text type = *definition;
  arg.is_reference = Unwrap(type, "Ref(", ")");
  if (const auto [count, element] = Cut(type, "*"); element) {
    const AttrDef* attr = op.FindAttr(count);
    if (attr == nullptr || attr->kind != AttrKind::kInt || attr->is_list) return std::nullopt;
    arg.count_attr = attr->name;
    type = *element;
  }
  if (const AttrDef* attr = op.FindAttr(type)) {
    if (attr->kind != AttrKind::kType || (attr->is_list && arg.is_list())) return std::nullopt;
    arg.type_attr = attr->name;
    arg.is_type_list = attr->is_list;
    return arg;
  }
  return ParseValue(type, arg.dtype) ? std::optional(arg) : std::nullopt;
}

absl::Status ParseArgs(const std::vector<std::string>& texts, const OpDef& op,
                       std::vector<ArgDef>& args) {
  for (const std::string& text : texts) {
    std::optional<ArgDef> arg = ParseArg(text, op);
    if (!arg) {
      return InvalidArgument(
          "cannot read the argument %s. Write 'name: type', where the type is a dtype or a type "
          "attr of the op.",
          Quoted(text));
    }
    args.push_back(*std::move(arg));
  }
  return absl::OkStatus();
}

absl::Status KeepOnHost(const std::string& name, OpDef& op) {
  for (std::vector<ArgDef>* args : {&op.inputs, &op.outputs}) {
    const auto arg = std::ranges::find(*args, name, &ArgDef::name);
    if (arg == args->end()) continue;
    arg->is_on_host = true;
    return absl::OkStatus();
  }
  return InvalidArgument("%s is to stay on the host, but is no input or output", Quoted(name));
}

}  // namespace

absl::StatusOr<OpDef> OpDef::Parse(OpSpec spec, const OpTraits& traits) {
  if (spec.is_elementwise && spec.is_shape_only) {
    return InvalidArgument("it cannot be both elementwise and shape-only");
  }
  OpDef op;
  op.name = std::move(spec.name);
  op.summary = std::move(spec.summary);
  op.shape = std::move(spec.shape);
  op.gradient = std::move(spec.gradient);
  op.cost = std::move(spec.cost);
  op.is_stateful = spec.is_stateful;
  op.is_elementwise = spec.is_elementwise;
  op.is_shape_only = spec.is_shape_only;
  op.traits = traits;
  for (const std::string& text : spec.attrs) {
    std::optional<AttrDef> attr = ParseAttr(text);
    if (!attr) {
      return InvalidArgument("cannot read the attr %s. Write 'name: kind >= minimum = default'.",
                             Quoted(text));
    }
    op.attrs.push_back(*std::move(attr));
  }
  SLUICE_RETURN_IF_ERROR(ParseArgs(spec.inputs, op, op.inputs));
  SLUICE_RETURN_IF_ERROR(ParseArgs(spec.outputs, op, op.outputs));
  for (const std::string& name : spec.on_host) SLUICE_RETURN_IF_ERROR(KeepOnHost(name, op));
  if (!op.shape && op.is_elementwise) op.shape = BroadcastShape;
  if (!op.cost) op.cost = op.is_shape_only ? NoCost : PerElementCost(op);
  return op;
}

const AttrDef* OpDef::FindAttr(absl::string_view attr_name) const {
  const auto found = std::ranges::find(attrs, attr_name, &AttrDef::name);
  return found == attrs.end() ? nullptr : &*found;
}

}  // namespace sluice::internal
