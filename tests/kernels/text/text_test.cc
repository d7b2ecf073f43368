#include "importers/proto_format.h"
#include "proto/sluice_example.pb.h"
#include "tests/kernels/literals.h"

namespace sluice::testing {
namespace {

TEST(Strings, ArePrintedAndRead) {
  EXPECT_THAT(
      RunOp("AsString", {Floats({1}, {1.5})}, {{"precision", 2}, {"width", 6}, {"fill", "0"}}),
      Gives(Texts({"001.50"})));
  EXPECT_THAT(RunOp("AsString", {Tensor::Scalar<uint8_t>(7)}, {{"fill", "+"}}), Gives(Text("7")));
  EXPECT_THAT(RunOp("AsString", {Int(1)}, {{"fill", "n"}}), FailsWith("fill"));
  EXPECT_THAT(RunOp("StringToNumber", {Texts({" 2.5", "-1e1"})}), Gives(Floats({2}, {2.5, -10})));
  EXPECT_THAT(RunOp("StringToNumber", {Text("2.5")}, {{"out_type", DType::kInt32}}),
              FailsWith("'2.5'"));
  EXPECT_THAT(RunOp("DecodeRaw", {Text("\1\2\3\4")},
                    {{"out_type", DType::kInt16}, {"little_endian", false}}),
              Gives(Tensor::Vector<int16_t>({0x0102, 0x0304})));
  EXPECT_THAT(RunOp("EncodeBase64", {Text("\xFF")}, {{"pad", true}}), Gives(Text("_w==")));
  EXPECT_THAT(RunOp("DecodeBase64", {Text("_w")}), Gives(Text("\xFF")));
  EXPECT_THAT(RunOp("StringToHashBucketFast", {Texts({"Hello", "TensorFlow", "2.x"})},
                    {{"num_buckets", 3}}),
              Gives(Longs({3}, {0, 2, 2})));
}

TEST(Strings, AreBytesOrCharacters) {
  const Attrs characters = {{"unit", "UTF8_CHAR"}};
  EXPECT_THAT(RunOp("StringLength", {Text("größe")}), Gives(Int(7)));
  EXPECT_THAT(RunOp("StringLength", {Text("größe")}, characters), Gives(Int(5)));
  EXPECT_THAT(RunOp("Substr", {Text("größe"), IntVector({-3, 5}), Int(2)}, characters),
              Gives(Texts({"öß", ""})));
  EXPECT_THAT(RunOp("Substr", {Text("ab"), Int(3), Int(1)}),
              FailsWith("position 3 is outside 'ab'"));
  EXPECT_THAT(RunOp("StringUpper", {Text("größe")}), Gives(Text("GRößE")));
  EXPECT_THAT(RunOp("StringUpper", {Text("größe")}, {{"encoding", "utf-8"}}),
              Gives(Text("GRÖSSE")));
}

TEST(Strings, AreSplitAndJoined) {
  EXPECT_THAT(
      RunOpForAll("StringSplit", {Texts({"a,b;", "", "c"}), Text(",;")}),
      IsOkAndHolds(ElementsAre(TensorEq(Longs({3, 2}, {0, 0, 0, 1, 2, 0})),
                               TensorEq(Texts({"a", "b", "c"})), TensorEq(Longs({2}, {3, 2})))));
  EXPECT_THAT(
      RunOpForAll("StringSplitV2", {Texts({" a  b c"}), Text("")}, {{"maxsplit", 1}}).value()[1],
      TensorEq(Texts({"a", "b c"})));
  const Tensor square = Tensor::Of<std::string>({2, 2}, {"a", "b", "c", "d"});
  EXPECT_THAT(RunOp("ReduceJoin", {square, IntVector({0, 1})}), Gives(Text("acbd")));
  EXPECT_THAT(RunOp("StringJoin", {Text("x"), Texts({"a", "b"})}, {{"separator", "-"}}),
              Gives(Texts({"x-a", "x-b"})));
  EXPECT_THAT(RunOp("RegexReplace", {Text("aXbX"), Text("(.)X"), Text("\\1\\1")}),
              Gives(Text("aabb")));
  EXPECT_THAT(RunOp("StringNGrams", {Texts({"a", "b", "c"}), Longs({3}, {0, 2, 3})},
                    {{"separator", " "},
                     {"ngram_widths", std::vector<int64_t>{2}},
                     {"left_pad", "<"},
                     {"right_pad", ">"},
                     {"pad_width", -1},
                     {"preserve_short_sequences", false}}),
              Gives(Texts({"< a", "a b", "b >", "< c", "c >"})));
}

TEST(MutableTable, AgreesWithAMapThroughRandomChanges) {
  const GraphBuilder graph;
  const Output table = graph
                           .AddOp("MutableHashTableV2", {},
                                  {{"key_dtype", DType::kInt32}, {"value_dtype", DType::kFloat}})
                           .output();
  const Output keys = Placeholder(graph, DType::kInt32);
  const Output values = Placeholder(graph, DType::kFloat);
  const Operation insert = AddOp("LookupTableInsertV2", {table, keys, values});
  const Operation remove = AddOp("LookupTableRemoveV2", {table, keys});
  const Output found =
      AddOp("LookupTableFindV2", {table, Range(graph, 0, 20), Tensor::Scalar(0.0F)}).output();
  ASSERT_OK_AND_ASSIGN(const Session session, Session::Create(graph));
  std::vector<float> expected(20);
  for (int round = 0; round < 30; ++round) {
    const Tensor k = Random<int32_t>({5}, 0, 20);
    const Tensor v = Random<float>({5});
    const bool inserts = round % 2 == 0;
    ASSERT_THAT(session.Run({{keys, k}, {values, v}}, {}, {inserts ? insert : remove}), IsOk());
    for (int i = 0; i < 5; ++i)
      expected[k.values<int32_t>()[i]] = inserts ? v.values<float>()[i] : 0;
    EXPECT_THAT(session.Run({}, {found}).value()[0], TensorEq(Floats({20}, expected)));
  }
}

TEST(Table, MustBeFilledAndGivesAKeyOneValue) {
  const GraphBuilder graph;
  const Output table =
      graph.AddOp("HashTable", {}, {{"key_dtype", DType::kString}, {"value_dtype", DType::kInt32}})
          .output();
  EXPECT_THAT(Evaluate(AddOp("LookupTableFind", {table, Text("a"), Int(0)}).output()),
              FailsWith("not been filled"));
  const Operation fill = AddOp("InitializeTable", {table, Texts({"a", "a"}), IntVector({1, 2})});
  EXPECT_THAT(Session::Create(graph).value().Run({}, {}, {fill}),
              FailsWith("'a' has two different values"));
}

std::string SerializedExample(const std::string& features) {
  proto::Example example;
  EXPECT_THAT(internal::ParseText("features {" + features + "}", example), IsOk());
  return example.SerializeAsString();
}

absl::StatusOr<std::vector<Tensor>> ParseFeatureX(const Tensor& fallback,
                                                  const PartialShape& shape) {
  const Tensor batch =
      Texts({SerializedExample("feature { key: 'x' value { int64_list { value: [4, 5] } } }"),
             SerializedExample("")});
  const std::vector int64 = {DType::kInt64};
  return RunOpForAll("ParseExampleV2",
                     {batch, Texts({}), Texts({"x"}), Texts({"x"}), Texts({"x"}), fallback},
                     {{"num_sparse", 1},
                      {"sparse_types", int64},
                      {"ragged_value_types", int64},
                      {"ragged_split_types", int64},
                      {"dense_shapes", std::vector{shape}}});
}

TEST(ParseExample, OfOneExampleGivesNoRowSplits) {
  const std::vector int64 = {DType::kInt64};
  const Attrs attrs = {{"num_sparse", 0},
                       {"Tdense", std::vector<DType>()},
                       {"sparse_types", std::vector<DType>()},
                       {"ragged_value_types", int64},
                       {"ragged_split_types", int64},
                       {"dense_shapes", std::vector<PartialShape>()}};
  EXPECT_THAT(RunOpForAll("ParseExampleV2",
                          {Text(""), Texts({}), Texts({}), Texts({}), Texts({"x"})}, attrs),
              IsOkAndHolds(::testing::Each(TensorEq(Longs({0}, {})))));
}

TEST(ParseExample, GivesSparseDenseAndRaggedFeatures) {
  const auto values = TensorEq(Longs({2}, {4, 5}));
  EXPECT_THAT(ParseFeatureX(Longs({2}, {8, 9}), {2}),
              IsOkAndHolds(ElementsAre(
                  TensorEq(Longs({2, 2}, {0, 0, 0, 1})), values, TensorEq(Longs({2}, {2, 2})),
                  TensorEq(Longs({2, 2}, {4, 5, 8, 9})), values, TensorEq(Longs({3}, {0, 2, 2})))));
  EXPECT_THAT(ParseFeatureX(Longs({}, {-1}), {kUnknownDim}).value()[3],
              TensorEq(Longs({2, 2}, {4, 5, -1, -1})));
  EXPECT_THAT(ParseFeatureX(Longs({0}, {}), {2}), FailsWith("feature 'x': example 1 lacks it"));
  EXPECT_THAT(ParseFeatureX(Longs({0}, {}), {3}), FailsWith("example 0 has 2 values"));
  EXPECT_THAT(ParseFeatureX(Floats({0}, {}), {2}), FailsWith("must be float32"));
}

TEST(TableFile, RefusesANumberThatItsTableCannotHold) {
  const ScratchFolder folder;
  const GraphBuilder graph;
  const Output table =
      graph
          .AddOp("HashTableV2", {}, {{"key_dtype", DType::kString}, {"value_dtype", DType::kInt32}})
          .output();
  const Tensor path = Tensor::Scalar(folder.Write("ids", "a\t1\nb\t3000000000\n").string());
  const Operation fill = graph.AddOp("InitializeTableFromTextFileV2", {table, path},
                                     {{"key_index", 0}, {"value_index", 1}});
  EXPECT_THAT(Session::Create(graph, {.readable_paths = {folder.path()}})->Run({}, {}, {fill}),
              FailsWith("line 2: '3000000000' cannot be read as int32"));
}

}  // namespace
}  // namespace sluice::testing
