#include "sluice/session.h"

#include "core/guard.h"
#include "session/saving/saver.h"
#include "session/session_access.h"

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
  return CatchExceptions([&] { return run_->placement(); }).value_or(DeviceAssignment());
}

absl::StatusOr<Session> internal::SessionAccess::Create(Graph graph, const SessionOptions& options,
                                                        PlacementStrategy strategy) {
  return CatchExceptions([&]() -> absl::StatusOr<Session> {
    SLUICE_ASSIGN_OR_RETURN(std::shared_ptr<Runtime> runtime,
                            Runtime::Create(std::move(graph), options, std::move(strategy)));
    Session session(std::make_shared<SessionState>(std::move(runtime)));
    SLUICE_RETURN_IF_ERROR(StartModel(*session.state_));
    return session;
  });
}

absl::StatusOr<Session> Session::Create(Graph graph, const SessionOptions& options) {
  return internal::SessionAccess::Create(std::move(graph), options, {});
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
    SLUICE_ASSIGN_OR_RETURN(auto run, state_->Compile({TextsOf(spec.feeds), TextsOf(spec.fetches),
                                                       TextsOf(spec.targets), spec.signature}));
    return Plan(std::move(run));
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

void Session::Cancel() const { state_->runtime().limits().Cancel(); }

absl::Status Session::Save(const std::filesystem::path& prefix) const {
  return CatchExceptions([&] { return internal::SaveVariables(*state_, prefix); });
}

absl::Status Session::Restore(const std::filesystem::path& checkpoint,
                              const RestoreOptions& options) const {
  return CatchExceptions([&] { return internal::RestoreVariables(*state_, checkpoint, options); });
}

}  // namespace sluice
