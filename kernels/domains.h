// The kernels for particular kinds of model: those on images, text, sparse tensors and so on.
// They are much of the time that a build takes, so sluice-word2vec is linked without them.
#pragma once

#include "sluice/kernel.h"

namespace sluice::internal {

// The library has the definition in domains.cc, and sluice-word2vec that in no_domains.cc.
void RegisterDomainKernels(KernelRegistry& kernels);

}  // namespace sluice::internal
