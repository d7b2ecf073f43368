// Telling cheaply that two nodes have the same attrs.
#pragma once

#include "sluice/attrs.h"

namespace sluice::internal {

// Equal for copies that still share their entries, as the like nodes of a loaded graph do. It holds
// for as long as `attrs` is unchanged.
inline const void* IdentityOf(const Attrs& attrs) {
  return attrs.begin() == attrs.end() ? nullptr : &*attrs.begin();
}

}  // namespace sluice::internal
