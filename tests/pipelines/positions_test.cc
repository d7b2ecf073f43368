// The elements must not depend on the threads, nor on where a job is stopped and resumed.
#include <random>

#include "tests/pipelines/pipeline_kit.h"

namespace sluice::testing {
namespace {

// Both datasets are of int64 scalars.
Dataset AddRandomStage(const Dataset& x, std::mt19937& random) {
  const GraphBuilder graph = x.handle().graph();
  const auto n = static_cast<int64_t>(2 + (random() % 3));
  const auto draw = [&](const Operand& shape) {
    return Cast(RandomUniform(graph, shape, {.seed = n}) * 99, DType::kInt64);
  };
  const auto sums = [](const Dataset& of) {
    return of.Map([](const Tensors& each) { return Tensors{Sum(each[0]) + each.back()}; });
  };
  const auto summed = [](const Tensors& each) { return Tensors{Sum(each[0])}; };
  const auto packed = [](const Tensors& each) {
    const Output point = Reshape(each[0], {1});
    return Tensors{AddOp("SerializeSparse", {Reshape(point * 0, {1, 1}), point, point * 0 + 1},
                         {{"out_type", DType::kVariant}})
                       .output()};
  };
  const auto unpacked = [](const Tensors& each) {
    return Tensors{
        Sum(AddOp("DeserializeSparse", {each[0]}, {{"dtype", DType::kInt64}}).output(1))};
  };
  const std::vector<std::function<Dataset()>> stages = {
      [&] { return x.Map([&](const Tensors& each) { return Tensors{each[0] + draw({})}; }); },
      [&] {
        return x.Filter([&](const Tensors& each) { return Greater(FloorMod(each[0], 5), 0); });
      },
      [&] {
        return x.Take(12).Interleave(
            [&](const Tensors& each) {
              return Dataset::FromSlices({each[0] + draw({n})}).Prefetch();
            },
            n, 2);
      },
      [&] { return x.Batch(n).Map(summed); },
      [&] { return x.Batch(n).Prefetch().Unbatch(); },
      [&] { return Windows(x, n, 2).Map(summed); },
      [&] { return x.Map(packed).Shuffle(n, n).Map(unpacked); },
      [&] { return x.Shuffle(n * 3, n); },
      [&] { return x.Take(7).Repeat(n); },
      [&] { return x.Take(3).Cache().Repeat(n); },
      [&] { return x.Skip(1).Shard(2, 1).Concatenate(Dataset::Range(graph, 0, n * 5)); },
      [&] { return sums(Dataset::Zip({x, Dataset::Range(graph, 0, n).Shuffle(n, n).Repeat()})); },
      [&] { return Then(x, "UniqueDataset"); },
      [&] { return x.Prefetch(); },
  };
  return stages[random() % stages.size()]();
}

class Positions : public ::testing::Test {
 protected:
  Positions() { Variable(graph, Zeros(graph, {})); }  // A checkpoint must have one.

  Session Start(int threads = 2) const {
    return Session::Create(graph, {.threads = threads, .readable_paths = {folder.path()}}).value();
  }

  // A new session takes over after each few elements.
  Printed InRelays(const Tensors& element, std::mt19937& random) const {
    Printed all;
    for (bool has_more = true; has_more;) {
      const Session session = Start(static_cast<int>(1 + (random() % 3)));
      if (!all.empty()) {
        EXPECT_THAT(session.Restore(checkpoint), IsOk());
      }
      EXPECT_EQ(session.restored_steps(), all.size());
      const size_t wanted = 1 + (random() % 12);
      const Printed some = Drain(PlanOf(session, element), wanted);
      all.insert(all.end(), some.begin(), some.end());
      has_more = some.size() == wanted && all.size() < 500;
      EXPECT_THAT(session.Save(checkpoint, {.steps = all.size()}), IsOk());
    }
    return all;
  }

