#include "inspect/op_table.h"

#include <algorithm>
#include <array>
#include <set>
#include <tuple>

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>

#include "core/flow/expansions.h"
#include "core/guard.h"
#include "core/registry/built_in_kernels.h"
#include "core/registry/op_def.h"
#include "core/tensor/element_types.h"
#include "core/tensor/quantized_types.h"
#include "inspect/table.h"
#include "sluice/support.h"
#include "storage/blocks/format.h"
#include "storage/csv.h"

namespace sluice {
namespace internal {
namespace {

// The type attr that tells most about an op, or null if it has none.
const AttrDef* MainTypeAttr(const OpDef& op) {
  const auto main = std::ranges::min_element(op.attrs, {}, [](const AttrDef& attr) {
    const bool is_for_indices =
        std::ranges::is_permutation(attr.allowed_types, std::array{DType::kInt32, DType::kInt64});
    return std::tuple(attr.kind != AttrKind::kType, is_for_indices,
                      attr.allowed_types.size() <= 2 && attr.name != "T");
  });
  if (main == op.attrs.end() || main->kind != AttrKind::kType) return nullptr;
  // As in `All`, whose data has a fixed dtype.
  const bool is_for_axes =
      main->name == "Tidx" && !op.inputs.empty() && op.inputs.front().dtype != DType::kInvalid;
  return is_for_axes ? nullptr : &*main;
}

// What else a node needs to have a kernel, as op_params, if its attr `main` is `dtype`. One that is
// empty says that nothing does.
std::set<std::string> ConditionsFor(const OpDef& op, const KernelRegistry& kernels,
                                    const std::string& main, DType dtype) {
  std::set<std::string> conditions;
  for (const auto& constraints : KernelRegistryAccess::ConstraintsOf(kernels, op.name)) {
    std::string others;
    bool fits = true;
    for (const auto& [attr, wanted] : constraints) {
      if (attr != main) absl::StrAppend(&others, ",", attr, "=", DTypeName(wanted));
      fits &= attr != main || wanted == dtype;
    }
    if (fits) conditions.insert(others);
  }
  return conditions.contains("") ? std::set<std::string>{""} : conditions;
}

// Those of the main attr that have a kernel, or else that of the op's first argument.
void FindTypes(const OpDef& op, const KernelRegistry& kernels, OpRow& row) {
  const AttrDef* const main = MainTypeAttr(op);
  if (main == nullptr) {
    if (!op.inputs.empty()) row.dtypes.insert(op.inputs.front().dtype);
    return;
  }
  if (!main->is_list) row.type_attr = main->name;
  for (const DType dtype : main->allowed_types) {
    row.conditions[dtype] = FindExpansion(op.name) != nullptr
                                ? std::set<std::string>{""}
                                : ConditionsFor(op, kernels, main->name, dtype);
    if (!row.conditions[dtype].empty()) row.dtypes.insert(dtype);
  }
}

std::string Abbreviated(std::set<DType> types) {
  std::vector<std::string> words;
  const auto take = [&]<typename... Ts>(const char* word, Types<Ts...> /*group*/) {
    if (!(types.contains(kDTypeOf<Ts>) && ...)) return;
    (types.erase(kDTypeOf<Ts>), ...);
    words.emplace_back(word);
  };
  take("all", kDataTypes);
  take("floats", kFloatTypes);
  take("integers", kIntegerTypes);
  take("signed integers", kSignedIntegerTypes);
  take("complex", kComplexTypes);
  if (std::erase_if(types, [](DType dtype) { return StoredAs(dtype) != dtype; }) > 0) {
    words.emplace_back("quantized");
  }
  for (const DType dtype : types) words.push_back(DTypeName(dtype));
  return absl::StrJoin(words, ", ");
}

const char* DescribeGradient(const OpDef& op) {
  if (!op.gradient) return FindExpansion(op.name) != nullptr ? "yes" : "";
  const auto* plain = op.gradient.target<decltype(&NoGradient)>();
  return plain != nullptr && *plain == NoGradient ? "zero" : "yes";
}

std::string JoinedCsvLine(std::vector<std::string> cells, absl::Span<const std::string> more) {
  cells.insert(cells.end(), more.begin(), more.end());
  return CsvLine(cells);
}

// Each form of the op that has a kernel, as the op_params of a profile.
std::vector<std::string> FormsOf(const OpRow& row) {
  std::vector<std::string> forms;
  if (row.type_attr.empty() && !row.has_block_formats) return {""};
  for (const DType dtype : row.dtypes) {
    const std::string type = row.type_attr.empty() ? "" : row.type_attr + "=" + DTypeName(dtype);
    // An op that takes no bytes has a format for its result.
    if (!row.has_block_formats || (dtype != DType::kUInt8 && row.dtypes.contains(DType::kUInt8))) {
      for (const std::string& more : row.ConditionsOf(dtype)) forms.push_back(type + more);
      continue;
    }
    for (const BlockFormat& format : kBlockFormats) {
      forms.push_back(absl::StrCat(type, type.empty() ? "" : ",", "format=", format.name));
    }
  }
  return forms;
}

}  // namespace

std::vector<OpRow> DescribeOps(const OpRegistry& ops, const KernelRegistry& kernels) {
  std::vector<OpRow> rows;
  for (const std::string& name : ops.names()) {
    if (name.starts_with('_')) continue;
    const OpDef& op = *ops.Find(name);
    // An op with no kernel is one that is lowered to others before it reaches a device.
    if (&kernels == &GpuKernels() && KernelRegistryAccess::ConstraintsOf(kernels, name).empty()) {
      continue;
    }
    rows.push_back({.name = name,
                    .has_block_formats = op.FindAttr("format") != nullptr,
                    .gradient = DescribeGradient(op),
                    .summary = op.summary});
    FindTypes(op, kernels, rows.back());
  }
  return rows;
}

std::string OpsToText(absl::Span<const OpRow> rows) {
  using enum DType;
  constexpr std::array kColumns = {kFloat,     kDouble,     kHalf,  kBFloat16, kInt8,   kInt16,
                                   kInt32,     kInt64,      kUInt8, kUInt16,   kUInt32, kUInt64,
                                   kComplex64, kComplex128, kBool,  kString};
  std::vector<std::string> headings = {"op", "gradient"};
  for (const DType dtype : kColumns) {
    headings.push_back(absl::StrReplaceAll(
        DTypeName(dtype),
        {{"float", "f"}, {"uint", "u"}, {"int", "i"}, {"complex", "c"}, {"string", "str"}}));
  }
  headings.emplace_back("blocks");
  Table table(headings);
  for (const OpRow& row : rows) {
    std::vector<std::string> cells = {row.name, row.gradient};
    for (const DType dtype : kColumns) cells.emplace_back(row.dtypes.contains(dtype) ? "x" : ".");
    cells.emplace_back(row.has_block_formats ? "x" : ".");
    table.AddRow(std::move(cells));
  }
  return absl::StrCat(
      table.ToString(), "The block formats are ",
      absl::StrJoin(kBlockFormats, " ",
                    [](std::string* text, const BlockFormat& format) { *text += format.name; }),
      "\n");
}

std::string OpsToCsv(absl::Span<const OpRow> rows) {
  std::string text = SupportTableHeader();
  for (const OpRow& row : rows) {
    for (const std::string& form : FormsOf(row)) text += SupportTableRow(row.name, form, true);
  }
  return text;
}

std::string SupportTableHeader(absl::Span<const std::string> more) {
  return JoinedCsvLine({"backend_name", "op_name", "op_params", "test_mode", "supported",
                        "error_message", "backend_reg_name"},
                       more);
}

std::string SupportTableRow(absl::string_view op, absl::string_view params, bool is_supported,
                            absl::Span<const std::string> more) {
  return JoinedCsvLine({"Sluice", std::string(op), std::string(params), "support",
                        is_supported ? "1" : "0", is_supported ? "yes" : "no", "Sluice"},
                       more);
}

std::string OpsToMarkdown(absl::Span<const OpRow> rows) {
  std::string text =
      absl::StrCat("# Ops\n\nThese ", rows.size(),
                   R"( ops have TensorFlow's names, arguments and attrs, but for [those from
ggml](quantization.md#ops). `sluice ops --markdown` writes this page.

Floats are float16, bfloat16, float32 and float64; "all" is those, the integers, complex, bool and
string. A gradient of "zero" means that none flows; an op with no entry is an error on the way to a loss.

| op | dtypes | gradient | meaning |
|---|---|---|---|
)");
  for (const OpRow& row : rows) {
    absl::StrAppend(
        &text, "| ", row.name, " | ", Abbreviated(row.dtypes), " | ", row.gradient, " | ",
        absl::StrReplaceAll(row.summary, {{"|", "\\|"}, {"*", "\\*"}, {"<", "&lt;"}}), " |\n");
  }
  return text;
}

}  // namespace internal

absl::StatusOr<std::string> PrintOps(OpsReport report, const OpRegistry& ops,
                                     const KernelRegistry& kernels) {
  return internal::CatchExceptions([&]() -> absl::StatusOr<std::string> {
    const std::vector<internal::OpRow> rows = internal::DescribeOps(ops, kernels);
    if (report == OpsReport::kCsv) return internal::OpsToCsv(rows);
    return report == OpsReport::kMarkdown ? internal::OpsToMarkdown(rows)
                                          : internal::OpsToText(rows);
  });
}

}  // namespace sluice
