// Kernels that tell about shapes.
#include "core/geometry/broadcast.h"
#include "core/state/variable.h"
#include "kernels/array/registration.h"
#include "kernels/kernel_kit.h"

namespace sluice::internal {
namespace {

absl::Status TellShapes(KernelContext& c) {
  for (int i = 0; i < c.num_inputs(); ++i) {
    SLUICE_RETURN_IF_ERROR(
        SetOutput(c, i, IntegerVector(OutputType(c, i), c.input(i).shape().dims())));
  }
  return absl::OkStatus();
}

absl::Status TellVariableShape(KernelContext& c) {
  SLUICE_ASSIGN_OR_RETURN(VariableState* const variable, VariableState::Of(c.input(0)));
  SLUICE_ASSIGN_OR_RETURN(const Tensor value, variable->Alias());
  return SetOutput(c, 0, IntegerVector(OutputType(c, 0), value.shape().dims()));
}

absl::Status TellSize(KernelContext& c) {
  return SetOutput(c, 0, IntegerTensor(OutputType(c, 0), {}, {c.input(0).size()}));
}

absl::Status TellRank(KernelContext& c) {
  return SetOutput(c, 0, IntegerTensor(DType::kInt32, {}, {c.input(0).rank()}));
}

absl::Status TellBroadcastShape(KernelContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape both,
                          BroadcastShapes(Shape(ToDims(c.input(0))), Shape(ToDims(c.input(1)))));
  return SetOutput(c, 0, IntegerVector(OutputType(c, 0), both.dims()));
}

absl::Status TellBroadcastAxes(KernelContext& c) {
  const std::array shapes = {Shape(ToDims(c.input(0))), Shape(ToDims(c.input(1)))};
  SLUICE_ASSIGN_OR_RETURN(const PartialShape both, BroadcastShapes(shapes[0], shapes[1]));
  for (int i = 0; i < 2; ++i) {
    // For equal shapes, TensorFlow does not list the axes of size 1.
    const Dims axes =
        shapes[0] == shapes[1] ? Dims() : BroadcastAxes(shapes[i], Shape(both.dims()));
    SLUICE_RETURN_IF_ERROR(SetOutput(c, i, IntegerVector(OutputType(c, i), axes)));
  }
  return absl::OkStatus();
}

}  // namespace

void RegisterMetadataKernels(KernelRegistry& kernels) {
  kernels.Add("Shape", TellShapes);
  kernels.Add("ShapeN", TellShapes);
  kernels.Add("VariableShape", TellVariableShape);
  kernels.Add("Size", TellSize);
  kernels.Add("Rank", TellRank);
  kernels.Add("BroadcastArgs", TellBroadcastShape);
  kernels.Add("BroadcastGradientArgs", TellBroadcastAxes);
}

}  // namespace sluice::internal
