#include "sluice/graph_builder.h"

#include <optional>

#include "core/builder/builder_state.h"
#include "core/graph/annotations.h"
#include "core/words.h"
#include "sluice/builder_errors.h"
#include "sluice/op.h"

namespace sluice {

using internal::BuilderState;

namespace {

// Returns what puts the context back as it is now.
std::function<void()> SaveContext(const std::shared_ptr<BuilderState>& state) {
  return [state, saved = state->context()] { state->context() = saved; };
}

// The id of a node, or -1 after recording the error.
int IdOrFail(const GraphBuilder& graph, const absl::StatusOr<int>& id) {
  graph.Fail(id.status());
  return id.value_or(-1);
}

}  // namespace

GraphBuilder::GraphBuilder(Graph graph, const OpRegistry& ops)
    : state_(std::make_shared<BuilderState>(std::move(graph), ops)) {}

GraphBuilder::GraphBuilder(std::shared_ptr<BuilderState> state) : state_(std::move(state)) {
  if (state_ != nullptr) return;
  static const OpRegistry& no_ops = *new OpRegistry;
  state_ = std::make_shared<BuilderState>(Graph(), no_ops);
  Fail(InvalidArgument("an op was added with no input that belongs to a graph"));
}

GraphBuilder GraphBuilder::Of(absl::Span<const Operand> operands) {
  for (const Operand& operand : operands) {
    const auto* output = std::get_if<Output>(&operand.value_);
    if (output != nullptr && output->operation().state_ != nullptr) return output->graph();
  }
  return Operation().graph();
}

GraphBuilder GraphBuilder::Named(absl::string_view name) const {
  GraphBuilder named = *this;
  named.name_ = std::string(name);
  return named;
}

std::string GraphBuilder::NameOr(absl::string_view otherwise) const {
  return name_.empty() ? std::string(otherwise) : name_;
}

GraphBuilder::Scope GraphBuilder::NameScope(absl::string_view name) const {
  std::function<void()> restore = SaveContext(state_);
  state_->EnterNameScope(name);
  return Scope(std::move(restore));
}

GraphBuilder::Scope GraphBuilder::DeviceScope(absl::string_view device) const {
  std::function<void()> restore = SaveContext(state_);
  state_->context().device = std::string(device);
  return Scope(std::move(restore));
}

GraphBuilder::Scope GraphBuilder::ColocateWith(const Operation& operation) const {
  std::function<void()> restore = SaveContext(state_);
  Fail(state_->IdOf(operation).status());
  // The request is copied, since it must hold in a run that does not need `operation` too.
  state_->context().device = operation.node().requested_device;
  state_->context().colocations = {internal::annotation::kColocationPrefix + operation.name()};
  return Scope(std::move(restore));
}

GraphBuilder::Scope GraphBuilder::ControlDependencies(
    absl::Span<const Operation> operations) const {
  std::function<void()> restore = SaveContext(state_);
  for (const Operation& operation : operations) {
    const int id = IdOrFail(*this, state_->IdOf(operation));
    if (id >= 0) state_->context().control_inputs.push_back(id);
  }
  return Scope(std::move(restore));
}

Operation GraphBuilder::AddOp(absl::string_view op, absl::Span<const Operand> inputs,
                              Attrs attrs) const {
  return {state_, IdOrFail(*this, state_->AddOp(NameOr(op), op, inputs, std::move(attrs)))};
}

Operation GraphBuilder::FindOperation(absl::string_view node_name) const {
  return {state_, IdOrFail(*this, state_->Find(node_name))};
}

Output GraphBuilder::FindOutput(absl::string_view tensor_name) const {
  const TensorName name = TensorName::Parse(tensor_name);
  const Operation operation = FindOperation(name.node);
  if (name.index >= operation.num_outputs()) {
    Fail(NotFound("there is no tensor %s: that node has %s", internal::Quoted(tensor_name),
                  internal::CountOf(operation.num_outputs(), "output")));
  }
  return operation.output(name.index);
}

void GraphBuilder::AddInitializer(const Operation& initializer) const {
  const int id = IdOrFail(*this, state_->IdOf(initializer));
  if (id >= 0) state_->initializers().push_back(id);
}

std::vector<Operation> GraphBuilder::initializers() const {
  std::vector<Operation> operations;
  for (const int id : state_->initializers()) operations.push_back(Operation(state_, id));
  return operations;
}

void GraphBuilder::Fail(const absl::Status& error) const {
  state_->status().Update(WithContext(state_->graph().source(), error));
}

const absl::Status& GraphBuilder::status() const { return state_->status(); }
const OpRegistry& GraphBuilder::ops() const { return state_->ops(); }

absl::StatusOr<Graph> GraphBuilder::Build() const { return state_->Build(); }

absl::Status TakeError(const GraphBuilder& graph) {
  return std::exchange(internal::BuilderState::Of(graph).status(), absl::OkStatus());
}

}  // namespace sluice
