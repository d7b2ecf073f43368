#include "session/cluster/extract_task.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include <absl/strings/str_cat.h>

#include "core/flow/roles.h"
#include "core/typed/frames.h"
#include "core/typed/transfers.h"
#include "core/words.h"

namespace sluice::internal {
namespace {

// All tasks walk the whole graph alike, and so give a channel the same number.
//
// Each task that has a part of a loop has all of its NextIterations, so all take the same number
// of turns. In each turn every transfer in the loop runs once, if only with a dead tensor.
class TaskExtractor {
 public:
  TaskExtractor(const TaskGraph& whole, absl::Span<const PlacerDevice> devices, int rank,
                const OpRegistry& ops)
      : whole_(whole),
        nodes_(whole.graph.nodes),
        devices_(devices),
        rank_(rank),
        ops_(ops),
        first_device_(FirstCpuOf(devices, rank)),
        frames_(FindFrames(whole.graph).value()),
        local_id_(nodes_.size()) {}

  absl::StatusOr<TaskGraph> Extract() && {
    SurveyLoops();
    result_.graph.num_feeds = whole_.graph.num_feeds;
    for (int id = 0; id < std::ssize(nodes_); ++id) {
      if (id < whole_.graph.num_feeds) {
        local_id_[id] = Add(nodes_[id]);
      } else if (nodes_[id].op->traits.flow == FlowRole::kNextIteration) {
        for (const int task : loops_[frames_.frame_of[id]].tasks) Visit(id, task);
      } else {
        Visit(id, RankOf(id));
      }
    }
    std::set<int> tasks;
    for (const PlacerDevice& device : devices_) tasks.insert(device.rank);
    for (const Endpoint fetch : whole_.graph.fetches) {
      for (const int task : tasks) {
        const Endpoint local = Reach({fetch, task});
        if (task == rank_) result_.graph.fetches.push_back(local);
      }
    }
    SLUICE_RETURN_IF_ERROR(status_);
    return std::move(result_);
  }

 private:
  static constexpr int kNoNode = -1;

  struct Loop {
    std::set<int> tasks;
    int anchor = kNoNode;
  };

  // A tensor or a control edge, as one task wants it.
  struct Need {
    Endpoint source;
    int task;
    bool is_signal = false;
    int reader = kNoNode;  // If set, a variable is read after this node's control inputs.

    friend auto operator<=>(const Need&, const Need&) = default;
  };

  int RankOf(int id) const { return devices_[whole_.device_of[id]].rank; }
  int Add(TypedNode node) { return Append(result_, std::move(node), first_device_); }

  void SurveyLoops() {
    loops_.resize(frames_.frames.size());
    if (loops_.empty()) return;
    output_frame_ = frames_.frame_of;
    for (int frame = 0; frame < std::ssize(loops_); ++frame) {
      const Frame& own = frames_.frames[frame];
      for (const int enter : own.enters) output_frame_[enter] = frame;
      for (const int exit : own.exits) output_frame_[exit] = own.parent;
    }
    for (int id = 0; id < std::ssize(nodes_); ++id) {
      for (int frame : {frames_.frame_of[id], output_frame_[id]}) {
        while (frame != Frame::kOutermost && loops_[frame].tasks.insert(RankOf(id)).second) {
          frame = frames_.frames[frame].parent;
        }
      }
      for (const BackEdge& edge : nodes_[id].back_edges) {
        carried_to_.emplace(frames_.next_iteration_named.at(edge.next_iteration), RankOf(id));
      }
    }
  }

  // Gives `task` the node `id`.
  void Visit(int id, int task) {
    const TypedNode& original = nodes_[id];
    const bool is_home = task == RankOf(id);
    const bool is_signal = !is_home && !carried_to_.contains({id, task});
    decltype(original.inputs) inputs;
    for (const Endpoint input : original.inputs) {
      const bool reads_late =
          whole_.graph.port(input).arg->is_reference && !original.control_inputs.empty();
      const Need need = {input, task, is_signal, reads_late ? id : kNoNode};
      std::vector<int> waits_for;
      if (reads_late && !IsAtHand(need)) {
        for (const int first : original.control_inputs) {
          waits_for.push_back(After(first, RankOf(input.node)));
        }
      }
      inputs.push_back(Reach(need, waits_for));
    }
    decltype(original.control_inputs) control_inputs;
    for (const int input : original.control_inputs) control_inputs.push_back(After(input, task));
    if (task != rank_) return;

    TypedNode node = original;
    node.inputs = std::move(inputs);
    node.control_inputs = std::move(control_inputs);
    if (is_signal)
      node = Helper(original.name, "NextIteration", node, {{"T", TypeOf(node.inputs[0])}});
    local_id_[id] =
        Append(result_, std::move(node), is_home ? whole_.device_of[id] : first_device_);
  }

  int After(int id, int task) {
    return Reach({{id, Endpoint::kControl}, task, /*is_signal=*/true}).node;
  }

  bool IsAtHand(const Need& need) const {
    return need.source.node < whole_.graph.num_feeds || RankOf(need.source.node) == need.task;
  }

