// Ops that declare variables and read them.

#include "ops/state/variable.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include "core/builder/builder_state.h"
#include "core/graph/shard.h"
#include "ops/op_kit.h"
#include "ops/state/registration.h"
#include "sluice/cluster.h"

namespace sluice {
namespace internal {

Output DeclareVariable(const GraphBuilder& graph, absl::string_view op, const Output& initial_value,
                       Attrs annotations) {
  annotations.Set("dtype", initial_value.dtype());
  annotations.Set("shape", initial_value.shape());
  const std::string name(graph.NameOr("Variable"));
  // To TensorFlow, all handles without a shared name are one variable. So it is the node's name.
  if (op == "VarHandleOp") annotations.Set("shared_name", BuilderState::Of(graph).NextName(name));
  const Operation variable = graph.Named(name).AddOp(op, {}, std::move(annotations));
  const auto scope = graph.NameScope(variable.name().substr(variable.name().rfind('/') + 1));
  graph.AddInitializer(Assign(variable.output(), initial_value));
  return variable.output();
}

void RegisterVariableOps(OpRegistry& ops) {
  std::vector<std::string> attrs = {"dtype: type", "shape: shape", "container: string = ''",
                                    "shared_name: string = ''"};
  for (const char* name : {"Variable", "VariableV2"}) {
    ops.Add({.name = name,
             .summary = "A reference to a tensor that lasts from run to run.",
             .outputs = {"ref: Ref(dtype)"},
             .attrs = attrs,
             .shape = DeclaredShape,
             .is_stateful = true},
            {.state = StateRole::kDeclaresReference});
  }
  attrs.insert(attrs.end(), {"debug_name: string = ''", "allowed_devices: list(string) = []"});
  ops.Add({.name = "VarHandleOp",
           .summary = "The handle of a tensor that lasts from run to run.",
           .outputs = {"resource: resource"},
           .attrs = attrs,
           .shape = DeclaredShape,
           .is_stateful = true},
          {.state = StateRole::kDeclaresResource});
  ops.Add({.name = "ReadVariableOp",
           .summary = "A snapshot of a resource variable.",
           .inputs = {"resource: resource"},
           .outputs = {"value: dtype"},
           .attrs = {"dtype: type"},
           .shape = UnchangedShape,
           .gradient = PassThroughGradient,
           .cost = NoCost},
          {.state = StateRole::kReadsWhole});
  ops.Add({.name = "DisableCopyOnRead",
           .summary = "Does nothing: reading a resource variable makes no copy in any case.",
           .inputs = {"resource: resource"},
           .gradient = NoGradient},
          {.state = StateRole::kIgnoresValue});
  ops.Add({.name = "IsVariableInitialized",
           .summary = "Whether a reference variable has a value.",
           .inputs = {"ref: Ref(dtype)"},
           .outputs = {"is_initialized: bool"},
           .attrs = {"dtype: type"},
           .shape = ScalarShape,
           .on_host = {"is_initialized"}},
          {.state = StateRole::kIgnoresValue});
  ops.Add({.name = "VarIsInitializedOp",
           .summary = "Whether a resource variable has a value.",
           .inputs = {"resource: resource"},
           .outputs = {"is_initialized: bool"},
           .shape = ScalarShape,
           .on_host = {"is_initialized"}},
          {.state = StateRole::kIgnoresValue});
}

}  // namespace internal

Output Variable(const GraphBuilder& graph, const Output& initial_value) {
  return internal::DeclareVariable(graph, "VariableV2", initial_value);
}

Output ResourceVariable(const GraphBuilder& graph, const Output& initial_value) {
  return internal::DeclareVariable(graph, "VarHandleOp", initial_value);
}

Table ShardedVariable(const GraphBuilder& graph, const Dims& shape,
                      absl::Span<const std::string> devices,
                      const std::function<Output(const Dims&)>& initial_value) {
  if (shape.empty() || !Shape(shape).is_valid() || devices.empty()) {
    graph.Fail(InvalidArgument("a sharded variable needs a known shape with rows, and a device"));
    return Output();
  }
  const auto scope = graph.NameScope(graph.NameOr("Variable"));
  std::vector<Output> shards;
  Dim first_row = 0;
  for (Dim part = 0, parts = std::ssize(devices); part < parts; ++part) {
    Dims own = shape;
    own[0] = (shape[0] + parts - 1 - part) / parts;
    const auto on_device = graph.DeviceScope(devices[part]);
    const Output initial = initial_value(own);
    if (initial.is_valid() && initial.shape() != PartialShape(own)) {
      graph.Fail(InvalidArgument("the first value of a shard has shape %s, but must have %s",
                                 initial.shape(), PartialShape(own)));
    }
    std::string slice = absl::StrCat(absl::StrJoin(shape, " "), " ", first_row, ",", own[0]);
    for (size_t axis = 1; axis < shape.size(); ++axis) slice += ":-";
    shards.push_back(
        internal::DeclareVariable(graph.Named(absl::StrCat(internal::kShardPrefix, part)),
                                  "VariableV2", initial, {{internal::kSliceAttr, slice}}));
    first_row += own[0];
  }
  return {std::move(shards), Sharding::kDiv};
}

Output ReadVariable(const Output& variable) {
  if (variable.dtype() != DType::kResource) return variable;
  return AddOp("ReadVariableOp", {variable}, {{"dtype", internal::ValueType(variable)}}).output();
}

Operation InitializeVariables(const GraphBuilder& graph) {
  return Group(graph.Named(graph.NameOr("init")), graph.initializers());
}

}  // namespace sluice
