// Tells Sluice's own kernels from a program's. The passes know what only the former compute.
#pragma once

#include "sluice/kernel.h"

namespace sluice::internal {

class KernelRegistryAccess {
 public:
  // Says that all kernels so far are Sluice's own.
  static void MarkAsBuiltIn(KernelRegistry& registry);
  // Of a factory that Find has returned, or a copy of one.
  static bool IsBuiltIn(const KernelFactory& factory);
};

}  // namespace sluice::internal
