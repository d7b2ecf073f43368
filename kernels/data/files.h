// The files that a pipeline reads.
#pragma once

#include <string>
#include <vector>

#include <absl/status/statusor.h>
#include <absl/types/span.h>

#include "core/state/readable_files.h"
#include "storage/records/record_file.h"

namespace sluice::internal {

absl::StatusOr<RecordFile> OpenRecords(const ReadableFiles& readable, const std::string& path,
                                       const RecordFormat& format, const RecordPlace& place = {});
absl::StatusOr<std::string> ReadWholeFile(const ReadableFiles& readable, const std::string& path);

// What a shell would make of each pattern, sorted. All of it must be readable.
absl::StatusOr<std::vector<std::string>> FilesMatching(const ReadableFiles& readable,
                                                       absl::Span<const std::string> patterns);

}  // namespace sluice::internal
