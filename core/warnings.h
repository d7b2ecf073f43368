// Where warnings go.
#pragma once

#include <functional>
#include <string>

#include <absl/strings/string_view.h>

namespace sluice::internal {

using WarningSink = std::function<void(absl::string_view)>;

void PrintWarning(absl::string_view warning);  // To stderr.

// Puts the file's name before each warning, and gives that to `sink`, or without one prints it.
WarningSink WarnAbout(std::string file, WarningSink sink);

}  // namespace sluice::internal
