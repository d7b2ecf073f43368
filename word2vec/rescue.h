// Keeping the work of a job whose disk is full.
#pragma once

#include <filesystem>

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

namespace sluice::word2vec {

// Calls `save` with `path`, and if that fails, with a path in a new folder in $TMPDIR or /var/tmp,
// which may be on another disk. Returns the one that worked, or the first error.
absl::StatusOr<std::filesystem::path> SaveSomewhere(
    const std::filesystem::path& path,
    absl::FunctionRef<absl::Status(const std::filesystem::path&)> save);

}  // namespace sluice::word2vec
