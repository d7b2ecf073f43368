// Tensor lists, arrays and stacks.
#include "kernels/flow/sequence.h"

#include <map>
#include <random>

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
    ASSERT_THAT(outer.Append(std::move(nest)), IsOk());
    ASSERT_OK_AND_ASSIGN(nest, std::move(outer).IntoVariant());
  }
  EXPECT_THAT(internal::ZerosLikeValue(nest), IsOk());
  EXPECT_THAT(RunOp("AddN", {nest, nest}), FailsWith("more than 200 deep"));
}

// The tree holds what the plain map does, and finds it in order.
void ExpectEqual(const internal::TensorTree& tree, const std::map<int64_t, int>& plain) {
  std::map<int64_t, int> found;
  for (auto i = tree.NextSet(0); i; i = tree.NextSet(*i + 1)) found[*i] = tree[*i].scalar<int>();
  EXPECT_EQ(found, plain);
  EXPECT_EQ(tree.count(), std::ssize(plain));
}

TEST(TensorTree, EachCopyKeepsWhatItHeld) {
  std::mt19937 random(1);
  std::vector<std::pair<internal::TensorTree, std::map<int64_t, int>>> versions(1);
  for (int step = 0; step < 2000; ++step) {
    if (step % 100 == 0) versions.push_back(versions[random() % versions.size()]);
    auto& [tree, plain] = versions[random() % versions.size()];
    const auto index = static_cast<int64_t>(random() % (1U << (random() % 20)));
    if (step % 50 == 0) {
      tree.UnsetFrom(index);
      plain.erase(plain.lower_bound(index), plain.end());
    } else if (step % 4 == 0) {
      tree.Set(index, {});
      plain.erase(index);
    } else {
      tree.Set(index, Int(plain[index] = step));
    }
  }
  for (const auto& [tree, plain] : versions) ExpectEqual(tree, plain);
}

TEST(TensorList, ZerosKeepTheShapeOfEachElement) {
  const GraphBuilder graph;
  const Attrs of_floats = {{"element_dtype", DType::kFloat}};
  const Output runs = graph.AddOp("TensorListSplit", {Floats({3}, {1, 2, 3}), -1, {1, 2}}).output();
  const auto second = [&](const Output& list) {
    return Evaluate(AddOp("TensorListGetItem", {list, 1, -1}, of_floats).output());
  };
  EXPECT_THAT(second(ZerosLike(runs)), Gives(Floats({2}, {0, 0})));
  EXPECT_THAT(second(ZerosLike(ZerosLike(runs))), Gives(Floats({2}, {0, 0})));
  EXPECT_THAT(second(AddN({ZerosLike(runs), runs, runs})), Gives(Floats({2}, {4, 6})));
  const Output vector = Reshape(runs, {1, 1});
  EXPECT_THAT(second(Squeeze(AddN({vector, vector, ZerosLike(vector)}), {})),
              Gives(Floats({2}, {4, 6})));
}

TEST(TensorMap, IsAValueWithOneEntryForEachKey) {
  const GraphBuilder graph;
  const Attrs of_floats = {{"value_dtype", DType::kFloat}};
  const auto with = [](const Output& map, int key, float value) {
    return AddOp("TensorMapInsert", {map, Int(key), Tensor::Scalar(value)}).output();
  };
  const auto at = [&](const Output& map, int key) {
    return AddOp("TensorMapLookup", {map, Int(key)}, of_floats).output();
  };
  const Output two = with(with(graph.AddOp("EmptyTensorMap", {}).output(), 7, 1), 8, 2);
  const Output one = AddOp("TensorMapErase", {with(two, 8, 3), Int(7)}, of_floats).output();
  EXPECT_THAT(Evaluate(Pack({at(two, 7), at(two, 8), at(one, 8), at(AddN({one, two}), 8)})),
              Gives(Floats({4}, {1, 2, 3, 5})));
  EXPECT_THAT(Evaluate(AddOp("TensorMapSize", {two}).output()), Gives(Int(2)));
  EXPECT_THAT(Evaluate(AddOp("TensorMapStackKeys", {one}, {{"key_dtype", DType::kInt32}}).output()),
              Gives(IntVector({8})));
  EXPECT_THAT(Evaluate(AddOp("TensorMapHasKey", {one, Int(7)}).output()),
              Gives(Tensor::Scalar(false)));
  EXPECT_THAT(Evaluate(at(one, 7)), FailsWith("the map has no key"));
}

TEST(TensorArray, OfTheEarlyVersionsTakesNoOtherStringForItsHandle) {
  for (const std::string version : {"", "V2"}) {
    const GraphBuilder graph;
    const auto size = [&](const Output& handle) {
      return Evaluate(AddOp("TensorArraySize" + version, {handle, 0}).output());
    };
    const Output array =
        graph.AddOp("TensorArray" + version, {3}, {{"dtype", DType::kFloat}}).output();
    EXPECT_THAT(size(Identity(graph, array)), Gives(Int(3)));
    EXPECT_THAT(size(Concat({array, array}, 0)), FailsWith("not the handle of an array"));
  }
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
