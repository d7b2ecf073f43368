#include <random>

#include <absl/strings/escaping.h>

#include "sluice/file.h"
#include "tests/pipelines/pipeline_kit.h"

namespace sluice::testing {
namespace {

absl::StatusOr<std::vector<std::string>> ReadRecords(const std::filesystem::path& path,
                                                     Compression compression = Compression::kNone) {
  SLUICE_ASSIGN_OR_RETURN(RecordReader reader, RecordReader::Open(path, compression));
  for (std::vector<std::string> records;;) {
    SLUICE_ASSIGN_OR_RETURN(std::optional<std::string> record, reader.Next());
    if (!record) return records;
    records.push_back(*std::move(record));
  }
}

class Files : public ::testing::Test {
 protected:
  std::filesystem::path WriteRecords(const std::string& name,
                                     const std::vector<std::string>& records,
                                     Compression compression = Compression::kNone) const {
    RecordWriter writer = RecordWriter::Open(folder.path() / name, compression).value();
    for (const std::string& record : records) writer.Write(record);
    EXPECT_THAT(std::move(writer).Commit(), IsOk());
    return folder.path() / name;
  }
  Output FileWith(absl::string_view content) const {
    return Text(graph, folder.Write("file", content));
  }
  Printed Read(const Dataset& dataset) const {
    return Drain(dataset.Next(), {.readable_paths = {folder.path()}});
  }
  // Of a number and a text.
  Dataset Csv(absl::string_view content) const {
    const auto text = Tensor::Scalar<std::string>;
    const Tensor yes = Tensor::Scalar(true);
    const Output rows =
        AddOp("CSVDataset", {FileWith(content), text(""), 0, yes, text(","), yes, text(""),
                             Tensor::Vector<int64_t>({}), IntVector({}), text("none")})
            .output();
    return {rows, {DType::kInt32, DType::kString}, {PartialShape(), PartialShape()}};
  }

