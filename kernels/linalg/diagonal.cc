// Kernels on the diagonals of matrices. A diagonal is a block whose step is a row and one element.
#include "kernels/blocks.h"
#include "kernels/kernel_kit.h"
#include "kernels/linalg/registration.h"

namespace sluice::internal {
namespace {

absl::Status MakeDiagonal(KernelContext& c) {
  const Tensor& diagonal = c.input(0);
  SLUICE_ASSIGN_OR_RETURN(Tensor square, Tensor::Zeros(diagonal.dtype(), c.output_shape(0)));
  CopyBlock(c, {diagonal.size()}, diagonal, {.strides = {1}}, square,
            {.strides = {diagonal.size() + 1}});
  return SetOutput(c, 0, std::move(square));
}

absl::Status TakeDiagonal(KernelContext& c) {
  const int64_t size = c.output_shape(0).num_elements();
  return SetOutput(c, 0,
                   ReadBlock(c, {size}, c.input(0), {.strides = {size + 1}}, c.output_shape(0)));
}

absl::Status KeepBand(KernelContext& c) {
  const Tensor& input = c.input(0);
  SLUICE_ASSIGN_OR_RETURN(Tensor band, Tensor::Zeros(input.dtype(), input.shape()));
  if (band.size() == 0) return SetOutput(c, 0, std::move(band));
  const Dim rows = input.dim(-2);
  const Dim columns = input.dim(-1);
  const Dim below = ToInteger(c.input(1));
  const Dim above = ToInteger(c.input(2));
  const CopyLoop copy = CopyLoopFor(input.dtype());
  const ElementPointer to = MutableElements(band);
  c.ParallelFor(input.size() / columns, columns, [&](int64_t begin, int64_t end) {
    for (int64_t line = begin; line < end; ++line) {
      const Dim row = line % rows;
      const Dim first = below < 0 ? 0 : std::clamp<Dim>(row - below, 0, columns);
      const Dim last = above < 0 ? columns : std::min(row + above + 1, columns);
      const int64_t start = (line * columns) + first;
      copy(Elements(input) + start, 1, to + start, 1, last - first);
    }
  });
  return SetOutput(c, 0, std::move(band));
}

// What the kernels that pack or unpack a band have in common.
class BandKernel : public Kernel {
 public:
  explicit BandKernel(const Attrs& attrs)
      : pads_upper_first_(attrs.get<std::string>("align").starts_with("RIGHT")),
        pads_lower_first_(attrs.get<std::string>("align").ends_with("RIGHT")) {}

 protected:
  // Where one diagonal of all the matrices lies.
  struct Diagonal {
    Dims block;
    Layout in_matrices;
    Layout in_packed;
  };

  // Input `k_input` names the diagonals, if the op has that many inputs.
  std::vector<Diagonal> DiagonalsOf(const KernelContext& c, int k_input, const Shape& matrices,
                                    const Shape& packed) const {
    if (matrices.num_elements() == 0 || packed.num_elements() == 0) return {};
    const Dims k = k_input < c.num_inputs() ? ToDims(c.input(k_input)) : Dims{0};
    const Dim rows = matrices.dim(-2);
    const Dim columns = matrices.dim(-1);
    const Dim batch = matrices.num_elements() / (rows * columns);
    const Dim longest = packed.dim(-1);
    std::vector<Diagonal> diagonals;
    for (Dim d = k.front(); d <= k.back(); ++d) {
      const Dim row = std::max<Dim>(-d, 0);
      const Dim column = std::max<Dim>(d, 0);
      const Dim length = std::min(rows - row, columns - column);
      if (length <= 0) continue;
      const bool pads_first = d > 0 ? pads_upper_first_ : pads_lower_first_;
      const Dim padding = pads_first ? longest - length : 0;
      diagonals.push_back(
          {{batch, length},
           {{rows * columns, columns + 1}, (row * columns) + column},
           {{packed.num_elements() / batch, 1}, ((k.back() - d) * longest) + padding}});
    }
    return diagonals;
  }

  absl::Status Unpack(KernelContext& c, int k_input, const Tensor& packed, Tensor matrices) const {
    for (const Diagonal& d : DiagonalsOf(c, k_input, matrices.shape(), packed.shape())) {
      CopyBlock(c, d.block, packed, d.in_packed, matrices, d.in_matrices);
    }
    return SetOutput(c, 0, std::move(matrices));
  }

  // An output that is all padding. The value is the last input, or zero for the oldest ops.
  static absl::StatusOr<Tensor> Padding(const KernelContext& c) {
    if (c.num_inputs() == 1) return Tensor::Zeros(c.input(0).dtype(), c.output_shape(0));
    return Filled(c, c.output_shape(0), c.input(c.num_inputs() - 1));
  }

 private:
  bool pads_upper_first_;
  bool pads_lower_first_;
};

class MatrixDiagKernel final : public BandKernel {
 public:
  using BandKernel::BandKernel;

  absl::Status Compute(KernelContext& c) const override {
    SLUICE_ASSIGN_OR_RETURN(Tensor matrices, Padding(c));
    return Unpack(c, 1, c.input(0), std::move(matrices));
  }
};

class MatrixSetDiagKernel final : public BandKernel {
 public:
  using BandKernel::BandKernel;

  absl::Status Compute(KernelContext& c) const override {
    SLUICE_ASSIGN_OR_RETURN(Tensor matrices, c.input(0).Clone());
    return Unpack(c, 2, c.input(1), std::move(matrices));
  }
};

class MatrixDiagPartKernel final : public BandKernel {
 public:
  using BandKernel::BandKernel;

  absl::Status Compute(KernelContext& c) const override {
    SLUICE_ASSIGN_OR_RETURN(Tensor packed, Padding(c));
    for (const Diagonal& d : DiagonalsOf(c, 1, c.input(0).shape(), packed.shape())) {
      CopyBlock(c, d.block, c.input(0), d.in_matrices, packed, d.in_packed);
    }
    return SetOutput(c, 0, std::move(packed));
  }
};

}  // namespace

void RegisterDiagonalKernels(KernelRegistry& kernels) {
  kernels.Add("Diag", MakeDiagonal);
  kernels.Add("DiagPart", TakeDiagonal);
  kernels.Add("MatrixBandPart", KeepBand);
  for (const std::string version : {"", "V2", "V3"}) {
    kernels.Add<MatrixDiagKernel>("MatrixDiag" + version);
    kernels.Add<MatrixDiagPartKernel>("MatrixDiagPart" + version);
    kernels.Add<MatrixSetDiagKernel>("MatrixSetDiag" + version);
  }
}

}  // namespace sluice::internal
