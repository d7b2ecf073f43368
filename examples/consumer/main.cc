// Finds, by gradient descent through the custom op, the x whose SoftClip is 0.5.
#include <iostream>

#include <sluice/ops.h>
#include <sluice/session.h>

#include "soft_clip.h"

namespace {

using namespace sluice;  // NOLINT(google-build-using-namespace)

absl::Status Solve() {
  const GraphBuilder graph;
  const Output x = Variable(graph, Zeros(graph, {1}));
  const Output y = graph.AddOp("SoftClip", {x}).output(0);
  const Operation step = Minimize(Square(y - 0.5), Adam{.learning_rate = 0.05});

  SLUICE_ASSIGN_OR_RETURN(const Session session, Session::Create(graph));
  for (int i = 0; i < 300; ++i) SLUICE_RETURN_IF_ERROR(session.Run({}, {}, {step}));
  SLUICE_ASSIGN_OR_RETURN(const std::vector<Tensor> found, session.Run({}, {x}));
  std::cout << "x: " << found[0] << "\n";
  return absl::OkStatus();
}

}  // namespace

int main() {
  soft_clip::Register();
  const absl::Status status = Solve();
  if (!status.ok()) std::cerr << "soft_clip: " << status.message() << "\n";
  return status.ok() ? 0 : 1;
}
