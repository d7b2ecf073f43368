// The functions of a graph's library, which calls, conditionals and loops refer to by name.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include <absl/status/statusor.h>

#include "proto/sluice_graph.pb.h"
#include "sluice/graph.h"
#include "sluice/op.h"

namespace sluice::internal {

// A function with its attrs filled in, and with tensors named as they are in a graph.
struct FunctionBody {
  std::vector<std::string> arguments = {};  // Nodes read each as they would a node with one output.
  std::vector<DType> argument_types = {};
  std::vector<Node> nodes = {};
  std::vector<TensorName> results = {};
  std::vector<DType> result_types = {};
  std::vector<std::string> side_effects = {};  // Nodes that run even if no result needs them.
};

// It stays as the file had it until it is called, so one that nothing needs cannot be at fault.
class Function {
 public:
  explicit Function(proto::FunctionDef def, std::string gradient = "")
      : def_(std::move(def)), gradient_(std::move(gradient)) {}
  // `ops` must know each op of the body.
  Function(const std::string& name, const FunctionBody& body, const OpRegistry& ops);

  const proto::FunctionDef& def() const { return def_; }
  // The function that the library gives as this one's gradient, if any. It takes this one's
  // arguments and then the gradients of its results, and gives the gradient of each argument.
  const std::string& gradient() const { return gradient_; }

 private:
  proto::FunctionDef def_;
  std::string gradient_;
};

absl::StatusOr<FunctionBody> Instantiate(const FunctionAttr& function,
                                         const FunctionLibrary& library, const OpRegistry& ops);

// What a node calls whose op is the name of a function: the node's attrs are the function's.
FunctionAttr CalleeOf(const Node& node);

}  // namespace sluice::internal
