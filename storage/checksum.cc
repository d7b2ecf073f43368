#include "storage/checksum.h"

#include <algorithm>
#include <bit>

#include <isa-l/crc.h>

namespace sluice::internal {

void Checksum::Add(absl::string_view bytes) {
  constexpr size_t kMostAtOnce = size_t{1} << 30;
  for (; !bytes.empty(); bytes = absl::ClippedSubstr(bytes, kMostAtOnce)) {
    state_ = crc32_iscsi(reinterpret_cast<unsigned char*>(const_cast<char*>(bytes.data())),
                         static_cast<int>(std::min(bytes.size(), kMostAtOnce)), state_);
  }
}

uint32_t Checksum::masked() const { return std::rotr(~state_, 15) + 0xA282EAD8U; }

}  // namespace sluice::internal
