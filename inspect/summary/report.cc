// A summary as text.

#include <algorithm>

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include "core/words.h"
#include "inspect/summary/summary.h"
#include "inspect/table.h"

namespace sluice::internal {
namespace {

constexpr size_t kOverviewRows = 12;

std::string OrDash(const std::string& cell) { return cell.empty() ? "-" : cell; }
std::string Bracketed(const std::vector<std::string>& names) {
  return absl::StrCat("[", absl::StrJoin(names, ", "), "]");
}

std::vector<std::string> TensorCells(const Outline& outline, int value) {
  const VariableRow row = VariableRowOf(outline, value);
  return {row.value.name, OrDash(row.dtype), row.value.shape.ToString()};
}

std::string TensorTable(const Outline& outline, const char* heading,
                        const std::vector<Summary::Entry>& entries, size_t most_rows) {
  Table table({heading, "dtype", "shape"});
  for (const Summary::Entry& entry : entries) {
    table.AddRow(TensorCells(outline, *outline.Find(entry.name)));
  }
  return table.ToString(most_rows);
}

std::string SignatureTable(const Inspected& model, size_t most_rows) {
  Table table({"signature", "", "key", "tensor", "dtype", "shape"});
  for (const auto& [name, signature] : model.graph.signatures()) {
    for (const auto* side : {&signature.inputs, &signature.outputs}) {
      for (const auto& [key, tensor] : *side) {
        const std::optional<int> value = model.outline.Find(tensor);
        std::vector cells = value ? TensorCells(model.outline, *value) : std::vector{tensor};
        cells.insert(cells.begin(), {name, side == &signature.inputs ? "input" : "output", key});
        table.AddRow(std::move(cells));
      }
    }
  }
  return table.ToString(most_rows);
}

std::string DescribeAmount(const Outline& outline, const Ids& values) {
  const Amount amount = AmountOf(outline, values);
  return absl::StrFormat("%s (%s) in %s", WithCommas(amount.elements),
                         FormatBytes({.bytes = static_cast<double>(amount.bytes)}),
                         CountOf(std::ssize(values), "tensor"));
}

std::string Totals(const Outline& outline, const Summary& summary) {
  std::string text;
  const auto add = [&](const char* label, const std::string& value) {
    absl::StrAppendFormat(&text, "%-12s %s\n", label, Printable(value));
  };
  if (!outline.losses.empty()) {
    add(outline.losses_are_guessed ? "likely loss" : "loss",
        ListOf(ValueNames(outline, outline.losses), "and", 3));
  }
  const bool has_kinds = !outline.listing || outline.listing->has_types;
  add("parameters", has_kinds ? DescribeAmount(outline, ParametersOf(outline)) : "not known");
  if (const Ids state = StateOf(outline); !state.empty()) {
    add("other state", DescribeAmount(outline, state));
  }
  add("FLOPs", absl::StrCat(summary.flops_are_lower_bound ? "at least " : "about ",
                            FormatFlops(summary.flops), ", with 1 for an open batch size"));
  if (!summary.missing_ops.empty()) {
    add("Sluice lacks", ListOf(summary.missing_ops, "and", summary.missing_ops.size()));
  }
  return text + "\n";
}

std::string OpCountTable(const Summary& summary, size_t most_rows) {
  std::vector<std::pair<std::string, int64_t>> counts(summary.functions_by_op.begin(),
                                                      summary.functions_by_op.end());
  std::ranges::stable_sort(counts, std::greater(), &std::pair<std::string, int64_t>::second);
  Table table({"op", ">count"});
  for (const auto& [op, count] : counts) table.AddRow({op, absl::StrCat(count)});
  return table.ToString(most_rows);
}

std::string NextStep(const Outline& outline, const Summary& summary) {
  if (!summary.run_command.empty()) return Printable(summary.run_command);
  return absl::StrCat(
      outline.listing ? "A listing has no attrs or values" : "Part of it could not be imported",
      ", so it cannot be run. Try `sluice lint`.");
}

std::string FullTables(const Outline& outline) {
  Table variables({"name", "shape", "type", "dtype", "output of function", "inputs to functions"});
  for (const int id : VariablesOf(outline)) {
    const VariableRow row = VariableRowOf(outline, id);
    variables.AddRow({row.value.name, row.value.shape.ToString(), OrDash(row.kind),
                      OrDash(row.dtype), row.output_of,
                      row.input_to.empty() ? "" : Bracketed(row.input_to)});
  }
  Table functions({">", "name", "op", "inputs", "outputs"});
  int number = 0;
  for (const int id : FunctionsOf(outline)) {
    const Outline::Node& node = outline.nodes[id];
    std::vector<std::string> inputs = ValueNames(outline, node.inputs);
    for (const int earlier : node.after) inputs.push_back("^" + outline.nodes[earlier].name);
    functions.AddRow({absl::StrCat(number++), node.name, node.op, Bracketed(inputs),
                      Bracketed(ValueNames(outline, node.outputs))});
  }
  return absl::StrCat("\nVariables\n", variables.ToString(), "Functions\n", functions.ToString());
}

}  // namespace

std::string SummaryToText(const Inspected& model, const Summary& summary, bool with_tables) {
  const Outline& outline = model.outline;
  const size_t most_rows = with_tables ? kAllRows : kOverviewRows;
  std::string text =
      absl::StrFormat("%s%s%s and %s", Printable(model.source), model.source.empty() ? "" : ": ",
                      CountOf(std::ssize(FunctionsOf(outline)), "function"),
                      CountOf(std::ssize(VariablesOf(outline)), "tensor"));
  if (outline.listing && outline.listing->heading) {
    const Listing::Heading& heading = *outline.listing->heading;
    absl::StrAppendFormat(&text, "\nits heading says %s, %s (%d with arrays) and %s",
                          CountOf(heading.functions, "function"),
                          CountOf(heading.variables, "variable"), heading.with_arrays,
                          CountOf(heading.function_defs, "function def"));
  }
  text += "\n\n";
  if (model.graph.signatures().empty() || !model.options.outputs.empty()) {
    text += TensorTable(outline, "input", summary.inputs, most_rows);
    text += TensorTable(outline, outline.outputs.empty() ? "likely output" : "output",
                        summary.outputs, most_rows);
  }
  text += SignatureTable(model, most_rows) + Totals(outline, summary);
  text += OpCountTable(summary, most_rows);
  text += NextStep(outline, summary);
  return absl::StrCat(text, "\n", with_tables ? FullTables(outline) : "");
}

}  // namespace sluice::internal
