// Ops that call the functions of a graph's library. They have no kernels: before a run they are
// spelled out (core/flow/lower.h), and all but While before gradients are taken too.
#include "ops/flow/loops/while_gradient.h"
#include "ops/flow/registration.h"
#include "ops/op_kit.h"

namespace sluice::internal {
namespace {

void AddCallingOp(OpRegistry& ops, OpSpec spec, std::initializer_list<const char*> names) {
  if (spec.outputs.empty()) {
    spec.inputs.emplace_back("input: Tin");
    spec.outputs = {"output: Tout"};
    spec.attrs.insert(spec.attrs.end(), {"Tin: list(any)", "Tout: list(any)"});
  }
  for (const char* name : names) {
    spec.name = name;
    ops.Add(spec);
  }
}

}  // namespace

void RegisterFunctionalOps(OpRegistry& ops) {
  const std::string hint = "output_shapes: list(shape) = []";
  AddCallingOp(ops,
               {.name = {},
                .summary = "Calls a function.",
                .attrs = {"f: func", "config: string = ''", "config_proto: string = ''",
                          "executor_type: string = ''"}},
               {"PartitionedCall", "StatefulPartitionedCall"});
  AddCallingOp(ops,
               {.name = {},
                .summary = "The gradients of the arguments of a function or an op, given the "
                           "arguments and then the gradients of the results.",
                .attrs = {"f: func"}},
               {"SymbolicGradient"});
  AddCallingOp(ops,
               {.name = {},
                .summary = "Calls one of two functions.",
                .inputs = {"cond: Tcond"},
                .attrs = {"Tcond: type", "then_branch: func", "else_branch: func", hint},
                .on_host = {"cond"}},
               {"If", "StatelessIf"});
  AddCallingOp(ops,
               {.name = {},
                .summary = "Calls the function with that index, or the last if there is none.",
                .inputs = {"branch_index: int32"},
                .attrs = {"branches: list(func) >= 1", hint},
                .on_host = {"branch_index"}},
               {"Case", "StatelessCase"});
  AddCallingOp(
      ops,
      {.name = {},
       .summary = "Calls body on its own results for as long as cond holds of them.",
       .inputs = {"input: T"},
       .outputs = {"output: T"},
       .attrs = {"T: list(any)", "cond: func", "body: func", hint, "parallel_iterations: int = 10"},
       .gradient = WhileGradient},
      {"While", "StatelessWhile"});
}

}  // namespace sluice::internal
