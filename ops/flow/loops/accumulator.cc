#include "ops/flow/loops/accumulator.h"

#include "core/graph/annotations.h"
#include "ops/op_kit.h"

namespace sluice::internal {

Carried Accumulate(const Gradient& term, const Output& x, const Gradient& upstream,
                   FunctionBuilder& body) {
  if (!term.is_sparse()) {
    const Output first = ToDense(upstream, x);
    const Output sum = body.AddArguments({first}).front();
    return {{first}, {sum}, {AddN({sum, term.values})}};
  }
  Carried lists;
  for (const Output& part : {term.indices, term.values}) {
    lists.initial.push_back(
        x.graph().AddOp("EmptyTensorList", {-1, -1}, {{"element_dtype", part.dtype()}}).output());
    lists.arguments.push_back(body.AddArgument({{"dtype", DType::kVariant}}));
    lists.next.push_back(Apply("TensorListPushBack", {lists.arguments.back(), part}));
  }
  return lists;
}

Gradient TotalOf(absl::Span<const Output> last, const Gradient& term, const Output& x,
                 const Gradient& upstream) {
  if (!term.is_sparse()) return last.front();
  const auto joined = [](const Output& list, const Operand& shape, DType dtype) {
    return Apply("TensorListConcatV2", {list, shape, Dims()}, {{"element_dtype", dtype}});
  };
  const Output rows_shape = Concat({Dims{-1}, Slice(ShapeOf(x), {1}, {-1})}, 0);
  const Output indices = joined(last[0], Dims{-1}, term.indices.dtype());
  const Gradient rows = {indices, joined(last[1], rows_shape, term.values.dtype())};
  return upstream.exists() ? AddN({ToDense(rows, x), ToDense(upstream, x)}) : rows;
}

}  // namespace sluice::internal
