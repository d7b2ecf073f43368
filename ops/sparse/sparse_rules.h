// What the ops on sparse and ragged tensors share. A sparse one is three arguments: indices
// [entries, rank], values [entries] and a shape [rank].
#pragma once

#include <string>
#include <vector>

#include "sluice/op.h"

namespace sluice::internal {

struct SparseSize {
  Dim entries = kUnknownDim;
  Dim rank = kUnknownDim;
};

// The indices are input or output `first`; the values and the shape follow, each `step` later.
absl::StatusOr<SparseSize> SparseInput(const ShapeContext& c, int first = 0, int least_rank = 0,
                                       int step = 1);
// It leaves the shape out for an op that has no such output.
absl::Status SetSparseOutput(ShapeContext& c, const SparseSize& size, int first = 0, int step = 1);

// How many rows the row splits in that input make.
absl::StatusOr<Dim> RowsOfSplits(const ShapeContext& c, int index);
// Checks a ragged tensor in the first inputs: its splits, and then its values. Returns their shape.
absl::StatusOr<PartialShape> RaggedInput(const ShapeContext& c, int num_levels);

// The rank of two tensors that must have the same.
absl::StatusOr<Dim> CommonRank(Dim a, Dim b);

// "PREFIXindices: int64", "PREFIXvalues: TYPE" and "PREFIXshape: int64", and then `more`.
std::vector<std::string> SparseArguments(const std::string& prefix,
                                         std::vector<std::string> more = {},
                                         const std::string& type = "T");

}  // namespace sluice::internal
