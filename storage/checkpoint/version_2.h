// Today's checkpoints: PREFIX.index is a sorted table that says where in the PREFIX.data-* files
// each tensor lies.
#pragma once

#include <cstdint>
#include <string>

#include "storage/checkpoint/checkpoint.h"

namespace sluice::internal {

// Whether large tensors are copied out of their file, or read in place. See MappedFile.
enum class Reading : uint8_t { kCopy, kMap };

absl::StatusOr<StoredTensors> OpenVersion2(const std::filesystem::path& prefix,
                                           const ReadableFiles& readable, Reading reading);

absl::Status CheckIsPrefix(const std::filesystem::path& prefix);

// What reading and writing share.

std::filesystem::path IndexPath(const std::filesystem::path& prefix);
std::filesystem::path ShardPath(const std::filesystem::path& prefix, int shard, int num_shards);

// In the index, the key of one piece of a tensor.
std::string PieceKey(const std::string& name, const Region& region);

}  // namespace sluice::internal
