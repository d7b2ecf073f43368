// What each elementwise op computes.
#pragma once

#include <string>

#include <absl/container/flat_hash_map.h>

#include "devices/vulkan/kernels/term.h"

namespace sluice::internal::vulkan {

// None of them adds more steps than this to a formula.
inline constexpr int kMostStepsOfAFunction = 22;

struct Function {
  int arity;
  Term (*apply)(const Term& x, const Term& y);
};

// By op.
const absl::flat_hash_map<std::string, Function>& Functions();

}  // namespace sluice::internal::vulkan
