// Trains a transformer to look things up in a sequence. See docs/layers.md.

#include <exception>
#include <iostream>
#include <limits>

#include <CLI/CLI.hpp>

#include "transformer/train.h"

namespace transformer {
namespace {

constexpr int kBadInput = 1;
constexpr int kBadUsage = 2;

template <typename Number>
void AddNumber(CLI::App& app, const char* flag, Number& value, double least, double most,
               const char* description) {
  app.add_option(flag, value, description)->check(CLI::Range(least, most).description(""));
}

void AddFlags(CLI::App& app, TrainOptions& options) {
  constexpr double kMost = std::numeric_limits<int>::max();
  app.option_defaults()->always_capture_default();
  AddNumber(app, "--width", options.model.width, 1, 65'536, "Features within the model");
  AddNumber(app, "--heads", options.model.heads, 1, 65'536, "Heads of attention");
  AddNumber(app, "--layers", options.model.layers, 1, 1'000, "In the encoder, and in the decoder");
  AddNumber(app, "--batch", options.batch, 1, kMost, "Sequences in a step");
  AddNumber(app, "--time", options.time, 1, kMost, "The longest sequence");
  AddNumber(app, "--dropout", options.dropout, 0, 0.99, "The share that training drops");
  AddNumber(app, "--learning-rate", options.learning_rate, 0, kMost, "Adam's, at its peak");
  AddNumber(app, "--steps", options.steps, 1, kMost, "The length of the schedule");
  AddNumber(app, "--stop-at", options.stop_at, 0, kMost, "Stop at this step of it");
  AddNumber(app, "--report-every", options.report_every, 1, kMost, "Steps between evaluations");
  AddNumber(app, "--held-out", options.held_out, 1, kMost, "Sequences to evaluate on");
  AddNumber(app, "--seed", options.model.seed, 1, kMost, "Of the weights, the data and dropout");
  AddNumber(app, "--threads", options.session.threads, 0, kMost, "0 is one for each core");
  app.add_option("--devices", "Such as cpu:1,gpu:1")->check([&](const std::string& list) {
    return std::string(sluice::ParseDeviceCounts(list, options.session).message());
  });
  app.add_flag("--log-placement", options.session.log_placement, "Print each node's device");
  app.add_option("--restore", options.restore, "Go on from this checkpoint");
  app.add_option("--save", options.save, "Write this checkpoint after each evaluation");
  app.add_option("--export", options.export_graph, "Write the training graph as a GraphDef");
}

int Fail(absl::string_view message) {
  std::cerr << "transformer: " << message << "\n";
  return kBadInput;
}

int Main(int argc, char** argv) {
  CLI::App app("Trains a transformer to look things up in a sequence.", "transformer");
  TrainOptions options;
  AddFlags(app, options);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kBadUsage;
  }
  const absl::Status status = Train(options, std::cout);
  return status.ok() ? 0 : Fail(status.message());
}

}  // namespace
}  // namespace transformer

int main(int argc, char** argv) {
  try {
    return transformer::Main(argc, argv);
  } catch (const std::exception& error) {
    return transformer::Fail(error.what());
  }
}
