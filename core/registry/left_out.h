// What TensorFlow has and Sluice leaves out on purpose, so that nobody waits for it.
#pragma once

#include <string>

#include <absl/strings/string_view.h>

#include "sluice/dtype.h"

namespace sluice::internal {

// A sentence that says so, and what to do instead. It is empty for what is merely missing.
std::string WhyLeftOut(absl::string_view op);
std::string WhyLeftOut(DType dtype);

}  // namespace sluice::internal
