// Runs a SavedModel by its signature, fine-tunes it, saves it, and restores it in a new session.
//
//   embed SAVED_MODEL INPUT.npy LABELS.npy CHECKPOINT
//
// The model has one input and one output, which is trained toward the labels.
#include <iostream>
#include <string>

#include <sluice/graph_io.h>
#include <sluice/npy.h>
#include <sluice/ops.h>
#include <sluice/session.h>

namespace {

using namespace sluice;  // NOLINT(google-build-using-namespace)

constexpr const char* kSignature = "serving_default";
constexpr int kSteps = 100;

absl::Status Predict(const Session& session, const Signature& signature, const Tensor& x,
                     const char* when) {
  SLUICE_ASSIGN_OR_RETURN(const Plan plan,
                          session.Compile({.feeds = {signature.inputs.begin()->first},
                                           .fetches = {signature.outputs.begin()->first},
                                           .signature = kSignature}));
  SLUICE_ASSIGN_OR_RETURN(const std::vector<Tensor> y, plan.Run({x}));
  std::cout << when << ": " << y[0].ToString(/*max_elements=*/8) << "\n";
  return absl::OkStatus();
}

absl::Status FineTune(const Graph& model, const Signature& signature, const Tensor& x,
                      const Tensor& labels, const std::string& checkpoint) {
  const GraphBuilder graph(model);
  const Output input = graph.FindOutput(signature.inputs.begin()->second);
  const Output output = graph.FindOutput(signature.outputs.begin()->second);
  const Output wanted = Placeholder(graph, output.dtype());
  const Output loss = Mean(Square(output - wanted));
  const Operation step = Minimize(loss, Adam{.learning_rate = 0.01});

  SLUICE_ASSIGN_OR_RETURN(const Session session, Session::Create(graph));
  SLUICE_RETURN_IF_ERROR(Predict(session, signature, x, "before"));
  SLUICE_ASSIGN_OR_RETURN(
      const Plan train,
      session.Compile({.feeds = {input, wanted}, .fetches = {loss}, .targets = {step}}));
  for (int i = 0; i < kSteps; ++i) {
    SLUICE_ASSIGN_OR_RETURN(const std::vector<Tensor> fetched, train.Run({x, labels}));
    if (i % 10 == 0) std::cout << "step " << i << ": loss " << fetched[0] << "\n";
  }
  SLUICE_RETURN_IF_ERROR(Predict(session, signature, x, "trained"));
  return session.Save(checkpoint);
}

absl::Status Main(absl::Span<char* const> paths) {
  SLUICE_ASSIGN_OR_RETURN(const Graph model, LoadGraph(paths[0]));
  SLUICE_ASSIGN_OR_RETURN(const Tensor x, LoadNpy(paths[1]));
  SLUICE_ASSIGN_OR_RETURN(const Tensor labels, LoadNpy(paths[2]));
  SLUICE_ASSIGN_OR_RETURN(const Signature signature, model.FindSignature(kSignature));
  if (signature.inputs.size() != 1 || signature.outputs.size() != 1) {
    return InvalidArgument("%s: it must have one input and one output", model.source());
  }
  SLUICE_RETURN_IF_ERROR(FineTune(model, signature, x, labels, paths[3]));

  SLUICE_ASSIGN_OR_RETURN(const Session session, Session::Create(model));
  SLUICE_RETURN_IF_ERROR(session.Restore(paths[3]));
  return Predict(session, signature, x, "restored");
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 5) {
    std::cerr << "usage: embed SAVED_MODEL INPUT.npy LABELS.npy CHECKPOINT\n";
    return 2;
  }
  const absl::Status status = Main({argv + 1, 4});
  if (!status.ok()) std::cerr << "embed: " << status.message() << "\n";
  return status.ok() ? 0 : 1;
}
