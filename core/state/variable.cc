#include "core/state/variable.h"

#include <algorithm>
#include <cstring>

#include <absl/cleanup/cleanup.h>
#include <absl/container/inlined_vector.h>

#include "core/tensor/element_types.h"
#include "core/tensor/tensor_access.h"
#include "core/words.h"

namespace sluice::internal {

std::optional<VariableState::Kind> VariableState::KindDeclaredBy(absl::string_view op) {
  if (op == "Variable" || op == "VariableV2") return Kind::kReference;
  return op == "VarHandleOp" ? std::optional(Kind::kResource) : std::nullopt;
}

absl::StatusOr<VariableState*> VariableState::Of(const Tensor& handle, DType dtype) {
  auto* variable = dynamic_cast<VariableState*>(ResourceOf(handle));
  if (variable == nullptr) return InvalidArgument("its input is not the handle of a variable");
  const Declaration& declared = variable->declaration_;
  if (dtype != DType::kInvalid && declared.dtype != dtype) {
    return InvalidArgument("variable %s is %s, not %s", Quoted(declared.name), declared.dtype,
                           dtype);
  }
  return variable;
}

PartialShape VariableState::shape() const {
  const std::scoped_lock lock(value_mutex_);
  return value_ != nullptr ? PartialShape(value_->shape()) : declaration_.shape;
}

absl::StatusOr<Tensor> VariableState::Read() {
  std::unique_lock lock(update_mutex_, std::defer_lock);
  if (!aliases()) lock.lock();  // A snapshot must not catch an update half done.
  SLUICE_ASSIGN_OR_RETURN(const std::shared_ptr<const Tensor> current, InitializedValue());
  return *current;
}

absl::StatusOr<std::shared_ptr<const Tensor>> VariableState::Pin() {
  if (IsPlain(declaration_.dtype)) return InitializedValue();
  SLUICE_ASSIGN_OR_RETURN(Tensor snapshot, Read());
  return std::make_shared<const Tensor>(std::move(snapshot));
}

absl::Status VariableState::Assign(Tensor new_value) {
  if (declaration_.kind == Kind::kResource && !declaration_.shape.Admits(new_value.shape())) {
    return InvalidArgument("the value has shape %s, but variable %s is declared as %s",
                           new_value.shape(), Quoted(declaration_.name), declaration_.shape);
  }
  const std::scoped_lock lock(update_mutex_);
  const absl::Cleanup count = [this] { ++num_changes_; };
  if (!aliases()) {
    SLUICE_ASSIGN_OR_RETURN(Tensor snapshot, TensorAccess::Snapshot(std::move(new_value)));
    Replace(std::move(snapshot));
    return absl::OkStatus();
  }
  if (const auto current = value(); current != nullptr && current->shape() == new_value.shape()) {
    std::memmove(TensorAccess::SharedData(*current), new_value.data(), new_value.byte_size());
    return absl::OkStatus();
  }
  if (!TensorAccess::IsExclusive(new_value)) {
    SLUICE_ASSIGN_OR_RETURN(new_value, new_value.Clone());
  }
  TensorAccess::MarkAliased(new_value);
  Replace(std::move(new_value));
  return absl::OkStatus();
}

absl::Status VariableState::Update(
    absl::Span<VariableState* const> variables, bool use_locking,
    absl::FunctionRef<absl::Status(absl::Span<const VariableView>)> update) {
  // Locking in the order of addresses, and each once, rules out a deadlock.
  absl::InlinedVector<VariableState*, 4> in_order(variables.begin(), variables.end());
  std::ranges::sort(in_order);
  in_order.erase(std::ranges::unique(in_order).begin(), in_order.end());
  absl::InlinedVector<std::unique_lock<std::mutex>, 4> locks;
  for (VariableState* variable : in_order) {
    if (use_locking || !variable->aliases()) locks.emplace_back(variable->update_mutex_);
  }

  absl::InlinedVector<std::shared_ptr<const Tensor>, 4> pins;
  absl::InlinedVector<VariableView, 4> views;
  for (VariableState* variable : variables) {
    SLUICE_ASSIGN_OR_RETURN(pins.emplace_back(), variable->WritableValue());
    const Tensor& value = *pins.back();
    views.push_back({value.dtype(), value.shape(), TensorAccess::SharedData(value)});
  }
  if (!use_locking && IsPlain(views.front().dtype)) locks.clear();
  absl::Status status = update(views);
  for (VariableState* variable : in_order) ++variable->num_changes_;
  return status;
}

bool VariableState::aliases() const {
  return declaration_.kind == Kind::kReference && IsPlain(declaration_.dtype);
}

std::shared_ptr<const Tensor> VariableState::value() const {
  const std::scoped_lock lock(value_mutex_);
  return value_;
}

absl::StatusOr<std::shared_ptr<const Tensor>> VariableState::InitializedValue() const {
  if (std::shared_ptr<const Tensor> current = value()) return current;
  return FailedPrecondition(
      "variable %s has no value yet. Run its initialiser first, or restore a checkpoint.",
      Quoted(declaration_.name));
}

void VariableState::Replace(Tensor new_value) {
  auto replacement = std::make_shared<const Tensor>(std::move(new_value));
  const std::scoped_lock lock(value_mutex_);
  value_.swap(replacement);
}

absl::StatusOr<std::shared_ptr<const Tensor>> VariableState::WritableValue() {
  SLUICE_ASSIGN_OR_RETURN(std::shared_ptr<const Tensor> current, InitializedValue());
  if (aliases() || TensorAccess::IsExclusive(*current)) return current;
  SLUICE_ASSIGN_OR_RETURN(Tensor copy, current->Clone());
  Replace(std::move(copy));
  return value();
}

}  // namespace sluice::internal
