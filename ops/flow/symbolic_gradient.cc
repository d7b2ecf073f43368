// The function that a SymbolicGradient stands for.
#include <absl/cleanup/cleanup.h>

#include "core/flow/expansions.h"
#include "core/wire/graph_def.h"
#include "core/words.h"
#include "ops/flow/function_builder.h"
#include "ops/op_kit.h"
#include "ops/training/backpropagate.h"

namespace sluice::internal {
namespace {

// `f` is a function of the library, or an op.
absl::StatusOr<std::vector<Output>> ApplyFunctionOrOp(const FunctionAttr& f,
                                                      absl::Span<const Output> xs,
                                                      FunctionBuilder& builder) {
  const GraphBuilder& graph = builder.graph();
  if (graph.ops().Find(f.name) == nullptr) {
    SLUICE_ASSIGN_OR_RETURN(const FunctionBody body,
                            Instantiate(f, BuilderState::Of(graph).functions(), graph.ops()));
    return builder.Call(f, xs, body.result_types);
  }
  proto::NameAttrList given;
  given.ParseFromString(f.serialized_attrs);
  proto::NodeDef node;
  node.mutable_attr()->swap(*given.mutable_attr());
  return graph.AddOp(f.name, std::vector<Operand>(xs.begin(), xs.end()), DecodeNode(node).attrs)
      .outputs();
}

}  // namespace

absl::StatusOr<FunctionAttr> DefineSymbolicGradient(const Attrs& attrs, FunctionLibrary& library,
                                                    const OpRegistry& ops) {
  // Each order of derivative multiplies the nodes.
  constexpr int kHighestOrder = 6;
  static constinit thread_local int order = 0;
  const absl::Cleanup leave = [] { --order; };
  if (++order > kHighestOrder) {
    return Unimplemented("gradients lie in gradients more than %d deep", kHighestOrder);
  }
  const auto f = attrs.get<FunctionAttr>("f");
  const auto input_types = attrs.get<std::vector<DType>>("Tin");
  const auto gradient_types = attrs.get<std::vector<DType>>("Tout");
  const auto num_arguments = std::ssize(gradient_types);
  if (num_arguments == 0 || num_arguments >= std::ssize(input_types)) {
    return InvalidArgument("it must take the arguments of %s and the gradients of its results",
                           Quoted(f.name));
  }
  Graph empty;
  GraphAccess::Functions(empty) = library;
  const GraphBuilder outer(std::move(empty), ops);
  FunctionBuilder builder(outer);
  std::vector<Output> inputs;
  inputs.reserve(input_types.size());
  for (const DType dtype : input_types) {
    Attrs of_input = {{"dtype", dtype}};
    if (dtype == DType::kResource && std::ssize(inputs) < num_arguments) {
      of_input.Set("_handle_dtypes", std::vector{gradient_types[inputs.size()]});
    }
    inputs.push_back(builder.AddArgument(std::move(of_input)));
  }
  SLUICE_ASSIGN_OR_RETURN(
      std::vector<Output> ys,
      ApplyFunctionOrOp(f, absl::MakeSpan(inputs).first(num_arguments), builder));
  builder.SpellOutCalls();
  ys = builder.Refreshed(ys);
  inputs = builder.Refreshed(inputs);
  outer.Fail(builder.graph().status());
  SLUICE_RETURN_IF_ERROR(outer.status());
  const absl::Span<const Output> xs = absl::MakeSpan(inputs).first(num_arguments);
  const absl::Span<const Output> seeds = absl::MakeSpan(inputs).subspan(num_arguments);
  if (seeds.size() != ys.size()) {
    return InvalidArgument("%s has %s, but is given %s", Quoted(f.name),
                           CountOf(std::ssize(ys), "result"),
                           CountOf(std::ssize(seeds), "gradient"));
  }

  const auto scope = builder.graph().NameScope("gradients");
  std::vector<Output> dense(xs.size());
  std::ranges::transform(Backpropagate(ys, seeds, xs), xs, dense.begin(), ToDense);
  FunctionAttr gradient = builder.Define(f.name + "_gradient", dense);
  SLUICE_RETURN_IF_ERROR(outer.status());
  library.merge(BuilderState::Of(outer).functions());
  return gradient;
}

}  // namespace sluice::internal
