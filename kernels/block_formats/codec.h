// Turning rows of floats into the form in which a tensor stores them, and back.
#pragma once

#include <cstdint>

#include "kernels/loops/loop_types.h"
#include "sluice/attrs.h"
#include "storage/blocks/format.h"

namespace sluice::internal {

class Codec {
 public:
  // `dtype` is float32, a narrow float, or uint8 for blocks of the format that the attrs name.
  static absl::StatusOr<Codec> For(DType dtype, const Attrs& attrs);

  // A float is a block of one value.
  const BlockFormat& format() const { return format_; }
  // Of a value, in the units of KernelContext::ParallelFor.
  int64_t cost_of_encoding() const { return loop_.encode != nullptr ? 2 : 128; }

  // `count` values are whole blocks. A block with a value that is not finite, or that is too large
  // for its scale, decodes to values that are not finite.
  void Decode(const void* stored, float* values, int64_t count) const {
    loop_.decode(stored, values, count);
  }
  void Encode(const float* values, void* stored, int64_t count) const;

 private:
  Codec(const BlockFormat& format, CodecLoop loop) : format_(format), loop_(loop) {}

  BlockFormat format_;
  CodecLoop loop_;
};

}  // namespace sluice::internal
