// Kernels that repeat or reorder a whole tensor.
#include "kernels/array/registration.h"
#include "kernels/blocks.h"
#include "kernels/indices.h"
#include "kernels/kernel_kit.h"
#include "kernels/math/combine.h"

namespace sluice::internal {
namespace {

absl::Status TransposeInput(KernelContext& c) {
  return SetOutput(c, 0, Transposed(c, c.input(0), ToDims(c.input(1))));
}

absl::Status TransposeConjugate(KernelContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const Tensor conjugate, Conjugated(c.input(0)));
  return SetOutput(c, 0, Transposed(c, conjugate, ToDims(c.input(1))));
}

absl::Status InvertPermutation(KernelContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const Indices x, Indices::FromInput(c, 0, c.input(0).size()));
  std::vector<int64_t> inverse(x.size(), -1);
  for (int64_t i = 0; i < x.size(); ++i) {
    if (std::exchange(inverse[x[i]], i) != -1) {
      return InvalidArgument("x is not a permutation: it has %d twice", x[i]);
    }
  }
  return SetOutput(c, 0, IntegerVector(OutputType(c, 0), inverse));
}

absl::Status BroadcastInput(KernelContext& c) {
  return SetOutput(c, 0, Broadcast(c, c.input(0), c.output_shape(0)));
}

// Each axis becomes two: which copy, along which the input stands still, and where in that copy.
absl::Status TileInput(KernelContext& c) {
  const Tensor& input = c.input(0);
  const Integers multiples(c.input(1));
  const Dims strides = RowMajorStrides(input.shape().dims());
  Dims block;
  Layout layout;
  for (int axis = 0; axis < input.rank(); ++axis) {
    block.insert(block.end(), {multiples[axis], input.dim(axis)});
    layout.strides.insert(layout.strides.end(), {0, strides[axis]});
  }
  return SetOutput(c, 0, ReadBlock(c, block, input, layout, c.output_shape(0)));
}

}  // namespace

void RegisterRearrangeKernels(KernelRegistry& kernels) {
  kernels.Add("Transpose", TransposeInput);
  kernels.Add("ConjugateTranspose", TransposeConjugate);
  kernels.Add("InvertPermutation", InvertPermutation);
  kernels.Add("BroadcastTo", BroadcastInput);
  kernels.Add("Tile", TileInput);
}

}  // namespace sluice::internal
