// Other encodings of Unicode.
#pragma once

#include <string>

#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>

namespace sluice::internal {

// `encoding` is a form of UTF-16 or UTF-32, as iconv names it.
absl::StatusOr<std::string> ToUtf8(absl::string_view bytes, const char* encoding);

}  // namespace sluice::internal
