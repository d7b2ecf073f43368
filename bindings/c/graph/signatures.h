// The signatures of ops and of functions, whose names serve as ops too.
#pragma once

#include <string>
#include <vector>

#include <absl/status/statusor.h>
#include <absl/types/span.h>

#include "core/typed/typed_graph.h"
#include "sluice/graph.h"

namespace sluice::c_api {

// The dtypes of what one call of TF_AddInput or TF_AddInputList has given, or their eager twins.
struct Argument {
  std::vector<DType> dtypes;
  bool is_list = false;
};

// Fails unless `op` names a registered op or one of `functions`. It gives null for a function.
absl::StatusOr<const internal::OpDef*> FindOp(const std::string& op,
                                              const internal::FunctionLibrary& functions);

// Sets the attrs of `node` that follow from its arguments, unless it has them.
absl::Status InferAttrs(absl::Span<const Argument> arguments,
                        const internal::FunctionLibrary& functions, Node& node);

// Binds a node of either kind. One that calls a function gets the ports of that.
absl::StatusOr<internal::TypedNode> Bind(const Node& node,
                                         const internal::FunctionLibrary& functions);

// How many of `ports` belong to the one of `args` with this name.
absl::StatusOr<int> LengthOfArgument(absl::Span<const internal::ArgDef> args,
                                     const internal::Ports& ports, absl::string_view name);

}  // namespace sluice::c_api
