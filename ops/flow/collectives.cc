// Ops among the replicas of a graph. All are made of Exchange, and so is each one's gradient.

#include <set>

#include "core/builder/builder_state.h"
#include "core/state/variable_store.h"
#include "ops/op_kit.h"
#include "sluice/cluster.h"

namespace sluice {
namespace {

std::vector<Output> Exchange(absl::Span<const Output> for_each_task) {
  const std::vector<Operand> sent(for_each_task.begin(), for_each_task.end());
  return internal::OutputsOf(AddOp("Exchange", sent), static_cast<int>(sent.size()));
}

Output ShapedAs(const Output& flat, const Output& x) { return Reshape(flat, ShapeOf(x)); }

}  // namespace

// Each task sums one part and hands that round, so it sends less than twice the tensor in all.
Output AllReduce(const Cluster& cluster, const Output& x) {
  const auto scope = x.graph().NameScope("all_reduce");
  const Output size = SizeOf(x);
  const Output filler = FloorMod(0 - size, cluster.size());
  const Output padded = Pad(Reshape(x, {-1}), Reshape(Pack({0, filler}), {1, 2}));
  const Output sum = AddN(Exchange(Split(padded, cluster.size(), 0)));
  return ShapedAs(Slice(AllGather(cluster, sum), {0}, ExpandDims(size, 0)), x);
}

Output AllGather(const Cluster& cluster, const Output& x) {
  const auto scope = x.graph().NameScope("all_gather");
  const std::vector<Output> parts = Exchange(std::vector(cluster.size(), x));
  return Concat(std::vector<Operand>(parts.begin(), parts.end()), 0);
}

Output Broadcast(const Cluster& cluster, const Output& x, int root) {
  if (root < 0 || root >= cluster.size()) {
    x.graph().Fail(InvalidArgument("the root of a broadcast is %d, but the ranks are 0 to %d", root,
                                   cluster.size() - 1));
  }
  const auto scope = x.graph().NameScope("broadcast");
  const Output own = Slice(Reshape(x, {-1}), {0}, {cluster.rank() == root ? -1 : 0});
  return ShapedAs(AllGather(cluster, own), x);
}

Averaging AddAveraging(const GraphBuilder& graph, const Cluster& cluster) {
  std::vector<std::string> variables;
  std::set<std::string> shared_names;
  for (const Node& node : internal::BuilderState::Of(graph).graph().nodes()) {
    if (internal::TraitsOf(graph.ops(), node.op).declares_variable() &&
        IsFloating(node.attrs.get<DType>("dtype")) &&
        shared_names.insert(internal::VariableStore::SharedName(node.name, node.attrs)).second) {
      variables.push_back(node.name);
    }
  }
  const auto scope = graph.NameScope("_replicas");
  std::vector<Operation> starts;
  std::vector<Operation> averages;
  for (const std::string& name : variables) {
    const Output variable = graph.FindOutput(name);
    const Output value = ReadVariable(variable);
    starts.push_back(Assign(variable, Broadcast(cluster, value)));
    averages.push_back(Assign(variable, AllReduce(cluster, value) / cluster.size()));
  }
  return {Group(graph.Named("start"), starts), Group(graph.Named("average"), averages)};
}

}  // namespace sluice
