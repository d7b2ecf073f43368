// Where the nodes of a graph are, and why. See docs/placement.md.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>

#include "sluice/graph_io.h"
#include "sluice/session.h"

namespace sluice {
namespace internal {
struct Logged;
class Placed;
}  // namespace internal

// An accelerator that is known only by a CSV table of its ops. It can be planned for, but nothing
// runs on it.
class DeviceProfile {
 public:
  // Fails unless `name` is an accelerator's, such as "gpu:0". The table is read to place a graph.
  static absl::StatusOr<DeviceProfile> Of(absl::string_view name, std::filesystem::path table);

  const std::string& name() const { return name_; }  // "gpu:0", however it was spelled.
  const std::filesystem::path& table() const { return table_; }

 private:
  DeviceProfile(std::string name, std::filesystem::path table)
      : name_(std::move(name)), table_(std::move(table)) {}

  std::string name_;
  std::filesystem::path table_;
};

// The machines to plan for, which need not be there.
struct PlanningOptions {
  // The graph is placed as a session with these options would place it. Their registries and
  // devices must outlive the result.
  SessionOptions session = {};
  std::vector<DeviceProfile> profiles = {};  // More devices.
  // A cluster such as "ps:1,worker:2", in the place of the session's. Each task has all devices.
  std::string jobs = {};
};

// The nodes that a run needs, each with its device and the reason. Copies are handles to the same
// placement, which never changes.
class PlacedGraph {
 public:
  // The placement that the plan runs with. In a cluster, it has the nodes of all tasks.
  static absl::StatusOr<PlacedGraph> Of(const Plan& plan);
  // These do not run the graph, though a prediction times single kernels on made-up inputs. A spec
  // with no fetch and no target stands for all outputs of its signature, or else for all nodes.
  static absl::StatusOr<PlacedGraph> Of(Graph graph, const RunSpec& spec = {},
                                        const PlanningOptions& options = {});
  // Takes what LoadGraph does, and SameDiff listings.
  static absl::StatusOr<PlacedGraph> Load(const std::filesystem::path& model,
                                          const RunSpec& spec = {},
                                          const PlanningOptions& options = {},
                                          const LoadOptions& load = {});

  struct Explanation {
    // One line, with any control character escaped: "rows (Gather) is on cpu:0: ...".
    std::string ToString() const;

    std::string node;
    std::string op;
    std::string device;  // Such as "cpu:0".
    std::string reason;  // For people: "colocated with table by _class, which asked for /cpu:0".
  };
  // Takes a node, or one of its tensors.
  absl::StatusOr<Explanation> Explain(const Name& node) const;
  // The node of this name, or else all whose names contain it, in any case. If there is none, the
  // error suggests names that are close.
  absl::StatusOr<std::vector<std::string>> Find(absl::string_view part_of_name) const;

  // By a simulation of the step, with the speeds that are measured on this machine.
  absl::StatusOr<double> PredictStepSeconds() const;

  enum class Report : uint8_t {
    kNodes,       // "NAME: DEVICE" for each node.
    kSummary,     // The nodes by device and scope, and the edges that cross devices, with causes.
    kTraffic,     // The bytes that each task of a cluster sends each other one.
    kFallbacks,   // The ops that a device from one of llama.cpp's tables cannot take.
    kPrediction,  // The time and traffic of a step, and the time and memory of each device.
    kHtml,        // A page that needs no other file.
    kDot,         // For Graphviz. With a limit on rows, a large graph is folded by scope.
  };
  // What `sluice place` prints or writes. Each table has at most `most_rows` rows.
  absl::StatusOr<std::string> Print(Report report, size_t most_rows = SIZE_MAX) const;

 private:
  explicit PlacedGraph(std::shared_ptr<const internal::Placed> placed)
      : placed_(std::move(placed)) {}

  std::shared_ptr<const internal::Placed> placed_;
};

// What is left empty keeps every node.
struct LogFilter {
  // Whether both can be read.
  absl::Status Check() const;

  std::string device = {};  // Such as "gpu:0", "gpu" for any GPU, or "/job:ps".
  std::string name = {};    // An RE2 pattern that is found in the node's name.
};

// What the placement log of Sluice or of any TensorFlow says. It never changes.
class LoggedPlacement {
 public:
  // A file with no placement line gives an empty log.
  static absl::StatusOr<LoggedPlacement> Load(const std::filesystem::path& log);

  // The same log, with this filter in the place of any earlier one.
  absl::StatusOr<LoggedPlacement> Where(const LogFilter& filter) const;
  // The same log, whose reports have the graph's ops, and its edges that cross devices. Fails if
  // the graph has none of the nodes. Unless `on_warning` is set, warnings go to stderr.
  absl::StatusOr<LoggedPlacement> WithGraph(
      const Graph& graph, const std::function<void(absl::string_view)>& on_warning = {}) const;

  // As those of a PlacedGraph. A log gives no reasons but those of errors. With its graph, they are
  // worked out from the placer's rules and from the kernels that the log shows on each device.
  absl::StatusOr<PlacedGraph::Explanation> Explain(const Name& node) const;
  absl::StatusOr<std::vector<std::string>> Find(absl::string_view part_of_name) const;

  // Whether it has no node, eager op or placement error that passes the filter.
  bool empty() const;

  enum class Report : uint8_t { kSummary, kJson, kHtml };
  // These give what `sluice log` prints or writes. Each table has at most `most_rows` rows.
  absl::StatusOr<std::string> Print(Report report, size_t most_rows = SIZE_MAX) const;
  absl::StatusOr<std::string> PrintDifference(const LoggedPlacement& second,
                                              size_t most_rows = SIZE_MAX) const;

 private:
  explicit LoggedPlacement(std::shared_ptr<const internal::Logged> logged)
      : logged_(std::move(logged)) {}

  std::shared_ptr<const internal::Logged> logged_;
};

}  // namespace sluice
