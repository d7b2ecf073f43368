// How large the functions of a library are once the calls in them are spelled out.
#pragma once

#include <cstdint>
#include <string>

#include <absl/container/flat_hash_map.h>

#include "sluice/graph.h"
#include "sluice/op.h"

namespace sluice::internal {

// Of calls within calls.
inline constexpr int kMaxCallDepth = 200;

// A few functions that each call the next twice come to more nodes than there is time to make, so
// they are counted first. Counts are lower bounds: the nodes that join the calls are left out.
class InlinedSizes {
 public:
  InlinedSizes(const FunctionLibrary& library, const OpRegistry& ops)
      : library_(library), ops_(ops) {}

  // The nodes of all the functions that `node` names. It is vast if one of them calls itself.
  int64_t Of(const Node& node);

 private:
  int64_t OfFunction(const std::string& name, int depth);

  const FunctionLibrary& library_;
  const OpRegistry& ops_;
  absl::flat_hash_map<std::string, int64_t> sizes_;  // By function.
};

}  // namespace sluice::internal
