// Where an op that draws random numbers gets its stream.
#pragma once

#include <cstdint>

#include "sluice/op.h"

namespace sluice::internal {

enum class Stream : uint8_t {
  kNode,       // The node has its own, from the attrs seed and seed2.
  kGenerator,  // A variable holds it.
  kSeed,
  kKey,  // With a counter.
};

// Gives `spec` the inputs, attrs and traits of the stream, and ends its summary. A seed or a key
// becomes input `position`, and a generator the first.
void AddSamplerOp(OpRegistry& ops, Stream stream, OpSpec spec, int position = 1);

// Checks those inputs, and bounds that are named minval and maxval.
absl::Status CheckStreamInputs(const ShapeContext& c);
// The same, and returns what the input named shape spells out.
absl::StatusOr<PartialShape> RequestedDraws(ShapeContext& c);

}  // namespace sluice::internal
