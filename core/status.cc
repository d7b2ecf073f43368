#include "sluice/status.h"

#include <absl/strings/str_cat.h>

namespace sluice {

absl::Status WithContext(absl::string_view context, const absl::Status& status) {
  if (status.ok() || context.empty()) return status;
  return {status.code(), absl::StrCat(context, ": ", status.message())};
}

}  // namespace sluice
