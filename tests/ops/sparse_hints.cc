// Hints for the ops on sparse and ragged tensors and on records, whose arguments must agree in more
// ways than a search stumbles on.
#include "tests/kernels/literals.h"
#include "tests/ops/node_search.h"

namespace sluice::testing {
namespace {

using Tensors = std::vector<Tensor>;

Tensors AllOfThese(std::initializer_list<Tensors> lists) {
  Tensors all;
  for (const Tensors& list : lists) all.insert(all.end(), list.begin(), list.end());
  return all;
}

Attrs AttrsWith(Attrs attrs, const Attrs& more) {
  for (const auto& [name, value] : more) attrs.Set(name, value);
  return attrs;
}

}  // namespace

void AddSparseHints(HintMap& hints) {
  const Tensor points = Pairs({0, 1, 0, 2, 2, 0});
  const Tensor values = IntVector({1, 0, 1});
  const Tensor shape = Longs({3, 3});
  const Tensors x = {points, values, shape};
  const Tensors two = AllOfThese({x, x});
  const Attrs ints = {{"T", DType::kInt32}};
  for (const char* op :
       {"SparseAdd", "SparseSparseMaximum", "SparseSparseMinimum", "EditDistance"}) {
    hints[op] = {ints, two};
  }
  for (const char* op :
       {"SparseDenseCwiseAdd", "SparseDenseCwiseMul", "SparseDenseCwiseDiv", "SparseReduceSum",
        "SparseReduceMax", "SparseReduceSumSparse", "SparseReduceMaxSparse", "SparseSlice",
        "SerializeSparse", "SerializeManySparse", "AddSparseToTensorsMap", "SetSize"}) {
    hints[op] = {ints, x};
  }
  hints["SparseSoftmax"] = {{{"T", DType::kFloat}}, {points, {}, shape}};
  hints["SparseTensorDenseAdd"] = {AttrsWith(ints, {{"Tindices", DType::kInt64}}),
                                   AllOfThese({x, {Random<int32_t>({3, 3})}})};
  hints["SparseAddGrad"] = {ints, {values, points, points, points}};
  hints["SparseSliceGrad"] = {ints, {values, points, Longs({0, 0}), points}};
  hints["SparseConcat"] = {AttrsWith(ints, {{"N", 2}}),
                           {points, points, values, values, shape, shape}};
  hints["SparseSplit"] = {ints, AllOfThese({{Long(0)}, x})};
  hints["SparseBincount"] = {{{"Tidx", DType::kInt32}}, x};
  hints["SparseCountSparseOutput"] = {ints, x};
  hints["AddManySparseToTensorsMap"] = {ints, x};

  const Attrs sets = AttrsWith(ints, {{"set_operation", "union"}});
  const Tensor dense = Random<int32_t>({3, 2}, 0, 3);
  hints["DenseToDenseSetOperation"] = {sets, {dense, dense}};
  hints["DenseToSparseSetOperation"] = {sets, AllOfThese({{dense}, x})};
  hints["SparseToSparseSetOperation"] = {sets, two};

  const Attrs unpacking = {{"dtype", DType::kInt32}, {"Tserialized", DType::kString}};
  const Tensor packed = RunOp("SerializeManySparse", x).value();
  hints["DeserializeSparse"] = {unpacking, {packed}};
  hints["DeserializeManySparse"] = {{{"dtype", DType::kInt32}}, {packed}};

  const std::vector int64 = {DType::kInt64};
  const Attrs columns = {{"N", 1}, {"sparse_types", int64}, {"dense_types", int64}};
  const Tensors crossed = {points, Longs({1, 2, 3}), shape, Random<int64_t>({3, 2})};
  for (const char* op : {"SparseCross", "SparseCrossV2", "SparseCrossHashed"})
    hints[op] = {columns, crossed};
  hints["RaggedCross"] = {{{"Nsparse", 1},
                           {"input_order", "DSR"},
                           {"ragged_values_types", int64},
                           {"ragged_splits_types", int64},
                           {"sparse_values_types", int64},
                           {"dense_types", int64}},
                          AllOfThese({{Longs({4, 5}), Longs({0, 2, 2, 2})}, crossed})};

  const Tensor lengths = IntVector({3, 3, 3});
  for (const char* op : {"CTCLoss", "CTCLossV2"}) {
    hints[op] = {{{"T", DType::kFloat}},
                 {Random<float>({3, 3, 3}), points, IntVector({1, 1, 1}), lengths}};
  }
}

void AddRaggedHints(HintMap& hints) {
  const Tensor splits = Longs({0, 2, 3});
  const Tensor values = IntVector({1, 0, 1});
  const Attrs longs = {{"Tsplits", DType::kInt64}};
  hints["RaggedGather"] = {
      AttrsWith(longs, {{"Tvalues", DType::kInt32}, {"PARAMS_RAGGED_RANK", 1}}), {splits, values}};
  hints["RaggedTensorToSparse"] = {AttrsWith(longs, {{"T", DType::kInt32}, {"RAGGED_RANK", 1}}),
                                   {splits, values}};
  hints["RaggedTensorToTensor"] = {
      {{"T", DType::kInt32},
       {"Tshape", DType::kInt32},
       {"Tindex", DType::kInt64},
       {"num_row_partition_tensors", 1},
       {"row_partition_types", std::vector<std::string>{"ROW_SPLITS"}}},
      {IntVector({-1, 4}), values, Int(0), splits}};
  hints["RaggedBincount"] = {{{"Tidx", DType::kInt32}}, {splits, values}};
  hints["RaggedCountSparseOutput"] = {{{"T", DType::kInt32}}, {splits, values}};
  hints["UnicodeEncode"] = {longs, {values, splits}};

  const Attrs packing =
      AttrsWith(longs, {{"Tvalues", DType::kInt32}, {"RAGGED_RANK", 1}, {"batched_input", true}});
  hints["RaggedTensorToVariant"] = {packing, {splits, values}};
  const GraphBuilder graph;
  const Tensor packed =
      Evaluate(graph.AddOp("RaggedTensorToVariant", {splits, values}, packing).output()).value();
  hints["RaggedTensorFromVariant"] = {{{"Tvalues", DType::kInt32}, {"output_ragged_rank", 1}},
                                      {packed}};
  hints["RaggedTensorToVariantGradient"] = {AttrsWith(longs, {{"Tvalues", DType::kInt32}}),
                                            {packed, splits, IntVector({3})}};
}

void AddRecordHints(HintMap& hints) {
  for (const char* op : {"UnicodeDecode", "UnicodeDecodeWithOffsets", "UnicodeTranscode"}) {
    hints[op] = {{{"input_encoding", "UTF-8"}}};
  }
  hints["StringToHashBucketStrong"] = {{{"key", std::vector<int64_t>{1, 2}}}};
  hints["Fingerprint"] = {{}, {{}, Text("farmhash64")}};
  hints["Print"] = {{{"first_n", 0}}};
  hints["DecodeJSONExample"] = {{}, {Texts({"{}"})}};
  hints["ParseTensor"] = {{{"out_type", DType::kInt32}},
                          {RunOp("SerializeTensor", {Int(1)}).value()}};
  const std::vector<std::string> key = {"x"};
  const std::vector floats = {DType::kFloat};
  hints["ParseSingleExample"] = {
      {{"num_sparse", 1}, {"sparse_keys", key}, {"dense_keys", key}, {"Tdense", floats}},
      {Text("")}};
  const Attrs sequences = {{"Nfeature_list_sparse", 1},
                           {"feature_list_sparse_types", floats},
                           {"Nfeature_list_dense", 1},
                           {"feature_list_dense_types", floats},
                           {"feature_list_dense_shapes", std::vector{PartialShape{2}}}};
  hints["ParseSingleSequenceExample"] = {sequences, {Text(""), Texts({"x"}), Text("x"), Text("x")}};
  hints["ParseSequenceExample"] = {
      AttrsWith(sequences, {{"feature_list_sparse_keys", key},
                            {"feature_list_dense_keys", key},
                            {"feature_list_dense_missing_assumed_empty", key}}),
      {Texts({"", ""})}};
  const Tensor none = Texts({});
  hints["ParseSequenceExampleV2"] = {sequences,
                                     {Texts({"", ""}), none, none, none, none, Texts({"x"}),
                                      Texts({"x"}), none, Tensor::Vector<bool>({true})}};
  const Attrs buckets = {{"key_dtype", DType::kInt32}, {"initial_num_buckets", 4}};
  hints["MutableDenseHashTable"] = {buckets, {Int(0)}};
  hints["MutableDenseHashTableV2"] =
      hints["AnonymousMutableDenseHashTable"] = {buckets, {Int(0), Int(-1)}};
}

}  // namespace sluice::testing
