#include "placer/devices/profile.h"

#include <algorithm>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include "core/tensor/element_types.h"
#include "core/words.h"
#include "sluice/file.h"
#include "storage/csv.h"

namespace sluice::internal {
namespace {

using Conditions = std::vector<KernelRegistry::Constraint>;
using ConditionsByOp = absl::flat_hash_map<std::string, std::vector<Conditions>>;

absl::StatusOr<Conditions> ParseConditions(absl::string_view text) {
  Conditions conditions;
  for (const absl::string_view pair : absl::StrSplit(text, ',', absl::SkipWhitespace())) {
    const std::pair<absl::string_view, absl::string_view> sides =
        absl::StrSplit(pair, absl::MaxSplits('=', 1));
    const absl::string_view attr = absl::StripAsciiWhitespace(sides.first);
    const std::string type = absl::AsciiStrToLower(absl::StripAsciiWhitespace(sides.second));
    const std::optional<DType> dtype = ParseDType(absl::StripPrefix(type, "dt_"));
    if (attr.empty() || !dtype) {
      return InvalidArgument("op_params has %s, but must be pairs such as T=float,Tindices=int32",
                             Quoted(pair));
    }
    conditions.push_back({std::string(attr), *dtype});
  }
  return conditions;
}

absl::StatusOr<bool> ParseSupported(const std::string& text) {
  if (bool word = false; absl::SimpleAtob(text, &word)) return word;
  if (double number = 0; absl::SimpleAtod(text, &number) && (number == 0 || number == 1)) {
    return number == 1;
  }
  return InvalidArgument("supported is %s, but must be 1 or 0", Quoted(text));
}

absl::Status AddRow(const std::vector<std::string>& cells, ConditionsByOp& kernels) {
  std::vector<Conditions>& alternatives = kernels[cells[0]];
  SLUICE_ASSIGN_OR_RETURN(const bool is_supported, ParseSupported(cells[2]));
  if (!is_supported) return absl::OkStatus();
  SLUICE_ASSIGN_OR_RETURN(alternatives.emplace_back(), ParseConditions(cells[1]));
  return absl::OkStatus();
}

bool HasKernel(const ConditionsByOp& kernels, const TypedNode& node) {
  const auto holds = [&](const KernelRegistry::Constraint& condition) {
    return node.attrs.get<DType>(condition.attr) == condition.dtype;
  };
  const auto all_hold = [&](const Conditions& row) { return std::ranges::all_of(row, holds); };
  const auto found = kernels.find(node.op->name);
  return found != kernels.end() && std::ranges::any_of(found->second, all_hold);
}

}  // namespace

absl::StatusOr<Device> ParseProfile(DeviceName name, std::string table, const OpRegistry& ops,
                                    const WarningSink& warn) {
  SLUICE_ASSIGN_OR_RETURN(const std::string text, DecodeText(std::move(table)));
  SLUICE_ASSIGN_OR_RETURN(const std::vector<CsvRow> rows,
                          ReadCsvColumns(text, {"op_name", "op_params", "supported"}));
  ConditionsByOp kernels;
  for (const auto& [line, cells] : rows) {
    if (ops.Find(cells[0]) == nullptr) continue;
    SLUICE_RETURN_IF_ERROR(WithContext(absl::StrFormat("line %d", line), AddRow(cells, kernels)));
  }
  if (kernels.empty()) {
    warn(absl::StrFormat("it lists no op that Sluice has, such as MatMul, so %s gets no node",
                         name.ToShortString()));
  }
  return Device{std::move(name), [kernels = std::move(kernels)](const TypedNode& node) {
                  return HasKernel(kernels, node);
                }};
}

}  // namespace sluice::internal
