// What a variant holds of a ragged tensor.
#pragma once

#include <memory>
#include <utility>

#include "kernels/flow/variant.h"
#include "kernels/ragged/ragged.h"

namespace sluice::internal {

struct RaggedVariant final : SummableVariant {
  explicit RaggedVariant(Ragged tensor) : ragged(std::move(tensor)) {}

  absl::StatusOr<ResourcePtr> Zeros() const override {
    return WithValues(ZerosLikeValue(ragged.values));
  }
  absl::StatusOr<ResourcePtr> Plus(const KernelContext& c, const SummableVariant& other,
                                   int depth) const override {
    const auto* const addend = dynamic_cast<const RaggedVariant*>(&other);
    if (addend == nullptr || addend->ragged.levels != ragged.levels) {
      return InvalidArgument("a ragged tensor can be added only to one with the same rows");
    }
    return WithValues(AddValues(c, ragged.values, addend->ragged.values, depth));
  }
  absl::StatusOr<ResourcePtr> WithValues(absl::StatusOr<Tensor> values) const {
    SLUICE_RETURN_IF_ERROR(values);
    return std::make_shared<RaggedVariant>(Ragged{ragged.levels, *std::move(values)});
  }

  Ragged ragged;
};

}  // namespace sluice::internal
