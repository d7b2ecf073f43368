// Dead tensors, and the steps that start and end the iterations of a loop.
#include <algorithm>
#include <utility>

#include "core/runtime/workspace.h"
#include "core/words.h"

namespace sluice::internal {

// Returns whether the step is dead, and then passes that on.
bool Workspace::SkipIfDead(int id, Worker& worker) {
  std::atomic<bool>& has_dead_control_input = steps_[id].has_dead_control_input;
  const bool was_cut_off = has_dead_control_input.load(std::memory_order_relaxed);
  has_dead_control_input.store(false, std::memory_order_relaxed);
  const absl::Span<Tensor> inputs = InputsOf(id);
  const FlowRole role = plan_.steps[id].role;
  const bool is_live = role == FlowRole::kMerge
                           ? std::ranges::any_of(inputs, &Tensor::has_value)
                           : !was_cut_off && std::ranges::all_of(inputs, &Tensor::has_value);
  // What another task sends tells whether it is dead.
  if (is_live || role == FlowRole::kTrigger || role == FlowRole::kRemoteRecv) return false;
  if (role == FlowRole::kRemoteSend) {
    FailUnlessOk(link_->Send(*RouteOf(plan_.graph.nodes[id]), Tensor()));
  }
  ResetInputs(plan_.steps[id]);
  Publish(id, worker, /*is_dead=*/true);
  return true;
}

void Workspace::TakeLoopStep(int id, Worker& worker) {
  const int number = plan_.loop_of(id);
  const Loop& loop = plan_.loops[number];
  if (id == loop.start ? MustEnter(loop) : KeepResults(number)) {
    StartIteration(loop, worker);
  } else {
    EndLoop(number, worker);
  }
}

// A loop's last iteration is dead. If that went through the loops within it, time would grow with
// the square of their depth.
bool Workspace::MustEnter(const Loop& loop) {
  return loop.acts_when_dead || std::ranges::any_of(InputsOf(loop.start), &Tensor::has_value);
}

// What does not come in this iteration is dead: what was carried over, in the first one, and
// what entered, in the others.
void Workspace::StartIteration(const Loop& loop, Worker& worker) {
  const absl::Span<Tensor> entered = InputsOf(loop.start);
  for (size_t i = 0; i < entered.size(); ++i) {
    worker.outputs[i] = loop.is_constant[i] ? entered[i] : std::exchange(entered[i], {});
  }
  const absl::Span<Tensor> carried = InputsOf(loop.end).first(loop.num_carried);
  for (size_t i = 0; i < carried.size(); ++i) {
    worker.outputs[entered.size() + i] = std::exchange(carried[i], {});
  }
  Publish(loop.start, worker);
}

// Returns whether the iteration that has ended has left anything for another.
bool Workspace::KeepResults(int loop) {
  const absl::Span<Tensor> inputs = InputsOf(plan_.loops[loop].end);
  const int num_carried = plan_.loops[loop].num_carried;
  std::vector<Tensor>& results = loop_results_[loop];
  results.resize(inputs.size() - num_carried);
  for (size_t i = 0; i < results.size(); ++i) {
    Tensor& exit = inputs[num_carried + i];
    if (exit.has_value()) results[i] = std::exchange(exit, {});
  }
  return std::ranges::any_of(inputs.first(num_carried), &Tensor::has_value);
}

void Workspace::EndLoop(int loop, Worker& worker) {
  std::ranges::fill(InputsOf(plan_.loops[loop].start), Tensor());
  std::ranges::move(loop_results_[loop], worker.outputs.begin());
  loop_results_[loop].clear();
  Publish(plan_.loops[loop].end, worker);
}

absl::Status Workspace::CheckLoopsHaveRun() const {
  for (const Loop& loop : plan_.loops) {
    if (steps_[loop.start].pending == plan_.steps[loop.start].num_dependencies) continue;
    return InvalidArgument("loop %s cannot start, since it waits for a result of its own",
                           Quoted(loop.name));
  }
  return absl::OkStatus();
}

}  // namespace sluice::internal
