// Tensor lists, arrays and stacks.
#include "kernels/flow/sequence.h"

#include "tests/test_kit.h"

namespace sluice::testing {
namespace {

TEST(TensorList, IsAValueThatLaterChangesLeaveAlone) {
  const GraphBuilder graph;
  const Attrs of_floats = {{"element_dtype", DType::kFloat}};
  const Output first = graph.AddOp("TensorListFromTensor", {Floats({2}, {1, 2}), -1}).output();
  const Output second = AddOp("TensorListSetItem", {first, 0, Tensor::Scalar(9.0F)}).output();
  const auto after = graph.ControlDependencies({second.operation()});
  const auto stacked = [&](const Output& list) {
    return AddOp("TensorListStack", {list, -1}, of_floats).output();
  };
  EXPECT_THAT(Evaluate(Pack({stacked(first), stacked(second)})),
              Gives(Floats({2, 2}, {1, 2, 9, 2})));
  EXPECT_THAT(Evaluate(AddOp("TensorListGetItem", {first, 2, -1}, of_floats).output()),
              FailsWith("2"));
}

TEST(TensorList, ReadsWhatIsNotSetAsZeros) {
  const GraphBuilder graph;
  const Attrs of_floats = {{"element_dtype", DType::kFloat}};
  const Output list = graph.AddOp("TensorListReserve", {-1, 2}, of_floats).output();
  const Output set = AddOp("TensorListSetItem", {list, 1, Floats({1}, {4})}).output();
  EXPECT_THAT(Evaluate(AddOp("TensorListStack", {set, -1}, of_floats).output()),
              Gives(Floats({2, 1}, {0, 4})));
}

TEST(TensorList, IsNoLongerThanTheMemoryLimitAllows) {
  const GraphBuilder graph;
  const Output list =
      graph.AddOp("TensorListReserve", {-1, 1 << 20}, {{"element_dtype", DType::kFloat}}).output();
  const Output length = AddOp("TensorListLength", {list}).output();
  ASSERT_OK_AND_ASSIGN(const Session session, Session::Create(graph, {.memory_limit = 1 << 20}));
  EXPECT_THAT(session.Run({}, {length}), FailsWith("not enough memory for 1048576 elements"));
}

TEST(Sequence, MayBeNestedDeeperThanTheStack) {
  Tensor nest = Int(1);
  for (int i = 0; i < 200'000; ++i) {
    internal::Sequence outer(nest.dtype(), {});
    outer.items.push_back(std::move(nest));
    ASSERT_OK_AND_ASSIGN(nest, std::move(outer).IntoVariant());
  }
  EXPECT_THAT(internal::ZerosLikeValue(nest), FailsWith("more than 200 deep"));
  EXPECT_THAT(RunOp("AddN", {nest, nest}), FailsWith("more than 200 deep"));
}

TEST(TensorArray, TakesEachElementOnce) {
  const GraphBuilder graph;
  const Operation array =
      graph.AddOp("TensorArrayV3", {1}, {{"dtype", DType::kInt32}, {"dynamic_size", true}});
  const auto write = [&](int index, const Output& flow) {
    return AddOp("TensorArrayWriteV3", {array.output(0), index, Int(7), flow}).output();
  };
  const Output flow = write(2, array.output(1));
  EXPECT_THAT(Evaluate(AddOp("TensorArraySizeV3", {array.output(0), flow}).output()),
              Gives(Int(3)));
  EXPECT_THAT(Evaluate(write(2, flow)), FailsWith("element 2 has been written already"));
}

TEST(Stack, GivesBackTheLastFirst) {
  const GraphBuilder graph;
  const Attrs of_ints = {{"elem_type", DType::kInt32}};
  const Output stack = graph.AddOp("StackV2", {-1}, of_ints).output();
  EXPECT_THAT(Evaluate(AddOp("StackPopV2", {stack}, of_ints).output()), FailsWith("empty"));
  const Output first = AddOp("StackPushV2", {stack, Int(1)}).output();
  const auto after = graph.ControlDependencies({AddOp("StackPushV2", {stack, first + 1})});
  EXPECT_THAT(Evaluate(AddOp("StackPopV2", {stack}, of_ints).output()), Gives(Int(2)));
}

}  // namespace
}  // namespace sluice::testing
