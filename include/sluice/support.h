// What this build and this machine can run: what `sluice ops` and `sluice devices` print.
#pragma once

#include <cstdint>
#include <string>

#include <absl/status/statusor.h>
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

}  // namespace sluice
