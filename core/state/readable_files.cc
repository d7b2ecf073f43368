#include "core/state/readable_files.h"

#include <algorithm>

#include <absl/strings/str_cat.h>

#include "core/words.h"

namespace sluice::internal {
namespace {

// Empty if it cannot be told.
std::filesystem::path WithoutLinks(const std::filesystem::path& path) {
  std::error_code unresolved;
  return std::filesystem::weakly_canonical(std::filesystem::absolute(path, unresolved), unresolved);
}

}  // namespace

absl::Status ReadableFiles::Check(const std::filesystem::path& file) const {
  const bool is_allowed = std::ranges::any_of(paths_, [&](const std::filesystem::path& allowed) {
    const std::filesystem::path way = WithoutLinks(file).lexically_relative(WithoutLinks(allowed));
    return !way.empty() && *way.begin() != "..";
  });
  if (is_allowed) return absl::OkStatus();
  return absl::PermissionDeniedError(
      absl::StrCat("it would read ", Quoted(file.string()),
                   ". Allow that with --allow-read, or with SessionOptions::readable_paths."));
}

}  // namespace sluice::internal
