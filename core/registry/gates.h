// The activations of the gated units, Glu and GluSplit.
#pragma once

#include <string>

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include "sluice/attrs.h"

namespace sluice::internal {

inline constexpr const char* kActivationAttr =
    "activation: {relu, gelu, silu, gelu_erf, gelu_quick}";

// "GeluErf" for the activation "gelu_erf".
inline std::string OpOfActivation(const Attrs& attrs) {
  std::string op;
  for (const absl::string_view word : absl::StrSplit(attrs.get<std::string>("activation"), '_')) {
    op += absl::ascii_toupper(word.front());
    op.append(word.begin() + 1, word.end());
  }
  return op;
}

}  // namespace sluice::internal
