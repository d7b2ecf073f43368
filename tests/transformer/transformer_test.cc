#include <sstream>

#include "sluice/inspect.h"
#include "tests/test_kit.h"
#include "transformer/task.h"
#include "transformer/train.h"

namespace sluice::testing {
namespace {

using transformer::Batch;
using transformer::MakeBatch;

transformer::TrainOptions Tiny() {
  transformer::TrainOptions options;
  options.model.width = 4;
  options.batch = options.held_out = 2;
  options.time = 3;
  options.dropout = 0;
  options.steps = 2;
  return options;
}

std::string Trained(const transformer::TrainOptions& options) {
  std::ostringstream results;
  EXPECT_THAT(Train(options, results), IsOk());
  return results.str();
}

TEST(LookupTask, LabelsEachStepWithTheValueOfTheKeyThatItAsksFor) {
  const Batch batch = MakeBatch(1, 6, 1, 0).value();
  const auto source = batch.source.values<float>();
  const int length = batch.lengths.scalar<int32_t>();
  for (int step = 0; step < length; ++step) {
    std::vector<absl::Span<const float>> found;
    for (int other = 0; other < length; ++other) {
      if (source.subspan(other * 6, 2) != source.subspan(step * 6 + 2, 2)) continue;
      found.push_back(source.subspan(other * 6 + 4, 2));
    }
    EXPECT_THAT(found, ElementsAre(batch.labels.values<float>().subspan(step * 2, 2)));
  }
}

TEST(LookupTask, TheBestConstantLeavesTheVarianceOfTheRealSteps) {
  EXPECT_EQ(transformer::ErrorOfBestConstant({.source = {},
                                              .labels = Floats({1, 3, 2}, {1, 5, 3, 5, 0, 0}),
                                              .lengths = IntVector({2})}),
            0.5);
}

TEST(Transformer, SeesNeitherLaterLabelsNorPadding) {
  const GraphBuilder graph;
  const transformer::Model model = BuildModel(graph, Tiny().model);
  const Output first_two = Slice(model.predictions, {0, 0, 0}, {1, 2, 2});
  ASSERT_OK_AND_ASSIGN(const Session session, Session::Create(graph));
  const Tensor source = Random<float>({1, 3, 6});
  const Tensor labels = Random<float>({1, 3, 2});
  const auto predict = [&](const Tensor& from, const Tensor& given) {
    return session
        .Run({{model.source, from}, {model.labels, given}, {model.lengths, IntVector({2})}},
             {first_two})
        .value()[0];
  };
  const auto changed = [](Tensor tensor, int step) {
    tensor.mutable_values<float>()[step * tensor.dim(2)] += 1;
    return tensor;
  };
  const Tensor usual = predict(source, labels);
  EXPECT_THAT(predict(changed(source, 2), changed(labels, 1)), TensorEq(usual));
  EXPECT_THAT(predict(changed(source, 1), labels), Not(TensorEq(usual)));
  EXPECT_THAT(predict(source, changed(labels, 0)), Not(TensorEq(usual)));
}

TEST(Transformer, GoesOnFromACheckpointAsIfItHadNotStopped) {
  const ScratchFolder folder;
  transformer::TrainOptions options = Tiny();
  options.report_every = 1;
  const std::string unbroken = Trained(options);
  options.stop_at = 1;
  options.save = folder.path() / "ckpt";
  options.export_graph = folder.path() / "graph.pb";
  const std::string first = Trained(options);
  options.stop_at = std::nullopt;
  options.restore = options.save;
  EXPECT_EQ(first + Trained(options), unbroken);

  ASSERT_OK_AND_ASSIGN(const Inspection exported,
                       Inspection::Load(options.export_graph, {.losses = {"loss"}}));
  EXPECT_THAT(exported.PrintLint({}), ::testing::EndsWith(": no faults found\n"));
}

}  // namespace
}  // namespace sluice::testing
