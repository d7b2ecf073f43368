// Small graphs, a GPU, and placing the one on the other.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "core/typed/resolve.h"
#include "placer/devices/profile.h"
#include "placer/simple_placer.h"
#include "tests/test_kit.h"

namespace sluice::testing {

// It has no Exp, no ScatterSub, and no Neg for float64.
inline constexpr const char* kGpuProfile = R"(op_name,op_params,supported
Assign,,1
Const,,1
Exp,,0
MatMul,,1
Neg,T=float,1
NoOp,,1
Shape,,1
VariableV2,,1
)";

inline void ExpectNoWarning(absl::string_view warning) { ADD_FAILURE() << warning; }

// A node of float32 scalars. An input that starts with '^' is a control input.
inline Node Op(const std::string& name, const std::string& op,
               const std::vector<std::string>& inputs = {}, const std::string& device = "",
               const std::vector<std::string>& classes = {}) {
  Node node = {.name = name, .op = op, .device = device};
  for (const std::string& input : inputs) {
    if (input.starts_with('^')) {
      node.control_inputs.push_back(input.substr(1));
    } else {
      node.inputs.push_back(TensorName::Parse(input));
    }
  }
  const Attrs usual = {{"T", DType::kFloat},
                       {"dtype", DType::kFloat},
                       {"shape", PartialShape()},
                       {"value", Tensor::Scalar(1.0F)}};
  for (const auto& [attr, value] : usual) {
    if (GlobalOps().Find(op)->FindAttr(attr) != nullptr) node.attrs.Set(attr, value);
  }
  if (!classes.empty()) node.attrs.Set("_class", classes);
  return node;
}

inline Graph GraphOf(const std::vector<Node>& nodes) {
  Graph graph;
  for (const Node& node : nodes) EXPECT_THAT(graph.AddNode(node), IsOk());
  return graph;
}

struct Situation {
  int cpus = 3;
  int gpus = 0;
  internal::ConstraintOptions rules = {};
  Heuristics heuristics = Heuristics::kSameType;
  internal::EarlierDevices earlier = {};
};

// All of a graph, simply placed. It stays where it is made, since its parts point at each other.
class Placed {
 public:
  explicit Placed(const Graph& graph, const Situation& situation = {})
      : devices_(*internal::CpuDevices(situation.cpus, GlobalKernels())) {
    for (int i = situation.gpus - 1; i >= 0; --i) {
      devices_.push_back(*ParseProfile(internal::DeviceName::Local("GPU", i), kGpuProfile,
                                       GlobalOps(), ExpectNoWarning));
    }
    SortByPriority(devices_);
    internal::Request request;
    for (const Node& node : graph.nodes()) request.targets.push_back(node.name);
    graph_ = Resolve(graph, request, GlobalOps()).value();
    constraints_ = internal::Constraints::Of(graph_, devices_, situation.rules, situation.earlier);
    if (constraints_.ok()) placement_ = PlaceSimply(*constraints_, situation.heuristics, &graph);
  }
  explicit Placed(const std::vector<Node>& nodes, const Situation& situation = {})
      : Placed(GraphOf(nodes), situation) {}
  Placed(const Placed&) = delete;
  Placed& operator=(const Placed&) = delete;

  const absl::Status& status() const { return constraints_.status(); }
  const internal::TypedGraph& graph() const { return graph_; }
  const internal::Constraints& constraints() const { return constraints_.value(); }
  const internal::Placement& placement() const { return placement_; }

  int IdOf(const std::string& name) const {
    const auto found = std::ranges::find(graph_.nodes, name, &internal::TypedNode::name);
    return static_cast<int>(found - graph_.nodes.begin());
  }

  // The short name of a node's device, or the placer's error.
  std::string operator[](const std::string& name) const {
    if (!status().ok()) return status().ToString();
    return devices_[placement_.at(IdOf(name)).device].name.ToShortString();
  }

 private:
  std::vector<internal::PlacerDevice> devices_;
  internal::TypedGraph graph_;
  absl::StatusOr<internal::Constraints> constraints_;
  internal::Placement placement_;
};

}  // namespace sluice::testing
