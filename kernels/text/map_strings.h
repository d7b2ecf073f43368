// What kernels on strings share.
#pragma once

#include "kernels/kernel_kit.h"

namespace sluice::internal {

inline absl::Span<const std::string> StringsOf(const Tensor& tensor) {
  return tensor.values<std::string>();
}

// Sets output 0 to what `function` gives for each string of input 0: a Result, or a StatusOr of
// one.
template <typename Result, typename Function>
absl::Status MapStrings(KernelContext& c, const Function& function) {
  SLUICE_ASSIGN_OR_RETURN(Tensor* const output, c.AllocateOutput(0));
  auto* next = MutableElements<Result>(*output);
  for (const std::string& text : StringsOf(c.input(0))) {
    SLUICE_ASSIGN_OR_RETURN(*next++, absl::StatusOr<Result>(function(text)));
  }
  return absl::OkStatus();
}

}  // namespace sluice::internal
