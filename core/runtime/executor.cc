#include "core/runtime/executor.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <utility>

#include <absl/container/fixed_array.h>

#include "core/guard.h"
#include "core/runtime/checked_shapes.h"
#include "core/runtime/kernel_call.h"
#include "core/state/variable.h"
#include "core/tensor/remake.h"
#include "core/tensor/tensor_access.h"
#include "core/threads/backoff.h"
#include "core/threads/flush_denormals.h"
#include "core/threads/run_limits.h"
#include "core/words.h"

namespace sluice::internal {
namespace {

using Clock = Trace::Clock;

// Waking a thread and moving the inputs to its cache costs about this much.
constexpr auto kCostlyTime = std::chrono::microseconds(50);
// Until a step has been timed, the size of its inputs stands in.
constexpr int64_t kCostlyInputElements = 1 << 16;
// The first runs are timed, since the very first is slowed by cold memory, and then one in so many.
constexpr int64_t kFirstRunsTimed = 3;
constexpr int64_t kRunsPerTimedRun = 64;
// How often a thread looks at the limits and the network.
constexpr int kStepsPerLook = 16;

absl::Status ReadVariable(Tensor& slot) {
  SLUICE_ASSIGN_OR_RETURN(VariableState* const variable, VariableState::Of(slot));
  SLUICE_ASSIGN_OR_RETURN(slot, variable->Read());
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckFeeds(const TypedGraph& graph, absl::Span<const Tensor> feeds) {
  if (std::ssize(feeds) != graph.num_feeds) {
    return InvalidArgument("the run was given %s, but takes %d", CountOf(std::ssize(feeds), "feed"),
                           graph.num_feeds);
  }
  for (int id = 0; id < graph.num_feeds; ++id) {
    const Tensor& given = feeds[id];
    const DType declared = graph.port({id, 0}).dtype;
    const DType dtype = declared == DType::kInvalid ? given.dtype() : declared;
    const PartialShape& shape = graph.facts({id, 0}).shape;
    const bool fits = dtype == DType::kResource || shape.Admits(given.shape());
    if (!given.has_value() || given.dtype() != dtype || !fits) {
      return InvalidArgument(
          "feed %s: it was given %s, but takes %s%s", Quoted(graph.nodes[id].name),
          given.has_value() ? absl::StrFormat("%s%s", given.dtype(), given.shape()) : "no value",
          dtype, shape);
    }
  }
  return absl::OkStatus();
}

// All that one run changes. A run that succeeds leaves it ready for the next.
class Executor::Workspace {
 public:
  Workspace(const ExecutionPlan& plan, const ThreadPool& pool)
      : plan_(plan),
        pool_(pool),
        slots_(plan.slot_reads_variable.size()),
        steps_(plan.steps.size()),
        loop_results_(plan.loops.size()),
        tasks_(pool) {
    for (size_t id = 0; id < steps_.size(); ++id) {
      steps_[id].pending = plan.steps[id].num_dependencies;
      ResetInputs(plan.steps[id]);
    }
  }

  absl::StatusOr<std::vector<Tensor>> Run(absl::Span<const Tensor> feeds, Trace* trace,
                                          Link* link) {
    const bool is_due = runs_ < kFirstRunsTimed || runs_ % kRunsPerTimedRun == 0;
    is_timed_ = trace != nullptr || (pool_.is_parallel() && is_due);
    trace_ = trace;
    link_ = link;
    limits_ = RunLimits::current();
    has_spawned_.store(false, std::memory_order_relaxed);
    Work([&](Worker& worker) {
      for (int id = 0; id < std::ssize(feeds); ++id) {
        worker.outputs[0] = feeds[id];
        Publish(id, worker);
      }
      for (const int root : plan_.roots) MakeReady(root, worker);
    });
    tasks_.Wait();
    if (link != nullptr) WorkOnArrivals();
    ++runs_;
    if (has_failed_) return error_;
    SLUICE_RETURN_IF_ERROR(CheckLoopsHaveRun());
    return TakeFetches();
  }

 private:
  struct StepState {
    std::atomic<int> pending;
    std::atomic<bool> has_dead_control_input = false;
    bool is_costly = false;
    CheckedShapes shapes;
  };

  // The steps that one thread has made ready and not yet run or given away.
  struct Worker {
    absl::FixedArray<Tensor, 8> outputs;
    absl::InlinedVector<int, 256> cheap = {};
    absl::InlinedVector<int, 8> costly = {};
    int64_t num_steps_taken = 0;
  };

  // Only the caller waits for the network, and only when no step is ready or running.
  void WorkOnArrivals() {
    for (Backoff backoff; !has_failed_ && link_->is_expecting();) {
      const int64_t before = num_arrivals_;
      Work([](Worker& /*worker*/) {});
      tasks_.Wait();
      if (num_arrivals_ == before) {
        backoff.Pause();
      } else {
        backoff = {};
      }
    }
  }

  void Work(absl::FunctionRef<void(Worker&)> start) {
    const FlushDenormals flush;
    const absl::Status status = CatchExceptions([&] {
      Worker worker = {.outputs = absl::FixedArray<Tensor, 8>(plan_.most_outputs)};
      start(worker);
      for (int id = Next(worker); id != ExecutionPlan::kNone; id = Next(worker)) {
        if (plan_.has_dead_tensors && Steer(id, worker)) continue;
        if (const absl::Status failure = Execute(id, worker); !failure.ok()) {
          return WithContext(plan_.graph.nodes[id].Describe(), failure);
        }
        Publish(id, worker);
      }
      return absl::OkStatus();
    });
    FailUnlessOk(status);
  }

  void FailUnlessOk(const absl::Status& status) {
    if (!status.ok() && !has_failed_.exchange(true)) error_ = status;
  }

  absl::Status LookAround(Worker& worker) {
    SLUICE_RETURN_IF_ERROR(RunLimits::Check());
    while (link_ != nullptr) {
      SLUICE_ASSIGN_OR_RETURN(std::optional<Link::Arrival> arrival, link_->Poll());
      if (!arrival) break;
      ++num_arrivals_;
      const bool is_dead = !arrival->value.has_value();
      worker.outputs[0] = std::move(arrival->value);
      Publish(arrival->step, worker, is_dead);
    }
    return absl::OkStatus();
  }

  // Cheap steps go first, since they may make more costly ones ready to share out.
  int Next(Worker& worker) {
    const auto pop = [](auto& stack) {
      const int top = stack.back();
      stack.pop_back();
      return top;
    };
    if (++worker.num_steps_taken % kStepsPerLook == 0 || (link_ != nullptr && worker.cheap.empty()))
      FailUnlessOk(LookAround(worker));
    if (has_failed_.load(std::memory_order_relaxed)) return ExecutionPlan::kNone;
    if (!worker.cheap.empty()) return pop(worker.cheap);
    while (worker.costly.size() > 1) {
      has_spawned_.store(true, std::memory_order_relaxed);
      tasks_.Spawn([this, id = pop(worker.costly)] {
        const RunLimits::Scope scope(limits_);
        Work([id](Worker& other) { other.costly.push_back(id); });
      });
    }
    return worker.costly.empty() ? ExecutionPlan::kNone : pop(worker.costly);
  }

  absl::Span<Tensor> InputsOf(int id) {
    return absl::MakeSpan(slots_.data() + plan_.steps[id].first_slot, plan_.steps[id].num_inputs);
  }

  void ResetInputs(const ExecutionPlan::Step& step) {
    for (int slot = step.first_slot; slot < step.first_slot + step.num_inputs; ++slot) {
      if (const Tensor* constant = plan_.slot_constant[slot]) {
        Remake(slots_[slot], TensorAccess::View(*constant));
      } else {
        Remake(slots_[slot]);
      }
    }
  }

  void MakeReady(int id, Worker& worker) {
    const auto is_large = [](const Tensor& input) { return input.size() >= kCostlyInputElements; };
    const bool is_costly = runs_ == 0 && pool_.is_parallel()
                               ? std::ranges::any_of(InputsOf(id), is_large)
                               : steps_[id].is_costly;
    if (is_costly) {
      worker.costly.push_back(id);
    } else {
      worker.cheap.push_back(id);
    }
  }

  // Takes a step that runs no kernel, since it is dead, belongs to a loop or waits for another
  // task. False for any other.
  bool Steer(int id, Worker& worker) {
    std::atomic<bool>& has_dead_control_input = steps_[id].has_dead_control_input;
    const bool was_cut_off = has_dead_control_input.load(std::memory_order_relaxed);
    has_dead_control_input.store(false, std::memory_order_relaxed);
    if (const int loop = plan_.loop_of(id); loop != ExecutionPlan::kNone) {
      if (id == plan_.loops[loop].start ? MustEnter(plan_.loops[loop]) : KeepResults(loop)) {
        StartIteration(plan_.loops[loop], worker);
      } else {
        EndLoop(loop, worker);
      }
      return true;
    }
    const absl::Span<Tensor> inputs = InputsOf(id);
    const FlowRole role = plan_.steps[id].role;
    if (role == FlowRole::kRecv) {
      link_->Expect(plan_.graph.nodes[id], id);
      return true;
    }
    const bool is_live = role == FlowRole::kMerge
                             ? std::ranges::any_of(inputs, &Tensor::has_value)
                             : !was_cut_off && std::ranges::all_of(inputs, &Tensor::has_value);
    if (is_live || role == FlowRole::kTrigger) return false;
    if (role == FlowRole::kSend) FailUnlessOk(link_->Send(plan_.graph.nodes[id], Tensor()));
    ResetInputs(plan_.steps[id]);
    Publish(id, worker, /*is_dead=*/true);
    return true;
  }

  // A loop's last iteration is dead. If that went through the loops within it, time would grow with
  // the square of their depth.
  bool MustEnter(const ExecutionPlan::Loop& loop) {
    return loop.acts_when_dead || std::ranges::any_of(InputsOf(loop.start), &Tensor::has_value);
  }

  // What does not come in this iteration is dead: what was carried over, in the first one, and
  // what entered, in the others.
  void StartIteration(const ExecutionPlan::Loop& loop, Worker& worker) {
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
  bool KeepResults(int loop) {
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

  void EndLoop(int loop, Worker& worker) {
    std::ranges::fill(InputsOf(plan_.loops[loop].start), Tensor());
    std::ranges::move(loop_results_[loop], worker.outputs.begin());
    loop_results_[loop].clear();
    Publish(plan_.loops[loop].end, worker);
  }

  absl::Status CheckLoopsHaveRun() const {
    for (const ExecutionPlan::Loop& loop : plan_.loops) {
      if (steps_[loop.start].pending == plan_.steps[loop.start].num_dependencies) continue;
      return InvalidArgument("loop %s cannot start, since it waits for a result of its own",
                             Quoted(loop.name));
    }
    return absl::OkStatus();
  }

  absl::Status Execute(int id, Worker& worker) {
    const ExecutionPlan::Step& step = plan_.steps[id];
    KernelCall call = {.node = plan_.graph.nodes[id],
                       .inputs = InputsOf(id),
                       .outputs = absl::MakeSpan(worker.outputs.data(), step.num_outputs),
                       .shapes = steps_[id].shapes,
                       .pool = pool_,
                       .output_ports = absl::MakeSpan(plan_.output_ports.data() + step.first_port,
                                                      step.num_outputs)};
    for (size_t i = 0; step.reads_variables && i < call.inputs.size(); ++i) {
      if (plan_.slot_reads_variable[step.first_slot + i] && call.inputs[i].has_value()) {
        SLUICE_RETURN_IF_ERROR(ReadVariable(call.inputs[i]));
      }
    }
    if (step.role == FlowRole::kSend) {
      Tensor value = call.inputs.empty() ? Tensor::Scalar(true) : std::move(call.inputs[0]);
      ResetInputs(step);
      return link_->Send(call.node, std::move(value));
    }
    if (step.role != FlowRole::kMerge) {
      SLUICE_RETURN_IF_ERROR(steps_[id].shapes.Check(call.node, call.inputs));
    }

    const Clock::time_point start = is_timed_ ? Clock::now() : Clock::time_point();
    KernelContext context(call);
    SLUICE_RETURN_IF_ERROR(CatchExceptions([&] { return step.kernel->Compute(context); }));
    if (is_timed_) RecordTime(id, start, call.outputs);

    ResetInputs(step);
    return step.role == FlowRole::kSwitch ? absl::OkStatus() : CheckOutputs(call);
  }

  void RecordTime(int id, Clock::time_point start, absl::Span<const Tensor> outputs) {
    const Clock::time_point end = Clock::now();
    steps_[id].is_costly = pool_.is_parallel() && end - start >= kCostlyTime;
    if (trace_ == nullptr) return;
    Trace::Event event = {id, std::this_thread::get_id(), start, end, {}};
    for (const Tensor& output : outputs) {
      const bool is_handle = output.dtype() == DType::kResource;
      event.output_bytes.push_back(is_handle ? 0 : static_cast<int64_t>(output.byte_size()));
    }
    trace_->Add(std::move(event));
  }

  // Hands the worker's outputs to the consumers of step `id`.
  void Publish(int id, Worker& worker, bool is_dead = false) {
    const absl::Span<const ExecutionPlan::Edge> edges = plan_.edges_from(plan_.steps[id]);
    for (const ExecutionPlan::Edge& edge : edges) {
      if (edge.slot == ExecutionPlan::kNone) {
        if (edge.output == ExecutionPlan::kNone ? is_dead
                                                : !worker.outputs[edge.output].has_value()) {
          steps_[edge.consumer].has_dead_control_input.store(true, std::memory_order_relaxed);
        }
      } else if (edge.is_last_use) {
        Remake(slots_[edge.slot], std::move(worker.outputs[edge.output]));
      } else {
        Remake(slots_[edge.slot], worker.outputs[edge.output]);
      }
    }
    for (int i = 0; i < plan_.steps[id].num_outputs; ++i) Remake(worker.outputs[i]);

    // Values go before counts: once its count is zero, another thread may run the consumer.
    for (const ExecutionPlan::Edge& edge : edges) {
      if (edge.consumer == ExecutionPlan::kNone) continue;
      std::atomic<int>& pending = steps_[edge.consumer].pending;
      // The last input to arrive has the count to itself, and so has a run on one thread. Neither
      // needs the locked instruction.
      const int left = pending.load(std::memory_order_acquire);
      if (left > 1 && !has_spawned_.load(std::memory_order_relaxed)) {
        pending.store(left - 1, std::memory_order_relaxed);
      } else if (left == 1 || pending.fetch_sub(1, std::memory_order_acq_rel) == 1) {
        pending.store(plan_.steps[edge.consumer].num_dependencies, std::memory_order_relaxed);
        MakeReady(edge.consumer, worker);
      }
    }
  }

  absl::StatusOr<std::vector<Tensor>> TakeFetches() {
    std::vector<Tensor> fetches;
    fetches.reserve(plan_.graph.fetches.size());
    for (size_t slot = plan_.first_fetch_slot; slot < slots_.size(); ++slot) {
      Tensor value = std::exchange(slots_[slot], {});
      if (!value.has_value()) {
        const Endpoint fetch = plan_.graph.fetches[fetches.size()];
        return InvalidArgument(
            "%s: its output %d is fetched, but is on a branch that was not taken",
            plan_.graph.nodes[fetch.node].Describe(), fetch.index);
      }
      if (plan_.slot_reads_variable[slot]) SLUICE_RETURN_IF_ERROR(ReadVariable(value));
      SLUICE_ASSIGN_OR_RETURN(fetches.emplace_back(), TensorAccess::Snapshot(std::move(value)));
    }
    return fetches;
  }

  const ExecutionPlan& plan_;
  const ThreadPool& pool_;
  std::vector<Tensor> slots_;
  std::vector<StepState> steps_;
  std::vector<std::vector<Tensor>> loop_results_;  // What has left each loop that is running.
  int64_t runs_ = 0;
  bool is_timed_ = false;
  Trace* trace_ = nullptr;
  Link* link_ = nullptr;
  const RunLimits* limits_ = nullptr;
  std::atomic<int64_t> num_arrivals_ = 0;
  std::atomic<bool> has_spawned_ = false;
  std::atomic<bool> has_failed_ = false;
  absl::Status error_;  // The first, written by whoever sets has_failed_.
  TaskGroup tasks_;
};

Executor::Executor(ExecutionPlan plan, const ThreadPool& pool)
    : plan_(std::move(plan)), pool_(pool) {}

Executor::~Executor() = default;

absl::StatusOr<std::vector<Tensor>> Executor::Run(absl::Span<const Tensor> feeds, Trace* trace,
                                                  Link* link) const {
  SLUICE_RETURN_IF_ERROR(CheckFeeds(plan_.graph, feeds));
  std::unique_ptr<Workspace> workspace = TakeWorkspace();
  absl::StatusOr<std::vector<Tensor>> fetches = workspace->Run(feeds, trace, link);
  // A run that failed leaves counts and slots half way, so its workspace is dropped.
  if (fetches.ok()) {
    const std::scoped_lock lock(mutex_);
    idle_workspaces_.push_back(std::move(workspace));
  }
  return fetches;
}

std::unique_ptr<Executor::Workspace> Executor::TakeWorkspace() const {
  std::unique_lock lock(mutex_);
  if (idle_workspaces_.empty()) {
    lock.unlock();
    return std::make_unique<Workspace>(plan_, pool_);
  }
  std::unique_ptr<Workspace> workspace = std::move(idle_workspaces_.back());
  idle_workspaces_.pop_back();
  return workspace;
}

}  // namespace sluice::internal
