// The devices of a session. A device is known by its position in the placer's list.
#pragma once

#include <memory>
#include <vector>

#include <absl/status/statusor.h>
#include <absl/types/span.h>

#include "placer/devices/device.h"
#include "sluice/session.h"

namespace sluice::internal {

// Those of this process, as the placer knows them: the CPUs, the GPUs, and then the others as they
// are given. It looks for no GPU.
absl::StatusOr<std::vector<PlacerDevice>> LocalDevices(const SessionOptions& options);
// The tasks of the session's cluster that share one graph. None without a cluster.
absl::Span<const std::string> TasksToPlaceOn(const SessionOptions& options);

class DeviceSet {
 public:
  // `options` has its registries set.
  static absl::StatusOr<DeviceSet> Start(const SessionOptions& options);

  // In order of priority. In a cluster, those of the other tasks are among them.
  absl::Span<const PlacerDevice> for_placer() const { return for_placer_; }
  absl::Span<PlacerDevice> for_placer() { return absl::MakeSpan(for_placer_); }
  // Another task's device stands for this task's of the same name.
  Device& operator[](int number) const { return *by_number_[number]; }

  // Whether it is a CPU or a GPU, and not a device that the program has added.
  bool is_own(int number) const;

  Device& first_cpu() const { return *cpus_.front(); }
  int first_cpu_number() const { return first_cpu_number_; }

 private:
  std::vector<std::unique_ptr<Device>> cpus_;
  std::vector<std::shared_ptr<Device>> gpus_;
  std::vector<PlacerDevice> for_placer_;
  std::vector<Device*> by_number_;
  int first_cpu_number_ = 0;
};

}  // namespace sluice::internal
