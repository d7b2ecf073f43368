#include <iostream>

#include <absl/strings/ascii.h>

#include "cli/commands.h"
#include "core/guard.h"
#include "core/words.h"
#include "inspect/op_check/row_checker.h"
#include "inspect/op_table.h"
#include "inspect/table.h"
#include "sluice/file.h"
#include "storage/csv.h"

namespace sluice::internal::cli {
namespace {

absl::Status CheckTable(std::string bytes, const OpsOptions& options) {
  SLUICE_ASSIGN_OR_RETURN(const std::string text, DecodeText(std::move(bytes)));
  SLUICE_ASSIGN_OR_RETURN(const std::vector<CsvRow> rows,
                          ReadCsvColumns(text, {"op_name", "op_params"}));
  if (rows.empty()) return InvalidArgument("it has no rows");
  const auto more_cells = [&](std::string inputs, std::string outputs, std::string time) {
    std::vector<std::string> cells;
    if (options.shapes) cells = {std::move(inputs), std::move(outputs)};
    if (options.bench) cells.push_back(std::move(time));
    return cells;
  };
  std::cout << SupportTableHeader(more_cells("inputs", "outputs", "microseconds"));
  RowChecker checker({.threads = options.threads}, options.bench);
  int64_t failures = 0;
  for (const CsvRow& row : rows) {
    const std::string op = absl::AsciiStrToUpper(row.cells[0]);
    const std::string& params = row.cells[1];
    const auto result = CatchExceptions([&] { return checker.Check(op, params); });
    std::cout << SupportTableRow(row.cells[0], params, result.ok(),
                                 result.ok()
                                     ? more_cells(result->inputs, result->outputs,
                                                  absl::StrFormat("%.2f", result->seconds * 1e6))
                                     : more_cells("", "", ""));
    if (result.ok()) continue;
    ++failures;
    std::cerr << Printable(absl::StrFormat("line %d: %s %s: %s", row.line, op, params,
                                           result.status().message()))
              << "\n";
  }
  if (failures > 0)
    return InvalidArgument("%d of %s did not pass", failures, CountOf(std::ssize(rows), "row"));
  std::cerr << CountOf(std::ssize(rows), "row") << " ran and agreed with the reference\n";
  return absl::OkStatus();
}

}  // namespace

absl::Status Ops(const OpsOptions& options) {
  if (!options.table.empty()) {
    SLUICE_ASSIGN_OR_RETURN(std::string bytes, ReadFile(options.table));
    return WithContext(options.table, CheckTable(std::move(bytes), options));
  }
  const std::vector<OpRow> rows = DescribeOps(GlobalOps(), GlobalKernels());
  if (options.csv) {
    std::cout << OpsToCsv(rows);
  } else {
    std::cout << (options.markdown ? OpsToMarkdown(rows) : OpsToText(rows));
  }
  return absl::OkStatus();
}

}  // namespace sluice::internal::cli
