#include "importers/tensorflow/captures.h"

#include <algorithm>
#include <memory>

#include "core/flow/expansions.h"
#include "core/flow/inlined_sizes.h"

namespace sluice::internal {

CaptureTracer::CaptureTracer(const proto::GraphDef& graph) {
  const auto note_calls = [&](const std::string& caller, const auto& nodes) {
    for (int i = 0; i < nodes.size(); ++i) {
      const Expansion* expansion = FindExpansion(nodes[i].op());
      const Call call = {caller, i, expansion != nullptr && expansion->is_loop};
      if (definitions_.contains(nodes[i].op())) calls_[nodes[i].op()].push_back(call);
      if (expansion == nullptr) continue;
      for (const auto& [name, attr] : nodes[i].attr()) {
        if (attr.has_func()) calls_[attr.func().name()].push_back(call);
        for (const auto& branch : attr.list().func()) calls_[branch.name()].push_back(call);
      }
    }
  };
  for (const proto::FunctionDef& function : graph.library().function()) {
    definitions_.emplace(function.signature().name(), &function);
  }
  note_calls("", graph.node());
  for (const auto& [name, function] : definitions_) note_calls(name, function->node_def());
}

// NOLINTNEXTLINE(misc-no-recursion): the depth is limited.
std::optional<TensorName> CaptureTracer::Find(const proto::CapturedTensor& captured,
                                              const std::string& function, int depth) {
  if (function == captured.concrete_function()) return TensorName::Parse(captured.name());
  const auto calls = calls_.find(function);
  if (calls == calls_.end() || depth >= kMaxCallDepth) return std::nullopt;
  const auto [known, is_new] = found_.try_emplace({&captured, function});
  if (!is_new) return known->second;

  // If and Case have an input before the arguments, so those are counted from the end.
  const std::vector<std::string>& arguments = BodyOf(function).arguments;
  for (int from_end = 0; from_end < std::ssize(arguments); ++from_end) {
    bool is_always_passed = true;
    for (const Call& call : calls->second) {
      is_always_passed = is_always_passed && Passes(call, captured, from_end, depth);
    }
    if (is_always_passed) return known->second = TensorName{arguments.rbegin()[from_end]};
  }
  return std::nullopt;
}

// NOLINTNEXTLINE(misc-no-recursion): the depth is limited.
bool CaptureTracer::Passes(const Call& call, const proto::CapturedTensor& captured, int from_end,
                           int depth) {
  const std::vector<Node>& nodes = BodyOf(call.caller).nodes;
  if (call.node >= std::ssize(nodes)) return false;
  const Node& node = nodes[call.node];
  if (from_end >= std::ssize(node.inputs) ||
      node.inputs.rbegin()[from_end] != Find(captured, call.caller, depth + 1)) {
    return false;
  }
  if (!call.repeats) return true;
  // It must be the same tensor in each iteration.
  const FunctionBody& body = BodyOf(node.attrs.get<FunctionAttr>("body").name);
  return from_end < std::min(std::ssize(body.results), std::ssize(body.arguments)) &&
         body.results.rbegin()[from_end] == TensorName{body.arguments.rbegin()[from_end]};
}

// Empty if the function is missing or at fault.
const FunctionBody& CaptureTracer::BodyOf(const std::string& function) {
  const auto [body, is_new] = bodies_.try_emplace(function);
  const auto definition = definitions_.find(function);
  if (is_new && definition != definitions_.end()) {
    const FunctionLibrary alone = {{function, std::make_shared<Function>(*definition->second)}};
    body->second = Instantiate({function}, alone, GlobalOps()).value_or(FunctionBody());
  }
  return body->second;
}

}  // namespace sluice::internal
