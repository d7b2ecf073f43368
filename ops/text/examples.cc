// Ops that take features out of serialised tf.train.Example and SequenceExample messages.
#include "ops/op_kit.h"
#include "ops/sparse/sparse_rules.h"
#include "ops/text/registration.h"

namespace sluice::internal {
namespace {

// The attrs that describe the features of an example, of a context, or of the sequences. An op may
// lack any of them.
struct FeatureAttrs {
  std::string part;  // Most names start with it.
  const char* sparse_count;
  const char* dense_count;
  const char* dense_types;
};

struct FeatureCounts {
  int sparse;
  int ragged;
  std::vector<PartialShape> dense;
};

absl::StatusOr<FeatureCounts> CountFeatures(const ShapeContext& c, const FeatureAttrs& names) {
  const auto length = [&](const std::string& types) {
    return static_cast<int>(c.attr<std::vector<DType>>(types).size());
  };
  FeatureCounts counts = {.sparse = length(names.part + "sparse_types"),
                          .ragged = length(names.part + "ragged_value_types"),
                          .dense = c.attr<std::vector<PartialShape>>(names.part + "dense_shapes")};
  const int dense = length(names.dense_types);
  if (c.attr<int64_t>(names.sparse_count) != counts.sparse || std::ssize(counts.dense) != dense ||
      c.attrs().get<int64_t>(names.dense_count, dense) != dense ||
      length(names.part + "ragged_split_types") != counts.ragged) {
    return InvalidArgument("its attrs disagree on how many features there are");
  }
  for (const PartialShape& shape : counts.dense) {
    // Only an Example can have a list of any length in a dense feature.
    const auto fixed = DropAxes(shape, names.part.empty() ? std::min(shape.rank(), 1) : 0).known();
    if (fixed && fixed->is_valid()) continue;
    return InvalidArgument("a dense feature cannot have the shape %s", shape);
  }
  return counts;
}

// Sets the outputs from `next` on: the indices of all sparse features, their values and their
// shapes; then the dense features. `outer` is the shape that holds the features' lists.
absl::Status SetSparseAndDense(ShapeContext& c, const FeatureCounts& counts,
                               const PartialShape& outer, int& next) {
  const SparseSize size = {.rank = outer.has_rank() ? outer.rank() + 1 : kUnknownDim};
  for (int i = 0; i < counts.sparse; ++i) {
    SLUICE_RETURN_IF_ERROR(SetSparseOutput(c, size, next + i, counts.sparse));
  }
  next += 3 * counts.sparse;
  for (const PartialShape& shape : counts.dense) {
    SLUICE_RETURN_IF_ERROR(c.set_output(next++, JoinShapes(outer, shape)));
  }
  return absl::OkStatus();
}

// The outputs of ragged features are all vectors, and come after the dense ones.
absl::Status ParseExampleShape(Rank rank, const char* sparse_count, ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape batch, c.input(0, rank));
  SLUICE_ASSIGN_OR_RETURN(const FeatureCounts counts,
                          CountFeatures(c, {"", sparse_count, "Ndense", "Tdense"}));
  SLUICE_RETURN_IF_ERROR(SetAllOutputs(c, {kUnknownDim}));
  int next = 0;
  return SetSparseAndDense(c, counts, batch, next);
}

// The outputs of the context come first. Those of the dense sequences are followed by their
// lengths, unless the op takes only one example.
absl::Status ParseSequenceShape(Rank rank, ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape batch, c.input(0, rank));
  SLUICE_ASSIGN_OR_RETURN(
      const FeatureCounts context,
      CountFeatures(c, {"context_", "Ncontext_sparse", "Ncontext_dense", "Tcontext_dense"}));
  SLUICE_ASSIGN_OR_RETURN(const FeatureCounts sequences,
                          CountFeatures(c, {"feature_list_", "Nfeature_list_sparse",
                                            "Nfeature_list_dense", "feature_list_dense_types"}));
  SLUICE_RETURN_IF_ERROR(SetAllOutputs(c, {kUnknownDim}));
  int next = 0;
  SLUICE_RETURN_IF_ERROR(SetSparseAndDense(c, context, batch, next));
  next += 2 * context.ragged;
  SLUICE_RETURN_IF_ERROR(SetSparseAndDense(c, sequences, JoinShapes(batch, {kUnknownDim}), next));
  for (size_t i = 0; i < sequences.dense.size() && rank.max > 0; ++i) {
    SLUICE_RETURN_IF_ERROR(c.set_output(next++, batch));
  }
  return absl::OkStatus();
}

using Arguments = std::vector<std::string>;

Arguments AllOf(std::initializer_list<Arguments> lists) {
  Arguments all;
  for (const Arguments& list : lists) all.insert(all.end(), list.begin(), list.end());
  return all;
}

Arguments FeatureOutputs(const std::string& part, const std::string& sparse_count,
                         const std::string& dense_types) {
  return {part + "sparse_indices: " + sparse_count + " * int64",
          part + "sparse_values: " + part + "sparse_types",
          part + "sparse_shapes: " + sparse_count + " * int64",
          part + "dense_values: " + dense_types};
}

