// Logs that are wrapped in JSON: notebooks, and the records of Docker, Kaggle or a cloud's logging.
#pragma once

#include <optional>
#include <string>

#include <absl/strings/string_view.h>

namespace sluice::internal {

// The program output that a JSON text holds, in lines. Nothing if `text` is not JSON. It may be one
// element that was cut out of a list, with its comma.
std::optional<std::string> UnwrapJson(absl::string_view text);

}  // namespace sluice::internal
