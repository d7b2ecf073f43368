#include "ops/training/trainable.h"

#include <iostream>

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "core/builder/builder_state.h"
#include "core/graph/annotations.h"
#include "core/graph/variable_identity.h"
#include "core/words.h"
#include "ops/flow/loops/raise.h"
#include "ops/op_kit.h"
#include "ops/training/ancestors.h"
#include "ops/training/gradient_path.h"

namespace sluice::internal {
namespace {

// A GraphDef does not say what is trainable, but every batch norm of TensorFlow and Keras gives its
// statistics these names.
bool IsNamedAsMovingStatistic(absl::string_view name) {
  name.remove_prefix(name.rfind('/') + 1);
  return name == "moving_mean" || name == "moving_variance";
}

bool DeclaresTrainable(const std::string& name, const OpTraits& op, const Attrs& attrs) {
  return op.declares_variable() && !attrs.get<bool>(annotation::kIsStatic) &&
         !IsNamedAsMovingStatistic(name);
}

// The variables that a node other than an initialiser or a saver writes to. An op that Sluice lacks
// may write.
absl::flat_hash_set<std::string> UpdatedVariables(const Graph& graph, const OpRegistry& ops) {
  absl::flat_hash_map<std::string, int> writes;
  absl::flat_hash_set<std::string> updated;
  for (const Node& node : graph.nodes()) {
    const OpDef* op = ops.Find(node.op);
    if ((op != nullptr && !op->traits.writes_variables()) || node.name.starts_with("save"))
      continue;
    for (const TensorName& input : node.inputs) {
      const Node* variable = graph.Find(input.node);
      if (variable == nullptr || ++writes[input.node] == 1) continue;
      updated.insert(VariableIdentity(variable->name, variable->attrs));
    }
  }
  return updated;
}

}  // namespace

std::vector<Output> TrainableVariablesBehind(const Output& loss) {
  RaiseLoopsBehind({loss});
  std::vector<Output> variables;
  absl::flat_hash_set<std::string> seen;
  for (const Operation& node : AncestorsOf({loss})) {
    if (DeclaresTrainable(node.name(), TraitsOf(loss.graph().ops(), node.op()), node.attrs()) &&
        seen.insert(VariableIdentity(node.name(), node.attrs())).second) {
      variables.push_back(node.output());
    }
  }
  return variables;
}

void WarnOfUntrainedVariables(const Output& loss, absl::Span<const Output> trained) {
  const GraphBuilder builder = loss.graph();
  if (!builder.status().ok()) return;
  const Graph& graph = BuilderState::Of(builder).graph();
  absl::flat_hash_set<std::string> settled = UpdatedVariables(graph, builder.ops());
  for (const Output& variable : trained) {
    settled.insert(VariableIdentity(variable.operation().name(), variable.operation().attrs()));
  }
  std::vector<std::string> names;
  for (const Node& node : graph.nodes()) {
    if (!DeclaresTrainable(node.name, TraitsOf(builder.ops(), node.op), node.attrs) ||
        !IsFloating(node.attrs.get<DType>("dtype")) ||
        !settled.insert(VariableIdentity(node.name, node.attrs)).second) {
      continue;
    }
    if (FindBarrier(builder.FindOutput(TensorName{node.name}.ToString()), loss).op() !=
        "StopGradient") {
      names.push_back(Quoted(node.name));
    }
  }
  if (names.empty()) return;
  std::cerr << absl::StrFormat(
      "warning: no gradient has a path from the loss %s to %s, which will not be trained: %s. If "
      "that is meant, give Minimize the variables to train.\n",
      Quoted(loss.name()), CountOf(std::ssize(names), "variable"), ListOf(names, "and", 5));
}

}  // namespace sluice::internal
