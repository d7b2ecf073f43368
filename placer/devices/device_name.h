// The names of devices, whole or in part.
#pragma once

#include <array>
#include <cstdint>
#include <string>

#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>

namespace sluice::internal {

struct DeviceName {
  // From the widest to the narrowest.
  enum Part : uint8_t { kJob, kReplica, kTask, kType, kIndex, kNumParts };

  // Reads the old spelling, "/job:ps/cpu:1", and the new, "/job:ps/device:CPU:1".
  static absl::StatusOr<DeviceName> Parse(absl::string_view text);
  // Also reads what people type: "gpu:0", or "gpu" for any.
  static absl::StatusOr<DeviceName> ParseShort(absl::string_view text);
  // A device of this process. `type` is in upper case.
  static DeviceName Local(absl::string_view type, int index);

  // Whether `device` has every part that this name gives.
  bool Admits(const DeviceName& device) const;
  // The same task, and any device in it.
  DeviceName WithoutDevice() const;

  std::string ToString() const;       // "/job:localhost/replica:0/task:0/cpu:0"
  std::string ToNewString() const;    // "/job:localhost/replica:0/task:0/device:CPU:0"
  std::string ToShortString() const;  // "cpu:0", after its task unless that is this process.

  friend bool operator==(const DeviceName&, const DeviceName&) = default;

  std::array<std::string, kNumParts> parts;  // An empty one stands for any.
};

}  // namespace sluice::internal
