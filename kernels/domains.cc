#include "kernels/domains.h"

#include "kernels/alignment/registration.h"
#include "kernels/ggml/registration.h"
#include "kernels/image/registration.h"
#include "kernels/quantized/registration.h"
#include "kernels/ragged/registration.h"
#include "kernels/recurrent/registration.h"
#include "kernels/signal/registration.h"
#include "kernels/solvers/registration.h"
#include "kernels/sparse/registration.h"
#include "kernels/special/registration.h"
#include "kernels/text/registration.h"
#include "kernels/window/registration.h"

namespace sluice::internal {

void RegisterDomainKernels(KernelRegistry& kernels) {
  RegisterAlignmentKernels(kernels);
  RegisterGgmlKernels(kernels);
  RegisterImageKernels(kernels);
  RegisterQuantizedKernels(kernels);
  RegisterRaggedKernels(kernels);
  RegisterRecurrentKernels(kernels);
  RegisterSignalKernels(kernels);
  RegisterSolverKernels(kernels);
  RegisterSparseKernels(kernels);
  RegisterSpecialKernels(kernels);
  RegisterTextKernels(kernels);
  RegisterWindowKernels(kernels);
}

}  // namespace sluice::internal
