#include "session/compiled_run.h"

#include <algorithm>
#include <utility>

#include "core/guard.h"
#include "core/tensor/memory_budget.h"
#include "session/passes/passes.h"
#include "session/session_state.h"

namespace sluice::internal {
namespace {

// Feeds of any further shapes get a program that suits all.
constexpr size_t kMostSpecializations = 8;
// A plan that is run between the steps of a training should not be compiled anew each time.
constexpr int kQuietRunsBeforeFolding = 16;

// An Assign may be allowed to give a variable another shape than it was declared with.
void ForgetShapesOfReferences(const Graph& whole, TypedGraph& graph) {
  const auto reshapes = [](const Node& node) {
    return node.op == "Assign" && !node.attrs.get<bool>("validate_shape", true);
  };
  if (std::ranges::none_of(whole.nodes(), reshapes)) return;
  for (TypedNode& node : graph.nodes) {
    if (VariableState::KindDeclaredBy(node.op->name) == VariableState::Kind::kReference ||
        FlowRoleOf(node.op->name) == FlowRole::kRecv)
      node.outputs[0] = {};
  }
}

}  // namespace

absl::StatusOr<std::unique_ptr<CompiledRun>> CompiledRun::Create(SessionState& session,
                                                                 PartitionedGraph placed,
                                                                 int64_t number) {
  ForgetShapesOfReferences(session.graph(), placed.graph);
  {
    const ScopedMemoryLimit of_kernels(session.options().memory_limit);
    SLUICE_RETURN_IF_ERROR(session.kernel_maker().Complete(placed.graph, placed.kernels));
  }
  std::unique_ptr<CompiledRun> run(new CompiledRun(session, std::move(placed), number));
  if (session.options().optimize) {
    run->read_only_ = FindReadOnlyVariables(run->placed_.graph, session.variables());
  } else {
    SLUICE_ASSIGN_OR_RETURN(run->unoptimized_, run->Assemble(run->placed_, nullptr));
  }
  return run;
}

CompiledRun::CompiledRun(SessionState& session, PartitionedGraph placed, int64_t number)
    : session_(session), placed_(std::move(placed)), number_(number) {}

absl::StatusOr<std::vector<Tensor>> CompiledRun::Run(absl::Span<const Tensor> feeds,
                                                     TracedRun* traced) const {
  const RunLimits limits(session_.limits());
  const RunLimits::Scope scope(&limits);
  const Membership* const membership = session_.membership();
  if (membership == nullptr) return RunHere(feeds, traced, nullptr);
  return CatchExceptions([&]() -> absl::StatusOr<std::vector<Tensor>> {
    RunLink link = membership->Begin(number_, num_runs_++);
    absl::StatusOr<std::vector<Tensor>> fetches = RunHere(feeds, traced, &link);
    SLUICE_RETURN_IF_ERROR(std::move(link).Finish(AsReport(fetches.status())));
    return fetches;
  });
}

absl::StatusOr<std::vector<Tensor>> CompiledRun::RunHere(absl::Span<const Tensor> feeds,
                                                         TracedRun* traced, Link* link) const {
  return WithContext(
      session_.graph().source(), CatchExceptions([&]() -> absl::StatusOr<std::vector<Tensor>> {
        SLUICE_ASSIGN_OR_RETURN(const std::shared_ptr<const Program> program, ProgramFor(feeds));
        if (traced != nullptr) traced->program = program;
        return program->executor.Run(feeds, traced != nullptr ? &traced->trace : nullptr, link);
      }));
}

const DeviceName& CompiledRun::device(int number) const { return session_.devices()[number].name; }

absl::StatusOr<std::shared_ptr<const Program>> CompiledRun::ProgramFor(
    absl::Span<const Tensor> feeds) const {
  if (unoptimized_ != nullptr) return unoptimized_;
  const std::scoped_lock lock(mutex_);
  Family& family = CurrentFamily();
  for (const auto& [shapes, program] : family.by_feed_shapes) {
    if (std::ranges::equal(shapes, feeds, {}, {}, &Tensor::shape)) return program;
  }
  SLUICE_RETURN_IF_ERROR(CheckFeeds(placed_.graph, feeds));
  const bool has_room = family.by_feed_shapes.size() < kMostSpecializations;
  if (!has_room && family.general != nullptr) return family.general;

  GraphEditor editor = Edit(family.simplified);
  std::vector<Shape> shapes;
  for (int id = 0; has_room && id < std::ssize(feeds); ++id) {
    shapes.push_back(feeds[id].shape());
    if (feeds[id].dtype() != DType::kResource) editor[id].outputs[0].shape = shapes.back();
  }
  Specialize(editor);
  SLUICE_ASSIGN_OR_RETURN(std::shared_ptr<const Program> program,
                          Assemble(std::move(editor).Finish(), &family.kernels));
  if (!has_room) return family.general = std::move(program);
  family.by_feed_shapes.emplace_back(std::move(shapes), program);
  return program;
}

CompiledRun::Family& CompiledRun::CurrentFamily() const {
  uint64_t changes = 0;
  for (const auto& [name, variable] : read_only_) changes += variable->num_changes();
  if (std::exchange(last_changes_, changes).value_or(changes) != changes) {
    with_constants_.reset();
    runs_until_folding_ = kQuietRunsBeforeFolding;
  }
  const bool folds = runs_until_folding_ == 0;
  if (!folds) --runs_until_folding_;
  std::optional<Family>& family = folds ? with_constants_ : with_variables_;
  if (family) return *family;
  GraphEditor editor = Edit(placed_);
  if (folds && !read_only_.empty()) FoldVariables(editor, read_only_);
  Simplify(editor);
  return family.emplace(Family{.simplified = std::move(editor).Finish()});
}

GraphEditor CompiledRun::Edit(PartitionedGraph graph) const {
  return {std::move(graph), session_.kernel_maker(), session_.ops(), session_.pool()};
}

absl::StatusOr<std::shared_ptr<const Program>> CompiledRun::Assemble(
    PartitionedGraph graph, PreparedKernels* prepared) const {
  SLUICE_RETURN_IF_ERROR(session_.kernel_maker().Complete(graph.graph, graph.kernels, prepared));
  return std::shared_ptr<const Program>(new Program{
      std::move(graph.device_of),
      Executor(ExecutionPlan(std::move(graph.graph), std::move(graph.kernels)), session_.pool())});
}

}  // namespace sluice::internal
