// Finding out before long work whether its result can be written.
#pragma once

#include <filesystem>

#include <absl/status/status.h>

#include "sluice/file.h"

namespace sluice::internal {

// Leaves nothing behind.
inline absl::Status CheckIsWritable(const std::filesystem::path& path) {
  // The reader of a pipe would take a trial for the whole output.
  if (std::error_code absent; std::filesystem::is_fifo(path, absent)) return absl::OkStatus();
  return FileWriter::Open(path).status();
}

}  // namespace sluice::internal
