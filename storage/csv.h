// Tables in CSV, as people and spreadsheets save them.
#pragma once

#include <string>
#include <vector>

#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>
#include <absl/types/span.h>

namespace sluice::internal {

struct CsvRow {
  int line;  // Where it ends, counted from 1.
  std::vector<std::string> cells;
};

// The cells of `columns`, without spaces around them, from each row below the header that is not
// empty. The header is the first row that has all of `columns`, in any order and case; cells may be
// separated by commas, semicolons, tabs or bars.
absl::StatusOr<std::vector<CsvRow>> ReadCsvColumns(absl::string_view text,
                                                   absl::Span<const std::string> columns);

// Each cell is quoted, and stays text in a spreadsheet.
std::string CsvLine(absl::Span<const std::string> cells);

}  // namespace sluice::internal
