#include "kernels/domains.h"

#include "kernels/alignment/registration.h"
#include "kernels/data/registration.h"
#include "kernels/image/registration.h"
#include "kernels/quantized/registration.h"
#include "kernels/queues/registration.h"
#include "kernels/ragged/registration.h"
#include "kernels/recurrent/registration.h"
#include "kernels/signal/registration.h"
#include "kernels/solvers/registration.h"
#include "kernels/sparse/registration.h"
#include "kernels/special/registration.h"
#include "kernels/summary/registration.h"
#include "kernels/text/registration.h"
#include "kernels/window/registration.h"
#include "kernels/words/registration.h"

namespace sluice::internal {

void RegisterDomainKernels(KernelRegistry& kernels) {
  RegisterAlignmentKernels(kernels);
  RegisterDataKernels(kernels);
  RegisterImageKernels(kernels);
  RegisterQuantizedKernels(kernels);
  RegisterQueueKernels(kernels);
  RegisterRaggedKernels(kernels);
  RegisterRecurrentKernels(kernels);
  RegisterSignalKernels(kernels);
  RegisterSolverKernels(kernels);
  RegisterSparseKernels(kernels);
  RegisterSpecialKernels(kernels);
  RegisterSummaryKernels(kernels);
  RegisterTextKernels(kernels);
  RegisterWindowKernels(kernels);
  RegisterWordKernels(kernels);
}

}  // namespace sluice::internal
