#include "session/services/subprogram.h"

#include <algorithm>
#include <utility>

#include "core/guard.h"
#include "session/program_cache.h"
#include "session/runtime.h"

namespace sluice::internal {
namespace {

// Random ops without seeds give other numbers each time anyway.
bool DependsOnOrder(const TypedNode& node) {
  const bool is_seeded =
      node.attrs.get<int64_t>("seed") != 0 || node.attrs.get<int64_t>("seed2") != 0;
  return (node.op->is_stateful && is_seeded) || node.op->traits.writes_variables() ||
         node.op->traits.data == DataRole::kTakes;
}

class Subprogram final : public Callable {
 public:
  Subprogram(Runtime& runtime, PartitionedGraph graph, int device,
             std::shared_ptr<const Background> background)
      : runtime_(runtime),
        graph_(std::move(graph)),
        device_(device),
        background_(std::move(background)),
        depends_on_order_(std::ranges::any_of(graph_.graph.nodes, DependsOnOrder)),
        programs_(std::make_shared<ProgramCache>(VariablesByNode(), runtime.options().optimize)) {
    for (const std::shared_ptr<const Kernel>& kernel : graph_.kernels) {
      if (const auto* state = dynamic_cast<const Resumable*>(kernel.get()))
        states_.push_back(state);
    }
  }

  absl::StatusOr<std::vector<Tensor>> Run(absl::Span<const Tensor> arguments) const override {
    if (background_->has_ended()) return absl::CancelledError("its session has ended");
    const Background::Undisturbed undisturbed;
    return CatchExceptions([&]() -> absl::StatusOr<std::vector<Tensor>> {
      SLUICE_ASSIGN_OR_RETURN(const ProgramCache::ProgramPtr program,
                              programs_->Get(arguments, [&](const Assumptions& assumptions) {
                                return Compile(arguments, assumptions);
                              }));
      return program->executor.Run(arguments);
    });
  }

  bool depends_on_order() const override { return depends_on_order_; }

  void Keep(Archive& archive) const override {
    for (const Resumable* state : states_) state->Keep(archive);
  }
  void Rewind() const override {
    for (const Resumable* state : states_) state->Rewind();
  }

 private:
  absl::StatusOr<ProgramCache::ProgramPtr> Compile(absl::Span<const Tensor> arguments,
                                                   const Assumptions& assumptions) const {
    SLUICE_RETURN_IF_ERROR(CheckFeeds(graph_.graph, arguments));
    PartitionedGraph graph = graph_;
    if (runtime_.options().optimize) {
      SLUICE_ASSIGN_OR_RETURN(graph, runtime_.compiler().Optimize(std::move(graph), assumptions));
    }
    return runtime_.compiler().Assemble(std::move(graph), device_);
  }

  Runtime& runtime_;
  const PartitionedGraph graph_;
  const int device_;
  const std::shared_ptr<const Background> background_;
  const bool depends_on_order_;
  const std::shared_ptr<ProgramCache> programs_;
  std::vector<const Resumable*> states_;
};

}  // namespace

absl::StatusOr<CallablePtr> MakeSubprogram(Runtime& runtime, TypedGraph graph, int device,
                                           std::shared_ptr<const Background> background) {
  SLUICE_RETURN_IF_ERROR(runtime.stateful_nodes().CheckAreUsable(graph));
  std::vector<int> device_of(graph.nodes.size(), device);
  PartitionedGraph placed = {std::move(graph), std::move(device_of), {}};
  SLUICE_RETURN_IF_ERROR(runtime.kernel_maker().Complete(placed));
  return std::make_shared<Subprogram>(runtime, std::move(placed), device, std::move(background));
}

}  // namespace sluice::internal
