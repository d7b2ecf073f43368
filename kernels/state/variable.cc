// Kernels that declare variables and read them.
#include "core/runtime/variable.h"

#include "core/tensor/tensor_access.h"
#include "kernels/kernel_kit.h"

namespace sluice::internal {
namespace {

class HandleKernel final : public Kernel {
 public:
  explicit HandleKernel(Tensor handle) : handle_(std::move(handle)) {}

  absl::Status Compute(KernelContext& c) const override {
    c.SetOutput(0, TensorAccess::View(handle_));
    return absl::OkStatus();
  }

 private:
  Tensor handle_;
};

KernelFactory Declaring(VariableState::Kind kind) {
  return [kind](const KernelSetup& setup) -> absl::StatusOr<std::unique_ptr<Kernel>> {
    const auto shared_name = setup.attrs.get<std::string>("shared_name");
    SLUICE_ASSIGN_OR_RETURN(
        std::shared_ptr<VariableState> variable,
        setup.variables.FindOrCreate(setup.attrs.get<std::string>("container"),
                                     {.name = shared_name.empty() ? setup.node_name : shared_name,
                                      .kind = kind,
                                      .dtype = setup.attrs.get<DType>("dtype"),
                                      .shape = setup.attrs.get<PartialShape>("shape")}));
    SLUICE_ASSIGN_OR_RETURN(Tensor handle, MakeHandle(std::move(variable)));
    return std::make_unique<HandleKernel>(std::move(handle));
  };
}

absl::Status ReadValue(KernelContext& c) {
  SLUICE_ASSIGN_OR_RETURN(VariableState* const variable,
                          VariableState::Of(c.input(0), OutputType(c, 0)));
  return SetOutput(c, 0, variable->Read());
}

absl::Status TellIfInitialized(KernelContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const VariableState* const variable, VariableState::Of(c.input(0)));
  return SetOutput(c, 0, Tensor::Scalar(variable->is_initialized()));
}

}  // namespace

void RegisterVariableKernels(KernelRegistry& kernels) {
  kernels.Add("Variable", {}, Declaring(VariableState::Kind::kReference));
  kernels.Add("VariableV2", {}, Declaring(VariableState::Kind::kReference));
  kernels.Add("VarHandleOp", {}, Declaring(VariableState::Kind::kResource));
  kernels.Add("ReadVariableOp", ReadValue);
  kernels.Add("IsVariableInitialized", TellIfInitialized);
  kernels.Add("VarIsInitializedOp", TellIfInitialized);
}

}  // namespace sluice::internal
