#include "op_check/check_table.h"

#include <ostream>

#include <absl/strings/ascii.h>

#include "core/guard.h"
#include "core/words.h"
#include "inspect/op_table.h"
#include "inspect/table.h"
#include "op_check/row_checker.h"
#include "sluice/file.h"
#include "storage/csv.h"

namespace sluice {
namespace internal {
namespace {

absl::StatusOr<int64_t> CheckEachRow(std::string bytes, std::ostream& out,
                                     const OpTableOptions& options) {
  SLUICE_ASSIGN_OR_RETURN(const std::string text, DecodeText(std::move(bytes)));
  SLUICE_ASSIGN_OR_RETURN(const std::vector<CsvRow> rows,
                          ReadCsvColumns(text, {"op_name", "op_params"}));
  if (rows.empty()) return InvalidArgument("it has no rows");
  const auto more_cells = [&](std::string inputs, std::string outputs, std::string time) {
    std::vector<std::string> cells;
    if (options.with_shapes) cells = {std::move(inputs), std::move(outputs)};
    if (options.with_times) cells.push_back(std::move(time));
    return cells;
  };
  out << SupportTableHeader(more_cells("inputs", "outputs", "microseconds"));
  RowChecker checker({.threads = options.threads}, options.with_times);
  int64_t failures = 0;
  for (const CsvRow& row : rows) {
    const std::string op = absl::AsciiStrToUpper(row.cells[0]);
    const std::string& params = row.cells[1];
    const auto result = CatchExceptions([&] { return checker.Check(op, params); });
    out << SupportTableRow(row.cells[0], params, result.ok(),
                           result.ok() ? more_cells(result->inputs, result->outputs,
                                                    absl::StrFormat("%.2f", result->seconds * 1e6))
                                       : more_cells("", "", ""));
    if (result.ok()) continue;
    ++failures;
    if (!options.on_failure) continue;
    options.on_failure(Printable(
        absl::StrFormat("line %d: %s %s: %s", row.line, op, params, result.status().message())));
  }
  if (failures == 0) return std::ssize(rows);
  return InvalidArgument("%d of %s did not pass", failures, CountOf(std::ssize(rows), "row"));
}

}  // namespace
}  // namespace internal

absl::StatusOr<int64_t> CheckOpTable(const std::filesystem::path& table, std::ostream& out,
                                     const OpTableOptions& options) {
  return internal::CatchExceptions([&]() -> absl::StatusOr<int64_t> {
    SLUICE_ASSIGN_OR_RETURN(std::string bytes, ReadFile(table));
    return WithContext(table.string(), internal::CheckEachRow(std::move(bytes), out, options));
  });
}

}  // namespace sluice
