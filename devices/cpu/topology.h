// How a machine's cores share caches and memory. It is all that Sluice uses of hwloc.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <absl/status/statusor.h>
#include <absl/types/span.h>

struct hwloc_topology;

namespace sluice::internal {

// Cores and NUMA nodes have the operating system's numbers, to which each hardware thread is a
// core.
struct CoreGroup {
  std::vector<int> cores;
  std::vector<int> numa_nodes = {};
  int64_t memory_bytes = 0;  // Of those nodes.
};

class Topology {
 public:
  static absl::StatusOr<Topology> OfThisMachine();
  // From a description in hwloc's synthetic form, such as "pack:2 [numa] l3:1 core:16 pu:2".
  static absl::StatusOr<Topology> Synthetic(const std::string& description);

  std::string cpu_model() const;

  // Divides `cores` into `count` groups, or into one for each if they are fewer. A group spans a
  // boundary, such as that of a socket, a cache or a physical core, only if there are too few
  // groups for each side to have its own. Within that rule, the groups are as even as can be.
  std::vector<CoreGroup> Divide(absl::Span<const int> cores, int count) const;

 private:
  static absl::StatusOr<Topology> Load(const std::string& description);

  std::shared_ptr<hwloc_topology> topology_;
};

}  // namespace sluice::internal
