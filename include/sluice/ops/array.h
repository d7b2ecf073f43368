// Ops that make tensors, and ops that move their elements around.
#pragma once

#include <vector>

#include <absl/types/span.h>

#include "sluice/graph_builder.h"

namespace sluice {

Output Placeholder(const GraphBuilder& graph, DType dtype,
                   const PartialShape& shape = PartialShape::Unknown());
Output Const(const GraphBuilder& graph, const Tensor& value);
Output Fill(const GraphBuilder& graph, const Operand& shape, const Operand& value);
Output Zeros(const GraphBuilder& graph, const Operand& shape, DType dtype = DType::kFloat);
Output ZerosLike(const Output& x);
Output OnesLike(const Output& x);
Output Range(const GraphBuilder& graph, const Operand& start, const Operand& limit,
             const Operand& step = 1);
// Adds a last axis of size `depth`, with 1 at each index and 0 elsewhere.
Output OneHot(const Output& indices, const Operand& depth, DType dtype = DType::kFloat);

// The way to name a result: Identity(graph.Named("loss"), loss).
Output Identity(const GraphBuilder& graph, const Output& x);
Output StopGradient(const Output& x);
// Does nothing, once all of `operations` have run.
Operation Group(const GraphBuilder& graph, absl::Span<const Operation> operations);

// These are int32, and constants where shape inference knows the answer.
Output ShapeOf(const Output& x);
Output SizeOf(const Output& x);
Output RankOf(const Output& x);

Output Reshape(const Output& x, const Operand& shape);  // One size may be -1.
Output ExpandDims(const Output& x, const Operand& axis);
Output Squeeze(const Output& x, const Dims& axes = {});
Output Transpose(const Output& x, const Operand& permutation);
Output BroadcastTo(const Output& x, const Operand& shape);
Output Tile(const Output& x, const Operand& multiples);
Output Pad(const Output& x, const Operand& paddings);  // [rank, 2]: zeros before and after.

Output Slice(const Output& x, const Operand& begin, const Operand& size);  // -1 is "to the end".
Output Concat(absl::Span<const Operand> values, const Operand& axis);
Output Pack(absl::Span<const Operand> values, int axis = 0);
std::vector<Output> Unpack(const Output& x, int count, int axis = 0);
std::vector<Output> Split(const Output& x, int count, const Operand& axis);

// Rows of a tensor or of a variable. Its gradient is sparse.
Output Gather(const Output& params, const Operand& indices);
std::vector<Output> DynamicPartition(const Output& data, const Output& partitions, int count);
Output DynamicStitch(absl::Span<const Output> indices, absl::Span<const Output> data);

}  // namespace sluice
