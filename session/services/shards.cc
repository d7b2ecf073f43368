#include "session/services/shards.h"

#include <algorithm>
#include <vector>

#include "sluice/status.h"

namespace sluice::internal {
namespace {

bool IsRandomWithoutSeeds(const TypedNode& node) {
  return node.op->is_stateful && node.op->traits.data == DataRole::kNone &&
         node.attrs.Find("seed") != nullptr && node.attrs.get<int64_t>("seed") == 0 &&
         node.attrs.get<int64_t>("seed2") == 0;
}

// The iterator, queue, reader or dataset that a node takes from.
const TypedNode& SourceOfData(const TypedGraph& run, const TypedNode& taker) {
  const TypedNode* source = &run.nodes[taker.inputs.front().node];
  while (source->op->traits.data == DataRole::kNone && !source->inputs.empty()) {
    source = &run.nodes[source->inputs.front().node];
  }
  return *source;
}

// Those that are sharded are the iterators that outlast a run, and the readers that fill queues.
absl::Status CheckSource(const TypedNode& taker, const std::string& source, bool has_readers) {
  if (source.find("Queue") != std::string::npos && !has_readers) {
    return Unimplemented("%s: its queue cannot be sharded, since no reader of files fills it",
                         taker.Describe());
  }
  if (source.starts_with("Anonymous") || source.find("Dataset") != std::string::npos) {
    return Unimplemented(
        "%s: it goes through a dataset within one run, and that cannot be sharded. Take one batch "
        "in each step, from an iterator.",
        taker.Describe());
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckDataCanBeSharded(const TypedGraph& run, const Graph& whole,
                                   const OpRegistry& ops) {
  const bool has_readers = std::ranges::any_of(whole.nodes(), [&](const Node& node) {
    return TraitsOf(ops, node.op).data == DataRole::kTakes && node.op.starts_with("Reader");
  });
  std::vector<const TypedNode*> chance(run.nodes.size());  // An unseeded op that each depends on.
  for (size_t id = 0; id < run.nodes.size(); ++id) {
    const TypedNode& node = run.nodes[id];
    if (IsRandomWithoutSeeds(node)) chance[id] = &node;
    for (const Endpoint input : node.inputs) {
      if (chance[input.node] != nullptr) chance[id] = chance[input.node];
    }
    const DataRole role = node.op->traits.data;
    if (role == DataRole::kTakes || role == DataRole::kReads) {
      SLUICE_RETURN_IF_ERROR(CheckSource(node, SourceOfData(run, node).op->name, has_readers));
    } else if (node.op->name == "MakeIterator" && chance[id] != nullptr) {
      return FailedPrecondition(
          "%s: each replica would make another dataset from it, and their shards would overlap. "
          "Give it a seed.",
          chance[id]->Describe());
    }
  }
  return absl::OkStatus();
}

}  // namespace sluice::internal
