// The values of variables.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>
#include <absl/types/span.h>

#include "core/tensor/resource.h"
#include "sluice/kernel.h"
#include "sluice/tensor.h"

namespace sluice::internal {

class VariableState final : public Resource {
 public:
  enum class Kind : uint8_t {
    kReference,  // What was read shares the variable's memory, and sees later updates.
    kResource,   // What was read is a snapshot: an update copies the value if one is still held.
  };

  struct Declaration {
    std::string name;
    Kind kind;
    DType dtype;
    PartialShape shape;
  };

  // Nothing for an op that declares no variable.
  static std::optional<Kind> KindDeclaredBy(absl::string_view op);

  explicit VariableState(Declaration declaration) : declaration_(std::move(declaration)) {}

  // The variable that a handle or a reference edge carries. Fails if that is anything else, or has
  // another dtype than a valid `dtype`.
  static absl::StatusOr<VariableState*> Of(const Tensor& handle, DType dtype = DType::kInvalid);

  const Declaration& declaration() const { return declaration_; }
  bool is_initialized() const { return value() != nullptr; }
  // Goes up after each change, so what was read while it stood still is the value.
  uint64_t num_changes() const { return num_changes_.load(std::memory_order_acquire); }
  // Of the value, or as declared while there is none.
  PartialShape shape() const override;

  absl::StatusOr<Tensor> Read();
  // Keeps the value's memory alive without taking a snapshot, so that reading a few rows never
  // makes an update copy the table.
  absl::StatusOr<std::shared_ptr<const Tensor>> Pin();

  absl::Status Assign(Tensor new_value);

  static absl::Status Update(
      absl::Span<VariableState* const> variables, bool use_locking,
      absl::FunctionRef<absl::Status(absl::Span<const VariableView>)> update);

 private:
  // Strings never alias: reading one while it is overwritten is a crash, not just a stale number.
  bool aliases() const;
  std::shared_ptr<const Tensor> value() const;
  absl::StatusOr<std::shared_ptr<const Tensor>> InitializedValue() const;
  // The next two need update_mutex_, unless the variable aliases.
  void Replace(Tensor new_value);
  absl::StatusOr<std::shared_ptr<const Tensor>> WritableValue();

  const Declaration declaration_;
  std::mutex update_mutex_;         // Held through a locking update, and taken first.
  mutable std::mutex value_mutex_;  // Guards the pointer alone.
  std::shared_ptr<const Tensor> value_;
  std::atomic<uint64_t> num_changes_ = 0;
};

}  // namespace sluice::internal
