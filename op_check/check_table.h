// What `sluice ops --check` does. It is a test of the kernels, so it is not part of the library.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <iosfwd>

#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>

namespace sluice {

struct OpTableOptions {
  int threads = 0;  // As for a session.
  // These add columns: the inputs and outputs of each row, and the time of its quickest run.
  bool with_shapes = false;
  bool with_times = false;
  // Is given the line, the op and the reason of each row that does not pass.
  std::function<void(absl::string_view)> on_failure = {};
};

// Runs each row of one of llama.cpp's op tables against a plain reference, and writes it to `out`
// with Sluice's answer. Returns the number of rows, or an error if any did not pass.
absl::StatusOr<int64_t> CheckOpTable(const std::filesystem::path& table, std::ostream& out,
                                     const OpTableOptions& options = {});

}  // namespace sluice
