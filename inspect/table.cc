#include "inspect/table.h"

#include <algorithm>
#include <utility>

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/types/span.h>

namespace sluice::internal {
namespace {

// Each unit is a thousand of the one before.
std::string WithUnit(double amount, absl::Span<const char* const> units) {
  for (; amount >= 999.5 && units.size() > 1; units.remove_prefix(1)) amount /= 1000;
  return absl::StrFormat("%.3g %s", amount, units.front());
}

}  // namespace

Table::Table(std::vector<std::string> headings) {
  for (std::string& heading : headings) {
    aligns_right_.push_back(heading.starts_with('>'));
    if (aligns_right_.back()) heading.erase(0, 1);
  }
  AddRow(std::move(headings));
}

void Table::AddRow(std::vector<std::string> cells) {
  for (std::string& cell : cells) cell = Printable(cell);
  rows_.push_back(std::move(cells));
}

std::string Table::ToString(size_t most_rows) const {
  const size_t count = rows_.size() - 1;
  if (count == 0) return "";
  const auto shown = absl::MakeSpan(rows_).first(1 + std::min(count, most_rows));
  std::vector<int> widths(aligns_right_.size());
  for (const std::vector<std::string>& row : shown) {
    for (size_t i = 0; i < row.size(); ++i) {
      widths[i] = std::max(widths[i], static_cast<int>(row[i].size()));
    }
  }
  std::string text;
  for (const std::vector<std::string>& row : shown) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      absl::StrAppendFormat(&line, "%*s  ", aligns_right_[i] ? widths[i] : -widths[i], row[i]);
    }
    absl::StrAppend(&text, absl::StripTrailingAsciiWhitespace(line), "\n");
  }
  if (count > most_rows) absl::StrAppend(&text, "and ", count - most_rows, " more (--all)\n");
  return text + "\n";
}

std::string Printable(absl::string_view text) {
  if (std::ranges::none_of(text, absl::ascii_iscntrl)) return std::string(text);
  return absl::Utf8SafeCHexEscape(text);
}

std::string FormatBytes(const ByteCount& size) {
  return WithUnit(size.bytes, {"B", "kB", "MB", "GB", "TB"}) + (size.is_lower_bound ? "+" : "");
}

std::string FormatSeconds(double seconds) {
  return WithUnit(seconds * 1e9, {"ns", "us", "ms", "s"});
}

std::string FormatFlops(double flops) {
  return WithUnit(flops, {"FLOP", "kFLOP", "MFLOP", "GFLOP", "TFLOP"});
}

std::string WithCommas(int64_t count) {
  std::string digits = absl::StrCat(count);
  for (int64_t at = std::ssize(digits) - 3; at > 0; at -= 3)
    digits.insert(digits.begin() + at, ',');
  return digits;
}

}  // namespace sluice::internal