  ScratchFolder folder;
  std::filesystem::path checkpoint = folder.path() / "job";
  GraphBuilder graph;
};

TEST_F(Positions, OfRandomPipelinesGiveTheSameElementsOnAnyThreadsAndWhenResumed) {
  for (int seed = 0; seed < 20; ++seed) {
    SCOPED_TRACE(seed);
    graph = GraphBuilder();
    Variable(graph, Zeros(graph, {}));
    std::mt19937 random(seed);
    Dataset dataset = Dataset::Range(graph, 0, 30);
    for (int i = 0; i < 4; ++i) dataset = AddRandomStage(dataset, random);
    const Tensors element = {dataset.Next()[0], RandomUniform(graph, {}, {.seed = 1})};
    const Printed expected = Drain(PlanOf(Start(1), element));
    ASSERT_THAT(expected, ::testing::Each(::testing::MatchesRegex("[-0-9. e]+")));
    ASSERT_THAT(expected, Not(IsEmpty()));
    EXPECT_EQ(Drain(PlanOf(Start(4), element)), expected);
    EXPECT_EQ(InRelays(element, random), expected);
  }
}

TEST_F(Positions, AreKeptWithinFilesThatAreCompressedOrNot) {
  std::vector<Dataset> files;
  for (const Compression kind : {Compression::kNone, Compression::kGzip}) {
    const std::filesystem::path path = folder.path() / std::to_string(files.size());
    RecordWriter writer = RecordWriter::Open(path, kind).value();
    for (int i = 0; i < 20; ++i) writer.Write(std::to_string(i));
    ASSERT_THAT(std::move(writer).Commit(), IsOk());
    files.push_back(Dataset::FromRecords(Tile(Reshape(Text(graph, path), {1}), {2}), kind));
  }
  const Tensors element = Dataset::Zip(files).Next();
  std::mt19937 random(1);
  EXPECT_THAT(InRelays(element, random),
              AllOf(::testing::SizeIs(40), Drain(PlanOf(Start(), element))));
}

TEST_F(Positions, AreRefusedInAFileThatHasChanged) {
  const Dataset lines = Dataset::FromLines(Text(graph, folder.Write("lines", "1\n22\n")));
  const Tensors element = Then(lines, "IgnoreErrorsDataset").Next();
  const Session before = Start();
  EXPECT_THAT(Drain(PlanOf(before, element), 1), ElementsAre("\"1\""));
  ASSERT_THAT(before.Save(checkpoint, {.steps = 1}), IsOk());
  for (const char* text : {"22\n1\n", "1"}) {
    folder.Write("lines", text);
    const Session after = Start();
    ASSERT_THAT(after.Restore(checkpoint), IsOk());
    EXPECT_THAT(Drain(PlanOf(after, element)), ElementsAre(HasSubstr("lines: it has changed")));
  }
}

TEST_F(Positions, LetAShuffleWithoutASeedGiveEachElementOnce) {
  std::mt19937 random(1);
  const Dataset numbers = Dataset::Range(graph, 0, 40);
  const Tensors shuffled = numbers.Shuffle(15).Prefetch().Next();
  const Printed in_order = Drain(numbers.Next());
  EXPECT_THAT(InRelays(shuffled, random), ::testing::UnorderedElementsAreArray(in_order));
}

TEST_F(Positions, AreRefusedForOtherDataUnlessRewound) {
  const Output stop = Placeholder(graph, DType::kInt64, {});
  const Output range =
      AddOp("RangeDataset", {0, stop, 1}, {{"output_types", std::vector{DType::kInt64}}}).output();
  const Tensors element = Dataset(range, {DType::kInt64}, {PartialShape()}).Next();
  const auto start = [&](int64_t count) {
    Session session = Session::Create(graph.Build().value()).value();
    const std::vector<Operation> initializers = graph.initializers();
    EXPECT_THAT(session.Run({{stop, Tensor::Scalar(count)}}, {},
                            {initializers.begin(), initializers.end()}),
                IsOk());
    return session;
  };
  const Session first = start(3);
  EXPECT_THAT(Drain(PlanOf(first, element), 2), ElementsAre("0", "1"));
  ASSERT_THAT(first.Save(checkpoint, {.steps = 2}), IsOk());

  const Session other = start(4);
  ASSERT_THAT(other.Restore(checkpoint), IsOk());
  EXPECT_THAT(Drain(PlanOf(other, element)), ElementsAre(HasSubstr("--rewind")));
  const Session rewound = start(4);
  ASSERT_THAT(rewound.Restore(checkpoint, {.rewind = true}), IsOk());
  EXPECT_EQ(rewound.restored_steps(), 2);
  EXPECT_THAT(Drain(PlanOf(rewound, element)), ElementsAre("0", "1", "2", "3"));
}

TEST_F(Positions, ThatCannotBeSavedCostNoVariablesAndAreNotTakenForTheStart) {
  const Dataset datasets = Dataset::Range(graph, 0, 9).Map([&](const Tensors& /*number*/) {
    return Tensors{Dataset::Range(graph, 0, 2).handle()};
  });
  const Tensors element = datasets.Shuffle(3, 1).Next();
  std::string warning;
  ASSERT_OK_AND_ASSIGN(
      const Session session,
      Session::Create(graph, {.on_warning = [&](auto text) { warning = std::string(text); }}));
  ASSERT_THAT(PlanOf(session, element).Run(), IsOk());
  ASSERT_THAT(session.Save(checkpoint, {.steps = 1}), IsOk());
  EXPECT_THAT(warning, HasSubstr("lacks the position"));
  EXPECT_THAT(Start().Restore(checkpoint), FailsWith("--rewind"));
  EXPECT_THAT(Start().Restore(checkpoint, {.rewind = true}), IsOk());
}

}  // namespace
}  // namespace sluice::testing
