#include "core/typed/frames.h"

#include <algorithm>

#include "core/flow/roles.h"
#include "core/words.h"

namespace sluice::internal {
namespace {

// Each Enter starts a frame of its own, and a node that reads from two frames makes them one.
class FrameFinder {
 public:
  FrameFinder(const TypedGraph& graph, Constants constants)
      : graph_(graph), constants_(constants) {}

  absl::StatusOr<Frames> Find() && {
    for (const TypedNode& node : graph_.nodes) {
      SLUICE_RETURN_IF_ERROR(WithContext(node.Describe(), Visit(node)));
    }
    for (int id = 0; id < std::ssize(graph_.nodes); ++id) {
      if (graph_.nodes[id].back_edges.empty()) continue;
      SLUICE_RETURN_IF_ERROR(WithContext(graph_.nodes[id].Describe(), CloseLoop(id)));
    }
    for (const Endpoint fetch : graph_.fetches) {
      if (outputs_in_[fetch.node] == kRoot) continue;
      return InvalidArgument("%s is %s, so it cannot be fetched. Fetch one of that loop's results.",
                             graph_.nodes[fetch.node].Describe(), Place(outputs_in_[fetch.node]));
    }
    Collect();
    return std::move(result_);
  }

 private:
  static constexpr int kRoot = 0;

  struct Part {
    std::string name;
    int parent;
    int same_as;  // Itself, for the one that stands for its frame.
  };

  absl::Status Visit(const TypedNode& node) {
    absl::InlinedVector<int, 8> sources(node.control_inputs.begin(), node.control_inputs.end());
    for (const Endpoint input : node.inputs) {
      if (constants_ == Constants::kMustEnter || graph_.nodes[input.node].constant() == nullptr) {
        sources.push_back(input.node);
      }
    }
    const int part = sources.empty() ? kRoot : outputs_in_[sources.front()];
    for (const int source : sources) SLUICE_RETURN_IF_ERROR(Join(part, source));

    const FlowRole role = node.op->traits.flow;
    if (part == kRoot && (role == FlowRole::kExit || role == FlowRole::kNextIteration)) {
      return InvalidArgument("it is not inside a loop");
    }
    if (role == FlowRole::kNextIteration)
      result_.next_iteration_named[node.name] = std::ssize(runs_in_);
    runs_in_.push_back(part);
    outputs_in_.push_back(role == FlowRole::kExit ? parts_[part].parent : part);
    if (role == FlowRole::kEnter) {
      outputs_in_.back() = std::ssize(parts_);
      parts_.push_back({node.attrs.get<std::string>("frame_name"), part, outputs_in_.back()});
    }
    return absl::OkStatus();
  }

  absl::Status CloseLoop(int merge) {
    const Port& wanted = graph_.nodes[merge].input_ports.front();
    for (const BackEdge& edge : graph_.nodes[merge].back_edges) {
      const int source = result_.next_iteration_named.at(edge.next_iteration);
      const Port& given = graph_.port({source, 0});
      if (given.dtype != wanted.dtype || (wanted.arg->is_reference && !given.arg->is_reference)) {
        return InvalidArgument("its input %s is %s, but must be %s%s", Quoted(edge.next_iteration),
                               given.dtype, wanted.arg->is_reference ? "a reference to " : "",
                               wanted.dtype);
      }
      SLUICE_RETURN_IF_ERROR(Join(runs_in_[merge], source));
    }
    return absl::OkStatus();
  }

  absl::Status Join(int part, int source) {
    for (int a = Leader(part), b = Leader(outputs_in_[source]); a != b;) {
      if (a == kRoot || b == kRoot || parts_[a].name != parts_[b].name) {
        return InvalidArgument("it is %s, but its input %s is %s", Place(part),
                               Quoted(graph_.nodes[source].name), Place(outputs_in_[source]));
      }
      parts_[b].same_as = a;
      a = Leader(parts_[a].parent);
      b = Leader(parts_[b].parent);
    }
    return absl::OkStatus();
  }

  int Leader(int part) {
    while (parts_[part].same_as != part) {
      part = parts_[part].same_as = parts_[parts_[part].same_as].same_as;
    }
    return part;
  }

  std::string Place(int part) const {
    return part == kRoot ? "outside any loop" : "inside loop " + Quoted(parts_[part].name);
  }

  void Collect() {
    std::vector<int> number(parts_.size(), Frame::kOutermost);
    int count = 0;
    for (int part = kRoot + 1; part < std::ssize(parts_); ++part) {
      if (Leader(part) == part) number[part] = count++;
    }
    result_.frames.resize(count);
    for (int id = 0; id < std::ssize(graph_.nodes); ++id) {
      const int own = result_.frame_of.emplace_back(number[Leader(runs_in_[id])]);
      const FlowRole role = graph_.nodes[id].op->traits.flow;
      if (role == FlowRole::kExit) result_.frames[own].exits.push_back(id);
      if (role == FlowRole::kNextIteration) result_.frames[own].next_iterations.push_back(id);
      if (role != FlowRole::kEnter) continue;
      Frame& entered = result_.frames[number[Leader(outputs_in_[id])]];
      entered.parent = own;
      entered.enters.push_back(id);
    }
  }

  const TypedGraph& graph_;
  Constants constants_;
  std::vector<Part> parts_ = {{"", kRoot, kRoot}};
  // Parts, for each node.
  std::vector<int> runs_in_;
  std::vector<int> outputs_in_;
  Frames result_;
};

}  // namespace

absl::StatusOr<Frames> FindFrames(const TypedGraph& graph, Constants constants) {
  const bool has_loops = std::ranges::any_of(graph.nodes, [](const TypedNode& node) {
    const FlowRole role = node.op->traits.flow;
    return role == FlowRole::kEnter || role == FlowRole::kExit || role == FlowRole::kNextIteration;
  });
  return has_loops ? FrameFinder(graph, constants).Find() : Frames();
}

}  // namespace sluice::internal
