// The start of a kernel that changes a part of a tensor.
#pragma once

#include "kernels/kernel_kit.h"

namespace sluice::internal {

// Output 0, with the elements of input 0. It takes their memory over if nothing else holds it.
inline absl::StatusOr<Tensor*> CopyOfFirstInput(KernelContext& c) {
  SLUICE_ASSIGN_OR_RETURN(Tensor* const copy, c.AllocateOutput(0, {.may_reuse_inputs = {0}}));
  if (copy->data() != c.input(0).data()) {
    CopyElements(copy->dtype(), c.input(0).data(), copy->mutable_data(), copy->size());
  }
  return copy;
}

}  // namespace sluice::internal
