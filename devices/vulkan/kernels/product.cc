// Matrix products, each as a case of Einsum.
#include <map>

#include "core/geometry/einsum.h"
#include "devices/vulkan/kernels/contraction.h"
#include "devices/vulkan/kernels/registration.h"

namespace sluice::internal::vulkan {
namespace {

class EinsumKernel final : public Kernel {
 public:
  explicit EinsumKernel(EinsumEquation equation) : equation_(std::move(equation)) {}

  absl::Status Compute(KernelContext& c) const override {
    const bool is_binary = c.num_inputs() == 2;
    const Tensor& a = c.input(0);
    const Tensor& b = c.input(is_binary ? 1 : 0);
    std::vector<int> ranks = {a.rank(), b.rank()};
    ranks.resize(c.num_inputs());
    SLUICE_ASSIGN_OR_RETURN(const EinsumLabels labels, EinsumLabels::Of(equation_, ranks));

    // Axes of size 1 get no stride, and so broadcast. Those that share a label are a diagonal.
    std::map<int, Contraction::Axis> axes;
    const auto note = [&](const std::vector<int>& term, const Shape& shape,
                          Dim Contraction::Axis::* stride) {
      const Dims strides = RowMajorStrides(shape.dims());
      for (int i = 0; i < shape.rank(); ++i) {
        if (shape.dim(i) == 1) continue;
        axes[term[i]].size = shape.dim(i);
        axes[term[i]].*stride += strides[i];
      }
    };
    note(labels.inputs[0], a.shape(), &Contraction::Axis::a);
    if (is_binary) note(labels.inputs[1], b.shape(), &Contraction::Axis::b);
    note(labels.output, c.output_shape(0), &Contraction::Axis::c);

    Contraction sum = {is_binary ? Contraction::Kind::kProducts : Contraction::Kind::kSum};
    for (const auto& [label, axis] : axes) RoleOf(axis, sum).push_back(axis);
    std::ranges::sort(sum.depth, std::greater(), &Contraction::Axis::a);
    return SetOutput(c, 0, sum.Run(Gpu::Of(c), a, b, c.output_shape(0)));
  }

 private:
  static Contraction::Axes& RoleOf(const Contraction::Axis& axis, Contraction& sum) {
    if (axis.c == 0) return sum.depth;
    if (axis.b == 0) return sum.rows;
    return axis.a == 0 ? sum.columns : sum.batches;
  }

  EinsumEquation equation_;
};

absl::StatusOr<std::unique_ptr<Kernel>> MakeEinsum(const KernelSetup& setup) {
  SLUICE_ASSIGN_OR_RETURN(EinsumEquation equation,
                          EinsumEquation::Parse(setup.attrs.get<std::string>("equation")));
  return std::make_unique<EinsumKernel>(std::move(equation));
}

std::unique_ptr<Kernel> MakeMatMul(const KernelSetup& setup) {
  const auto either = [&](const char* one, const char* other) {
    return setup.attrs.get<bool>(one) || setup.attrs.get<bool>(other);
  };
  return std::make_unique<EinsumKernel>(
      EinsumEquation{.inputs = {either("transpose_a", "adj_x") ? ".ki" : ".ik",
                                either("transpose_b", "adj_y") ? ".jk" : ".kj"},
                     .output = ".ij"});
}

}  // namespace

void RegisterProductKernels(KernelRegistry& kernels) {
  AddForFloat(kernels, "Einsum", MakeEinsum);
  for (const char* op : {"MatMul", "BatchMatMul", "BatchMatMulV2"}) {
    AddForFloat(kernels, op, MakeMatMul);
  }
  kernels.Add("BatchMatMulV3",
              {{"Ta", DType::kFloat}, {"Tb", DType::kFloat}, {"Tout", DType::kFloat}}, MakeMatMul);
}

}  // namespace sluice::internal::vulkan
