// A session's side of KernelServices.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "core/state/kernel_services.h"

namespace sluice::internal {

class Runtime;

class Services final : public KernelServices {
 public:
  // While it lives, nothing is read ahead, so the state of the pipelines stands still.
  class Pause {
   public:
    explicit Pause(const Services& services);
    Pause(const Pause&) = delete;
    Pause& operator=(const Pause&) = delete;
    ~Pause();

   private:
    const Services& services_;
  };

  // Of `runtime`, only the devices need to be there yet.
  explicit Services(Runtime& runtime);

  // Stops the work in the background for good. The runtime must still be whole.
  void End();

  absl::StatusOr<CallablePtr> Compile(const std::string& caller, const FunctionAttr& function,
                                      const ThreadPool& device) override;
  absl::StatusOr<CallablePtr> Compile(Graph graph, const Request& request,
                                      const ThreadPool& device) override;
  absl::StatusOr<std::vector<std::weak_ptr<const Callable>>> CompileRunners(
      const std::string& queue, const ThreadPool& device) override;
  std::shared_ptr<Background> BackgroundOf(const ThreadPool& device) const override;

  Replica replica() const;
  Replica shard() const override;
  const std::filesystem::path& logdir() const override;
  bool threads_share_queues() const override;
  void Warn(absl::string_view warning) override;

 private:
  struct Cpu {
    int number;
    std::shared_ptr<Background> background;
  };

  absl::StatusOr<CallablePtr> CompilePart(TypedGraph typed, const ThreadPool& device);

  Runtime& runtime_;
  absl::flat_hash_map<const ThreadPool*, Cpu> cpus_;
  std::mutex mutex_;
  std::vector<CallablePtr> runners_;
};

}  // namespace sluice::internal
