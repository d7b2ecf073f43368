// Columns of text for a terminal, and the quantities that go in them.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <absl/strings/string_view.h>

#include "placer/costs/byte_count.h"

namespace sluice::internal {

inline constexpr size_t kAllRows = -1;

class Table {
 public:
  // A heading that starts with '>' aligns its column to the right.
  explicit Table(std::vector<std::string> headings);

  void AddRow(std::vector<std::string> cells);
  // Ends with a blank line. A table without rows is no text at all.
  std::string ToString(size_t most_rows = kAllRows) const;

 private:
  std::vector<bool> aligns_right_;
  std::vector<std::vector<std::string>> rows_;  // The headings first.
};

// With control characters escaped, so that a name cannot garble a terminal.
std::string Printable(absl::string_view text);

std::string FormatBytes(const ByteCount& size);  // "25.6 MB", or "512 B+" for a lower bound.
std::string FormatSeconds(double seconds);       // "1.25 ms"
std::string FormatFlops(double flops);           // "3.4 GFLOP"
std::string WithCommas(int64_t count);           // "17,664"

}  // namespace sluice::internal
