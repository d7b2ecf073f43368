// Masks for sequences and matrices.

#include "ops/op_kit.h"
#include "sluice/layers.h"

namespace sluice {
namespace {

// For each place in a matrix, how far it lies above the main diagonal.
Output DiagonalNumbers(const GraphBuilder& graph, const Operand& rows, const Operand& columns) {
  const auto numbers = [&](const Operand& count) {
    return Cast(Range(graph.Named(""), 0, count), DType::kInt64);
  };
  const Output row_numbers = ExpandDims(numbers(rows), 1);
  return numbers(columns) - row_numbers;
}

}  // namespace

Output PaddingMask(const Output& lengths, const Operand& length) {
  const auto scope = lengths.graph().NameScope("padding_mask");
  const Output steps = Cast(Range(lengths.graph(), 0, length), lengths.dtype());
  return Less(steps, ExpandDims(lengths, -1));
}

Output CausalMask(const GraphBuilder& graph, const Operand& queries, const Operand& keys) {
  const auto scope = graph.NameScope(graph.NameOr("causal_mask"));
  return LessEqual(DiagonalNumbers(graph, queries, keys), 0);
}

Output UpperTriangle(const Output& x, int64_t diagonal) {
  const GraphBuilder graph = x.graph();
  if (x.shape().has_rank() && x.shape().rank() < 2) {
    graph.Fail(InvalidArgument("UpperTriangle needs matrices, but has shape %s", x.shape()));
  }
  const auto scope = graph.NameScope("upper_triangle");
  const Output sizes = ShapeOf(x);
  const Output rank = RankOf(x);
  const Output rows = Gather(sizes, rank - 2);
  const Output is_below = Less(DiagonalNumbers(graph, rows, Gather(sizes, rank - 1)), diagonal);
  return Select(is_below, Zeros(graph, Dims(), x.dtype()), x);
}

}  // namespace sluice
