#include "tests/kernels/literals.h"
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

void AddSparseArithmeticCases(GradientCases& cases) {
  const Tensor points = Pairs({0, 1, 0, 2, 2, 0});
  const Tensor others = Pairs({0, 2, 1, 1});
  const Tensor shape = Longs({3, 3});
  cases.push_back({"SparseAdd", {points, Any({3}), shape, others, Any({2}), shape, Int(0)}});
  for (const std::string op : {"Add", "Mul", "Div"}) {
    cases.push_back({"SparseDenseCwise" + op, {points, Any({3}), shape, Positive({3, 1})}});
  }
  cases.push_back({"SparseTensorDenseAdd", {points, Any({3}), shape, Any({3, 3})}});
  cases.push_back({"SparseReduceSum", {points, Any({3}), shape, Int(-1)}});
  cases.push_back({"SparseSoftmax", {points, Any({3}), shape}});
  cases.push_back(
      {"SparseConcat", {points, others, Any({3}), Any({2}), shape, shape}, {{"concat_dim", 1}}});
  cases.push_back({"SparseSlice", {points, Any({3}), shape, Longs({0, 1}), Longs({2, 5})}});
  cases.push_back({"SparseSplit", {Long(1), points, Any({3}), shape}, {{"num_split", 2}}});
}

// A ragged tensor goes into variants, which are used twice, and comes out again.
GraphFunction ThroughVariants(bool by_rows) {
  return [by_rows](absl::Span<const Output> xs) {
    const Output packed =
        AddOp("RaggedTensorToVariant", {xs[0], xs[1], xs[2]}, {{"batched_input", by_rows}})
            .output();
    const Attrs attrs = {
        {"input_ragged_rank", -1}, {"output_ragged_rank", 2}, {"Tvalues", DType::kDouble}};
    return AddOp("RaggedTensorFromVariant", {packed}, attrs).output(2) *
           AddOp("RaggedTensorFromVariant", {packed}, attrs).output(2);
  };
}

void AddRaggedCases(GradientCases& cases) {
  const Tensor outer = Longs({0, 2, 3});
  const Tensor inner = Longs({0, 3, 3, 4});
  cases.push_back({"RaggedGather",
                   {outer, inner, Any({4, 2}), IntVector({1, 0, 1})},
                   {{"OUTPUT_RAGGED_RANK", 2}}});
  cases.push_back({"RaggedTensorToSparse", {outer, inner, Any({4, 2})}});
  cases.push_back({"RaggedTensorToTensor",
                   {IntVector({4, 2, -1}), Any({4, 2}), Any({2}), inner},
                   {{"row_partition_types", std::vector<std::string>{"ROW_SPLITS"}}}});
  cases.push_back({"RaggedFillEmptyRows", {Longs({2, 0, 2}), Any({3}), Long(4), Any({})}});
  cases.push_back(
      {"RaggedTensorToVariant", {outer, inner, Any({4, 2})}, {}, ThroughVariants(true)});
  cases.push_back(
      {"RaggedTensorFromVariant", {outer, inner, Any({4})}, {}, ThroughVariants(false)});
}

void AddCtcCases(GradientCases& cases) {
  for (const char* op : {"CTCLoss", "CTCLossV2"}) {
    for (const bool merges : {false, true}) {
      const auto loss = [=](absl::Span<const Output> xs) {
        return AddOp(op,
                     {xs[0], Pairs({0, 0, 0, 1, 1, 0}), IntVector({1, 1, 2}), IntVector({4, 2})},
                     {{"ctc_merge_repeated", merges}})
            .output();
      };
      cases.push_back({op, {Any({4, 2, 4})}, {}, loss});
    }
  }
}

// These take no doubles.
void AddFloatCases(GradientCases& cases) {
  cases.push_back(
      {"SparseMatMul", {Random<float>({3, 2}), Random<float>({3, 4})}, {{"transpose_a", true}}});
  cases.push_back({"ApproxTopK",
                   {Floats({3, 2}, {5, 1, 3, 9, 4, 2})},
                   {{"k", 2}, {"reduction_dimension", -2}}});
}

}  // namespace

void AddSparseGradientCases(GradientCases& cases) {
  for (const auto add :
       {AddSegmentCases, AddSparseArithmeticCases, AddRaggedCases, AddCtcCases, AddFloatCases})
    add(cases);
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
