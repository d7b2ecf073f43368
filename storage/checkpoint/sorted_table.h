// LevelDB's file of sorted keys and values, which both versions of checkpoints are built on.
#pragma once

#include <map>
#include <string>

#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>

namespace sluice::internal {

using SortedTable = std::map<std::string, std::string>;

// Verifies the checksums, and undoes Snappy's compression.
absl::StatusOr<SortedTable> ParseSortedTable(absl::string_view content);
std::string SerializeSortedTable(const SortedTable& table);

bool EndsAsSortedTable(absl::string_view content);

}  // namespace sluice::internal
