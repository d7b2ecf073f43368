// Ops that take features out of serialised tf.train.Example messages.
#include "ops/op_kit.h"

namespace sluice::internal {
namespace {

// The outputs are the indices of all sparse features, their values and their shapes, then the dense
// features, then the values of all ragged features and their row splits.
absl::Status ParseExampleShape(ShapeContext& c) {
  const bool is_version_2 = c.attrs().Find("num_sparse") != nullptr;
  SLUICE_ASSIGN_OR_RETURN(const PartialShape batch,
                          c.input(0, is_version_2 ? Rank::AtMost(1) : Rank::Exactly(1)));
  const auto count = [&](const char* types) {
    return std::ssize(c.attr<std::vector<DType>>(types));
  };
  const auto dense_shapes = c.attr<std::vector<PartialShape>>("dense_shapes");
  const auto num_sparse = c.attr<int64_t>(is_version_2 ? "num_sparse" : "Nsparse");
  if (num_sparse != count("sparse_types") || std::ssize(dense_shapes) != count("Tdense") ||
      c.attrs().get<int64_t>("Ndense", count("Tdense")) != count("Tdense") ||
      count("ragged_value_types") != count("ragged_split_types")) {
    return InvalidArgument("its attrs disagree on how many features there are");
  }
  int next = 0;
  const auto add = [&](int64_t times, const PartialShape& shape) -> absl::Status {
    for (; times > 0; --times) SLUICE_RETURN_IF_ERROR(c.set_output(next++, shape));
    return absl::OkStatus();
  };
  const Dim sparse_rank = batch.has_rank() ? batch.rank() + 1 : kUnknownDim;
  SLUICE_RETURN_IF_ERROR(add(num_sparse, {kUnknownDim, sparse_rank}));
  SLUICE_RETURN_IF_ERROR(add(num_sparse, {kUnknownDim}));
  SLUICE_RETURN_IF_ERROR(add(num_sparse, {sparse_rank}));
  for (const PartialShape& shape : dense_shapes) {
    if (!DropAxes(shape, std::min(shape.rank(), 1)).known()) {
      return InvalidArgument("a dense feature has shape %s, but only the first size may be unknown",
                             shape);
    }
    SLUICE_RETURN_IF_ERROR(add(1, JoinShapes(batch, shape)));
  }
  return add(2 * count("ragged_value_types"), {kUnknownDim});
}

}  // namespace

void RegisterExampleOps(OpRegistry& ops) {
  const std::string types = ": list({float, int64, string})";
  ops.Add({
      .name = "ParseExample",
      .summary = "The sparse and dense features of a batch of examples.",
      .inputs = {"serialized: string", "names: string", "sparse_keys: Nsparse * string",
                 "dense_keys: Ndense * string", "dense_defaults: Tdense"},
      .outputs = {"sparse_indices: Nsparse * int64", "sparse_values: sparse_types",
                  "sparse_shapes: Nsparse * int64", "dense_values: Tdense"},
      .attrs = {"Nsparse: int >= 0", "Ndense: int >= 0", "sparse_types" + types, "Tdense" + types,
                "dense_shapes: list(shape)"},
      .shape = ParseExampleShape,
      .cost = MovingCost,
  });
  ops.Add({
      .name = "ParseExampleV2",
      .summary = "The sparse, dense and ragged features of one example or of a batch.",
      .inputs = {"serialized: string", "names: string", "sparse_keys: string", "dense_keys: string",
                 "ragged_keys: string", "dense_defaults: Tdense"},
      .outputs = {"sparse_indices: num_sparse * int64", "sparse_values: sparse_types",
                  "sparse_shapes: num_sparse * int64", "dense_values: Tdense",
                  "ragged_values: ragged_value_types", "ragged_row_splits: ragged_split_types"},
      .attrs = {"Tdense" + types, "num_sparse: int >= 0", "sparse_types" + types,
                "ragged_value_types" + types, "ragged_split_types: list(index)",
                "dense_shapes: list(shape)"},
      .shape = ParseExampleShape,
      .cost = MovingCost,
  });
}

}  // namespace sluice::internal
