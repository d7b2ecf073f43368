// Checkpoints from before TensorFlow 0.12: sorted tables that hold the values themselves.
#pragma once

#include "storage/checkpoint/checkpoint.h"

namespace sluice::internal {

absl::StatusOr<StoredTensors> OpenVersion1(absl::Span<const std::filesystem::path> shards);

}  // namespace sluice::internal
