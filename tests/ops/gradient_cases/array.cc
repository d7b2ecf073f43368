#include "tests/ops/gradient_cases.h"

namespace sluice::testing {
namespace {

void AddReversalCases(GradientCases& cases) {
  const Tensor paddings = Ints({2, 2}, {1, 0, 2, 1});
  cases.insert(cases.end(),
               {{"Reverse", {Any({2, 3}), Tensor::Vector<bool>({false, true})}},
                {"ReverseV2", {Any({2, 3}), IntVector({-2})}},
                {"ReverseSequence", {Any({2, 3}), IntVector({2, 3})}, {{"seq_dim", 1}}},
                {"Roll", {Any({2, 3}), IntVector({1, 4}), IntVector({0, 1})}},
                {"MirrorPad", {Any({2, 3}), paddings}, {{"mode", "REFLECT"}}},
                {"MirrorPadGrad", {Any({3, 5}), paddings}, {{"mode", "SYMMETRIC"}}}});
}

void AddCoordinateCases(GradientCases& cases) {
  const Tensor points = Ints({3, 2}, {1, 0, 0, 2, 1, 0});
  cases.insert(cases.end(),
               {{"GatherNd", {Any({2, 3, 2}), points}},
                {"GatherNd", {Any({2, 3}), Ints({2, 1}, {1, 1})}},
                {"GatherNd", {Any({2, 2}), points}, {{"bad_indices_policy", "IGNORE"}}},
                {"ScatterNd", {points, Any({3}), IntVector({2, 3})}},
                {"TensorScatterUpdate", {Any({3, 2}), Ints({2, 1}, {2, 0}), Any({2, 2})}}});
  for (const char* op :
       {"TensorScatterAdd", "TensorScatterSub", "TensorScatterMin", "TensorScatterMax"}) {
    cases.push_back({op, {Any({2, 3, 2}), points, Any({3, 2})}});
  }
}

}  // namespace

void AddArrayGradientCases(GradientCases& cases) {
  AddReversalCases(cases);
  AddCoordinateCases(cases);
  const Tensor begin = IntVector({-1, 0});
  const Tensor end = IntVector({0, 3});
  const Tensor steps = IntVector({-1, 2});
  const Tensor paddings = Ints({2, 2}, {1, 0, 2, 1});
  cases.insert(cases.end(),
               {{"Identity", {Any({2})}},
                {"Snapshot", {Any({2})}},
                {"EnsureShape", {Any({2})}, {{"shape", PartialShape{2}}}},
                {"CheckNumerics", {Any({2})}, {{"message", "x"}}},
                {"PlaceholderWithDefault", {Any({2})}, {{"shape", PartialShape::Unknown()}}},
                {"Fill", {IntVector({2, 2}), Any({})}},
                {"ZerosLike", {Any({2})}},
                {"OnesLike", {Any({2})}},
                {"Reshape", {Any({2, 3}), IntVector({3, -1})}},
                {"ExpandDims", {Any({2}), Int(0)}},
                {"Squeeze", {Any({1, 2})}},
                {"Transpose", {Any({2, 3, 2}), IntVector({1, -1, 0})}},
                {"ConjugateTranspose", {Any({2, 3}), IntVector({1, 0})}},
                {"BroadcastTo", {Any({2, 1}), IntVector({2, 2, 3})}},
                {"Tile", {Any({2, 2}), IntVector({2, 3})}},
                {"Slice", {Any({3, 3}), IntVector({1, 0}), IntVector({-1, 2})}},
                {"Pad", {Any({2, 2}), paddings}},
                {"PadV2", {Any({2, 2}), paddings, Any({})}},
                {"StridedSlice", {Any({3, 3}), begin, end, steps}},
                {"StridedSliceGrad", {IntVector({3, 3}), begin, end, steps, Any({2, 2})}},
                {"Concat", {Int(0), Any({1, 2}), Any({2, 2})}},
                {"ConcatV2", {Any({2, 1}), Any({2, 2}), Int(-1)}},
                {"Split", {Int(1), Any({2, 4})}, {{"num_split", 2}}},
                {"SplitV", {Any({2, 4}), IntVector({1, -1}), Int(1)}, {{"num_split", 2}}},
                {"Pack", {Any({3}), Any({3})}, {{"axis", -1}}},
                {"Unpack", {Any({2, 3})}, {{"axis", 1}, {"num", 3}}},
                {"Gather", {Any({3, 2}), Ints({2, 2}, {2, 0, 2, 2})}},
                {"GatherV2", {Any({2, 3}), IntVector({1, 1}), Int(1)}},
                {"GatherV2", {Any({2, 3}), Ints({2, 1}, {2, 0}), Int(1)}, {{"batch_dims", 1}}},
                {"DynamicPartition", {Any({3, 2}), IntVector({1, 0, 1})}, {{"num_partitions", 2}}},
                {"DynamicStitch", {IntVector({2, 0}), Int(1), Any({2, 2}), Any({2})}},
                {"ParallelDynamicStitch", {IntVector({1, 0}), Any({2})}},
                {"SparseToDense", {IntVector({0, 2}), IntVector({4}), Any({2}), Any({})}}});
  const Tensor corner = IntVector({1, 2});
  cases.push_back({"ScatterNdNonAliasingAdd", {Any({3, 2}), Ints({2, 1}, {2, 2}), Any({2, 2})}});
  cases.push_back({"TensorStridedSliceUpdate",
                   {Any({3, 2}), IntVector({2}), IntVector({0}), IntVector({-1}), Any({2})}});
  cases.push_back({"XlaDynamicSlice", {Any({3, 3}), corner, IntVector({2, 2})}});
  cases.push_back({"XlaDynamicUpdateSlice", {Any({3, 3}), Any({1, 2}), corner}});
  cases.push_back({"NthElement", {Any({2, 4}), Int(1)}});
  cases.push_back({"ParallelConcat", {Any({1, 2}), Any({1, 2})}, {{"shape", PartialShape{2, 2}}}});
  cases.push_back({"AccumulateNV2", {Any({2}), Any({2})}, {{"shape", PartialShape{2}}}});
  cases.push_back({"DeepCopy", {Any({2})}});
  cases.push_back({"Print", {Any({2}), Int(1)}, {{"first_n", 0}}});
}

}  // namespace sluice::testing
