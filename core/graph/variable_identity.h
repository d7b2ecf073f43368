// Several nodes may declare one variable.
#pragma once

#include <string>

#include <absl/strings/str_cat.h>

#include "sluice/attrs.h"

namespace sluice::internal {

// Equal for the nodes that declare the same variable.
inline std::string VariableIdentity(const std::string& node_name, const Attrs& attrs) {
  const auto shared_name = attrs.get<std::string>("shared_name");
  return absl::StrCat(attrs.get<std::string>("container"), "\n",
                      shared_name.empty() ? node_name : shared_name);
}

}  // namespace sluice::internal
