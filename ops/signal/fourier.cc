// Discrete Fourier transforms along the last one, two or three axes.
#include "ops/op_kit.h"
#include "ops/signal/registration.h"

namespace sluice::internal {
namespace {

struct Transform {
  std::string Name(const char* kind) const {
    return kind + (rank == 1 ? "" : std::to_string(rank) + "D");
  }

  int rank;
};

absl::Status ComplexShape(ShapeContext& c, int rank) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape shape, c.input(0, Rank::AtLeast(rank)));
  return c.set_output(0, shape);
}

absl::Status RealShape(ShapeContext& c, int rank, bool is_inverse) {
  if ((c.attr<DType>("Treal") == DType::kFloat) !=
      (c.attr<DType>("Tcomplex") == DType::kComplex64)) {
    return InvalidArgument("Treal and Tcomplex must have the same precision");
  }
  SLUICE_ASSIGN_OR_RETURN(const PartialShape shape, c.input(0, Rank::AtLeast(rank)));
  SLUICE_RETURN_IF_ERROR(InputLike(c, 1, {rank}, "to have a length for each axis"));
  SLUICE_ASSIGN_OR_RETURN(const PartialShape lengths, ShapeInput(c, 1));
  if (!shape.has_rank()) return absl::OkStatus();
  Dims dims = shape.dims();
  for (int axis = -rank; axis < 0; ++axis) dims.end()[axis] = lengths.dim(axis);
  if (!is_inverse && dims.back() > 0) dims.back() = (dims.back() / 2) + 1;
  return c.set_output(0, PartialShape(std::move(dims)));
}

// The number of points that a transform of `x` has.
Output PointsOf(const Output& x, int rank, DType dtype) {
  const Output axes = RankOf(x) - 1 - Range(x.graph(), 0, rank);
  return Cast(AddOp("Prod", {Gather(ShapeOf(x), axes), 0}).output(), dtype);
}

// Cuts `x`, or pads it with zeros, at the end of each axis.
Output FitTo(const Output& x, const Output& shape) {
  const Output kept = Minimum(ShapeOf(x), shape);
  const Output origin = ZerosLike(shape);
  const Output paddings = AddOp("Pack", {origin, shape - kept}, {{"axis", 1}}).output();
  return AddOp("Pad", {AddOp("Slice", {x, origin, kept}).output(), paddings}).output();
}

Output LastOf(const Output& vector) { return Gather(vector, Gather(ShapeOf(vector), 0) - 1); }

Gradients RealForwardGradient(const GradientContext& c, Transform transform) {
  const Output dy = c.upstream();
  const Output is_last =
      Cast(Equal(Range(c.graph(), 0, RankOf(dy)), RankOf(dy) - 1), DType::kInt32);
  const Output spectrum = FitTo(dy, (ShapeOf(dy) * (1 - is_last)) + (LastOf(c.input(1)) * is_last));
  const DType real = c.input(0).dtype();
  const Output signal = Cast(AddOp(transform.Name("IFFT"), {spectrum}).output(), real);
  return {FitTo(signal * PointsOf(signal, transform.rank, real), ShapeOf(c.input(0)))};
}

// Each frequency stands for its mirror image too, unless it is its own.
Gradients RealInverseGradient(const GradientContext& c, Transform transform) {
  const Output dy = c.upstream();
  const DType complex = c.input(0).dtype();
  const Output length = LastOf(c.input(1));
  const Output frequency = Range(c.graph(), 0, FloorDiv(length, 2) + 1);
  const Output is_own_mirror = Equal(FloorMod(frequency * 2, length), 0);
  const Output weight =
      (2 - Cast(is_own_mirror, dy.dtype())) / PointsOf(dy, transform.rank, dy.dtype());
  const Output spectrum =
      AddOp(transform.Name("RFFT"), {dy, c.input(1)}, {{"Tcomplex", complex}}).output();
  return {FitTo(spectrum * Cast(weight, complex), ShapeOf(c.input(0)))};
}

void AddTransforms(OpRegistry& ops, Transform transform) {
  const int rank = transform.rank;
  const std::string complex = "Tcomplex: complex = complex64";
  for (const bool is_inverse : {false, true}) {
    ops.Add({
        .name = transform.Name(is_inverse ? "IFFT" : "FFT"),
        .summary = is_inverse ? "The inverse Fourier transform." : "The Fourier transform.",
        .inputs = {"input: Tcomplex"},
        .outputs = {"output: Tcomplex"},
        .attrs = {complex},
        .shape = [=](ShapeContext& c) { return ComplexShape(c, rank); },
        .gradient = [=](const GradientContext& c) -> Gradients {
          const Output dx =
              AddOp(transform.Name(is_inverse ? "FFT" : "IFFT"), {c.upstream()}).output();
          const Output points = PointsOf(dx, rank, dx.dtype());
          return {is_inverse ? dx / points : dx * points};
        },
    });
    ops.Add({
        .name = transform.Name(is_inverse ? "IRFFT" : "RFFT"),
        .summary = is_inverse ? "The real signal that has this half of a spectrum."
                              : "The half of a real signal's spectrum that settles the rest.",
        .inputs = {is_inverse ? "input: Tcomplex" : "input: Treal", "fft_length: int32"},
        .outputs = {is_inverse ? "output: Treal" : "output: Tcomplex"},
        .attrs = {"Treal: {float, double} = float", complex},
        .shape = [=](ShapeContext& c) { return RealShape(c, rank, is_inverse); },
        .gradient =
            [=](const GradientContext& c) {
              return (is_inverse ? RealInverseGradient : RealForwardGradient)(c, transform);
            },
        .on_host = {"fft_length"},
    });
  }
}

}  // namespace

void RegisterFourierOps(OpRegistry& ops) {
  for (const int rank : {1, 2, 3}) AddTransforms(ops, {rank});
}

}  // namespace sluice::internal
