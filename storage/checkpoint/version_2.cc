#include "storage/checkpoint/version_2.h"

#include <algorithm>
#include <bit>

#include <absl/strings/str_replace.h>

namespace sluice::internal {
namespace {

// Big-endian in the fewest n bytes whose low 7n bits hold it, with the top n bits flipped. Keys
// then sort as their numbers do.
void AppendOrdered(int64_t number, std::string& key) {
  const int bits = static_cast<int>(std::bit_width<uint64_t>(number < 0 ? ~number : number)) + 1;
  const int size = (bits + 6) / 7;
  for (int byte = 0; byte < size; ++byte) {
    const int flipped = std::clamp(size - (8 * byte), 0, 8);
    const int64_t digits = number >> std::min(8 * (size - 1 - byte), 63);
    key.push_back(static_cast<char>(digits ^ (0xFF00 >> flipped)));
  }
}

}  // namespace

std::filesystem::path IndexPath(const std::filesystem::path& prefix) {
  return prefix.string() + ".index";
}

std::filesystem::path ShardPath(const std::filesystem::path& prefix, int shard, int num_shards) {
  return absl::StrFormat("%s.data-%05d-of-%05d", prefix.string(), shard, num_shards);
}

std::string PieceKey(const std::string& name, const Region& region) {
  using std::string_literals::operator""s;
  std::string key = "\0"s + absl::StrReplaceAll(name, {{"\0"s, "\0\xFF"s}, {"\xFF"s, "\xFF\0"s}}) +
                    "\0\1\1"s + static_cast<char>(region.whole.rank());
  for (int axis = 0; axis < region.whole.rank(); ++axis) {
    AppendOrdered(region.start[axis], key);
    AppendOrdered(region.size[axis], key);
  }
  return key;
}

}  // namespace sluice::internal
