// The checksum of checkpoints.
#pragma once

#include <cstdint>

#include <absl/strings/string_view.h>

namespace sluice::internal {

// CRC-32C, with LevelDB's mask.
class Checksum {
 public:
  void Add(absl::string_view bytes);
  void Add(uint32_t number) { Add({reinterpret_cast<const char*>(&number), sizeof number}); }
  uint32_t masked() const;

 private:
  uint32_t state_ = UINT32_MAX;
};

}  // namespace sluice::internal
