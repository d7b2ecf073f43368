#include "core/flow/inlined_sizes.h"

#include <algorithm>
#include <vector>

#include "core/flow/expansions.h"
#include "core/wire/function.h"

namespace sluice::internal {
namespace {

constexpr int64_t kVast = int64_t{1} << 40;

std::vector<std::string> CalleesOf(const proto::NodeDef& node, const OpRegistry& ops) {
  if (ops.Find(node.op()) == nullptr) return {node.op()};
  std::vector<std::string> callees;
  if (FindExpansion(node.op()) == nullptr) return callees;
  for (const auto& [name, attr] : node.attr()) {
    if (attr.has_func()) callees.push_back(attr.func().name());
    for (const auto& function : attr.list().func()) callees.push_back(function.name());
  }
  return callees;
}

}  // namespace

int64_t InlinedSizes::Of(const Node& node) {
  int64_t size = 0;
  const auto add = [&](const FunctionAttr& function) {
    size = std::min(size + OfFunction(function.name, 0), kVast);
  };
  for (const auto& [name, attr] : node.attrs) {
    if (const auto* one = attr.get_if<FunctionAttr>()) add(*one);
    if (const auto* list = attr.get_if<std::vector<FunctionAttr>>())
      std::ranges::for_each(*list, add);
  }
  return size;
}

// NOLINTNEXTLINE(misc-no-recursion): the depth is limited.
int64_t InlinedSizes::OfFunction(const std::string& name, int depth) {
  const auto function = library_.find(name);
  if (function == library_.end() || depth >= kMaxCallDepth) return 0;
  // It stays vast while it is being counted, which is what a call back to it finds.
  if (const auto [known, is_new] = sizes_.try_emplace(name, kVast); !is_new) return known->second;
  int64_t size = function->second->def().node_def_size();
  for (const proto::NodeDef& node : function->second->def().node_def()) {
    for (const std::string& callee : CalleesOf(node, ops_)) {
      size = std::min(size + OfFunction(callee, depth + 1), kVast);
    }
  }
  return sizes_[name] = size;
}

}  // namespace sluice::internal
