#include "sluice/session.h"

#include "core/guard.h"
#include "core/typed/prune.h"
#include "session/request.h"
#include "session/saving/saver.h"
#include "session/session_state.h"
#include "storage/checkpoint/parameter_files.h"

namespace sluice {
namespace {

using internal::CatchExceptions;
using internal::Request;

// A name that is not in the graph is left for Compile to report.
absl::StatusOr<RunSpec> AddMissingFeeds(const Graph& graph, const RunSpec& spec) {
  SLUICE_ASSIGN_OR_RETURN(const Request request, WithoutKeys(graph, internal::RequestOf(spec)));
  const auto [roots, fed] = internal::EndsOf(graph, request);
  SLUICE_ASSIGN_OR_RETURN(const auto needed, internal::Prune(graph, roots, fed));
  RunSpec complete = {.feeds = {request.feeds.begin(), request.feeds.end()},
                      .fetches = {request.fetches.begin(), request.fetches.end()},
                      .targets = {request.targets.begin(), request.targets.end()}};
  for (const internal::LinkedNode& linked : needed) {
    const Node& node = graph.nodes()[linked.index];
    if (node.op == "Placeholder") complete.feeds.emplace_back(node.name);
  }
  return complete;
}

}  // namespace

absl::StatusOr<std::vector<Tensor>> Plan::Run(absl::Span<const Tensor> feeds) const {
  return run_->Run(feeds);
}

absl::Span<const TensorSpec> Plan::feeds() const { return run_->feeds(); }

bool Plan::may_change_state() const { return run_->may_change_state(); }

bool Plan::reads_data() const { return run_->reads_data(); }

DeviceAssignment Plan::placement() const {
  return CatchExceptions([&] { return run_->placement(); }).value_or(DeviceAssignment());
}

absl::StatusOr<Session> Session::Create(Graph graph, const SessionOptions& options) {
  return CatchExceptions([&]() -> absl::StatusOr<Session> {
    SLUICE_ASSIGN_OR_RETURN(auto runtime, internal::Runtime::Create(std::move(graph), options));
    Session session(std::make_shared<internal::SessionState>(std::move(runtime)));
    SLUICE_RETURN_IF_ERROR(StartModel(*session.state_));
    return session;
  });
}

absl::StatusOr<Session> Session::Create(const GraphBuilder& graph, const SessionOptions& options) {
  return CatchExceptions([&]() -> absl::StatusOr<Session> {
    SLUICE_ASSIGN_OR_RETURN(Graph built, graph.Build());
    SessionOptions with_ops = options;
    if (with_ops.ops == nullptr) with_ops.ops = &graph.ops();
    SLUICE_ASSIGN_OR_RETURN(Session session, Create(std::move(built), with_ops));
    // One by one, since a variable's first value may depend on an earlier variable.
    for (const Operation& initializer : graph.initializers()) {
      SLUICE_RETURN_IF_ERROR(session.state_->RunOnce(initializer.name()));
    }
    return session;
  });
}

absl::StatusOr<Plan> Session::Compile(const RunSpec& spec) const {
  return CatchExceptions([&]() -> absl::StatusOr<Plan> {
    SLUICE_ASSIGN_OR_RETURN(auto run, state_->Compile(internal::RequestOf(spec)));
    return Plan(std::move(run));
  });
}

absl::StatusOr<RunSpec> Session::WithAllFeeds(const RunSpec& spec) const {
  const Graph& graph = state_->graph();
  return CatchExceptions([&] { return WithContext(graph.source(), AddMissingFeeds(graph, spec)); });
}

absl::StatusOr<std::vector<Tensor>> Session::Run(absl::Span<const std::pair<Name, Tensor>> feeds,
                                                 std::vector<Name> fetches,
                                                 std::vector<Name> targets) const {
  return CatchExceptions([&]() -> absl::StatusOr<std::vector<Tensor>> {
    RunSpec spec = {.fetches = std::move(fetches), .targets = std::move(targets)};
    std::vector<Tensor> values;
    for (const auto& [name, value] : feeds) {
      spec.feeds.push_back(name);
      values.push_back(value);
    }
    SLUICE_ASSIGN_OR_RETURN(const Plan plan, Compile(spec));
    return plan.Run(values);
  });
}

void Session::Cancel() const { state_->runtime().limits().Cancel(); }

absl::Status Session::Agree(const absl::Status& own) const {
  internal::Membership* const membership = state_->membership();
  if (membership == nullptr) return own;
  return CatchExceptions([&] { return membership->Share(internal::AsReport(own)); }).status();
}

absl::StatusOr<std::vector<TensorSpec>> Session::ListVariables() const {
  return CatchExceptions([&]() -> absl::StatusOr<std::vector<TensorSpec>> {
    return internal::ListVariablesOf(*state_);
  });
}

absl::StatusOr<Tensor> Session::ValueOf(const Name& variable) const {
  return CatchExceptions([&] { return internal::ValueOfVariable(*state_, variable.text); });
}

absl::Status Session::Save(const std::filesystem::path& prefix, const SaveOptions& options) const {
  return CatchExceptions([&] { return internal::SaveVariables(*state_, prefix, options); });
}

absl::Status Session::CheckCanSave(const std::filesystem::path& prefix) const {
  return CatchExceptions([&] { return internal::CheckCanSave(state_->graph(), prefix); });
}

absl::Status Session::Restore(const std::filesystem::path& checkpoint,
                              const RestoreOptions& options) const {
  return CatchExceptions([&] { return internal::RestoreVariables(*state_, checkpoint, options); });
}

int64_t Session::restored_steps() const { return state_->restored_steps(); }

}  // namespace sluice
