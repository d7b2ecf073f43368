#include "tests/ops/gradient_cases.h"

namespace sluice::testing {
namespace {

void AddSegmentCases(GradientCases& cases) {
  for (const std::string op : {"SegmentProd", "SegmentMax", "SegmentMin"}) {
    cases.push_back({op, {Any({3, 2}), IntVector({0, 2, 2})}});
    cases.push_back({"Unsorted" + op, {Any({4, 2}), IntVector({1, -1, 0, 1}), Int(2)}});
  }
  cases.push_back({"SegmentMean", {Any({3, 2}), IntVector({0, 2, 2})}});
  cases.push_back(
      {"SegmentProd", {Tensor::Vector<double>({0, 2, 3, 0, 0}), IntVector({0, 0, 0, 1, 1})}});

  const Tensor rows = IntVector({3, 0, 3, 1});
  const Tensor ids = IntVector({0, 2, 2, 2});
  for (const std::string op : {"SparseSegmentSum", "SparseSegmentMean", "SparseSegmentSqrtN"}) {
    cases.push_back({op, {Any({4, 2}), rows, ids}});
    cases.push_back({op + "WithNumSegments", {Any({4, 2}), rows, ids, Int(4)}});
    cases.push_back({op + "Grad", {Any({3, 2}), rows, ids, Int(5)}});
    cases.push_back({op + "GradV2", {Any({3, 2}), rows, ids, Int(5)}});
  }
}

}  // namespace

void AddSparseGradientCases(GradientCases& cases) {
  AddSegmentCases(cases);
  const Tensor points = Tensor::Of<int64_t>({3, 2}, {2, 1, 0, 2, 2, 0});
  const Tensor shape = Tensor::Vector<int64_t>({3, 3});
  cases.push_back({"SparseFillEmptyRows", {points, Any({3}), shape, Any({})}});
  cases.push_back({"SparseReorder", {points, Any({3}), shape}});
  for (const bool a : {false, true}) {
    for (const bool b : {false, true}) {
      cases.push_back({"SparseTensorDenseMatMul",
                       {points, Any({3}), shape, Any(b ? Shape{2, 3} : Shape{3, 2})},
                       {{"adjoint_a", a}, {"adjoint_b", b}}});
    }
  }
}

}  // namespace sluice::testing
