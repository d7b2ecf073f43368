// The arithmetic that gradients need of the values in variant tensors.
#pragma once

#include <absl/status/statusor.h>

#include "core/tensor/resource.h"
#include "sluice/kernel.h"

namespace sluice::internal {

// What ZerosLike and AddN take as an element of a variant tensor. A null element is the zero of
// every kind.
class SummableVariant : public Resource {
 public:
  virtual absl::StatusOr<ResourcePtr> Zeros() const = 0;
  // `other` may be of any kind. `depth` is to be passed on to AddValues.
  virtual absl::StatusOr<ResourcePtr> Plus(const KernelContext& c, const SummableVariant& other,
                                           int depth) const = 0;
  // Whether it stands for a zero whose kind is not known.
  virtual bool IsBlank() const { return false; }
};

// Whether nothing but `variant` holds its one element, which may then be changed in place.
bool HoldsAlone(const Tensor& variant);

// These take numbers and variants. A tensor with no value counts as zeros. `depth` is how many
// variants `x` lies in.
absl::StatusOr<Tensor> ZerosLikeValue(const Tensor& x);
absl::StatusOr<Tensor> AddValues(const KernelContext& c, const Tensor& x, const Tensor& y,
                                 int depth = 0);

}  // namespace sluice::internal
