// Singular vectors and eigenvectors have no one sign or phase, so what is differentiated has none.
#include "tests/ops/gradient_cases.h"

namespace sluice::testing {
namespace {

using Inputs = absl::Span<const Output>;

Tensor AnyOf(DType dtype, const Shape& shape) {
  if (dtype == DType::kDouble) return Any(shape);
  return *RunOp("Complex", {Any(shape), Any(shape)}, {{"Tout", dtype}});
}

// Its eigenvalues and singular values lie apart, near 3, 7 and 11.
Tensor Spread(DType dtype, Dim rows, Dim columns) {
  std::vector<double> diagonal(rows * columns);
  for (Dim i = 0; i < std::min(rows, columns); ++i) diagonal[i * (columns + 1)] = 3 + (4 * i);
  return *RunOp("Add", {*Tensor::Of<double>({rows, columns}, diagonal).Cast(dtype),
                        AnyOf(dtype, {rows, columns})});
}

GradientCase OfVectors(const char* op, const Tensor& matrix, const Attrs& attrs, int right) {
  return {op, {matrix}, {}, [=](Inputs xs) {
            const Operation parts = AddOp(op, {xs[0]}, attrs);
            return BatchMatMul(parts.output(1) * Square(parts.output(0)), parts.output(right),
                               {.transpose_b = true});
          }};
}

void AddCasesIn(DType dtype, GradientCases& cases) {
  const Tensor square = Spread(dtype, 3, 3);
  for (const Tensor& a : {square, Spread(dtype, 3, 2), Spread(dtype, 2, 3)}) {
    cases.push_back({"Qr", {a}});
    cases.push_back(OfVectors("Svd", a, {}, 2));
    cases.push_back({"Svd", {a}, {{"compute_uv", false}}});
    for (const bool fast : {false, true}) {
      cases.push_back({"MatrixSolveLs", {a, AnyOf(dtype, {a.dim(0), 2})}, {}, [=](Inputs xs) {
                         return AddOp("MatrixSolveLs", {xs[0], xs[1], Tensor::Scalar(0.5)},
                                      {{"fast", fast}})
                             .output();
                       }});
    }
  }
  const Tensor rhs = AnyOf(dtype, {3, 2});
  const Tensor band = AnyOf(dtype, {1, 3});
  const Tensor heavy = *Random<double>({1, 3}, 3, 4).Cast(dtype);
  const Tensor light = AnyOf(dtype, {1, 3});
  cases.insert(cases.end(),
               {OfVectors("SelfAdjointEigV2", square, {}, 1),
                OfVectors("Eig", square, {{"Tout", DType::kComplex128}}, 1),
                {"LogMatrixDeterminant", {square}},
                {"MatrixSquareRoot", {square}},
                {"TridiagonalMatMul", {band, heavy, light, rhs}},
                {"TridiagonalSolve", {*RunOp("ConcatV2", {band, heavy, light, Int(0)}), rhs}},
                {"BandedTriangularSolve", {*RunOp("ConcatV2", {heavy, band, Int(0)}), rhs}},
                {"BandedTriangularSolve",
                 {*RunOp("ConcatV2", {band, heavy, Int(0)}), rhs},
                 {{"lower", false}, {"adjoint", true}}}});
}

}  // namespace

void AddSolverGradientCases(GradientCases& cases) {
  AddCasesIn(DType::kDouble, cases);
  AddCasesIn(DType::kComplex128, cases);
  cases.push_back({"MatrixLogarithm", {Spread(DType::kComplex128, 3, 3)}});
  cases.push_back({"Cross", {Any({2, 3}), Any({2, 3})}});

  const auto complex = [] { return AnyOf(DType::kComplex128, {3}); };
  for (const char* op : {"Expm1", "Log1p", "Rsqrt", "Sigmoid", "Tanh"}) {
    cases.push_back({op, {complex()}});
  }
  for (const char* op : {"SigmoidGrad", "TanhGrad", "SqrtGrad", "RsqrtGrad", "ReciprocalGrad"}) {
    cases.push_back({op, {complex(), complex()}});
  }
  cases.push_back({"ClipByValue",
                   {complex(), Tensor::Scalar(std::complex(-0.4, -0.3)),
                    Tensor::Scalar(std::complex(0.3, 0.4))}});
}

}  // namespace sluice::testing
