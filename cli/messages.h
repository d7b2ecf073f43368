// Pieces of the command's own messages.
#pragma once

#include <cstdint>
#include <iostream>
#include <string>

#include <absl/strings/escaping.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/string_view.h>

namespace sluice::cli {

// "'name'", with control characters escaped so that a name cannot garble a terminal.
inline std::string Quoted(absl::string_view name) {
  return absl::StrCat("'", absl::Utf8SafeCHexEscape(name), "'");
}

// "1 step", "2 steps".
inline std::string CountOf(int64_t count, absl::string_view noun) {
  return absl::StrCat(count, " ", noun, count == 1 ? "" : "s");
}

inline void Warn(absl::string_view file, absl::string_view warning) {
  std::cerr << absl::StrCat("warning: ", file, ": ", warning, "\n");
}

}  // namespace sluice::cli