void AddExampleOps(OpRegistry& ops) {
  const std::string types = ": list({float, int64, string})";
  const Arguments attrs = {"Tdense" + types, "sparse_types" + types, "dense_shapes: list(shape)"};
  const Arguments outputs = FeatureOutputs("", "num_sparse", "Tdense");
  ops.Add({
      .name = "ParseSingleExample",
      .summary = "The sparse and dense features of one example.",
      .inputs = {"serialized: string", "dense_defaults: Tdense"},
      .outputs = outputs,
      .attrs = AllOf(
          {attrs,
           {"num_sparse: int >= 0", "sparse_keys: list(string)", "dense_keys: list(string)"}}),
      .shape = std::bind_front(ParseExampleShape, Rank::Exactly(0), "num_sparse"),
      .cost = MovingCost,
  });
  ops.Add({
      .name = "ParseExample",
      .summary = "The sparse and dense features of a batch of examples.",
      .inputs = {"serialized: string", "names: string", "sparse_keys: Nsparse * string",
                 "dense_keys: Ndense * string", "dense_defaults: Tdense"},
      .outputs = FeatureOutputs("", "Nsparse", "Tdense"),
      .attrs = AllOf({attrs, {"Nsparse: int >= 0", "Ndense: int >= 0"}}),
      .shape = std::bind_front(ParseExampleShape, Rank::Exactly(1), "Nsparse"),
      .cost = MovingCost,
  });
  ops.Add({
      .name = "ParseExampleV2",
      .summary = "The sparse, dense and ragged features of one example or of a batch.",
      .inputs = {"serialized: string", "names: string", "sparse_keys: string", "dense_keys: string",
                 "ragged_keys: string", "dense_defaults: Tdense"},
      .outputs =
          AllOf({outputs,
                 {"ragged_values: ragged_value_types", "ragged_row_splits: ragged_split_types"}}),
      .attrs = AllOf({attrs,
                      {"num_sparse: int >= 0", "ragged_value_types" + types,
                       "ragged_split_types: list(index)"}}),
      .shape = std::bind_front(ParseExampleShape, Rank::AtMost(1), "num_sparse"),
      .cost = MovingCost,
  });
}

void AddSequenceExampleOps(OpRegistry& ops) {
  const std::string types = ": list({float, int64, string}) = []";
  const std::string may_lack = "feature_list_dense_missing_assumed_empty: ";
  const std::string defaults = "context_dense_defaults: Tcontext_dense";
  const std::string lengths = "feature_list_dense_lengths: Nfeature_list_dense * int64";
  const Arguments context = FeatureOutputs("context_", "Ncontext_sparse", "Tcontext_dense");
  const Arguments sequences =
      FeatureOutputs("feature_list_", "Nfeature_list_sparse", "feature_list_dense_types");
  Arguments attrs = {"Tcontext_dense" + types, "feature_list_dense_types" + types,
                     "Nfeature_list_dense: int >= 0 = 0"};
  Arguments ragged_attrs;
  Arguments key_attrs;
  Arguments key_lists;
  Arguments key_vectors;
  for (const std::string part : {"context_", "feature_list_"}) {
    attrs.insert(attrs.end(),
                 {"N" + part + "sparse: int >= 0 = 0", absl::StrCat(part, "sparse_types", types),
                  part + "dense_shapes: list(shape) = []"});
    ragged_attrs.insert(ragged_attrs.end(), {absl::StrCat(part, "ragged_value_types", types),
                                             part + "ragged_split_types: list(index) = []"});
    for (const std::string& kind : {part + "sparse", part + "dense"}) {
      key_attrs.push_back(kind + "_keys: list(string)");
      key_lists.push_back(absl::StrFormat("%s_keys: N%s * string", kind, kind));
      key_vectors.push_back(kind + "_keys: string");
    }
    key_vectors.push_back(part + "ragged_keys: string");
  }
  const Arguments older_attrs = AllOf({attrs, {"Ncontext_dense: int >= 0 = 0"}});
  ops.Add({
      .name = "ParseSingleSequenceExample",
      .summary = "The context and the sequences of one example.",
      .inputs = AllOf({{"serialized: string", may_lack + "string"},
                       key_lists,
                       {defaults, "debug_name: string"}}),
      .outputs = AllOf({context, sequences}),
      .attrs = older_attrs,
      .shape = std::bind_front(ParseSequenceShape, Rank::Exactly(0)),
      .cost = MovingCost,
  });
  ops.Add({
      .name = "ParseSequenceExample",
      .summary = "The contexts and the sequences of a batch of examples.",
      .inputs = {"serialized: string", "debug_name: string", defaults},
      .outputs = AllOf({context, sequences, {lengths}}),
      .attrs = AllOf({older_attrs, key_attrs, {may_lack + "list(string)"}}),
      .shape = std::bind_front(ParseSequenceShape, Rank::Exactly(1)),
      .cost = MovingCost,
  });
  ops.Add({
      .name = "ParseSequenceExampleV2",
      .summary = "The contexts and the sequences of one example or of a batch, ragged ones too.",
      .inputs = AllOf({{"serialized: string", "debug_name: string"},
                       key_vectors,
                       {may_lack + "bool", defaults}}),
      .outputs = AllOf({context,
                        {"context_ragged_values: context_ragged_value_types",
                         "context_ragged_row_splits: context_ragged_split_types"},
                        sequences,
                        {lengths, "feature_list_ragged_values: feature_list_ragged_value_types",
                         "feature_list_ragged_outer_splits: feature_list_ragged_split_types",
                         "feature_list_ragged_inner_splits: feature_list_ragged_split_types"}}),
      .attrs = AllOf({attrs, ragged_attrs}),
      .shape = std::bind_front(ParseSequenceShape, Rank::AtMost(1)),
      .cost = MovingCost,
  });
}

}  // namespace

void RegisterExampleOps(OpRegistry& ops) {
  AddExampleOps(ops);
  AddSequenceExampleOps(ops);
}

}  // namespace sluice::internal
