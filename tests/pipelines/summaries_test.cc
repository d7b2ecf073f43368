#include <cfloat>
#include <cmath>

#include "proto/sluice_summary.pb.h"
#include "sluice/graph_io.h"
#include "sluice/summary.h"
#include "tests/pipelines/pipeline_kit.h"

namespace sluice::testing {
namespace {

Tensor Tag(const char* tag) { return Tensor::Scalar<std::string>(tag); }

proto::Summary SummaryIn(const absl::StatusOr<Tensor>& serialized) {
  proto::Summary summary;
  EXPECT_THAT(serialized, IsOk());
  EXPECT_TRUE(summary.ParseFromString(serialized.value_or(Tensor()).scalar<std::string>()));
  return summary;
}

// Those after the first, which gives the version. The folder must have one file.
std::vector<proto::Event> EventsIn(const std::filesystem::path& folder) {
  std::vector<proto::Event> events;
  for (const std::filesystem::path& file : std::filesystem::directory_iterator(folder)) {
    if (is_directory(file)) continue;
    EXPECT_THAT(file.filename().string(), HasSubstr("tfevents"));
    RecordReader reader = RecordReader::Open(file).value();
    while (const auto record = reader.Next().value())
      EXPECT_TRUE(events.emplace_back().ParseFromString(*record));
  }
  EXPECT_EQ(events.at(0).file_version(), "brain.Event:2");
  return {events.begin() + 1, events.end()};
}

TEST(Histogram, JoinsEmptyBucketsAndRefusesWhatIsNotFinite) {
  const proto::Histogram histogram =
      SummaryIn(RunOp("HistogramSummary", {Tag("h"), Floats({3}, {0, 1, 1})})).value(0).histo();
  using ::testing::DoubleNear;
  EXPECT_THAT(histogram.bucket(), ElementsAre(0, 1, 0, 2, 0));
  EXPECT_THAT(histogram.bucket_limit(),
              ElementsAre(0, 1e-12, DoubleNear(0.9172, 1e-4), DoubleNear(1.009, 1e-3), DBL_MAX));
  EXPECT_EQ(std::tuple(histogram.min(), histogram.max(), histogram.num(), histogram.sum()),
            std::tuple(0, 1, 3, 2));
  EXPECT_THAT(RunOp("HistogramSummary", {Tag("h"), Floats({1}, {NAN})}),
              FailsWith("'h' has the value nan"));
}

TEST(ImageSummary, ScalesEachImageAndMarksPixelsThatAreNotFinite) {
  const proto::Summary summary = SummaryIn(
      RunOp("ImageSummary", {Tag("i"), Floats({2, 1, 3, 1}, {0, 1, 2, -4, 2, INFINITY})}));
  const auto pixels = [&](int i) {
    return RunOp("DecodePng", {Tensor::Scalar(summary.value(i).image().encoded_image_string())});
  };
  EXPECT_EQ(summary.value(1).tag(), "i/image/1");
  EXPECT_THAT(pixels(0), Gives(Tensor::Of<uint8_t>({1, 3, 1}, {0, 127, 255})));
  EXPECT_THAT(pixels(1), Gives(Tensor::Of<uint8_t>({1, 3, 1}, {1, 191, 255})));
  EXPECT_THAT(RunOp("ImageSummary", {Tag("i"), Floats({2}, {0, 1})}), FailsWith("[batch, height"));
}

TEST(MergeSummary, JoinsValuesWhoseTagsDiffer) {
  const Tensor a = RunOp("ScalarSummary", {Tag("a"), Int(3)}).value();
  const Tensor b = RunOp("ScalarSummary", {Tag("b"), Tensor::Scalar(0.5)}).value();
  const proto::Summary both = SummaryIn(RunOp("MergeSummary", {a, b}));
  EXPECT_EQ(std::tuple(both.value(0).simple_value(), both.value(1).tag()), std::tuple(3, "b"));
  EXPECT_THAT(RunOp("MergeSummary", {a, a}), FailsWith("two summaries have the tag 'a'"));
  EXPECT_THAT(RunOp("MergeSummary", {Tag("\xFF")}), FailsWith("no serialised summary"));
}

TEST(GraphWriter, WritesIntoTheLogdirAloneWhateverFolderItNames) {
  const ScratchFolder folder;
  const std::filesystem::path logdir = folder.path() / "logs";
  const std::string elsewhere = folder.path() / "elsewhere" / "train";
  for (const auto& [named, used] : {std::pair{elsewhere, logdir / "train"}, {"../..", logdir}}) {
    const GraphBuilder graph;
    const Output writer = graph.AddOp("SummaryWriter", {}).output();
    graph.AddInitializer(
        AddOp("CreateSummaryFileWriter", {writer, Text(graph, named), 1, 1, Tag("/x")}));
    graph.AddInitializer(AddOp("WriteScalarSummary", {writer, 7, Tag("loss"), 0.5}));
    ASSERT_THAT(Session::Create(graph), IsOk());
    ASSERT_THAT(Session::Create(graph, {.logdir = logdir}), IsOk());
    const std::vector<proto::Event> events = EventsIn(used);
    ASSERT_EQ(events.size(), 1);
    EXPECT_EQ(std::tuple(events[0].step(), events[0].summary().value(0).simple_value()),
              std::tuple(7, 0.5));
  }
  EXPECT_EQ(std::ranges::distance(std::filesystem::directory_iterator(folder.path())), 1);
}

TEST(FindSummaries, LeavesOutThoseThatWouldChangeTheStep) {
  const GraphBuilder graph;
  const auto summarize = [&](const char* name, const Output& value) {
    graph.Named(name).AddOp("ScalarSummary", {Tag(name), value});
  };
  const Dataset numbers = Dataset::Range(graph, 0, 9);
  const Output number = numbers.Next()[0];
  const Output fed = Placeholder(graph, DType::kInt64);
  const Output total = ResourceVariable(graph, Zeros(graph, {}, DType::kInt64));
  const Operation step = AssignAdd(total, number);
  summarize("of_step", number * fed);
  summarize("of_variable", ReadVariable(total));
  summarize("after_branch",
            If(Less(number, 3), [&] { return -number; }, [&] { return number * 2; }));
  summarize("unfed", Placeholder(graph, DType::kInt64));
  summarize("takes", numbers.Next()[0]);
  summarize("in_branch", AddOp("Switch", {number, Less(number, 3)}).output(1));
  {
    const auto after = graph.ControlDependencies({AssignAdd(total, fed)});
    summarize("writes", number);
  }
  std::string warning;
  ASSERT_OK_AND_ASSIGN(
      const Session session,
      Session::Create(graph, {.on_warning = [&](auto text) { warning = std::string(text); }}));
  EXPECT_THAT(
      FindSummaries(session, {.feeds = {fed}, .targets = {step}}),
      IsOkAndHolds(::testing::UnorderedElementsAre("of_step", "of_variable", "after_branch")));
  EXPECT_THAT(warning, HasSubstr("'takes'"));
}

TEST(SummaryWriter, WritesEachKindAndTheGraphWithItsDevices) {
  const ScratchFolder folder;
  const GraphBuilder graph;
  const Output x = Placeholder(graph, DType::kFloat);
  const auto on_second = graph.DeviceScope("/cpu:1");
  const Output summary = graph.Named("summary").AddOp("ScalarSummary", {Tag("x"), x}).output();
  ASSERT_OK_AND_ASSIGN(const Session session,
                       Session::Create(graph, {.cpu_devices = 2, .logdir = folder.path()}));
  ASSERT_OK_AND_ASSIGN(const Plan plan, session.Compile({.feeds = {x}, .fetches = {summary}}));
  ASSERT_OK_AND_ASSIGN(const SummaryWriter writer, SummaryWriter::Of(session));
  ASSERT_THAT(writer.WriteGraph({plan}), IsOk());
  ASSERT_THAT(writer.WriteSummary(plan.Run({Tensor::Scalar(2.0F)}).value()[0], 1), IsOk());
  ASSERT_THAT(writer.WriteScalar("rate", 0.25, 2), IsOk());
  ASSERT_THAT(writer.WriteHistogram("weights", Floats({2}, {1, 2}), 3), IsOk());
  ASSERT_THAT(writer.WriteImages("digits", Floats({1, 1, 2, 1}, {0, 1}), 4), IsOk());
  ASSERT_THAT(writer.WriteText("note", "hello", 5), IsOk());

  const std::vector<proto::Event> events = EventsIn(folder.path());
  ASSERT_EQ(events.size(), 6);
  EXPECT_THAT(ParseGraph(events[0].graph_def())->Find("summary")->device,
              HasSubstr("task:0/device:CPU:1"));
  const auto value = [&](int step) { return events[step].summary().value(0); };
  EXPECT_EQ(value(1).simple_value(), 2);
  EXPECT_EQ(value(2).simple_value(), 0.25);
  EXPECT_EQ(value(3).histo().sum_squares(), 5);
  EXPECT_EQ(value(4).image().width(), 2);
  EXPECT_THAT(value(5).metadata() + value(5).tensor(),
              AllOf(HasSubstr("text"), HasSubstr("hello")));
  EXPECT_THAT(SummaryWriter::Open(folder.Write("file", "") / "logs"),
              FailsWith("cannot be written"));
}

}  // namespace
}  // namespace sluice::testing
