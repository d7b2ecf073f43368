// Each folder of kernels has a function that adds them to a registry, as each folder of ops has.
#include "kernels/registration.h"

#include "core/registry/built_in_kernels.h"
#include "kernels/array/registration.h"
#include "kernels/block_formats/registration.h"
#include "kernels/domains.h"
#include "kernels/flow/registration.h"
#include "kernels/linalg/registration.h"
#include "kernels/math/registration.h"
#include "kernels/nn/registration.h"
#include "kernels/product/registration.h"
#include "kernels/random/registration.h"
#include "kernels/state/registration.h"

namespace sluice {

void internal::RegisterBuiltInKernels(KernelRegistry& kernels) {
  RegisterArrayKernels(kernels);
  RegisterBlockFormatKernels(kernels);
  RegisterLinalgKernels(kernels);
  RegisterMathKernels(kernels);
  RegisterNnKernels(kernels);
  RegisterProductKernels(kernels);
  RegisterRandomKernels(kernels);
  RegisterStateKernels(kernels);
  // The last kernel that fits a node wins, and these give ops of the above some for other dtypes.
  RegisterFlowKernels(kernels);
  RegisterDomainKernels(kernels);
  KernelRegistryAccess::MarkAsBuiltIn(kernels);
}

KernelRegistry& GlobalKernels() {
  // Never destroyed, since other threads and static objects may use it until the process ends.
  static KernelRegistry& kernels = *[] {
    auto* const built_in = new KernelRegistry;
    internal::RegisterBuiltInKernels(*built_in);
    return built_in;
  }();
  return kernels;
}

void AddDeviceIndependentKernels(KernelRegistry& kernels) {
  KernelRegistry own;  // A program's kernel for one of these ops may well touch elements.
  internal::RegisterBuiltInKernels(own);
  for (const char* op : {"Assign",
                         "AssignVariableOp",
                         "Const",
                         "Enter",
                         "Exit",
                         "ExpandDims",
                         "Identity",
                         "IdentityN",
                         "IsVariableInitialized",
                         "Merge",
                         "NextIteration",
                         "NoOp",
                         "PreventGradient",
                         "Rank",
                         "ReadVariableOp",
                         "RefEnter",
                         "RefExit",
                         "RefIdentity",
                         "RefMerge",
                         "RefNextIteration",
                         "RefSwitch",
                         "Reshape",
                         "Shape",
                         "ShapeN",
                         "Size",
                         "Squeeze",
                         "StopGradient",
                         "Switch",
                         "VarHandleOp",
                         "VarIsInitializedOp",
                         "Variable",
                         "VariableShape",
                         "VariableV2"}) {
    kernels.Add(op, {}, *own.Find(op, {}));
  }
}

}  // namespace sluice
