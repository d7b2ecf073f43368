// The part of a tensor that one shard of a partitioned variable holds.
#pragma once

#include <optional>

#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>

#include "proto/sluice_checkpoint.pb.h"
#include "sluice/tensor.h"

namespace sluice::internal {

struct Region {
  // As a size, it means all of the axis. Checkpoints tell that from the number itself.
  static constexpr Dim kAll = -1;

  static Region AllOf(const Shape& whole);
  static absl::StatusOr<Region> FromSlice(const Shape& whole, const proto::TensorSliceProto& slice);
  // Reads a saver's "4 6 0,2:-", which is the first two rows of a [4,6]. "" gives nothing.
  static absl::StatusOr<std::optional<Region>> Parse(absl::string_view text);

  proto::TensorSliceProto ToSlice() const;
  Shape shape() const;

  Shape whole;
  Dims start;
  Dims size;
};

// How many elements two regions of one tensor have in common.
int64_t OverlapSize(const Region& a, const Region& b);
// Copies those elements between tensors that have the regions' shapes.
void CopyOverlap(const Region& from_region, const Tensor& from, const Region& to_region,
                 Tensor& to);

}  // namespace sluice::internal
