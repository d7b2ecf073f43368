// Numbers from text.
#pragma once

#include <absl/status/status.h>

#include "sluice/dtype.h"

namespace sluice::internal {

// Sets `number`, which is a float32, a float64 or an integer of at least 32 bits. The text may have
// white space around it.
absl::Status ReadNumber(absl::string_view text, DType dtype, void* number);

}  // namespace sluice::internal
