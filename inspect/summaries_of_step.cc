// Which summaries of a graph can be written as its steps go.
#include "core/guard.h"
#include "core/typed/prune.h"
#include "core/words.h"
#include "session/request.h"
#include "session/session_access.h"
#include "session/session_state.h"
#include "sluice/summary.h"

namespace sluice {
namespace internal {
namespace {

struct Fetchability {
  bool disturbs = false;  // To add it to the step would change what that does or needs.
  bool may_be_dead = false;
};

bool DisturbsAStep(const Node& node, const OpRegistry& ops) {
  const OpDef* const op = ops.Find(node.op);
  if (op == nullptr || node.op == "Placeholder") return true;
  const DataRole role = op->traits.data;
  return op->traits.writes_variables() || role == DataRole::kTakes || role == DataRole::kReads ||
         role == DataRole::kSupplies;
}

// For each node of the graph that `others` need.
absl::StatusOr<std::vector<Fetchability>> FetchabilityBeside(const Request& step,
                                                             absl::Span<const int> others,
                                                             const SessionState& session) {
  const Graph& graph = session.graph();
  const auto [roots, fed] = EndsOf(graph, step);
  SLUICE_ASSIGN_OR_RETURN(const NeededNodes of_step, NeededNodes::Find(graph, roots, fed));
  std::vector<bool> is_in_step(graph.nodes().size());
  for (const int id : of_step.in_order()) is_in_step[id] = true;

  SLUICE_ASSIGN_OR_RETURN(const std::vector<LinkedNode> needed, Prune(graph, others, fed));
  std::vector<Fetchability> all(graph.nodes().size());
  for (const LinkedNode& linked : needed) {
    const Node& node = graph.nodes()[linked.index];
    Fetchability own = {.disturbs = DisturbsAStep(node, session.ops())};
    const auto inherit = [&](int from) {
      own.disturbs |= all[from].disturbs;
      own.may_be_dead |= all[from].may_be_dead;
    };
    for (const Endpoint input : linked.inputs) inherit(input.node);
    std::ranges::for_each(linked.control_inputs, inherit);
    own.disturbs &= !is_in_step[linked.index];
    if (const FlowRole flow = TraitsOf(session.ops(), node.op).flow; flow != FlowRole::kNone) {
      own.may_be_dead = flow != FlowRole::kMerge && flow != FlowRole::kExit;
    }
    all[linked.index] = own;
  }
  return all;
}

absl::StatusOr<std::vector<std::string>> SummariesBeside(const RunSpec& spec,
                                                         SessionState& session) {
  const Graph& graph = session.graph();
  std::vector<int> summaries;
  for (int id = 0; id < std::ssize(graph.nodes()); ++id) {
    if (TraitsOf(session.ops(), graph.nodes()[id].op).data == DataRole::kSummarizes) {
      summaries.push_back(id);
    }
  }
  SLUICE_ASSIGN_OR_RETURN(const Request step, WithoutKeys(graph, RequestOf(spec)));
  SLUICE_ASSIGN_OR_RETURN(const auto all, FetchabilityBeside(step, summaries, session));
  std::vector<std::string> chosen;
  std::vector<std::string> left_out;
  for (const int id : summaries) {
    const std::string& name = graph.nodes()[id].name;
    if (all[id].disturbs || all[id].may_be_dead) {
      left_out.push_back(Quoted(name));
    } else {
      chosen.push_back(name);
    }
  }
  if (!left_out.empty()) {
    session.runtime().Warn(
        "the summaries that need more than the step does, or lie in a branch or a loop, are left "
        "out: " +
        ListOf(left_out));
  }
  return chosen;
}

}  // namespace
}  // namespace internal

absl::StatusOr<std::vector<std::string>> FindSummaries(const Session& session,
                                                       const RunSpec& step) {
  internal::SessionState& state = internal::SessionAccess::StateOf(session);
  return internal::CatchExceptions(
      [&] { return WithContext(state.graph().source(), internal::SummariesBeside(step, state)); });
}

}  // namespace sluice
