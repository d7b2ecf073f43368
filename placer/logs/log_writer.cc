#include "placer/logs/log_writer.h"

#include <iostream>

#include <absl/strings/escaping.h>
#include <absl/strings/str_cat.h>

namespace sluice::internal {

std::string PlacementLine(absl::string_view node, const DeviceName& device) {
  return absl::StrCat(absl::Utf8SafeCHexEscape(node), ": ", device.ToString(), "\n");
}

void LogPlacement(absl::string_view node, const DeviceName& device) {
  const std::string line = PlacementLine(node, device);
  // Flushed, so that the twins stay side by side when both streams go to one file.
  std::cout << line << std::flush;
  std::cerr << absl::StrCat("I placer/logs/log_writer.cc:", __LINE__, "] ", line);
}

}  // namespace sluice::internal
