// Runs a SavedModel by its signature, fine-tunes it, and writes it as a new SavedModel.
//
//   embed SAVED_MODEL INPUT.npy LABELS.npy NEW_FOLDER
//
// The model has one input and one output, which is trained toward the labels. If it has a signature
// "train", as one with dropout or batch norm should, the training goes through that.
#include <iostream>
#include <string>

#include <sluice/graph_io.h>
#include <sluice/npy.h>
#include <sluice/ops.h>
#include <sluice/saved_model.h>
#include <sluice/session.h>

namespace {

using namespace sluice;  // NOLINT(google-build-using-namespace)

constexpr const char* kServing = "serving_default";
constexpr int kSteps = 100;

absl::StatusOr<Signature> OneToOne(const Graph& model, const std::string& name) {
  SLUICE_ASSIGN_OR_RETURN(Signature signature, model.FindSignature(name));
  if (signature.inputs.size() == 1 && signature.outputs.size() == 1) return signature;
  return InvalidArgument("%s: %s must have one input and one output", model.source(), name);
}

absl::Status Predict(const std::string& folder, const Tensor& x, const char* when) {
  SLUICE_ASSIGN_OR_RETURN(const Graph model, LoadGraph(folder));
  SLUICE_ASSIGN_OR_RETURN(const Signature signature, OneToOne(model, kServing));
  SLUICE_ASSIGN_OR_RETURN(const Session session, Session::Create(model));
  SLUICE_ASSIGN_OR_RETURN(const Plan plan,
                          session.Compile({.feeds = {signature.inputs.begin()->first},
                                           .fetches = {signature.outputs.begin()->first},
                                           .signature = kServing}));
  SLUICE_ASSIGN_OR_RETURN(const std::vector<Tensor> y, plan.Run({x}));
  std::cout << when << ": " << y[0].ToString(/*max_elements=*/8) << "\n";
  return absl::OkStatus();
}

absl::Status FineTune(const std::string& folder, const Tensor& x, const Tensor& labels,
                      const std::string& new_folder) {
  SLUICE_ASSIGN_OR_RETURN(const Graph model, LoadGraph(folder));
  SLUICE_ASSIGN_OR_RETURN(
      const Signature signature,
      OneToOne(model, model.signatures().contains("train") ? "train" : kServing));
  const GraphBuilder graph(model);
  const Output input = graph.FindOutput(signature.inputs.begin()->second);
  const Output output = graph.FindOutput(signature.outputs.begin()->second);
  const Output wanted = Placeholder(graph, output.dtype());
  const Output loss = Mean(Square(output - wanted));
  const Operation step = Minimize(loss, Adam{.learning_rate = 0.01});

  SLUICE_ASSIGN_OR_RETURN(const Session session, Session::Create(graph));
  SLUICE_ASSIGN_OR_RETURN(
      const Plan train,
      session.Compile({.feeds = {input, wanted}, .fetches = {loss}, .targets = {step}}));
  for (int i = 0; i < kSteps; ++i) {
    SLUICE_ASSIGN_OR_RETURN(const std::vector<Tensor> fetched, train.Run({x, labels}));
    if (i % 10 == 0) std::cout << "step " << i << ": loss " << fetched[0] << "\n";
  }
  return WriteSavedModel(model, session, new_folder);
}

absl::Status Main(absl::Span<char* const> paths) {
  SLUICE_ASSIGN_OR_RETURN(const Tensor x, LoadNpy(paths[1]));
  SLUICE_ASSIGN_OR_RETURN(const Tensor labels, LoadNpy(paths[2]));
  SLUICE_RETURN_IF_ERROR(CheckCanWriteSavedModel(paths[3]));
  SLUICE_RETURN_IF_ERROR(Predict(paths[0], x, "before"));
  SLUICE_RETURN_IF_ERROR(FineTune(paths[0], x, labels, paths[3]));
  return Predict(paths[3], x, "after");
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 5) {
    std::cerr << "usage: embed SAVED_MODEL INPUT.npy LABELS.npy NEW_FOLDER\n";
    return 2;
  }
  const absl::Status status = Main({argv + 1, 4});
  if (!status.ok()) std::cerr << "embed: " << status.message() << "\n";
  return status.ok() ? 0 : 1;
}
