#include <random>

#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>

#include "importers/proto_format.h"
#include "proto/sluice_example.pb.h"
#include "tests/kernels/literals.h"

namespace sluice::testing {
namespace {

TEST(DecodeCsv, FillsInDefaultsAndNamesWhatIsWrong) {
  const auto decode = [](const std::string& record) {
    return RunOpForAll("DecodeCSV", {Texts({"1,a", record}), IntVector({}), Text("none")},
                       {{"na_value", "NA"}});
  };
  EXPECT_THAT(decode(" 2 ,NA"), GivesAll({IntVector({1, 2}), Texts({"a", "none"})}));
  EXPECT_THAT(decode(",b"), FailsWith("record 1: field 0: it has no value, and no default"));
  EXPECT_THAT(decode("2.5,b"), FailsWith("'2.5' cannot be read as int32"));
  EXPECT_THAT(decode("2"), FailsWith("it has 1 fields, but must have 2"));
  EXPECT_THAT(decode("2,b,"), FailsWith("more than 2 fields"));
  EXPECT_THAT(decode("2,\"b"), FailsWith("not closed"));
}

TEST(DecodeCsv, ReadsAnyTextThatIsQuoted) {
  std::mt19937 random(1);
  for (int round = 0; round < 50; ++round) {
    std::string text = "x";
    while (random() % 6 != 0) text += "a\",\r\n "[random() % 6];
    const std::string quoted = "\"" + absl::StrReplaceAll(text, {{"\"", "\"\""}}) + "\"";
    EXPECT_THAT(RunOp("DecodeCSV", {Text(absl::StrCat(quoted, ",", quoted, ",\"rest")), Texts({})},
                      {{"select_cols", std::vector<int64_t>{1}}}),
                Gives(Text(text)));
  }
}

TEST(SerializeTensor, IsUndoneByParseTensor) {
  for (const Tensor& x : {Random<double>({2, 3}), Texts({"a", ""}), Ints({0, 2}, {})}) {
    const Tensor bytes = RunOp("SerializeTensor", {x}).value();
    EXPECT_THAT(RunOp("ParseTensor", {bytes}, {{"out_type", x.dtype()}}), Gives(x));
    EXPECT_THAT(RunOp("ParseTensor", {bytes}, {{"out_type", DType::kBool}}),
                FailsWith("but out_type is bool"));
  }
}

TEST(ParseTensor, ReadsPackedStringsOnlyIfTheirLengthsAddUp) {
  const auto parse = [](const std::string& content) {
    const std::string header = "\x08\x07\x12\x04\x12\x02\x08\x02\x22";  // string[2]
    return RunOp("ParseTensor", {Text(header + static_cast<char>(content.size()) + content)},
                 {{"out_type", DType::kString}});
  };
  EXPECT_THAT(parse("\1\2xyz"), Gives(Texts({"x", "yz"})));
  for (const char* content : {"\1\3xyz", "\1\1xyz", "\1", "\xFF\xFF"})
    EXPECT_THAT(parse(content), FailsWith("damaged"));
}

TEST(DecodeCompressed, RefusesDamageAndStaysWithinTheMemoryLimit) {
  // 1,000 letters.
  const std::string gzip =
      absl::HexStringToBytes("1f8b08000000000002034b4c1c05a360140c77000003da389ae8030000");
  const auto decode = [](const std::string& bytes, int64_t limit = 0) {
    return RunOp("DecodeCompressed", {Text(bytes)}, {{"compression_type", "GZIP"}},
                 {.memory_limit = limit});
  };
  EXPECT_THAT(decode(gzip + gzip), Gives(Text(std::string(2000, 'a'))));
  EXPECT_THAT(decode(gzip + gzip, 4000), FailsWith("not enough memory"));
  for (size_t size = 1; size < gzip.size(); ++size)
    EXPECT_THAT(decode(gzip.substr(0, size)), FailsWith("cut short")) << size;
}

TEST(DecodeJsonExample, FeedsTheParser) {
  const Tensor bytes =
      RunOp("DecodeJSONExample",
            {Text(R"({"features": {"feature": {"x": {"int64List": {"value": ["4", 5]}}}}})")})
          .value();
  const std::vector<std::string> x = {"x"};
  EXPECT_THAT(RunOpForAll("ParseSingleExample", {bytes, Longs({})},
                          {{"num_sparse", 1},
                           {"sparse_keys", x},
                           {"dense_keys", x},
                           {"sparse_types", std::vector{DType::kInt64}},
                           {"dense_shapes", std::vector{PartialShape{2}}}}),
              GivesAll({Longs({2, 1}, {0, 1}), Longs({4, 5}), Longs({2}), Longs({4, 5})}));
  EXPECT_THAT(RunOp("DecodeJSONExample", {Text("{")}), FailsWith("no tf.train.Example in JSON"));
}

// The sequence "x" as a sparse, a dense and a ragged feature. The second example lacks it.
absl::StatusOr<std::vector<Tensor>> ParseSequenceX(Dim width, bool may_lack) {
  proto::SequenceExample example;
  SLUICE_RETURN_IF_ERROR(
      internal::ParseText("feature_lists { feature_list { key: 'x' value { feature { int64_list { "
                          "value: 4 } } feature { int64_list { value: 5 } } } } }",
                          example));
  const std::vector int64 = {DType::kInt64};
  const Tensor none = Texts({});
  const Tensor x = Texts({"x"});
  return RunOpForAll("ParseSequenceExampleV2",
                     {Texts({example.SerializeAsString(), ""}), none, none, none, none, x, x, x,
                      Tensor::Vector<bool>({may_lack})},
                     {{"Nfeature_list_sparse", 1},
                      {"Nfeature_list_dense", 1},
                      {"feature_list_sparse_types", int64},
                      {"feature_list_dense_types", int64},
                      {"feature_list_dense_shapes", std::vector{PartialShape{width}}},
                      {"feature_list_ragged_value_types", int64},
                      {"feature_list_ragged_split_types", int64}});
}

TEST(ParseSequenceExample, GivesSparseDenseAndRaggedSequences) {
  EXPECT_THAT(ParseSequenceX(1, /*may_lack=*/true),
              GivesAll({Longs({2, 3}, {0, 0, 0, 0, 1, 0}), Longs({4, 5}), Longs({2, 2, 1}),
                        Longs({2, 2, 1}, {4, 5, 0, 0}), Longs({2, 0}), Longs({4, 5}),
                        Longs({0, 2, 2}), Longs({0, 1, 2})}));
  EXPECT_THAT(ParseSequenceX(1, /*may_lack=*/false), FailsWith("feature 'x': example 1 lacks it"));
  EXPECT_THAT(ParseSequenceX(2, /*may_lack=*/true), FailsWith("step 0 of example 0 has 1 value"));
}

}  // namespace
}  // namespace sluice::testing