  // What meets the need. It means nothing unless it is for this task.
  Endpoint Reach(const Need& need, absl::Span<const int> waits_for = {}) {
    const auto [id, index] = need.source;
    if (IsAtHand(need)) return {local_id_[id], index};
    if (const auto known = met_.find(need); known != met_.end()) return known->second;
    if (nodes_[id].constant() == nullptr) return met_[need] = {Transfer(need, waits_for), 0};
    return met_[need] = {need.task == rank_ ? Add(nodes_[id]) : kNoNode, 0};
  }

  // Returns the _Recv. The sender first waits for the given nodes of its own task.
  int Transfer(const Need& need, absl::Span<const int> waits_for) {
    const auto [id, index] = need.source;
    const int home = RankOf(id);
    const std::string name = index == Endpoint::kControl
                                 ? "^" + nodes_[id].name
                                 : absl::StrCat(nodes_[id].name, ":", index);
    const Payload payload = PayloadOf(need);
    const Route route = {rank_ == home ? need.task : home, channels_++, need.is_signal};
    absl::StrAppend(&result_.traffic, name, " ", home, ">", need.task, "\n");
    if (rank_ != home && rank_ != need.task) return kNoNode;
    TypedNode node = rank_ == home
                         ? SendNode(absl::StrCat(name, " to rank ", need.task),
                                    {local_id_[id], index}, payload, route)
                         : RecvNode(absl::StrCat(name, " from rank ", home), route, payload);
    if (rank_ == home) {
      node.control_inputs.insert(node.control_inputs.end(), waits_for.begin(), waits_for.end());
    }
    if (!loops_.empty() && output_frame_[id] != Frame::kOutermost) {
      node.control_inputs.push_back(AnchorOf(output_frame_[id]));
    }
    return Add(std::move(node));
  }

  Payload PayloadOf(const Need& need) {
    const auto [id, index] = need.source;
    if (index == Endpoint::kControl) return {};
    const DType dtype = whole_.graph.port(need.source).dtype;
    if (!need.is_signal && (dtype == DType::kResource || dtype == DType::kVariant)) {
      status_.Update(InvalidArgument(
          "%s: its output %d is a %s, which cannot go from rank %d to rank %d. Put the nodes that "
          "use it on one task.",
          nodes_[id].Describe(), index, dtype, RankOf(id), need.task));
    }
    return Payload::OfValue(dtype, whole_.graph.facts(need.source));
  }

  // A node that is live in every turn of a loop. The transfers wait for it, which puts them into
  // the loop, and joins this task's parts of it.
  int AnchorOf(int frame) {
    std::vector<int> lacking;
    for (int outer = frame; outer != Frame::kOutermost && loops_[outer].anchor == kNoNode;
         outer = frames_.frames[outer].parent) {
      lacking.push_back(outer);
    }
    for (; !lacking.empty(); lacking.pop_back()) {
      const Frame& loop = frames_.frames[lacking.back()];
      const auto name = nodes_[loop.enters.front()].attrs.get<std::string>("frame_name");
      TypedNode edges;
      if (loop.parent != Frame::kOutermost) edges.control_inputs = {loops_[loop.parent].anchor};
      const int start = Add(Helper(name + " (start)", "Const", edges,
                                   {{"dtype", DType::kBool}, {"value", Tensor::Scalar(true)}}));
      edges = {};
      edges.inputs = {{start, 0}};
      loops_[lacking.back()].anchor =
          Add(Helper(name + " (turn)", "Enter", edges,
                     {{"T", DType::kBool}, {"frame_name", name}, {"is_constant", true}}));
    }
    return loops_[frame].anchor;
  }

  DType TypeOf(Endpoint local) const { return result_.graph.port(local).dtype; }

  // A new node with the inputs of `edges`.
  TypedNode Helper(const std::string& name, const char* op, const TypedNode& edges, Attrs attrs) {
    TypedNode node =
        TypedNode::Bind({.name = name, .op = op, .attrs = std::move(attrs)}, *ops_.Find(op))
            .value();
    node.inputs = edges.inputs;
    node.control_inputs = edges.control_inputs;
    status_.Update(node.Connect([&](int id) -> auto& { return result_.graph.nodes[id]; }));
    return node;
  }

  const TaskGraph& whole_;
  const std::vector<TypedNode>& nodes_;
  const absl::Span<const PlacerDevice> devices_;
  const int rank_;
  const OpRegistry& ops_;
  const int first_device_;
  const Frames frames_;
  std::vector<Loop> loops_;
  std::vector<int> output_frame_;             // For each node, unless there are no loops.
  std::set<std::pair<int, int>> carried_to_;  // NextIterations, and the tasks of their Merges.
  std::vector<int> local_id_;
  std::map<Need, Endpoint> met_;
  int64_t channels_ = 0;
  absl::Status status_;
  TaskGraph result_;
};

}  // namespace

absl::StatusOr<TaskGraph> ExtractTask(const TaskGraph& whole,
                                      absl::Span<const PlacerDevice> devices, int rank,
                                      const OpRegistry& ops) {
  return TaskExtractor(whole, devices, rank, ops).Extract();
}

}  // namespace sluice::internal
