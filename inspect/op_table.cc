#include "inspect/op_table.h"

#include <algorithm>
#include <set>

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>

#include "core/flow/expansions.h"
#include "core/registry/op_def.h"
#include "core/tensor/element_types.h"
#include "inspect/table.h"

namespace sluice::internal {
namespace {

// Those of the op's first type attr that has a kernel, or else of its first argument.
std::set<DType> SupportedTypes(const OpDef& op, const KernelRegistry& kernels) {
  const auto main = std::ranges::min_element(op.attrs, {}, [](const AttrDef& attr) {
    return std::pair(attr.kind != AttrKind::kType,
                     attr.allowed_types.size() <= 2 && attr.name != "T");
  });
  std::set<DType> types;
  if (main == op.attrs.end() || main->kind != AttrKind::kType) {
    if (!op.inputs.empty()) types.insert(op.inputs.front().dtype);
    return types;
  }
  for (const DType dtype : main->allowed_types) {
    if (FindExpansion(op.name) != nullptr ||
        kernels.Find(op.name, {{main->name, dtype}}) != nullptr) {
      types.insert(dtype);
    }
  }
  return types;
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
  for (const DType dtype : types) words.push_back(DTypeName(dtype));
  return absl::StrJoin(words, ", ");
}

const char* DescribeGradient(const OpDef& op) {
  if (!op.gradient) return FindExpansion(op.name) != nullptr ? "yes" : "";
  const auto* plain = op.gradient.target<decltype(&NoGradient)>();
  return plain != nullptr && *plain == NoGradient ? "zero" : "yes";
}

}  // namespace

std::vector<OpRow> DescribeOps(const OpRegistry& ops, const KernelRegistry& kernels) {
  std::vector<OpRow> rows;
  for (const std::string& name : ops.names()) {
    if (name.starts_with('_')) continue;
    const OpDef& op = *ops.Find(name);
    rows.push_back(
        {name, Abbreviated(SupportedTypes(op, kernels)), DescribeGradient(op), op.summary});
  }
  return rows;
}

std::string OpsToText(absl::Span<const OpRow> rows) {
  Table table({"op", "gradient", "dtypes"});
  for (const OpRow& row : rows) table.AddRow({row.name, row.gradient, row.dtypes});
  return table.ToString();
}

std::string OpsToMarkdown(absl::Span<const OpRow> rows) {
  std::string text = absl::StrCat(
      "# Ops\n\nThese ", rows.size(),
      R"( ops have TensorFlow's names, arguments and attrs. `sluice ops --markdown` writes this page.

Floats are float16, bfloat16, float32 and float64; "all" is those, the integers, complex, bool and
string. A gradient of "zero" means that none flows; an op with no entry is an error on the way to a loss.

| op | dtypes | gradient | meaning |
|---|---|---|---|
)");
  for (const OpRow& row : rows) {
    absl::StrAppend(&text, "| ", row.name, " | ", row.dtypes, " | ", row.gradient, " | ",
                    absl::StrReplaceAll(row.summary, {{"|", "\\|"}, {"*", "\\*"}, {"<", "&lt;"}}),
                    " |\n");
  }
  return text;
}

}  // namespace sluice::internal
