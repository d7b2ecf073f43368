#include "kernels/domains.h"

namespace sluice::internal {

void RegisterDomainKernels(KernelRegistry& /*kernels*/) {}

}  // namespace sluice::internal
