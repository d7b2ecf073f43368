#include "devices/cpu/topology.h"

#include <hwloc.h>

#include <algorithm>
#include <cerrno>
#include <utility>

namespace sluice::internal {
namespace {

// A socket, a cache or a core, with those of the cores to divide that lie in it.
struct Part {
  hwloc_obj_t object;
  std::vector<int> cores;
};

std::vector<Part> PartsOf(const Part& whole) {
  std::vector<Part> parts;
  for (hwloc_obj_t child : absl::MakeSpan(whole.object->children, whole.object->arity)) {
    Part part = {child, {}};
    std::ranges::copy_if(whole.cores, std::back_inserter(part.cores),
                         [&](int core) { return hwloc_bitmap_isset(child->cpuset, core) != 0; });
    if (!part.cores.empty()) parts.push_back(std::move(part));
  }
  return parts;
}

// Each part gets one group, and each further one goes where the groups are largest.
std::vector<int> GroupsForEach(absl::Span<const Part> parts, int count) {
  std::vector<int> groups(parts.size(), 1);
  const auto size_of_groups = [&](size_t i) {
    return static_cast<double>(parts[i].cores.size()) / groups[i];
  };
  for (auto left = count - std::ssize(parts); left > 0; --left) {
    size_t largest = 0;
    for (size_t i = 1; i < parts.size(); ++i) {
      if (size_of_groups(i) > size_of_groups(largest)) largest = i;
    }
    ++groups[largest];
  }
  return groups;
}

// Makes `count` groups of whole, neighbouring parts.
void JoinNeighbours(absl::Span<const Part> parts, int count, std::vector<CoreGroup>& groups) {
  int64_t cores_left = 0;
  for (const Part& part : parts) cores_left += std::ssize(part.cores);
  for (; count > 0; --count) {
    std::vector<int>& cores = groups.emplace_back().cores;
    const auto comes_closer_to_its_share = [&](const Part& next) {
      return count * ((2 * std::ssize(cores)) + std::ssize(next.cores)) <= 2 * cores_left;
    };
    while (cores.empty() || (std::ssize(parts) >= count && comes_closer_to_its_share(parts[0]))) {
      std::ranges::copy(parts[0].cores, std::back_inserter(cores));
      parts.remove_prefix(1);
    }
    cores_left -= std::ssize(cores);
  }
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the machine has levels.
void DividePart(const Part& whole, int count, std::vector<CoreGroup>& groups) {
  const std::vector<Part> parts = PartsOf(whole);
  if (count == 1 || parts.empty()) {
    groups.push_back({whole.cores});
  } else if (count < std::ssize(parts)) {
    JoinNeighbours(parts, count, groups);
  } else {
    const std::vector<int> counts = GroupsForEach(parts, count);
    for (size_t i = 0; i < parts.size(); ++i) DividePart(parts[i], counts[i], groups);
  }
}

void FindMemory(hwloc_topology_t topology, CoreGroup& group) {
  for (int i = 0; i < hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_NUMANODE); ++i) {
    const hwloc_obj* const node = hwloc_get_obj_by_type(topology, HWLOC_OBJ_NUMANODE, i);
    const auto is_near = [&](int core) { return hwloc_bitmap_isset(node->cpuset, core) != 0; };
    if (std::ranges::none_of(group.cores, is_near)) continue;
    group.numa_nodes.push_back(static_cast<int>(node->os_index));
    group.memory_bytes += static_cast<int64_t>(node->attr->numanode.local_memory);
  }
}

}  // namespace

absl::StatusOr<Topology> Topology::OfThisMachine() { return Load(""); }

absl::StatusOr<Topology> Topology::Synthetic(const std::string& description) {
  return Load(description);
}

absl::StatusOr<Topology> Topology::Load(const std::string& description) {
  const auto failure = [] { return absl::ErrnoToStatus(errno, "cannot read the CPUs' topology"); };
  hwloc_topology_t loaded = nullptr;
  if (hwloc_topology_init(&loaded) != 0) return failure();
  Topology topology;
  topology.topology_.reset(loaded, hwloc_topology_destroy);
  // Otherwise hwloc moves this thread to each core in turn, to ask the processor itself.
  if (hwloc_topology_set_flags(loaded, HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING) != 0 ||
      (!description.empty() && hwloc_topology_set_synthetic(loaded, description.c_str()) != 0) ||
      hwloc_topology_load(loaded) != 0) {
    return failure();
  }
  return topology;
}

std::string Topology::cpu_model() const {
  hwloc_obj_t socket = hwloc_get_obj_by_type(topology_.get(), HWLOC_OBJ_PACKAGE, 0);
  const char* model = socket != nullptr ? hwloc_obj_get_info_by_name(socket, "CPUModel") : nullptr;
  return model != nullptr ? model : "";
}

std::vector<CoreGroup> Topology::Divide(absl::Span<const int> cores, int count) const {
  std::vector<CoreGroup> groups;
  DividePart({hwloc_get_root_obj(topology_.get()), {cores.begin(), cores.end()}},
             std::min(count, static_cast<int>(cores.size())), groups);
  for (CoreGroup& group : groups) {
    std::ranges::sort(group.cores);
    FindMemory(topology_.get(), group);
  }
  return groups;
}

}  // namespace sluice::internal
