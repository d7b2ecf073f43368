#include "storage/csv.h"

#include <csv.h>

#include <algorithm>
#include <optional>
#include <utility>

#include <absl/cleanup/cleanup.h>
#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>

#include "core/words.h"
#include "sluice/status.h"
#include "sluice/text.h"

namespace sluice::internal {
namespace {

struct Table {
  std::vector<CsvRow> rows;
  CsvRow open_row = {1, {}};
  bool ends_inside_quotes = false;
};

void EndCell(void* data, size_t size, void* table) {
  const absl::string_view cell(static_cast<const char*>(data), size);
  static_cast<Table*>(table)->open_row.cells.emplace_back(absl::StripAsciiWhitespace(cell));
}

void EndRow(int /*terminator*/, void* data) {
  Table& table = *static_cast<Table*>(data);
  if (!std::ranges::all_of(table.open_row.cells, &std::string::empty)) {
    table.rows.push_back(table.open_row);
  }
  table.open_row.cells.clear();
}

Table Split(absl::string_view text, char separator) {
  csv_parser parser = {};
  csv_init(&parser, 0);
  const absl::Cleanup release = [&parser] { csv_free(&parser); };
  csv_set_delim(&parser, separator);
  Table table;
  for (const absl::string_view line : SplitLines(text)) {
    csv_parse(&parser, line.data(), line.size(), EndCell, EndRow, &table);
    csv_parse(&parser, "\n", 1, EndCell, EndRow, &table);
    ++table.open_row.line;
  }
  const size_t whole_rows = table.rows.size();
  csv_fini(&parser, EndCell, EndRow, &table);
  table.ends_inside_quotes = table.rows.size() > whole_rows;
  return table;
}

std::optional<std::vector<size_t>> FindColumns(const CsvRow& row,
                                               absl::Span<const std::string> columns) {
  std::vector<size_t> positions;
  for (const std::string& column : columns) {
    const auto found = std::ranges::find_if(row.cells, [&](const std::string& cell) {
      return absl::EqualsIgnoreCase(absl::StrReplaceAll(cell, {{" ", "_"}}), column);
    });
    if (found == row.cells.end()) return std::nullopt;
    positions.push_back(found - row.cells.begin());
  }
  return positions;
}

absl::StatusOr<std::vector<CsvRow>> Select(absl::Span<const CsvRow> rows, size_t width,
                                           absl::Span<const size_t> positions) {
  std::vector<CsvRow> selected;
  for (const auto& [line, cells] : rows) {
    // A longer row has a separator in a cell that is not quoted, so its columns have shifted.
    const bool is_too_long =
        cells.size() > width &&
        !std::ranges::all_of(absl::MakeSpan(cells).subspan(width), &std::string::empty);
    if (is_too_long || cells.size() <= std::ranges::max(positions)) {
      return InvalidArgument("line %d has %s, but the header has %d", line,
                             CountOf(std::ssize(cells), "cell"), width);
    }
    selected.push_back({line, {}});
    for (const size_t position : positions) selected.back().cells.push_back(cells[position]);
  }
  return selected;
}

}  // namespace

absl::StatusOr<std::vector<CsvRow>> ReadCsvColumns(absl::string_view text,
                                                   absl::Span<const std::string> columns) {
  for (const char separator : {',', ';', '\t', '|'}) {
    const Table table = Split(text, separator);
    for (size_t i = 0; i < table.rows.size(); ++i) {
      const auto positions = FindColumns(table.rows[i], columns);
      if (!positions) continue;
      if (table.ends_inside_quotes) return InvalidArgument("it ends inside a quoted cell");
      return Select(absl::MakeSpan(table.rows).subspan(i + 1), table.rows[i].cells.size(),
                    *positions);
    }
  }
  return InvalidArgument("it is not a CSV table with the columns %s", ListOf(columns));
}

std::string CsvLine(absl::Span<const std::string> cells) {
  const auto quote = [](std::string* line, const std::string& cell) {
    // A spreadsheet would take these for the start of a formula.
    const std::string text = cell.find_first_of("=+-@") == 0 ? "'" + cell : cell;
    std::string quoted(csv_write(nullptr, 0, text.data(), text.size()), '\0');
    csv_write(quoted.data(), quoted.size(), text.data(), text.size());
    *line += quoted;
  };
  return absl::StrJoin(cells, ",", quote) + "\n";
}

}  // namespace sluice::internal
