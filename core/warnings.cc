#include "core/warnings.h"

#include <iostream>
#include <utility>

#include <absl/strings/str_cat.h>

namespace sluice::internal {

void PrintWarning(absl::string_view warning) {
  std::cerr << absl::StrCat("warning: ", warning, "\n");
}

WarningSink WarnAbout(std::string file, WarningSink sink) {
  if (!sink) sink = PrintWarning;
  return [file = std::move(file), sink = std::move(sink)](absl::string_view warning) {
    sink(absl::StrCat(file, file.empty() ? "" : ": ", warning));
  };
}

}  // namespace sluice::internal
