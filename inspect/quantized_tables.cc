// What quantising has done to each table.

#include "core/guard.h"
#include "inspect/table.h"
#include "sluice/export.h"

namespace sluice {
namespace internal {
namespace {

std::vector<std::string> CellsOf(const QuantizedTable& table) {
  const auto size = [](int64_t bytes) { return FormatBytes({static_cast<double>(bytes)}); };
  if (table.bytes_after >= table.bytes_before) {
    return {table.name, table.shape.ToString(), size(table.bytes_before), "kept"};
  }
  return {table.name,
          table.shape.ToString(),
          size(table.bytes_before),
          size(table.bytes_after),
          absl::StrFormat("%.3g", table.rms_error),
          absl::StrFormat("%.2f%%", table.rms == 0 ? 0 : 100 * table.rms_error / table.rms),
          absl::StrFormat("%.3g", table.greatest_error)};
}

}  // namespace
}  // namespace internal

absl::StatusOr<std::string> PrintQuantizedTables(absl::Span<const QuantizedTable> tables) {
  return internal::CatchExceptions([&]() -> absl::StatusOr<std::string> {
    internal::Table text(
        {"table", "shape", ">before", ">after", ">RMS error", ">of RMS", ">greatest error"});
    for (const QuantizedTable& table : tables) text.AddRow(internal::CellsOf(table));
    return text.ToString();
  });
}

}  // namespace sluice
