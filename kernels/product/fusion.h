// What a fused product does after its sums: activation(product * scale + bias + addend).
#pragma once

#include <vector>

#include "kernels/loops/loop_types.h"
#include "sluice/kernel.h"

namespace sluice::internal {

// For a plain product, it does nothing.
class Fusion {
 public:
  static constexpr int kBiasInput = 2;
  static constexpr int kAddendInput = 3;

  // Output 0, which takes the place of the addend if it can.
  static absl::StatusOr<Tensor*> AllocateResult(KernelContext& c);

  // An op of several products has the attrs of each under a prefix.
  explicit Fusion(const Attrs& attrs, const std::string& prefix = "");

  Epilogue EpilogueFor(const KernelContext& c) const;
  Epilogue EpilogueWith(const void* bias, const void* addend = nullptr) const;

 private:
  std::vector<float> scale_;
  Epilogue activation_;
};

}  // namespace sluice::internal
