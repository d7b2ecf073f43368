#include "placer/devices/profile.h"

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include "core/tensor/element_types.h"
#include "core/words.h"
#include "placer/devices/ggml_table.h"
#include "sluice/file.h"
#include "storage/csv.h"

namespace sluice::internal {
namespace {

// The nodes that some rows of a table speak of.
class NodeSet {
 public:
  void Add(NodePattern pattern) {
    auto& alternatives = attrs_by_op_[pattern.op];
    if (std::ranges::count(alternatives, pattern.attrs) == 0)
      alternatives.push_back(std::move(pattern.attrs));
  }

  bool Contains(const TypedNode& node) const {
    const auto holds = [&](const std::pair<std::string, std::string>& condition) {
      const auto& [name, value] = condition;
      const auto* dtype = node.attrs.get_if<DType>(name);
      return absl::EqualsIgnoreCase(
          value, dtype != nullptr ? DTypeName(*dtype) : node.attrs.get<std::string>(name));
    };
    const auto all_hold = [&](const auto& attrs) { return std::ranges::all_of(attrs, holds); };
    const auto found = attrs_by_op_.find(node.op->name);
    return found != attrs_by_op_.end() && std::ranges::any_of(found->second, all_hold);
  }

 private:
  absl::flat_hash_map<std::string, std::vector<decltype(NodePattern::attrs)>> attrs_by_op_;
};

absl::StatusOr<NodePattern> ParsePattern(const OpDef& op, absl::string_view text) {
  NodePattern pattern = {op.name, {}};
  for (const absl::string_view pair : absl::StrSplit(text, ',', absl::SkipWhitespace())) {
    const std::pair<absl::string_view, absl::string_view> sides =
        absl::StrSplit(pair, absl::MaxSplits('=', 1));
    const absl::string_view attr = absl::StripAsciiWhitespace(sides.first);
    const std::string value = absl::AsciiStrToLower(absl::StripAsciiWhitespace(sides.second));
    const std::optional<DType> dtype = ParseDType(absl::StripPrefix(value, "dt_"));
    const AttrDef* const declared = op.FindAttr(attr);
    const bool is_text = declared != nullptr && declared->kind == AttrKind::kString;
    if (attr.empty() || (!dtype && !is_text)) {
      return InvalidArgument("op_params has %s, but must be pairs such as T=float,Tindices=int32",
                             Quoted(pair));
    }
    pattern.attrs.emplace_back(attr, is_text ? value : DTypeName(*dtype));
  }
  return pattern;
}

absl::StatusOr<bool> ParseSupported(const std::string& text) {
  if (bool word = false; absl::SimpleAtob(text, &word)) return word;
  if (double number = 0; absl::SimpleAtod(text, &number) && (number == 0 || number == 1)) {
    return number == 1;
  }
  return InvalidArgument("supported is %s, but must be 1 or 0", Quoted(text));
}

struct Verdicts {
  absl::Status AddRow(const std::vector<std::string>& cells, const OpRegistry& ops) {
    const OpDef* const op = ops.Find(cells[0]);
    const auto translated = op == nullptr ? NodesOfRow(cells[0], cells[1]) : std::nullopt;
    if (op == nullptr && !translated) return absl::OkStatus();
    has_known_op = true;
    SLUICE_ASSIGN_OR_RETURN(const bool is_supported, ParseSupported(cells[2]));
    if (translated) {
      is_from_ggml = true;
      for (const NodePattern& pattern : *translated)
        (is_supported ? supported : refused).Add(pattern);
    } else if (is_supported) {
      SLUICE_ASSIGN_OR_RETURN(NodePattern pattern, ParsePattern(*op, cells[1]));
      supported.Add(std::move(pattern));
    }
    return absl::OkStatus();
  }

  NodeSet supported;
  NodeSet refused;
  bool has_known_op = false;
  bool is_from_ggml = false;
};

}  // namespace

absl::StatusOr<PlacerDevice> ParseProfile(DeviceName name, std::string table, const OpRegistry& ops,
                                          const WarningSink& warn) {
  SLUICE_ASSIGN_OR_RETURN(const std::string text, DecodeText(std::move(table)));
  SLUICE_ASSIGN_OR_RETURN(const std::vector<CsvRow> rows,
                          ReadCsvColumns(text, {"op_name", "op_params", "supported"}));
  const auto verdicts = std::make_shared<Verdicts>();
  for (const auto& [line, cells] : rows) {
    SLUICE_RETURN_IF_ERROR(
        WithContext(absl::StrFormat("line %d", line), verdicts->AddRow(cells, ops)));
  }
  if (!verdicts->has_known_op) {
    warn(absl::StrFormat("it lists no op that Sluice has, such as MatMul, so %s gets no node",
                         name.ToShortString()));
  }
  PlacerDevice device = {std::move(name), [verdicts](const TypedNode& node) {
                           return verdicts->supported.Contains(node);
                         }};
  if (verdicts->is_from_ggml) {
    device.refuses = [verdicts](const TypedNode& node) { return verdicts->refused.Contains(node); };
  }
  return device;
}

}  // namespace sluice::internal
