#include "devices/gpus.h"

#include <cstdlib>

#include "devices/vulkan/gpu.h"

namespace sluice {
namespace internal {
namespace {

absl::StatusOr<std::vector<vulkan::PhysicalGpu>> GpusOfThisProcess(int least) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): Sluice never sets a variable.
  static const char* const wanted = std::getenv("SLUICE_GPU");
  return vulkan::ChooseGpus(wanted != nullptr ? wanted : "", least);
}

}  // namespace

absl::StatusOr<std::vector<DeviceInfo>> DescribeGpus(int count) {
  std::vector<DeviceInfo> infos;
  if (count == 0) return infos;
  SLUICE_ASSIGN_OR_RETURN(const auto physical, GpusOfThisProcess(count));
  for (int index = 0; index < count; ++index) infos.push_back(InfoOf(physical[index], index));
  return infos;
}

absl::StatusOr<std::vector<std::shared_ptr<Device>>> StartGpus(int count) {
  struct Open {
    std::unique_ptr<vulkan::Gpu> gpu;
    std::weak_ptr<Device> users = {};
  };
  static std::mutex mutex;
  static auto& all = *new std::vector<Open>;

  std::vector<std::shared_ptr<Device>> gpus;
  if (count == 0) return gpus;
  SLUICE_ASSIGN_OR_RETURN(const auto physical, GpusOfThisProcess(count));
  const std::scoped_lock lock(mutex);
  for (int index = 0; index < count; ++index) {
    if (index == std::ssize(all)) {
      SLUICE_ASSIGN_OR_RETURN(auto gpu, vulkan::Gpu::Open(physical[index], index));
      all.push_back({std::move(gpu)});
    }
    std::shared_ptr<Device>& gpu = gpus.emplace_back(all[index].users.lock());
    if (gpu != nullptr) continue;
    gpu.reset(all[index].gpu.get(), [](vulkan::Gpu* idle) { idle->allocator().Trim(); });
    all[index].users = gpu;
  }
  return gpus;
}

}  // namespace internal

int UsableGpus() { return static_cast<int>(internal::GpusOfThisProcess(/*least=*/0)->size()); }

}  // namespace sluice
