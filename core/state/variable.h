// The values of variables.
//
// One rule holds for both kinds. Whoever was given a snapshot (a fetch, a save, a plan that took
// the value for a constant) keeps that value: while one is held, a write goes to a copy. Only an
// alias sees writes.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>
#include <absl/types/span.h>

#include "core/registry/op_traits.h"
#include "core/tensor/resource.h"
#include "sluice/kernel.h"
#include "sluice/tensor.h"

namespace sluice::internal {

class VariableState final : public Resource {
 public:
  enum class Kind : uint8_t {
    kReference,  // A node that reads it gets an alias.
    kResource,   // A node that reads it gets a snapshot.
  };

  struct Declaration {
    std::string name;
    Kind kind;
    DType dtype;
    PartialShape shape;
  };

  // Is told before the next write, and may then drop its snapshot to spare that write a copy.
  class Watcher {
   public:
    virtual ~Watcher() = default;
    // Must not use the variable.
    virtual void BeforeWrite() = 0;
  };

  // Nothing for an op that declares no variable.
  static std::optional<Kind> KindDeclaredBy(const OpTraits& op);

  explicit VariableState(Declaration declaration) : declaration_(std::move(declaration)) {}

  // The variable that a handle or a reference edge carries. Fails if that is anything else, or has
  // another dtype than a valid `dtype`.
  static absl::StatusOr<VariableState*> Of(const Tensor& handle, DType dtype = DType::kInvalid);

  const Declaration& declaration() const { return declaration_; }
  bool is_initialized() const;
  // Of the value, or as declared while there is none.
  PartialShape shape() const override;

  // The value between two updates, in the memory where the variable lives.
  absl::StatusOr<Tensor> Snapshot();
  // Shares the variable's memory, so that reading never makes an update copy it. For strings it is
  // a snapshot: reading one while it is overwritten is a crash, not just a stale number.
  absl::StatusOr<Tensor> Alias();
  // What a node gets on `device`, which is null for a CPU.
  absl::StatusOr<Tensor> Read(Device* device);
  // Calls `read` with the value on `device`. On a CPU it takes no snapshot, and only lock-free
  // updates go on meanwhile.
  absl::Status ReadInPlace(Device* device, absl::FunctionRef<absl::Status(const Tensor&)> read);
  // `watcher` hears of the first write from now on.
  void Watch(std::weak_ptr<Watcher> watcher);

  // From now on the variable lives in the memory of an accelerator.
  absl::Status MoveTo(Device& device);
  // Makes the copy that the next write would make. An alias that is taken after this sees that
  // write, whoever held a snapshot.
  absl::Status PrepareToWrite();

  absl::Status Assign(Tensor new_value);
  // `device` is that of the kernel. Without locking, updates race with one another and with
  // aliases.
  static absl::Status Update(
      absl::Span<VariableState* const> variables, bool use_locking, Device* device,
      absl::FunctionRef<absl::Status(absl::Span<const VariableView>)> update);

 private:
  absl::StatusOr<Tensor> CurrentAlias() const;
  // Returns once no update is under way, and lets none start.
  std::unique_lock<std::mutex> LockOutUpdates();

  void EndSharing();

  // These need update_mutex_.
  void WaitForSharers() const;
  void TellWatchers();
  void Replace(Tensor new_value);
  absl::StatusOr<Tensor> WritableAlias();

  const Declaration declaration_;

  std::mutex update_mutex_;
  // Lock-free updates and reads in place that are under way. They hold the mutex only to start.
  std::atomic<int> sharers_ = 0;
  std::atomic<Device*> device_ = nullptr;
  std::vector<std::weak_ptr<Watcher>> watchers_;

  mutable std::mutex alias_mutex_;  // Taken last. To change alias_ takes both.
  Tensor alias_;                    // Its buffer holds the value.
};

}  // namespace sluice::internal
