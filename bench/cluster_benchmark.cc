// What a cluster holds and moves. Start it by mpirun: `cluster_benchmark table|tensor MEGABYTES`.

#include <sys/resource.h>

#include <chrono>
#include <cstdlib>
#include <iostream>

#include <absl/strings/numbers.h>
#include <absl/strings/str_format.h>

#include "sluice/cluster.h"
#include "sluice/ops.h"
#include "sluice/session.h"

namespace sluice {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int kSteps = 1000;
constexpr const char* kCheckpoint = "build/sharded-table";

double SecondsSince(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

double PeakMegabytes() {
  rusage usage = {};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<double>(usage.ru_maxrss) * 1024 / 1e6;
}

absl::Status TrainAndSave(absl::StatusOr<Session> made, const Operation& step) {
  SLUICE_ASSIGN_OR_RETURN(const Session session, std::move(made));
  for (int i = 0; i < kSteps; ++i) SLUICE_RETURN_IF_ERROR(session.Run({}, {}, {step}));
  return session.Save(kCheckpoint);
}

// Trains, saves, restores and trains a table that is sharded over all tasks.
absl::Status TrainTable(const Cluster& cluster, int64_t megabytes) {
  constexpr Dim kWidth = 128;
  constexpr Dim kBatch = 1024;
  const double before = PeakMegabytes();
  const Dim rows = megabytes * 1'000'000 / (kWidth * Dim{sizeof(float)});
  const GraphBuilder graph;
  const Table table = ShardedVariable(graph, {rows, kWidth}, cluster.tasks(),
                                      [&](const Dims& own) { return RandomUniform(graph, own); });
  const Output ids =
      Cast(RandomUniform(graph, {kBatch}, {.max = static_cast<double>(rows - 1)}), DType::kInt64);
  const Operation step =
      Minimize(Mean(Square(EmbeddingLookup(table, ids))), GradientDescent{.learning_rate = 1});

  const SessionOptions options = {.threads = 1, .cluster = &cluster};
  SLUICE_RETURN_IF_ERROR(TrainAndSave(Session::Create(graph, options), step));
  // Made from a Graph, a session gives the shards no first values, which would double the peak.
  SLUICE_ASSIGN_OR_RETURN(Graph built, graph.Build());
  SLUICE_ASSIGN_OR_RETURN(Session resumed, Session::Create(std::move(built), options));
  SLUICE_RETURN_IF_ERROR(resumed.Restore(kCheckpoint));
  SLUICE_RETURN_IF_ERROR(TrainAndSave(std::move(resumed), step));
  const double grown = PeakMegabytes() - before;
  std::cout << absl::StrFormat("rank %d: peak %.0f MB over its own %.0f, %.0f%% of the table\n",
                               cluster.rank(), grown, before,
                               100 * grown / static_cast<double>(megabytes));
  return absl::OkStatus();
}

// Sends one tensor from the first task to the last, which checks each element.
absl::Status SendTensor(const Cluster& cluster, int64_t megabytes) {
  const GraphBuilder graph;
  const Output size = Placeholder(graph, DType::kInt64, {});
  const auto on_task = [&](const std::string& task, auto add) {
    const auto scope = graph.DeviceScope(task);
    return add();
  };
  const auto count_up = [&] { return Range(graph, 0, size, 1); };
  const Output sent = on_task(cluster.tasks().front(), count_up);
  const Output any_differs = on_task(cluster.tasks().back(), [&] {
    return Max(Cast(Equal(Equal(sent, count_up()), Tensor::Scalar(false)), DType::kInt8));
  });
  SLUICE_ASSIGN_OR_RETURN(const Session session,
                          Session::Create(graph, {.threads = 1, .cluster = &cluster}));
  const Clock::time_point start = Clock::now();
  SLUICE_ASSIGN_OR_RETURN(
      const auto fetched,
      session.Run({{size, Tensor::Scalar(megabytes * 125'000)}}, {any_differs}));
  if (fetched[0].scalar<int8_t>() != 0) return absl::DataLossError("the tensor arrived changed");
  if (cluster.rank() == 0) {
    std::cout << absl::StrFormat("%d MB arrived whole in %.1f s\n", megabytes, SecondsSince(start));
  }
  return absl::OkStatus();
}

absl::Status Run(absl::Span<char* const> arguments) {
  const absl::string_view what = arguments.empty() ? "" : arguments[0];
  int32_t megabytes = 0;
  if (arguments.size() != 2 || (what != "table" && what != "tensor") ||
      !absl::SimpleAtoi(arguments[1], &megabytes)) {
    return InvalidArgument("usage: cluster_benchmark table|tensor MEGABYTES");
  }
  SLUICE_ASSIGN_OR_RETURN(const Cluster cluster, Cluster::Join());
  return what == "table" ? TrainTable(cluster, megabytes) : SendTensor(cluster, megabytes);
}

}  // namespace
}  // namespace sluice

int main(int argc, char** argv) {
  const absl::Status status = sluice::Run(absl::MakeSpan(argv + 1, argv + argc));
  if (status.ok()) return EXIT_SUCCESS;
  std::cerr << status.message() << '\n';
  return EXIT_FAILURE;
}
