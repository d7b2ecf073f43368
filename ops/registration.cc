// Each folder of ops has a function that adds them to a registry. Static registrars would not do:
// linkers drop them from a library without a word.
#include "ops/array/registration.h"

#include "ops/block_formats/registration.h"
#include "ops/data/registration.h"
#include "ops/flow/registration.h"
#include "ops/image/registration.h"
#include "ops/linalg/registration.h"
#include "ops/math/registration.h"
#include "ops/nn/registration.h"
#include "ops/quantized/registration.h"
#include "ops/random/registration.h"
#include "ops/recurrent/registration.h"
#include "ops/signal/registration.h"
#include "ops/sparse/registration.h"
#include "ops/state/registration.h"
#include "ops/text/registration.h"

namespace sluice {
namespace internal {
namespace {

OpRegistry& WithBuiltInOps(OpRegistry& ops) {
  RegisterArrayOps(ops);
  RegisterBlockFormatOps(ops);
  RegisterDataOps(ops);
  RegisterFlowOps(ops);
  RegisterImageOps(ops);
  RegisterLinalgOps(ops);
  RegisterMathOps(ops);
  RegisterNnOps(ops);
  RegisterQuantizedOps(ops);
  RegisterRandomOps(ops);
  RegisterRecurrentOps(ops);
  RegisterSignalOps(ops);
  RegisterSparseOps(ops);
  RegisterStateOps(ops);
  RegisterTextOps(ops);
  return ops;
}

}  // namespace
}  // namespace internal

OpRegistry& GlobalOps() {
  // Never destroyed, since other threads and static objects may use it until the process ends.
  static OpRegistry& ops = internal::WithBuiltInOps(*new OpRegistry);
  return ops;
}

}  // namespace sluice
