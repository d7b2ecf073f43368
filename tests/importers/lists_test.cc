#include "sluice/lists.h"

#include "tests/kernels/literals.h"

namespace sluice::testing {
namespace {

class Lists : public ::testing::Test {
 protected:
  absl::StatusOr<std::vector<Tensor>> Load(absl::string_view json,
                                           absl::Span<const TensorSpec> parts) const {
    return LoadLists(folder.Write("x.json", json), parts);
  }

  const ScratchFolder folder;
  const TensorSpec floats = {"x", DType::kFloat, {kUnknownDim}};
  const TensorSpec splits = {"x_1", DType::kInt64, {kUnknownDim}};
  const std::vector<TensorSpec> sparse = {
      {"x", DType::kInt64, {kUnknownDim, 2}}, floats, {"x_2", DType::kInt64, {2}}};
};

TEST_F(Lists, MakeADenseTensorOfTheFeedsDType) {
  EXPECT_THAT(Load("[[1, 2.5], [3, 4]]", {{"x", DType::kFloat}}),
              GivesAll({Floats({2, 2}, {1, 2.5, 3, 4})}));
  EXPECT_THAT(Load("9007199254740993", {{"x", DType::kInt64}}), GivesAll({Long(9007199254740993)}));
  EXPECT_THAT(Load("\xEF\xBB\xBF[\"a\",\r\n\"\\u00e9\"]\r\n", {{"x", DType::kString}}),
              GivesAll({Texts({"a", "é"})}));
  EXPECT_THAT(Load("[]", {{"x", DType::kFloat, {kUnknownDim, 3}}}), GivesAll({Floats({0, 3}, {})}));
}

TEST_F(Lists, MakeThePartsOfARaggedTensor) {
  EXPECT_THAT(Load("[[1, 2], [], [3]]", {floats, splits}),
              GivesAll({Floats({3}, {1, 2, 3}), Longs({0, 2, 2, 3})}));
  EXPECT_THAT(Load("[[1, 2], [], [3]]", {floats, splits}),
              GivesAll(RaggedParts<float>({{1, 2}, {}, {3}})));
  EXPECT_THAT(Load("[[[1], []], [[2, 3]]]", {floats, splits, {"x_2", DType::kInt32}}),
              GivesAll({Floats({3}, {1, 2, 3}), Longs({0, 2, 3}), IntVector({0, 1, 1, 3})}));
  EXPECT_THAT(Load("[[], [[1, 2]]]", {{"x", DType::kFloat, {kUnknownDim, 2}}, splits}),
              GivesAll({Floats({1, 2}, {1, 2}), Longs({0, 0, 1})}));
  EXPECT_THAT(Load("[]", {floats, splits}), GivesAll({Floats({0}, {}), Longs({0})}));
}

TEST_F(Lists, MakeThePartsOfASparseTensor) {
  EXPECT_THAT(Load("[[null, 5, null], [], [0]]", sparse),
              GivesAll({Pairs({0, 1, 2, 0}), Floats({2}, {5, 0}), Longs({3, 3})}));
  EXPECT_THAT(Load("[[1, 2], [], [3]]", sparse), GivesAll(SparseParts<float>({{1, 2}, {}, {3}})));
}

TEST_F(Lists, ThatDoNotFitAreAnErrorThatNamesTheFile) {
  EXPECT_THAT(Load("[1,", {floats}), FailsWith("x.json: it is not JSON"));
  EXPECT_THAT(Load("[[1], [2, 3]]", {{"x", DType::kFloat}}),
              FailsWith("lists of 1 and of 2 along axis 1"));
  EXPECT_THAT(Load("[1, [2]]", {floats}), FailsWith("lists and values side by side"));
  EXPECT_THAT(Load("[1]", {floats, splits}), FailsWith("go 1 deep, but must go 2 deep"));
  EXPECT_THAT(Load("[1]", sparse), FailsWith("go 1 deep, but must go 2 deep"));
  EXPECT_THAT(Load("[256]", {{"x", DType::kUInt8}}), FailsWith("'256', which is no uint8"));
  EXPECT_THAT(Load("[1, 70000]", {{"x", DType::kHalf}}), FailsWith("70000, which is too large"));
  EXPECT_THAT(Load("[[[[1]]]]", {{"x", DType::kInt64, PartialShape::OfRank(2)}, splits, splits}),
              FailsWith("ragged tensor or of a sparse one"));
  EXPECT_THAT(Load("[1.5]", {splits}), FailsWith("'1.5', which is no int64"));
  EXPECT_THAT(Load("[[1]]", {floats, floats}), FailsWith("no part of a ragged or a sparse tensor"));
  EXPECT_THAT(Load(std::string(100'000, '[') + std::string(100'000, ']'), {floats}),
              FailsWith("more than 64 deep"));
}

TEST(PartsOfInput, AreFoundUnderTheNamesOfEachVersion) {
  Signature signature;
  for (const char* key :
       {"a", "a_1", "b.indices", "b.values", "b.dense_shape", "c.0", "c.1", "d"}) {
    signature.inputs[key] = "tensor";
  }
  EXPECT_THAT(PartsOfInput(signature, "a"), ElementsAre("a", "a_1"));
  EXPECT_THAT(PartsOfInput(signature, "b"), ElementsAre("b.indices", "b.values", "b.dense_shape"));
  EXPECT_THAT(PartsOfInput(signature, "c"), ElementsAre("c.0", "c.1"));
  EXPECT_THAT(PartsOfInput(signature, "d"), ElementsAre("d"));
}

}  // namespace
}  // namespace sluice::testing
