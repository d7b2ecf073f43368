// The CPU's kernels that serve a GPU too.
#include <array>

#include "core/runtime/kernel_call.h"
#include "devices/vulkan/gpu.h"
#include "devices/vulkan/kernels/registration.h"
#include "kernels/registration.h"
#include "sluice/graph_builder.h"

namespace sluice::internal::vulkan {
namespace {

using enum DType;

// They touch elements only through kernels/blocks.h and Tensor::Clone, or not at all.
constexpr std::array kMovingOps = {"BroadcastArgs",
                                   "BroadcastGradientArgs",
                                   "BroadcastTo",
                                   "Concat",
                                   "ConcatOffset",
                                   "ConcatV2",
                                   "DeepCopy",
                                   "DisableCopyOnRead",
                                   "EnsureShape",
                                   "Fill",
                                   "OnesLike",
                                   "Pack",
                                   "Pad",
                                   "PadV2",
                                   "PlaceholderWithDefault",
                                   "ReverseV2",
                                   "Slice",
                                   "Snapshot",
                                   "Split",
                                   "SplitV",
                                   "StridedSlice",
                                   "StridedSliceGrad",
                                   "Tile",
                                   "Transpose",
                                   "Unpack",
                                   "ZerosLike"};

// What shapes and indices are worked out with. TensorFlow places these on a GPU too.
constexpr std::array kIntegerOps = {"Add",      "AddV2",    "Div",     "DynamicStitch",
                                    "FloorDiv", "FloorMod", "Maximum", "Minimum",
                                    "Mul",      "Prod",     "Range",   "Sub"};

// Runs a CPU's kernel on inputs that are all on the host, and uploads what the GPU holds of its
// outputs.
class HostKernel final : public Kernel {
 public:
  static KernelFactory Around(KernelFactory factory) {
    return [factory = std::move(factory)](
               const KernelSetup& setup) -> absl::StatusOr<std::unique_ptr<Kernel>> {
      SLUICE_ASSIGN_OR_RETURN(auto kernel,
                              factory({setup.node_name, setup.attrs, setup.variables}));
      return std::make_unique<HostKernel>(std::move(kernel));
    };
  }

  explicit HostKernel(std::unique_ptr<Kernel> kernel) : kernel_(std::move(kernel)) {}

  absl::Status Compute(KernelContext& c) const override {
    KernelCall call = c.call();
    call.device = nullptr;
    KernelContext on_host(call);
    SLUICE_RETURN_IF_ERROR(kernel_->Compute(on_host));
    const Tensor result = std::move(call.outputs[0]);
    SLUICE_ASSIGN_OR_RETURN(const Tensor* const copy, c.AllocateOutputOfShape(0, result.shape()));
    Gpu::Of(c).stream().Upload(result.data(), AddressOf(copy->data()), result.byte_size());
    return absl::OkStatus();
  }

 private:
  std::unique_ptr<Kernel> kernel_;
};

}  // namespace

void RegisterSharedKernels(KernelRegistry& kernels) {
  KernelRegistry independent;
  AddDeviceIndependentKernels(independent);
  for (const std::string& op : GlobalOps().names()) {
    // A variable of integers would gain nothing, and keep its users from the CPU's kernels.
    if (TraitsOf(GlobalOps(), op).declares_variable()) {
      AddCopy(kernels, independent, op, {kFloat});
    } else {
      AddCopy(kernels, independent, op, {kFloat, kBool, kInt32, kInt64, kResource});
    }
  }

  KernelRegistry cpu;  // A program's kernel for one of these ops may well touch elements.
  RegisterBuiltInKernels(cpu);
  for (const char* op : kMovingOps) AddCopy(kernels, cpu, op, {kFloat, kBool, kInt32, kInt64});
  for (const char* op : kIntegerOps) AddCopy(kernels, cpu, op, {kInt32, kInt64});

  const KernelFactory& cast = *cpu.Find("Cast", {});
  for (const DType from : {kInt32, kInt64}) {
    for (const DType to : {kFloat, kInt32, kInt64}) {
      kernels.Add("Cast", {{"SrcT", from}, {"DstT", to}},
                  to == kFloat ? HostKernel::Around(cast) : cast);
    }
  }
  AddForFloat(kernels, "Range", HostKernel::Around(*cpu.Find("Range", {})));
}

}  // namespace sluice::internal::vulkan
