#include "tests/test_kit.h"

namespace sluice::testing {
namespace {

TEST(Tensor, SharesMemoryUntilItIsWrittenTo) {
  const Tensor original = IntVector({1, 2});
  Tensor copy = original;
  EXPECT_EQ(copy.data(), original.data());
  copy.mutable_values<int32_t>()[0] = 9;
  EXPECT_THAT(original.values<int32_t>(), ElementsAre(1, 2));
  EXPECT_THAT(copy.values<int32_t>(), ElementsAre(9, 2));
}

TEST(Tensor, NeverWritesToBorrowedMemory) {
  const std::vector<float> buffer = {1, 2};
  Tensor borrowed = Tensor::Borrow<float>({2}, buffer);
  EXPECT_EQ(borrowed.data(), buffer.data());
  borrowed.mutable_values<float>()[0] = 9;
  EXPECT_THAT(buffer, ElementsAre(1, 2));
}

TEST(Tensor, HasNoValueOnceItIsMovedFrom) {
  std::vector<Tensor> tensors = {IntVector({1, 2}), Int(3)};
  const Tensor taken = std::move(tensors[0]);
  EXPECT_FALSE(tensors[0].has_value());
  tensors[0] = std::move(tensors[1]);
  EXPECT_THAT(tensors[0], TensorEq(Int(3)));
  EXPECT_THAT(tensors[1].values<int32_t>(), ElementsAre());
}

TEST(Tensor, HoldsBools) {
  EXPECT_FALSE(Tensor::Scalar(false).scalar<bool>());
  const Tensor flags = Tensor::Vector<bool>({false, false, true});
  EXPECT_THAT(flags.values<bool>(), ElementsAre(false, false, true));
}

TEST(Tensor, HasNoValuesOfAnotherTypeOrCount) {
  const Tensor one = Int(1);
  EXPECT_THAT(one.values<float>(), IsEmpty());
  EXPECT_FALSE(Ints({3}, {1, 2}).has_value());
}

TEST(Tensor, RefusesShapesThatOverflow) {
  EXPECT_THAT(Tensor::Allocate(DType::kFloat, {1L << 40, 1L << 40}), FailsWith("no tensor can"));
  EXPECT_THAT(Tensor::Allocate(DType::kFloat, {-1}), FailsWith("no tensor can"));
  EXPECT_THAT(Tensor::Allocate(DType::kDouble, {1L << 61}), Not(IsOk()));
}

TEST(Tensor, PrintsItsDtypeShapeAndElements) {
  EXPECT_EQ(Floats({2, 2}, {1, 0.1, 3, 4}).ToString(), "float32[2,2] [[1 0.1] [3 4]]");
  EXPECT_THAT(Random<int32_t>({5000}, 0, 1).ToString(), HasSubstr("0 ... 0"));
}

TEST(PartialShape, MergesWhatEachKnows) {
  EXPECT_EQ(Merge({kUnknownDim, 3}, {2, kUnknownDim}), (PartialShape{2, 3}));
  EXPECT_EQ(Merge(PartialShape::Unknown(), {2}), PartialShape{2});
  EXPECT_EQ(Merge({2}, {3}), std::nullopt);
  EXPECT_EQ(Merge({2}, {2, 1}), std::nullopt);
}

}  // namespace
}  // namespace sluice::testing
