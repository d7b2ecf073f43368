// In the place of vulkan/, for a build without it.
#include "devices/gpus.h"
#include "sluice/kernel.h"

namespace sluice {

absl::StatusOr<std::vector<DeviceInfo>> internal::DescribeGpus(int count) {
  if (count == 0) return std::vector<DeviceInfo>();
  return FailedPrecondition("a GPU is asked for, but Sluice was built without Vulkan");
}

absl::StatusOr<std::vector<std::shared_ptr<Device>>> internal::StartGpus(int count) {
  SLUICE_RETURN_IF_ERROR(DescribeGpus(count));
  return std::vector<std::shared_ptr<Device>>();
}

int UsableGpus() { return 0; }

const KernelRegistry& GpuKernels() {
  static const KernelRegistry& none = *new KernelRegistry;
  return none;
}

}  // namespace sluice
