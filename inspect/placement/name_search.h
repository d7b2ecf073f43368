// Finding nodes by a part of their names.
#pragma once

#include <string>
#include <vector>

#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>
#include <absl/types/span.h>

namespace sluice::internal {

// The names that contain `part`, in any case. If there is none, returns `not_found` with the
// closest names added to its message.
absl::StatusOr<std::vector<std::string>> SearchNames(absl::Span<const absl::string_view> names,
                                                     absl::string_view part,
                                                     const absl::Status& not_found);

}  // namespace sluice::internal