  ScratchFolder folder;
  GraphBuilder graph;
};

TEST_F(Files, OfRecordsHaveTensorFlowsFraming) {
  EXPECT_THAT(ReadFile(WriteRecords("one", {"abc"})),
              IsOkAndHolds(absl::HexStringToBytes("0300000000000000b099490e6162636e57f121")));
}

TEST_F(Files, OfRecordsOfAnySizeComeBackWithEachCompression) {
  std::mt19937 random(1);
  std::vector<std::string> records = {""};
  for (const size_t size : {1, 65'520, 3, 200'000, 0, 65'536}) {
    std::ranges::generate(records.emplace_back(size, ' '), [&] { return random() % 7; });
  }
  for (const Compression kind : {Compression::kNone, Compression::kGzip, Compression::kZlib}) {
    EXPECT_TRUE(ReadRecords(WriteRecords("all", records, kind), kind).value() == records);
    EXPECT_THAT(ReadRecords(WriteRecords("none", {}, kind), kind), IsOkAndHolds(IsEmpty()));
  }
}

TEST_F(Files, NameTheOffsetOfARecordInWhichAnyByteIsChangedOrMissing) {
  const std::string whole = ReadFile(WriteRecords("whole", {"first", "second"})).value();
  constexpr size_t kSecond = 21;
  for (size_t at = kSecond; at < whole.size(); ++at) {
    std::string changed = whole;
    changed[at] = static_cast<char>(~changed[at]);
    EXPECT_THAT(
        ReadRecords(folder.Write("bad", changed)),
        StatusIs(absl::StatusCode::kDataLoss, HasSubstr("bad: the record at offset 21: it")));
    if (at == kSecond) continue;
    EXPECT_THAT(ReadRecords(folder.Write("cut", whole.substr(0, at))),
                FailsWith("cut: the record at offset 21: the file ends within it"));
  }
}

TEST_F(Files, SayIfTheirCompressionIsAnotherOrCutShort) {
  const std::filesystem::path packed = WriteRecords("packed", {"abc"}, Compression::kGzip);
  EXPECT_THAT(ReadRecords(packed), FailsWith("must be given as GZIP"));
  EXPECT_THAT(ReadRecords(packed, Compression::kZlib), FailsWith("not compressed with ZLIB"));
  const std::string bytes = ReadFile(packed).value();
  EXPECT_THAT(ReadRecords(folder.Write("twice", bytes + bytes), Compression::kGzip),
              IsOkAndHolds(ElementsAre("abc", "abc")));
  for (size_t size = 1; size < bytes.size(); ++size) {
    EXPECT_THAT(ReadRecords(folder.Write("cut", bytes.substr(0, size)), Compression::kGzip),
                FailsWith("cut short"));
  }
}

TEST_F(Files, OfExamplesAreFoundReadAndParsed) {
  const auto example = [](int64_t id) {
    return SerializeExample({{"id", Tensor::Scalar(id)}, {"x", Floats({2}, {0.5, -1})}}).value();
  };
  WriteRecords("b.tfrecord", {example(-3)});
  WriteRecords("a.tfrecord", {example(1), example(200)});
  const Dataset batches =
      Dataset::FromFileNames(graph, folder.path() / "*.tfrecord")
          .Interleave([](const Tensors& path) { return Dataset::FromRecords(path[0]); })
          .Batch(3)
          .Map([](const Tensors& batch) {
            auto parsed =
                ParseExample(batch[0], {{"id", {DType::kInt64}}, {"x", {DType::kFloat, {2}}}});
            return Tensors{parsed["id"], Sum(parsed["x"], {0})};
          });
  EXPECT_THAT(Read(batches), ElementsAre("[1 200 -3] [1.5 -3]"));
  EXPECT_THAT(SerializeExample({{"n", Int(1)}}), FailsWith("feature 'n' is int32"));
}

TEST_F(Files, OfLinesReadAlikeHoweverTheyWereSaved) {
  for (const char* text : {"a\n\nb c\n", "a\r\n\r\nb c", "a\r\rb c\r",
                           "\xEF\xBB\xBF"
                           "a\n\nb c\r\n"}) {
    EXPECT_THAT(Read(Dataset::FromLines(FileWith(text))), ElementsAre("\"a\"", "\"\"", "\"b c\""));
  }
  EXPECT_THAT(Read(Dataset::FromLines(FileWith("\xFF\xFEz"))), ElementsAre(HasSubstr("UTF-16")));
}

TEST_F(Files, OfCsvMayHaveLineBreaksInQuotesAndBlankLines) {
  EXPECT_THAT(Read(Csv("n,text\r\n1,\"a,\n\"\"b\"\r\n\r\n2,\r\n")),
              ElementsAre(R"(1 "a,\n\"b")", "2 \"none\""));
  EXPECT_THAT(Read(Csv("n,text\n1,a\nx,b\n")),
              ElementsAre("1 \"a\"", HasSubstr("file: the record at offset 11")));
}

TEST_F(Files, OfCsvEndARowAtAnyLineBreakButWithinQuotes) {
  EXPECT_THAT(Read(Csv("\r\nn,text\r1,\"a\r\nb\"\r2,c")), ElementsAre(R"(1 "a\r\nb")", "2 \"c\""));
  // A quote within a field opens nothing, so it spoils only its own row.
  EXPECT_THAT(Read(Then(Csv("n,text\n1,5\" screen\n2,c\n"), "IgnoreErrorsDataset")),
              ElementsAre("2 \"c\""));
}

TEST_F(Files, OfFixedLengthMustEndWithAWholeRecord) {
  EXPECT_THAT(Read(Dataset::FromFixedLengthRecords(FileWith("##"), 2, 3)),
              ElementsAre(HasSubstr("file: it is shorter than its header")));
  EXPECT_THAT(
      Read(Dataset::FromFixedLengthRecords(FileWith("#abcde"), 2, 1)),
      ElementsAre("\"ab\"", "\"cd\"", HasSubstr("offset 5: the file has only 1 of its 2 bytes")));
}

TEST_F(Files, AreReadOnlyIfAllowed) {
  const Output path = FileWith("secret");
  const Dataset lines = Dataset::FromLines(path);
  for (const Output& read :
       {lines.Next()[0], Then(lines, "IgnoreErrorsDataset").Next()[0],
        AddOp("ReadFile", {path}).output(), AddOp("MatchingFiles", {path}).output()}) {
    EXPECT_THAT(Evaluate(read), FailsWith("--allow-read"));
  }
}

}  // namespace
}  // namespace sluice::testing
