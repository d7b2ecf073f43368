// Running graphs.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>
#include <absl/types/span.h>

#include "sluice/device.h"
#include "sluice/graph.h"
#include "sluice/graph_builder.h"
#include "sluice/placer.h"
#include "sluice/status.h"
#include "sluice/tensor.h"

namespace sluice {
namespace internal {
class CompiledRun;
class SessionAccess;
class SessionState;
}  // namespace internal

class Cluster;
class KernelRegistry;

// Names a tensor ("node", "node:1") or a node, by text or by what the builder returned.
struct Name {
  // NOLINTBEGIN(*-explicit-constructor)
  Name(const char* name) : text(name) {}
  Name(std::string name) : text(std::move(name)) {}
  Name(const Output& output) : text(output.name()) {}
  Name(const Operation& operation) : text(operation.name()) {}
  // NOLINTEND(*-explicit-constructor)

  std::string text;
};

// What a run is given and what it does. Only the nodes that the fetches and targets need are
// checked, placed and run.
struct RunSpec {
  std::vector<Name> feeds = {};    // Any tensors; what lies upstream of them does not run.
  std::vector<Name> fetches = {};  // Tensors to return.
  std::vector<Name> targets = {};  // Nodes to run for their effects.
  // If set, feeds and fetches are keys of this signature of the graph, and targets may be.
  std::string signature = {};
};

struct SessionOptions {
  // The most threads that work on one run, the caller's among them. 0 is one for each core that
  // the process may use; with 1 the session starts no thread.
  int threads = 0;
  // The cores and the threads are divided among cpu:0 to cpu:<cpu_devices - 1>.
  int cpu_devices = 1;
  // Puts a node elsewhere if the device that it asks for does not exist or cannot run it.
  bool soft_placement = false;
  // Ignores the devices that nodes ask for.
  bool clear_devices = false;
  // When a run is first placed, prints each node's device to stdout, and in log form to stderr.
  bool log_placement = false;
  // Rewrites each run's graph to be faster. Floats may then round differently.
  bool optimize = true;
  // The files and folders that the graph may read, besides a SavedModel's assets.
  std::vector<std::filesystem::path> readable_paths = {};
  // The most bytes of tensors that runs may have made and not yet freed, variables among them. A
  // run that needs more fails. With 0, the only limit is the memory that the process may use.
  int64_t memory_limit = 0;
  // A run that takes longer fails. 0 is no limit.
  std::chrono::duration<double> timeout = {};
  // If set, the graph is placed over the tasks of this cluster. See sluice/cluster.h.
  const Cluster* cluster = nullptr;
  // Each task of the cluster runs all of the graph, with variables of its own.
  bool replicate = false;
  // If not set, warnings go to stderr.
  std::function<void(absl::string_view)> on_warning = {};
  // If null, the global registries, or the ops of the builder. They must outlive the session.
  const OpRegistry* ops = nullptr;
  const KernelRegistry* kernels = nullptr;
  // Devices besides the CPUs, which the placer prefers to those. They must outlive the session and
  // its plans.
  std::vector<Device*> devices = {};
  // How nodes are spread over the devices that they may go to.
  PlacerOptions placer = {};
  // The one folder that the graph may write to: its summaries go there. Without it they are lost.
  std::filesystem::path logdir = {};
  // Lets a run wait for another thread's run to fill or empty a queue. Otherwise a run that has
  // nothing left to do but wait for a queue fails.
  bool threads_share_queues = false;
  // With `replicate`, gives each task its own part of the data that the graph reads. A run whose
  // data cannot be divided is refused.
  bool shard_data = false;
  // Adds gpu:0 to gpu:<gpu_devices - 1>, which the placer prefers to the CPUs. See docs/gpu.md.
  int gpu_devices = 0;
};

// Sets cpu_devices and gpu_devices from a list such as "cpu:2,gpu:1". Without "cpu:N" there is one.
absl::Status ParseDeviceCounts(absl::string_view list, SessionOptions& options);

// The devices that a session with these options has in this process, the CPUs first.
absl::StatusOr<std::vector<DeviceInfo>> ListDevices(const SessionOptions& options = {});

struct SaveOptions {
  // Makes the folder's `checkpoint` file name this checkpoint as the latest. Turn it off for one
  // that will be deleted again.
  bool becomes_latest = true;
  // The number of steps so far. With it, the checkpoint also has the job's position: where each
  // iterator, queue, reader and seeded random op stands.
  std::optional<int64_t> steps = {};
};

struct RestoreOptions {
  // Lets the variables and tables that the checkpoint has nothing for stay as they are.
  bool allow_missing = false;
  // Ignores the checkpoint's position, so that the data is read from its start. The steps count on.
  bool rewind = false;
};

// What a graph declares of a tensor.
struct TensorSpec {
  std::string name;
  DType dtype = DType::kInvalid;
  PartialShape shape = PartialShape::Unknown();
};

// Full device names by node name.
using DeviceAssignment = std::map<std::string, std::string>;

// A compiled RunSpec. Many threads may run it at once, and it keeps its session's variables alive.
class Plan {
 public:
  // Takes the feeds and returns the fetches in the order of the RunSpec.
  absl::StatusOr<std::vector<Tensor>> Run(absl::Span<const Tensor> feeds = {}) const;

