// Ops that declare variables and read them.

#include "core/builder/builder_state.h"
#include "ops/op_kit.h"

namespace sluice {
namespace internal {
namespace {

Output Declare(const GraphBuilder& graph, const char* op, const Output& initial_value,
               const std::string& shared_name = "") {
  Attrs attrs = {{"dtype", initial_value.dtype()}, {"shape", initial_value.shape()}};
  if (!shared_name.empty()) attrs.Set("shared_name", shared_name);
  const Operation variable = graph.Named(graph.NameOr("Variable")).AddOp(op, {}, attrs);
  const auto scope = graph.NameScope(variable.name().substr(variable.name().rfind('/') + 1));
  graph.AddInitializer(Assign(variable.output(), initial_value));
  return variable.output();
}

}  // namespace

void RegisterVariableOps(OpRegistry& ops) {
  std::vector<std::string> attrs = {"dtype: type", "shape: shape", "container: string = ''",
                                    "shared_name: string = ''"};
  for (const char* name : {"Variable", "VariableV2"}) {
    ops.Add({
        .name = name,
        .summary = "A reference to a tensor that lasts from run to run.",
        .outputs = {"ref: Ref(dtype)"},
        .attrs = attrs,
        .shape = DeclaredShape,
        .is_stateful = true,
    });
  }
  attrs.insert(attrs.end(), {"debug_name: string = ''", "allowed_devices: list(string) = []"});
  ops.Add({
      .name = "VarHandleOp",
      .summary = "The handle of a tensor that lasts from run to run.",
      .outputs = {"resource: resource"},
      .attrs = attrs,
      .shape = DeclaredShape,
      .is_stateful = true,
  });
  ops.Add({
      .name = "ReadVariableOp",
      .summary = "A snapshot of a resource variable.",
      .inputs = {"resource: resource"},
      .outputs = {"value: dtype"},
      .attrs = {"dtype: type"},
      .shape = UnchangedShape,
      .gradient = PassThroughGradient,
  });
  ops.Add({
      .name = "DisableCopyOnRead",
      .summary = "Does nothing: reading a resource variable makes no copy in any case.",
      .inputs = {"resource: resource"},
      .gradient = NoGradient,
  });
  ops.Add({
      .name = "IsVariableInitialized",
      .summary = "Whether a reference variable has a value.",
      .inputs = {"ref: Ref(dtype)"},
      .outputs = {"is_initialized: bool"},
      .attrs = {"dtype: type"},
      .shape = ScalarShape,
  });
  ops.Add({
      .name = "VarIsInitializedOp",
      .summary = "Whether a resource variable has a value.",
      .inputs = {"resource: resource"},
      .outputs = {"is_initialized: bool"},
      .shape = ScalarShape,
  });
}

}  // namespace internal

Output Variable(const GraphBuilder& graph, const Output& initial_value) {
  return internal::Declare(graph, "VariableV2", initial_value);
}

Output ResourceVariable(const GraphBuilder& graph, const Output& initial_value) {
  // To TensorFlow, all handles without a shared name are one variable. So it is the node's name.
  internal::BuilderState& state = internal::BuilderState::Of(graph);
  const std::string prefix = state.context().prefix;
  std::string name = graph.NameOr("Variable");
  for (int suffix = 1; state.graph().IndexOf(prefix + name); ++suffix) {
    name = absl::StrCat(graph.NameOr("Variable"), "_", suffix);
  }
  return internal::Declare(graph.Named(name), "VarHandleOp", initial_value, prefix + name);
}

Output ReadVariable(const Output& variable) {
  if (variable.dtype() != DType::kResource) return variable;
  return AddOp("ReadVariableOp", {variable}, {{"dtype", internal::ValueType(variable)}}).output();
}

Operation InitializeVariables(const GraphBuilder& graph) {
  return Group(graph.Named(graph.NameOr("init")), graph.initializers());
}

}  // namespace sluice
