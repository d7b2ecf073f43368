// A variable that is one shard of a larger one. Checkpoints store it as a slice of that, so they
// restore into any other number of shards.
#pragma once

#include <string>

#include <absl/strings/str_cat.h>

namespace sluice::internal {

// Its annotation, in the form of TensorFlow's savers: "4 6 0,2:-" is the first two rows of a [4,6].
inline constexpr const char* kSliceAttr = "_slice";
inline constexpr const char* kShardPrefix = "part_";

// "table" for "table/part_2", and "table/Adam" for "table/part_2/Adam".
inline std::string NameOfWhole(std::string shard) {
  const size_t part = shard.rfind(absl::StrCat("/", kShardPrefix));
  return part == std::string::npos ? shard : shard.erase(part, shard.find('/', part + 1) - part);
}

}  // namespace sluice::internal