  // What Run takes, in that order.
  absl::Span<const TensorSpec> feeds() const;
  // Whether a run may write to a variable or a table. In a cluster, to one of this task's.
  bool may_change_state() const;
  // Whether each run takes further elements from an iterator or a queue. Once there are no more,
  // a run fails with absl::StatusCode::kOutOfRange.
  bool reads_data() const;
  // Where each node of the run was placed. PlacedGraph, in sluice/placement.h, says why.
  DeviceAssignment placement() const;

 private:
  friend class Session;
  friend class internal::SessionAccess;

  explicit Plan(std::shared_ptr<const internal::CompiledRun> run) : run_(std::move(run)) {}

  std::shared_ptr<const internal::CompiledRun> run_;
};

// A graph together with the values of its variables. Safe to use from many threads; copies are
// handles to the same session.
class Session {
 public:
  // A SavedModel's variables are restored and its tables filled. Other variables have no values
  // until their initialisers are run, or Restore is called.
  static absl::StatusOr<Session> Create(Graph graph, const SessionOptions& options = {});
  // Reports the builder's error, if it has one, and runs its initialisers.
  static absl::StatusOr<Session> Create(const GraphBuilder& graph,
                                        const SessionOptions& options = {});

  // The plans that were asked for most recently are cached, so asking again costs a lookup.
  absl::StatusOr<Plan> Compile(const RunSpec& spec) const;

  // `spec` with each placeholder that it needs and does not feed added after its own feeds, and
  // with tensors in the place of a signature's keys.
  absl::StatusOr<RunSpec> WithAllFeeds(const RunSpec& spec) const;

  // Compiles and runs in one call.
  absl::StatusOr<std::vector<Tensor>> Run(absl::Span<const std::pair<Name, Tensor>> feeds,
                                          std::vector<Name> fetches,
                                          std::vector<Name> targets = {}) const;

  // Makes the runs that are under way fail soon; later ones are not affected. A signal handler may
  // call it.
  void Cancel() const;

  // In a cluster, waits for all tasks, and gives each the same answer: an error if any has given
  // one. By this they can stop together. Without other tasks, it returns `own`.
  absl::Status Agree(const absl::Status& own) const;

  // Each variable once, by the name of the first node that declares it.
  absl::StatusOr<std::vector<TensorSpec>> ListVariables() const;
  // The value of either kind of variable, between two of its updates. Later ones do not change it.
  absl::StatusOr<Tensor> ValueOf(const Name& variable) const;

  // Writes the variables as a TensorFlow checkpoint: PREFIX.index and PREFIX.data-*. Those that the
  // model's saver knows get its names for them, and the rest the names of their nodes. If other
  // threads are training, each variable is saved as it was between two of its updates.
  absl::Status Save(const std::filesystem::path& prefix, const SaveOptions& options = {}) const;
  // Whether Save could write there, to find out before the training. It leaves nothing behind.
  absl::Status CheckCanSave(const std::filesystem::path& prefix) const;
  // Takes a prefix, one of a checkpoint's files, or a folder that has one. If the checkpoint is
  // damaged, does not fit or lacks a variable, that is an error and nothing changes. It may lack
  // the variables in which an optimizer keeps its state, which then stay as they are.
  absl::Status Restore(const std::filesystem::path& checkpoint,
                       const RestoreOptions& options = {}) const;
  // SaveOptions::steps of the position that was restored last, or 0.
  int64_t restored_steps() const;

 private:
  friend class internal::SessionAccess;

  explicit Session(std::shared_ptr<internal::SessionState> state) : state_(std::move(state)) {}

  std::shared_ptr<internal::SessionState> state_;
};

}  // namespace sluice
