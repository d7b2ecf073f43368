// What the kernels of input pipelines and summaries need of their session.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include <absl/status/statusor.h>
#include <absl/types/span.h>

#include "core/state/archive.h"
#include "core/threads/background.h"
#include "core/typed/resolve.h"

namespace sluice::internal {

// A part of a graph that a kernel runs as it sees fit, on the calling thread and under that
// thread's RunLimits. Its state is that of its seeded random ops. Safe to use from many threads.
class Callable : public Resumable {
 public:
  virtual absl::StatusOr<std::vector<Tensor>> Run(absl::Span<const Tensor> arguments) const = 0;
  // Whether calls that overlap or change places would give other results.
  virtual bool depends_on_order() const = 0;
};
using CallablePtr = std::shared_ptr<const Callable>;

// Which of the replicas of a graph this session is.
struct Replica {
  int index = 0;
  int count = 1;
};

// `device` stands for the CPU device that has this pool. Nothing can be compiled while a kernel is
// being made, so kernels do that in their first call. Safe to use from many threads.
class KernelServices {
 public:
  // A function of the session's graph. The names of its nodes start with that of `caller`.
  virtual absl::StatusOr<CallablePtr> Compile(const std::string& caller,
                                              const FunctionAttr& function,
                                              const ThreadPool& device) = 0;
  // A graph of the kernel's own, without stateful nodes. The feeds are the arguments.
  virtual absl::StatusOr<CallablePtr> Compile(Graph graph, const Request& request,
                                              const ThreadPool& device) = 0;
  // What the model says fills the queue of this node. They hold the queue, so it must not hold
  // them.
  virtual absl::StatusOr<std::vector<std::weak_ptr<const Callable>>> CompileRunners(
      const std::string& queue, const ThreadPool& device) = 0;

  virtual std::shared_ptr<Background> BackgroundOf(const ThreadPool& device) const = 0;

  // Which part of the data this session reads.
  virtual Replica shard() const = 0;
  // As in SessionOptions.
  virtual const std::filesystem::path& logdir() const = 0;
  virtual bool threads_share_queues() const = 0;

  // Gives each warning once.
  virtual void Warn(absl::string_view warning) = 0;

 protected:
  ~KernelServices() = default;
};

}  // namespace sluice::internal
