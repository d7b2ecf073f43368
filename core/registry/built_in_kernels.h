// What Sluice may ask of a registry, and users need not.
#pragma once

#include "sluice/kernel.h"

namespace sluice::internal {

class KernelRegistryAccess {
 public:
  // Says that all kernels so far are Sluice's own. The passes know what only those compute.
  static void MarkAsBuiltIn(KernelRegistry& registry);
  // Of a factory that Find has returned, or a copy of one.
  static bool IsBuiltIn(const KernelFactory& factory);
  // What each kernel of the op is limited to.
  static std::vector<std::vector<KernelRegistry::Constraint>> ConstraintsOf(
      const KernelRegistry& registry, absl::string_view op);
};

}  // namespace sluice::internal
