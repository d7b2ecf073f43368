#include "kernels/via_float.h"

#include "core/runtime/kernel_call.h"
#include "kernels/kernel_kit.h"
#include "kernels/loops/loops.h"

namespace sluice::internal {
namespace {

DType Widened(DType dtype) { return IsNarrowFloat(dtype) ? DType::kFloat : dtype; }

const CodecLoop& NarrowCodec(DType dtype) {
  static const auto half = FindLoop<CodecLoop>("Cast", DType::kHalf);
  static const auto bfloat = FindLoop<CodecLoop>("Cast", DType::kBFloat16);
  return dtype == DType::kHalf ? half : bfloat;
}

class WideningKernel final : public Kernel {
 public:
  explicit WideningKernel(std::unique_ptr<Kernel> wide) : wide_(std::move(wide)) {}

  absl::Status Compute(KernelContext& c) const override {
    const KernelCall& call = c.call();
    for (Tensor& input : call.inputs) {
      SLUICE_ASSIGN_OR_RETURN(input, Converted(c, input, Widened(input.dtype())));
    }
    Ports wide_ports(call.output_ports.begin(), call.output_ports.end());
    for (Port& port : wide_ports) port.dtype = Widened(port.dtype);

    KernelCall wide_call = call;
    wide_call.output_ports = wide_ports;
    KernelContext wide_context(wide_call);
    SLUICE_RETURN_IF_ERROR(wide_->Compute(wide_context));
    for (int i = 0; i < c.num_outputs(); ++i) {
      SLUICE_RETURN_IF_ERROR(SetOutput(c, i, Converted(c, call.outputs[i], OutputType(c, i))));
    }
    return absl::OkStatus();
  }

 private:
  std::unique_ptr<Kernel> wide_;
};

}  // namespace

absl::StatusOr<Tensor> Converted(const KernelContext& c, const Tensor& x, DType dtype) {
  const CastLoop cast = x.dtype() == dtype ? nullptr : CastLoopFor(x.dtype(), dtype);
  if (cast == nullptr) return x.Cast(dtype);
  SLUICE_ASSIGN_OR_RETURN(Tensor y, Tensor::Allocate(dtype, x.shape()));
  const ConstElementPointer xs = Elements(x);
  const ElementPointer ys = MutableElements(y);
  c.ParallelFor(x.size(), /*cost_per_item=*/2, [&](int64_t begin, int64_t end) {
    if (IsNarrowFloat(x.dtype()) && dtype == DType::kFloat) {
      NarrowCodec(x.dtype()).decode(xs + begin, static_cast<float*>(ys + begin), end - begin);
    } else if (x.dtype() == DType::kFloat && IsNarrowFloat(dtype)) {
      NarrowCodec(dtype).encode(Elements<float>(x) + begin, ys + begin, end - begin);
    } else {
      cast(xs + begin, ys + begin, end - begin);
    }
  });
  return y;
}

KernelFactory ViaFloat(KernelFactory factory) {
  return [factory = std::move(factory)](
             const KernelSetup& setup) -> absl::StatusOr<std::unique_ptr<Kernel>> {
    Attrs wide_attrs = setup.attrs;
    bool is_narrow = false;
    for (const auto& [name, value] : setup.attrs) {
      if (const auto* dtype = value.get_if<DType>(); dtype != nullptr && IsNarrowFloat(*dtype)) {
        wide_attrs.Set(name, DType::kFloat);
        is_narrow = true;
      }
    }
    if (!is_narrow) return factory(setup);
    SLUICE_ASSIGN_OR_RETURN(std::unique_ptr<Kernel> wide,
                            factory({setup.node_name, wide_attrs, setup.variables}));
    return std::make_unique<WideningKernel>(std::move(wide));
  };
}

}  // namespace sluice::internal
