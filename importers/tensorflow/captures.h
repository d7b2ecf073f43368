// A saved gradient function may read tensors of the forward pass. The file names each where it was
// computed, which may be several calls, branches or loops outside the node that has the gradient.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "core/wire/function.h"
#include "proto/sluice_model.pb.h"

namespace sluice::internal {

class CaptureTracer {
 public:
  explicit CaptureTracer(const proto::GraphDef& graph);

  // The captured tensor as `function` has it: its own, or the argument that all callers pass it in.
  std::optional<TensorName> Find(const proto::CapturedTensor& captured,
                                 const std::string& function) {
    return Find(captured, function, 0);
  }

 private:
  struct Call {
    std::string caller;  // Empty for the graph itself.
    int node;            // Its position in the caller.
    bool repeats;
  };

  std::optional<TensorName> Find(const proto::CapturedTensor& captured, const std::string& function,
                                 int depth);
  // Whether `call` passes the captured tensor as the argument that is `from_end` before the last.
  bool Passes(const Call& call, const proto::CapturedTensor& captured, int from_end, int depth);
  const FunctionBody& BodyOf(const std::string& function);

  absl::flat_hash_map<std::string, const proto::FunctionDef*> definitions_;
  absl::flat_hash_map<std::string, std::vector<Call>> calls_;  // By callee.
  std::map<std::string, FunctionBody> bodies_;
  std::map<std::pair<const proto::CapturedTensor*, std::string>, std::optional<TensorName>> found_;
};

}  // namespace sluice::internal
