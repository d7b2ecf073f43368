// The devices of a session, under TensorFlow's names.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "placer/devices/device_name.h"
#include "sluice/session.h"
#include "tensorflow/c/c_api.h"

struct TF_DeviceList {
  struct Entry {
    sluice::internal::DeviceName parts;
    std::string name;
    int64_t memory_bytes;
  };

  static absl::StatusOr<TF_DeviceList> Of(const sluice::SessionOptions& options);
  // The first that fits a name which may leave parts out.
  absl::StatusOr<const Entry*> Find(absl::string_view name) const;

  std::vector<Entry> entries;  // The CPUs first.
};
