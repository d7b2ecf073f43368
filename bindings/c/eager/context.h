// Eager execution. Each kind of call becomes one node of a session's graph, whose inputs are fed.
// So it is checked, placed, logged and cached as any other run is.
#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/status/statusor.h>
#include <absl/types/span.h>

#include "bindings/c/graph/signatures.h"
#include "bindings/c/run/runner.h"
#include "core/wire/function.h"
#include "tensorflow/c/eager/c_api.h"

// Safe to use from many threads.
struct TFE_Context {
 public:
  // What an op and its attrs make of some inputs.
  struct Call {
    sluice::internal::TypedNode typed;
    sluice::internal::Request request;
  };

  TFE_Context(sluice::c_api::Runner session, TFE_ContextDevicePlacementPolicy placement)
      : runner(std::move(session)), policy(placement) {}

  // `node` has neither a name nor inputs.
  absl::StatusOr<std::shared_ptr<const Call>> Prepare(
      const sluice::Node& node, absl::Span<const sluice::c_api::Argument> arguments);
  void ForgetCalls();

  // Null for a function.
  absl::StatusOr<const sluice::internal::OpDef*> FindOp(const std::string& name) const;
  absl::Status AddFunction(sluice::proto::FunctionDef def);
  absl::Status RemoveFunction(const std::string& name);
  // Null if there is none.
  std::shared_ptr<const sluice::internal::Function> FindFunction(const std::string& name) const;

  const sluice::c_api::Runner runner;
  const TFE_ContextDevicePlacementPolicy policy;

 private:
  absl::StatusOr<Call> AddToGraph(sluice::Node node,
                                  absl::Span<const sluice::c_api::Argument> arguments);

  mutable std::mutex mutex_;
  sluice::internal::FunctionLibrary functions_;
  absl::flat_hash_map<std::string, std::shared_ptr<const Call>> calls_;
  int64_t num_nodes_ = 0;
};
