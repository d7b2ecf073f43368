// Files that are not what their names promise.
#pragma once

#include <absl/status/status.h>
#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/string_view.h>

#include "sluice/status.h"

namespace sluice::internal {

// Fails for what a failed download or checkout leaves in place of a file.
inline absl::Status CheckIsNoStandIn(absl::string_view content) {
  if (content.empty()) return InvalidArgument("it is empty");
  if (absl::StartsWith(content, "version https://git-lfs")) {
    return InvalidArgument("it is a Git LFS pointer, not the file itself. Run 'git lfs pull'.");
  }
  const absl::string_view start = absl::StripLeadingAsciiWhitespace(content);
  if (absl::StartsWithIgnoreCase(start, "<!doctype html") ||
      absl::StartsWithIgnoreCase(start, "<html")) {
    return InvalidArgument("it is a web page, not the file itself. Download the raw file.");
  }
  return absl::OkStatus();
}

}  // namespace sluice::internal
