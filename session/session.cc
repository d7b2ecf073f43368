#include "sluice/session.h"

#include "core/guard.h"
#include "session/saving/saver.h"
#include "session/session_state.h"

namespace sluice {
namespace {

using internal::CatchExceptions;

std::vector<std::string> TextsOf(const std::vector<Name>& names) {
  std::vector<std::string> texts;
  texts.reserve(names.size());
  for (const Name& name : names) texts.push_back(name.text);
  return texts;
}

}  // namespace

absl::StatusOr<std::vector<Tensor>> Plan::Run(absl::Span<const Tensor> feeds) const {
  return run_->Run(feeds);
}

DeviceAssignment Plan::placement() const {
  const internal::TypedGraph& graph = run_->placed().graph;
  DeviceAssignment devices;
  for (int id = graph.num_feeds; id < std::ssize(graph.nodes); ++id) {
    const internal::TypedNode& node = graph.nodes[id];
    if (!IsTransfer(node))
      devices.emplace(node.name, run_->device(run_->placed().device_of[id]).ToString());
  }
  return devices;
}

absl::StatusOr<Session> Session::Create(Graph graph, const SessionOptions& options) {
  return CatchExceptions([&]() -> absl::StatusOr<Session> {
    SLUICE_ASSIGN_OR_RETURN(auto state, internal::SessionState::Create(std::move(graph), options));
    return Session(std::move(state));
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
      SLUICE_RETURN_IF_ERROR(session.Run({}, {}, {initializer}));
    }
    return session;
  });
}

absl::StatusOr<Plan> Session::Compile(const RunSpec& spec) const {
  return CatchExceptions([&]() -> absl::StatusOr<Plan> {
    SLUICE_ASSIGN_OR_RETURN(const internal::CompiledRun* const run,
                            state_->Compile({TextsOf(spec.feeds), TextsOf(spec.fetches),
                                             TextsOf(spec.targets), spec.signature}));
    // The session owns the run, so a plan owns a share of the session.
    return Plan({state_, run});
  });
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

void Session::Cancel() const { state_->limits().Cancel(); }

absl::Status Session::Save(const std::filesystem::path& prefix) const {
  return CatchExceptions([&] { return internal::SaveVariables(*state_, prefix); });
}

absl::Status Session::Restore(const std::filesystem::path& checkpoint) const {
  return CatchExceptions([&] { return internal::RestoreVariables(*state_, checkpoint); });
}

}  // namespace sluice
