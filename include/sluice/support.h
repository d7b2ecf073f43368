// What this build and this machine can run: what `sluice ops` and `sluice devices` print.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <iosfwd>
#include <string>

#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>
#include <absl/types/span.h>

#include "sluice/device.h"
#include "sluice/kernel.h"
#include "sluice/op.h"

namespace sluice {

enum class DevicesReport : uint8_t { kTable, kJson };
// Takes what ListDevices gives.
absl::StatusOr<std::string> PrintDevices(absl::Span<const DeviceInfo> devices,
                                         DevicesReport report);

enum class OpsReport : uint8_t {
  kMatrix,    // The ops and their dtypes.
  kMarkdown,  // A page, with each op's meaning.
  kCsv,       // The table of a DeviceProfile.
};
absl::StatusOr<std::string> PrintOps(OpsReport report, const OpRegistry& ops = GlobalOps(),
                                     const KernelRegistry& kernels = GlobalKernels());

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
