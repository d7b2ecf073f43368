// A graph that passes are rewriting, and what they need to know about it.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <initializer_list>
#include <optional>
#include <vector>

#include <absl/functional/function_ref.h>

#include "core/typed/transfers.h"
#include "session/compile/kernel_maker.h"
#include "session/compile/partition.h"

namespace sluice::internal {

// What a node depends on besides values, directly or through its ancestors. Each includes the last.
enum class Dependence : uint8_t {
  kNone,           // It makes no difference whether or when the node runs.
  kOnState,        // It reads or writes state, so the nodes that wait for it must go on waiting.
  kOnControlFlow,  // A branch or a loop decides whether it runs, and how often.
};

// Nodes keep their numbers during a sweep, and references to them stay valid.
class GraphEditor {
 public:
  using Inputs = Endpoints;
  using Rule = absl::FunctionRef<void(GraphEditor&, int id)>;

  GraphEditor(PartitionedGraph graph, KernelMaker& kernels, const OpRegistry& ops);
  PartitionedGraph Finish() &&;

  // Applies the rules to each node but the feeds, in the order of the data. Then drops the nodes
  // that nothing needs, and numbers the rest anew. Returns whether a node or an edge changed.
  bool Sweep(std::initializer_list<Rule> rules);

  int size() const { return static_cast<int>(entries_.size()); }
  TypedNode& operator[](int id) { return id < num_older() ? nodes_[id] : added_[id - num_older()]; }
  const TypedNode& operator[](int id) const {
    return id < num_older() ? nodes_[id] : added_[id - num_older()];
  }
  // Empty unless one of Sluice's own kernels runs the node. A rule knows nothing of any other
  // kernel, and so must not do without it.
  const std::string& op(int id) const;
  // Likewise, a node with any other kernel has none.
  OpTraits traits(int id) const;
  // Whether it is on a CPU or a GPU, and equal inputs always give equal outputs, with nothing else
  // changed or checked.
  bool is_pure(int id) const { return entries_[id].is_pure; }
  // Whether a Const that waits for nothing may be its input, even within a loop or a branch. The
  // node must then have another input, or a control input, that says whether it runs.
  bool may_take_constants(int id) const {
    return !op(id).empty() && RoleOf((*this)[id]) == FlowRole::kNone && !IsTransfer((*this)[id]);
  }
  int device(int id) const { return device_of_[id]; }
  const Port& port(Endpoint at) const { return (*this)[at.node].output_ports[at.index]; }
  const PartialShape& shape(Endpoint at) const { return (*this)[at.node].outputs[at.index].shape; }
  // Null unless a Const that waits for nothing gives it.
  const Tensor* constant(Endpoint at) const { return (*this)[at.node].constant(); }
  // Runs one node.
  absl::StatusOr<std::vector<Tensor>> Evaluate(int id, std::vector<Tensor> inputs) const;

  // These are known for the nodes that the sweep has passed.
  Dependence dependence(int id) const { return entries_[id].dependence; }
  // How many of its data and control inputs have a dependence.
  int num_dependent_inputs(int id) const { return entries_[id].num_dependent_inputs; }
  // Whether its outputs may share memory with a reference variable, and so change while held.
  bool may_alias(int id) const { return entries_[id].may_alias; }

  // The one node that takes any output of `id`, if it was all that needed `id` when the sweep
  // began.
  std::optional<int> sole_consumer(int id) const;
  bool uses_only_first_output(int id) const { return entries_[id].last_output_used <= 0; }
  // Whether no fetch and no effect depends on the values that it gives.
  bool is_only_waited_for(int id) const { return !entries_[id].is_value_needed; }

  // Gives a node another op, but keeps its name and its control inputs. If that is no valid node
  // with a kernel, nothing changes.
  bool Replace(int id, const char* op, const Inputs& inputs, Attrs attrs);
  // Makes a node pass on `values` as its outputs.
  void ReplaceByIdentity(int id, const Inputs& values);
  // Makes a Const of a node with one output. The constants that it alone took lose their values at
  // once, so that folding holds no more of them than a run would.
  void ReplaceByConstant(int id, Tensor value);
  // These add a node beside another, whose name and device it takes.
  Endpoint AddConstant(int beside, const Tensor& value);
  Endpoint AddReshape(int beside, Endpoint x, const Dims& dims);
  std::optional<Endpoint> Add(int beside, const char* op, const Inputs& inputs, Attrs attrs);

  // Infers the outputs of a node again. They are unknown if it is going to fail.
  void Infer(int id);

 private:
  static constexpr int kNoConsumer = -1;
  static constexpr int kOtherUses = -2;

  // What the editor knows about a node.
  struct Entry {
    // These follow from the node alone.
    bool is_built_in = false;
    bool is_pure = false;
    bool is_target = false;
    Dependence own_dependence = Dependence::kNone;
    // These follow from its ancestors too.
    Dependence dependence = Dependence::kNone;
    bool may_alias = false;
    int num_dependent_inputs = 0;
    // These follow from its consumers.
    bool is_value_needed = true;
    int consumer = kNoConsumer;
    int last_output_used = 0;
  };

  int num_older() const { return static_cast<int>(nodes_.size()); }
  std::optional<TypedNode> Make(int beside, const char* op, const Inputs& inputs,
                                Attrs attrs) const;
  // For what fails only if a tensor could not be made, and then throws.
  Endpoint AddPlain(int beside, const char* op, const Inputs& inputs, Attrs attrs);
  void NoteNewOp(int id);
  void NoteOp(int id);
  void Classify(int id);
  std::vector<int> NeededInOrder() const;
  void Swap(int a, int b);
  void Tidy();
  void FindConsumers();

  const OpRegistry& ops_;
  KernelMaker& kernels_;
  const OpDef* const const_op_;
  // The nodes that the sweep began with stay where they are, and those that it adds come after.
  std::vector<TypedNode> nodes_;
  std::deque<TypedNode> added_;
  // For each node of either kind.
  std::vector<int> device_of_;
  Kernels kernel_of_;
  std::vector<Entry> entries_;
  int num_feeds_;
  std::vector<Endpoint> fetches_;
  bool has_changed_ = false;  // In this sweep.
};

}  // namespace sluice::internal
