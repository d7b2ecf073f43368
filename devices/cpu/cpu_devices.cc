#include "devices/cpu/cpu_devices.h"

#include <algorithm>
#include <utility>

#include <absl/strings/str_cat.h>

#include "core/system/machine.h"
#include "core/threads/thread_pool.h"
#include "sluice/status.h"

namespace sluice::internal {
namespace {

class CpuDevice final : public Device {
 public:
  CpuDevice(DeviceInfo info, std::shared_ptr<const ThreadPool> pool, const KernelRegistry& kernels)
      : info_(std::move(info)), pool_(std::move(pool)), kernels_(kernels) {}

  const DeviceInfo& info() const override { return info_; }
  const KernelRegistry& kernels() const override { return kernels_; }
  Allocator& allocator() override { return pool_->memory(); }
  const ThreadPool* thread_pool() const override { return pool_.get(); }

  void Schedule(std::function<void()> task) override { pool_->Schedule(std::move(task)); }

  void Upload(const void* from, void* to, size_t bytes, Done done) override {
    allocator().Copy(from, to, bytes);
    done(absl::OkStatus());
  }
  void Download(const void* from, void* to, size_t bytes, Done done) override {
    Upload(from, to, bytes, std::move(done));
  }

 private:
  const DeviceInfo info_;
  const std::shared_ptr<const ThreadPool> pool_;
  const KernelRegistry& kernels_;
};

// One device for each of `groups` in turn. Each thread goes where there are most cores for each.
std::vector<DeviceInfo> Describe(absl::Span<const CoreGroup> groups, int count, int threads) {
  std::vector<DeviceInfo> devices(count);
  const auto owners = absl::MakeSpan(devices).first(std::min(count, threads));
  for (size_t i = 0; i < owners.size(); ++i) {
    const CoreGroup& group = groups[i % groups.size()];
    owners[i] = {.name = "",
                 .memory_bytes = std::min(group.memory_bytes, UsableMemory()),
                 .threads = 1,
                 .cores = group.cores,
                 .numa_nodes = group.numa_nodes};
  }
  const auto cores_per_thread = [](const DeviceInfo& device) {
    return static_cast<double>(device.cores.size()) / device.threads;
  };
  for (auto left = threads - std::ssize(owners); left > 0; --left) {
    ++std::ranges::max_element(owners, {}, cores_per_thread)->threads;
  }
  for (int i = 0; i < count; ++i) {
    if (i >= threads) devices[i] = devices[i - threads];
    devices[i].name = absl::StrCat("cpu:", i);
  }
  return devices;
}

}  // namespace

std::vector<DeviceInfo> DescribeCpuDevices(const Topology& topology, absl::Span<const int> cores,
                                           int count, int threads) {
  std::vector<DeviceInfo> devices =
      Describe(topology.Divide(cores, std::min(count, threads)), count, threads);
  for (DeviceInfo& device : devices) device.description = topology.cpu_model();
  return devices;
}

absl::StatusOr<std::vector<std::unique_ptr<Device>>> StartCpuDevices(
    int count, int threads, const KernelRegistry& kernels) {
  const std::vector<int> cores = CoresOfThisThread();
  const int num_pools = std::min(count, threads);
  // With one pool there is nothing to divide. It then costs no topology, and binds no thread.
  std::vector<DeviceInfo> infos = Describe({{cores, {0}, UsableMemory()}}, count, threads);
  if (num_pools > 1) {
    SLUICE_ASSIGN_OR_RETURN(const Topology topology, Topology::OfThisMachine());
    infos = DescribeCpuDevices(topology, cores, count, threads);
  }
  std::vector<std::shared_ptr<const ThreadPool>> pools;
  std::vector<std::unique_ptr<Device>> devices;
  for (int i = 0; i < count; ++i) {
    DeviceInfo& info = infos[i];
    if (i < num_pools) {
      pools.push_back(std::make_shared<ThreadPool>(
          ThreadPool::Options{.threads = info.threads,
                              .counts_caller = i == 0,
                              .cores = num_pools > 1 ? info.cores : std::vector<int>(),
                              .numa_node = info.numa_nodes.empty() ? 0 : info.numa_nodes.front()}));
    }
    devices.push_back(std::make_unique<CpuDevice>(std::move(info), pools[i % num_pools], kernels));
  }
  return devices;
}

}  // namespace sluice::internal
