// Unicode, and the other ways to turn strings into numbers and back.
#include "tests/kernels/literals.h"

namespace sluice::testing {
namespace {

using std::string_literals::operator""s;

TEST(UnicodeDecode, ReplacesSkipsOrRefusesWhatIsNoCharacter) {
  const auto decode = [](const char* errors) {
    return RunOpForAll(
        "UnicodeDecodeWithOffsets", {Texts({"é\xFF😊", ""})},
        {{"input_encoding", "UTF-8"}, {"errors", errors}, {"replacement_char", int{'?'}}});
  };
  EXPECT_THAT(decode("replace"),
              GivesAll({Longs({0, 3, 3}), IntVector({0xE9, '?', 0x1F60A}), Longs({0, 2, 3})}));
  EXPECT_THAT(decode("ignore"),
              GivesAll({Longs({0, 2, 2}), IntVector({0xE9, 0x1F60A}), Longs({0, 3})}));
  EXPECT_THAT(decode("strict"), FailsWith("string 0 has no valid character of 'UTF-8' at byte 2"));
  EXPECT_THAT(RunOpForAll("UnicodeDecode", {Texts({"\n"})},
                          {{"input_encoding", "UTF-8"},
                           {"errors", "strict"},
                           {"replace_control_characters", true}}),
              GivesAll({Longs({0, 1}), IntVector({0xFFFD})}));
  EXPECT_THAT(RunOp("UnicodeDecode", {Text("")}, {{"input_encoding", "../mine"}}),
              FailsWith("no encoding"));
}

TEST(UnicodeEncode, WritesEachEncoding) {
  const auto encode = [](const char* encoding) {
    return RunOp("UnicodeEncode", {IntVector({0x1F60A, -1}), Longs({0, 1, 2})},
                 {{"output_encoding", encoding}});
  };
  EXPECT_THAT(encode("UTF-8"), Gives(Texts({"😊", "\uFFFD"})));
  EXPECT_THAT(encode("UTF-16-BE"), Gives(Texts({"\xD8\x3D\xDE\x0A", "\xFF\xFD"})));
  EXPECT_THAT(encode("UTF-32-BE"), Gives(Texts({"\0\1\xF6\x0A"s, "\0\0\xFF\xFD"s})));
  EXPECT_THAT(RunOp("UnicodeTranscode", {Text("caf\xE9")},
                    {{"input_encoding", "latin1"}, {"output_encoding", "UTF-8"}}),
              Gives(Text("café")));
  EXPECT_THAT(RunOp("UnicodeScript", {IntVector({'1', 'a', 0x4ECA, -1})}),
              Gives(IntVector({0, 25, 17, -1})));
}

TEST(Hashes, AreTensorFlows) {
  const Tensor words = Texts({"", "Hello", "more than eight bytes"});
  EXPECT_THAT(RunOp("StringToHashBucket", {words}, {{"num_buckets", 1'000'000}}),
              Gives(Longs({283899, 971941, 707517})));
  EXPECT_THAT(RunOp("StringToHashBucketStrong", {words},
                    {{"num_buckets", 1'000'000}, {"key", std::vector<int64_t>{1, -2}}}),
              Gives(Longs({341606, 500383, 592493})));
  EXPECT_THAT(RunOp("Fingerprint", {words.Reshaped({1, 3}).value(), Text("farmhash64")}),
              Gives(Tensor::Of<uint8_t>({1, 8}, {103, 98, 144, 14, 156, 17, 213, 0})));
}

TEST(Strings, AreJoinedBySegmentOrPadded) {
  EXPECT_THAT(RunOp("UnsortedSegmentJoin", {Texts({"a", "b", "c"}), IntVector({2, 0, 2}), Int(3)},
                    {{"separator", ":"}}),
              Gives(Texts({"b", "", "a:c"})));
  EXPECT_THAT(
      RunOp("DecodePaddedRaw", {Texts({"\1", "\2\3\4"}), Int(2)}, {{"out_type", DType::kUInt8}}),
      Gives(Tensor::Of<uint8_t>({2, 2}, {1, 0, 2, 3})));
}

TEST(StringFormat, ShowsTheEndsOfEachAxis) {
  const Attrs attrs = {{"template", "{} and {}"}, {"placeholder", "{}"}, {"summarize", 1}};
  EXPECT_THAT(
      RunOp("StringFormat",
            {Ints({3, 3}, {1, 2, 3, 4, 5, 6, 7, 8, 9}), Floats({2}, {0.1, 1.0F / 3})}, attrs),
      Gives(Text("[[1 ... 3]\n ...\n [7 ... 9]] and [0.1 0.333333343]")));
  EXPECT_THAT(RunOp("StringFormat", {Int(1)}, attrs), FailsWith("2 placeholders for 1"));
}

TEST(Print, GoesToAStreamButNeverToAFile) {
  ::testing::internal::CaptureStdout();
  EXPECT_THAT(RunOp("PrintV2", {Text("hello")}, {{"output_stream", "stdout"}}), IsOk());
  EXPECT_EQ(::testing::internal::GetCapturedStdout(), "hello\n");

  const ScratchFolder folder;
  EXPECT_THAT(RunOp("PrintV2", {Text("hello")},
                    {{"output_stream", "file://" + (folder.path() / "log").string()}}),
              FailsWith("a graph may write no files"));
  EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
}

TEST(Print, StopsAfterItsFirstCalls) {
  const GraphBuilder graph;
  const Output y = graph
                       .AddOp("Print", {Int(7), IntVector({1, 2, 3})},
                              {{"message", "x: "}, {"first_n", 2}, {"summarize", 2}})
                       .output();
  ASSERT_OK_AND_ASSIGN(const Session session, Session::Create(graph));
  ::testing::internal::CaptureStderr();
  for (int run = 0; run < 3; ++run) EXPECT_THAT(session.Run({}, {y}), GivesAll({Int(7)}));
  EXPECT_EQ(::testing::internal::GetCapturedStderr(), "x: [1 2...]\nx: [1 2...]\n");
}

}  // namespace
}  // namespace sluice::testing
