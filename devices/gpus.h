// The devices gpu:0 to gpu:N-1. Sessions share them, and each stays open until the process ends.
#pragma once

#include <memory>
#include <vector>

#include <absl/status/statusor.h>

#include "sluice/device.h"

namespace sluice::internal {

// Integers stay on the host. Most are shapes and indices, which the host needs to size and check
// the work, and so it never has to wait for one.
inline bool GpuHolds(DType dtype) { return dtype == DType::kFloat || dtype == DType::kBool; }

absl::StatusOr<std::vector<DeviceInfo>> DescribeGpus(int count);
// When the last pointer to one is dropped, the memory that it no longer needs goes back.
absl::StatusOr<std::vector<std::shared_ptr<Device>>> StartGpus(int count);

}  // namespace sluice::internal
