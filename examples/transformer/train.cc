#include "transformer/train.h"

#include <algorithm>
#include <cmath>
#include <ostream>
#include <utility>

#include <sluice/file.h>
#include <sluice/graph_io.h>
#include <sluice/ops.h>
#include <sluice/session.h>

#include "transformer/task.h"

namespace transformer {
namespace {

constexpr int64_t kHeldOutBatch = -1;  // Training takes the batches from 0 up.

struct Training {
  explicit Training(const TrainOptions& options) : model(BuildModel(graph, options.model)) {
    const sluice::Output rate =
        CosineDecay(StepCounter(graph.Named("step")), {.peak = options.learning_rate,
                                                       .steps = options.steps,
                                                       .warmup_steps = options.steps / 20});
    steps_taken = ReadVariable(graph.FindOutput("step"));
    step = Group(
        graph.Named("train"),
        {Minimize(model.loss,
                  sluice::Adam{.learning_rate = rate, .beta2 = 0.98, .clip = {.global_norm = 1}})});
    InitializeVariables(graph);
  }

  sluice::GraphBuilder graph;
  Model model;
  sluice::Output steps_taken;
  sluice::Operation step;
};

absl::Status RunSteps(const sluice::Session& session, const Training& training,
                      const TrainOptions& options, std::ostream& out) {
  const Model& model = training.model;
  SLUICE_ASSIGN_OR_RETURN(
      const sluice::Plan step,
      session.Compile({.feeds = {model.source, model.labels, model.lengths, model.dropout},
                       .fetches = {model.loss},
                       .targets = {training.step}}));
  SLUICE_ASSIGN_OR_RETURN(const Batch held_out, MakeBatch(options.held_out, options.time,
                                                          options.model.seed, kHeldOutBatch));
  const auto report = [&](int64_t done) -> absl::Status {
    SLUICE_ASSIGN_OR_RETURN(const auto fetched, session.Run({{model.source, held_out.source},
                                                             {model.labels, held_out.labels},
                                                             {model.lengths, held_out.lengths}},
                                                            {model.loss}));
    const double error = fetched[0].scalar<float>();
    out << absl::StrFormat("step %d: held-out error %.6f, %.4f of the best constant's\n", done,
                           error, error / ErrorOfBestConstant(held_out))
        << std::flush;
    return options.save.empty() ? absl::OkStatus() : session.Save(options.save);
  };

  SLUICE_ASSIGN_OR_RETURN(const auto taken, session.Run({}, {training.steps_taken}));
  auto done = taken[0].scalar<int64_t>();
  const int64_t last = std::min(options.steps, options.stop_at.value_or(options.steps));
  if (done >= last) return report(done);
  while (done < last) {
    SLUICE_ASSIGN_OR_RETURN(const Batch batch,
                            MakeBatch(options.batch, options.time, options.model.seed, done));
    SLUICE_ASSIGN_OR_RETURN(const auto fetched,
                            step.Run({batch.source, batch.labels, batch.lengths,
                                      sluice::Tensor::Scalar(options.dropout)}));
    const auto loss = fetched[0].scalar<float>();
    if (!std::isfinite(loss)) {
      return sluice::InvalidArgument("the loss is %g at step %d. Lower --learning-rate.", loss,
                                     done);
    }
    ++done;
    if (done % options.report_every == 0 || done == last) SLUICE_RETURN_IF_ERROR(report(done));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status Train(const TrainOptions& options, std::ostream& out) {
  const Training training(options);
  SLUICE_ASSIGN_OR_RETURN(const sluice::Graph graph, training.graph.Build());
  if (!options.export_graph.empty()) SLUICE_RETURN_IF_ERROR(SaveGraph(graph, options.export_graph));
  // A folder that is missing should not come to light after the training.
  if (!options.save.empty())
    SLUICE_RETURN_IF_ERROR(sluice::FileWriter::Open(options.save + ".index"));
  SLUICE_ASSIGN_OR_RETURN(const sluice::Session session,
                          sluice::Session::Create(training.graph, options.session));
  if (!options.restore.empty()) SLUICE_RETURN_IF_ERROR(session.Restore(options.restore));
  return RunSteps(session, training, options, out);
}

}  // namespace transformer
