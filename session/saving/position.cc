#include "session/saving/position.h"

#include <farmhash.h>

#include <algorithm>
#include <utility>

#include "core/state/archive.h"
#include "core/words.h"

namespace sluice::internal {
namespace {

// A scalar string: an Archive of a StoredPosition.
constexpr const char* kPositionKey = "_SLUICE_POSITION";
constexpr int64_t kPositionVersion = 1;
constexpr const char* kHowToRewind =
    "To read the data from its start, give --rewind, or RestoreOptions::rewind.";

struct TaskPosition {
  void Keep(Archive& archive) { archive(problem, nodes, states); }

  absl::Status problem;  // Why the state could not be saved.
  std::vector<std::string> nodes;
  std::vector<std::string> states;
};

struct StoredPosition {
  void Keep(Archive& archive) {
    archive.Require(archive.Number(kPositionVersion) == kPositionVersion);
    archive(steps, graph, replicas, tasks);
  }

  int64_t steps = 0;
  uint64_t graph = 0;
  int64_t replicas = 1;
  std::vector<std::string> tasks;  // Each is an Archive of a TaskPosition.
};

// Graphs for training and for evaluating often have the same names for their queues, and differ in
// the names of their files. No node of TensorFlow's starts with "_", but AddAveraging's do.
uint64_t FingerprintOfGraph(const Graph& graph) {
  uint64_t sum = 0;  // The order of the nodes does not matter.
  for (const Node& node : graph.nodes()) {
    if (node.name.starts_with('_')) continue;
    std::string text = node.name + " " + node.op + " " + node.attrs.get<std::string>("filename");
    if (const auto* value = node.attrs.get_if<Tensor>("value")) {
      for (const std::string& element : value->values<std::string>()) text += element;
    }
    sum += util::Fingerprint64(text);
  }
  return sum;
}

bool HasPipeline(const SessionState& session) {
  return std::ranges::any_of(session.graph().nodes(), [&](const Node& node) {
    return TraitsOf(session.ops(), node.op).data == DataRole::kTakes;
  });
}

template <typename T>
std::string ToArchive(T object) {
  Archive archive;
  archive(object);
  return *std::move(archive).Finish();
}

template <typename T>
absl::StatusOr<T> FromArchive(absl::string_view bytes) {
  T object;
  Archive archive(bytes);
  archive(object);
  SLUICE_RETURN_IF_ERROR(std::move(archive).Finish());
  return object;
}

absl::Status AddStatesOfTask(absl::string_view bytes, KernelMaker::States& states) {
  SLUICE_ASSIGN_OR_RETURN(TaskPosition task, FromArchive<TaskPosition>(bytes));
  if (!task.problem.ok()) {
    return FailedPrecondition("it lacks the position in the data: %s. %s", task.problem.message(),
                              kHowToRewind);
  }
  for (size_t i = 0; i < std::min(task.nodes.size(), task.states.size()); ++i) {
    states[task.nodes[i]] = std::move(task.states[i]);
  }
  return absl::OkStatus();
}

}  // namespace

std::string OwnPosition(SessionState& session) {
  TaskPosition own;
  absl::StatusOr<KernelMaker::States> states = session.runtime().kernel_maker().SaveStates();
  if (!states.ok()) {
    // The variables are worth saving without it.
    own.problem = states.status();
    session.runtime().Warn(absl::StrFormat("the checkpoint lacks the position in the data: %s",
                                           own.problem.message()));
    states.emplace();
  }
  for (auto& [node, state] : *states) {
    own.nodes.push_back(node);
    own.states.push_back(std::move(state));
  }
  return ToArchive(std::move(own));
}

TensorToStore PositionToStore(SessionState& session, int64_t steps,
                              std::vector<std::string> parts) {
  return {kPositionKey, Tensor::Scalar(ToArchive(
                            StoredPosition{.steps = steps,
                                           .graph = FingerprintOfGraph(session.graph()),
                                           .replicas = session.runtime().services().replica().count,
                                           .tasks = std::move(parts)}))};
}

absl::StatusOr<SavedPosition> SavedPosition::Read(SessionState& session,
                                                  const Checkpoint& checkpoint, bool rewinds) {
  SavedPosition position;
  position.is_ignored_ = rewinds;
  if (!checkpoint.tensors().contains(kPositionKey)) return position;
  const std::string name = "checkpoint " + checkpoint.prefix().string();
  SLUICE_ASSIGN_OR_RETURN(const Tensor bytes, checkpoint.Read(kPositionKey));
  SLUICE_ASSIGN_OR_RETURN(
      StoredPosition stored,
      WithContext(name, FromArchive<StoredPosition>(bytes.scalar<std::string>())));
  position.steps_ = std::max<int64_t>(stored.steps, 0);
  if (rewinds) return position;
  const Replica replica = session.runtime().services().replica();
  if (stored.graph != FingerprintOfGraph(session.graph())) {
    position.is_ignored_ = true;
    if (HasPipeline(session)) {
      session.runtime().Warn(name + " is of another graph, so the data is read from its start");
    }
    return position;
  }
  if (stored.replicas != replica.count) {
    if (!HasPipeline(session)) return position;
    return FailedPrecondition("%s: it has the position of %s, but the job has %d. %s", name,
                              CountOf(stored.replicas, "replica"), replica.count, kHowToRewind);
  }
  // The tasks of one graph have different nodes, wherever those are placed now.
  for (int task = 0; task < std::ssize(stored.tasks); ++task) {
    if (replica.count > 1 && task != replica.index) continue;
    SLUICE_RETURN_IF_ERROR(
        WithContext(name, AddStatesOfTask(stored.tasks[task], position.states_)));
  }
  return position;
}

absl::Status SavedPosition::Apply(SessionState& session) && {
  session.restored_steps() = steps_;
  return session.runtime().kernel_maker().LoadStates(std::move(states_));
}

}  // namespace sluice::internal
