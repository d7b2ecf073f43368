// How a loop that goes backwards gets the tensors of the turn that it differentiates.
//
// One graph holds a turn and its gradient, and is then cut into the bodies of two loops. A tensor
// that crosses the cut is pushed onto a list by the first loop, and popped by the second.
#pragma once

#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <absl/types/span.h>

#include "ops/flow/function_builder.h"

namespace sluice::internal {

// The tensor that `x` is a plain copy of, with a plain gradient.
Output OriginOf(Output x);

class Tape {
 public:
  // A variable of both loops.
  struct List {
    DType element_dtype;
    Output argument;
    Output pushed;  // What the forward body makes of it.
    Output popped;  // What the backward body does.
  };

  // The first `num_loaded` nodes of the function, and all that `results` need, are the turn's.
  // `constants` are the arguments that no turn changes, which both loops take.
  Tape(FunctionBuilder& function, int num_loaded, absl::Span<const Output> results,
       absl::Span<const Output> constants);

  // Finds the tensors of the turn that `gradients` need. Each of those is then replaced by what
  // the backward body has for it.
  void Cut(std::vector<Output>& gradients);
  const std::vector<List>& lists() const { return lists_; }
  // Makes a node of the backward body read no tensor of the turn.
  void Rewire(Node& node);

 private:
  bool IsOfTurn(const std::string& node) const;
  bool DescribesTurn(const Operation& operation) const;
  void FindBranchDepths(absl::Span<const Output> roots);
  Output InBackward(const Output& x);
  Output NewList(DType element_dtype);
  Output Record(const Output& x);
  Output RecordIfLive(const Output& x);

  FunctionBuilder& function_;
  const GraphBuilder graph_;
  const int num_loaded_;
  absl::flat_hash_set<std::string> turn_;
  absl::flat_hash_set<std::string> constants_;
  // By node, at least the number of conditionals that its outputs are in. It may be dead unless 0.
  absl::flat_hash_map<std::string, int> branch_depths_;
  absl::flat_hash_map<std::string, Output> in_backward_;  // By tensor.
  std::vector<List> lists_;
};

}  // namespace sluice::internal
