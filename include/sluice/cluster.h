// Running on many machines, as the ranks of an MPI job. See docs/cluster.md.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>
#include <absl/types/span.h>

#include "sluice/graph_builder.h"
#include "sluice/ops/embedding.h"
#include "sluice/ops/train.h"

namespace sluice {
namespace internal {
class ClusterAccess;
class Mailroom;
}  // namespace internal

// Whether mpirun or a scheduler has started this process as a rank.
bool IsLaunchedByMpi();

// The processes of one job, each of which is a task. All run the same program, and must make the
// same calls on their sessions in the same order. Each gives its own feeds, and gets every fetch.
class Cluster {
 public:
  // `jobs` names the tasks in the order of their ranks, as "ps:1,worker:2" does; by default all
  // are workers. A process that no launcher has started is a cluster of one, and starts no MPI.
  static absl::StatusOr<Cluster> Join(absl::string_view jobs = "");

  int rank() const { return rank_; }
  int size() const { return static_cast<int>(tasks_.size()); }
  // By rank, and such as "/job:worker/replica:0/task:1". They serve as names of devices.
  const std::vector<std::string>& tasks() const { return tasks_; }

 private:
  friend class internal::ClusterAccess;

  Cluster(std::shared_ptr<internal::Mailroom> mailroom, int rank, std::vector<std::string> tasks)
      : mailroom_(std::move(mailroom)), rank_(rank), tasks_(std::move(tasks)) {}

  std::shared_ptr<internal::Mailroom> mailroom_;
  int rank_;
  std::vector<std::string> tasks_;
};

// A variable whose rows are dealt out to `devices`, such as a cluster's tasks. `initial_value` is
// given the shape of each shard. A checkpoint of it restores into any other number of shards.
Table ShardedVariable(const GraphBuilder& graph, const Dims& shape,
                      absl::Span<const std::string> devices,
                      const std::function<Output(const Dims&)>& initial_value);

// The rest is for a session with `replicate` set. Each op has a gradient, and gives all tasks the
// same bits.

// The sum of every task's x.
Output AllReduce(const Cluster& cluster, const Output& x);
// The rows of every task's x, in the order of the ranks. Their numbers may differ.
Output AllGather(const Cluster& cluster, const Output& x);
// The x of the task with rank `root`.
Output Broadcast(const Cluster& cluster, const Output& x, int root = 0);

// Steps by the mean of the tasks' gradients; sparse ones stay sparse. It adds initialisers that
// give all tasks the first one's variables.
struct DataParallel {
  Cluster cluster;
  std::variant<GradientDescent, Momentum, Adagrad, RMSProp, Adam> optimizer;
};
Operation Minimize(const Output& loss, const DataParallel& optimizer,
                   absl::Span<const Output> variables = {});

// For a graph that has its own optimizer, such as a loaded one. These two keep all of its variables
// of floating point alike. With plain gradient descent, the result is that of DataParallel.
struct Averaging {
  Operation start;    // Gives all tasks the first one's values. Run it after the initialisers.
  Operation average;  // Gives all tasks the mean of their values. Run it after each step.
};
Averaging AddAveraging(const GraphBuilder& graph, const Cluster& cluster);

}  // namespace sluice
