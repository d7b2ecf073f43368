// What the ops and dtypes of a SameDiff listing are in Sluice, and a graph of them to place.
#pragma once

#include <string>

#include <absl/container/flat_hash_map.h>
#include <absl/strings/string_view.h>

#include "importers/samediff/listing.h"
#include "sluice/op.h"

namespace sluice::internal {

// The op that does the work of a Java class, or most of it. Many have the class's own name.
absl::string_view CounterpartOf(absl::string_view java_class);

DType DTypeOfListing(absl::string_view name);  // kInvalid if Sluice has no such type.

// A node for each function, and for each variable that none computes. Its ops have the names and
// the type attrs of their counterparts, so a device profile applies, but take any inputs.
struct StandInGraph {
  Graph graph;
  absl::flat_hash_map<std::string, TensorName> tensors;  // By variable.
};
// Adds the graph's ops to `stand_ins`.
StandInGraph StandInFor(const Listing& listing, const OpRegistry& ops, OpRegistry& stand_ins);

}  // namespace sluice::internal
