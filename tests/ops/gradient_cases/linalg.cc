#include "tests/ops/gradient_cases.h"

namespace sluice::testing {
namespace {

Tensor WellConditioned() { return Tensor::Of<double>({2, 2, 2}, {3, 1, -0.5, 2, 1, -2, 1.5, 0.7}); }

void AddProductCases(GradientCases& cases) {
  for (const bool x : {false, true}) {
    for (const bool y : {false, true}) {
      cases.push_back({"BatchMatMulV2",
                       {Any(x ? Shape{2, 1, 3, 2} : Shape{2, 1, 2, 3}),
                        Any(y ? Shape{2, 1, 3} : Shape{2, 3, 1})},
                       {{"adj_x", x}, {"adj_y", y}}});
    }
  }
  cases.push_back({"BatchMatMul", {Any({2, 2, 3}), Any({2, 3, 1})}});
  cases.push_back({"BatchMatMulV3", {Any({2, 2, 3}), Any({3, 2})}, {{"Tout", DType::kDouble}}});

  const auto einsum = [&](const char* equation, std::vector<Tensor> inputs) {
    cases.push_back({"Einsum", std::move(inputs), {{"equation", equation}}});
  };
  einsum("bij,bkj->kbi", {Any({2, 2, 3}), Any({2, 2, 3})});
  einsum("...i,ij->...j", {Any({2, 2, 3}), Any({3, 2})});
  einsum("i...j,...j->...", {Any({2, 2, 1, 2}), Any({3, 2})});
  einsum("iij,k->ki", {Any({2, 2, 3}), Any({2})});
  einsum("ii->", {Any({3, 3})});
  einsum("...i->...ii", {Any({2, 2})});
}

void AddDiagonalCases(GradientCases& cases) {
  const Tensor band = IntVector({-1, 1});
  cases.insert(cases.end(), {{"Diag", {Any({2, 2})}},
                             {"DiagPart", {Any({3, 3})}},
                             {"MatrixBandPart", {Any({2, 3, 3}), Int(1), Int(0)}},
                             {"MatrixDiag", {Any({2, 2})}},
                             {"MatrixDiagPart", {Any({2, 2, 3})}},
                             {"MatrixSetDiag", {Any({3, 2}), Any({2})}}});
  for (const std::string version : {"V2", "V3"}) {
    cases.push_back({"MatrixDiag" + version, {Any({3, 3}), band, Int(-1), Int(-1), Any({})}});
    cases.push_back({"MatrixDiagPart" + version, {Any({2, 3, 3}), band, Any({})}});
    cases.push_back({"MatrixSetDiag" + version, {Any({3, 3}), Any({3, 3}), band}});
  }
}

}  // namespace

void AddLinalgGradientCases(GradientCases& cases) {
  AddProductCases(cases);
  AddDiagonalCases(cases);
  cases.push_back({"MatrixDeterminant", {WellConditioned()}});
  for (const bool adjoint : {false, true}) {
    cases.push_back({"MatrixInverse", {WellConditioned()}, {{"adjoint", adjoint}}});
    cases.push_back({"MatrixSolve", {WellConditioned(), Any({2, 2, 3})}, {{"adjoint", adjoint}}});
    for (const bool lower : {false, true}) {
      cases.push_back({"MatrixTriangularSolve",
                       {WellConditioned(), Any({2, 1, 2, 1})},
                       {{"adjoint", adjoint}, {"lower", lower}}});
    }
  }
}

}  // namespace sluice::testing
