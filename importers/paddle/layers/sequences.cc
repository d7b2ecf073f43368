// Layers that make other rows of the rows of sequences.
#include "importers/paddle/layer.h"

namespace sluice::internal::paddle {
namespace {

bool WorksOnSubsequences(Layer& layer) {
  const std::string& type = layer.config().trans_type();
  if (type != "seq" && type != "non-seq") layer.Lack("trans_type", type);
  return type == "seq";
}

// Cuts each sequence into runs of `stride` rows, and a shorter one at its end or its start.
Runs Strides(const Runs& sequences, Dim stride, bool short_one_first) {
  const Runs::Places places = sequences.PlacesOfRows();
  const Output distance = short_one_first ? places.length - places.step : places.step;
  const Output begins_run = Equal(Minimum(FloorMod(distance, stride), places.step), 0);
  const Output begins = Cast(Reshape(Apply("Where", {begins_run}), {-1}), DType::kInt32);
  return Runs(Concat({begins, ExpandDims(sequences.RowCount(), 0)}, 0));
}

// The runs that each become one row. It sets the layer's layout.
Runs PooledRuns(Layer& layer) {
  const schema::LayerConfig& config = layer.config();
  const bool is_nested = WorksOnSubsequences(layer);
  const Dim stride = config.seq_pool_stride();
  layer.Require(!is_nested || stride <= 0, "trans_type 'seq' cannot have a seq_pool_stride");
  Runs sequences = layer.Sequences(0);
  if (!is_nested && stride <= 0) {
    layer.set_layout({config.name()});
    return sequences;
  }
  const Runs runs = is_nested ? layer.Sequences(0, /*nested=*/true)
                              : Strides(sequences, stride, config.select_first());
  // The layer does not need its own starts, but must not pool runs that straddle sequences.
  const Output starts = sequences.StartsIn(runs);
  layer.set_layout({config.name(), starts});
  const auto after_check = layer.graph().ControlDependencies({starts.operation()});
  return Runs(Identity(layer.graph(), runs.starts()));
}

Output LastOrFirst(Layer& layer) {
  const Output x = layer.Floats(0);
  const Runs runs = PooledRuns(layer);
  return Gather(x, layer.config().select_first() ? runs.Begins() : runs.Ends() - 1);
}

Output MaxOfRuns(Layer& layer) {
  const Output x = layer.Floats(0);
  const Runs runs = PooledRuns(layer);
  const Output run = runs.RunOfRows();
  Output greatest = Apply("SegmentMax", {x, run});
  if (!layer.config().output_max_index()) return greatest;
  const Output winners =
      Select(Equal(x, Gather(greatest, run)), ExpandDims(runs.Rows(), 1), runs.RowCount());
  return Cast(Apply("SegmentMin", {winners, run}), DType::kFloat);
}

Output AverageOfRuns(Layer& layer) {
  const Output x = layer.Floats(0);
  const Runs runs = PooledRuns(layer);
  Output sum = Apply("SegmentSum", {x, runs.RunOfRows()});
  const std::string& strategy = layer.config().average_strategy();
  if (strategy == "sum") return sum;
  const Output count = ExpandDims(Cast(runs.Lengths(), DType::kFloat), 1);
  if (strategy == "squarerootn") return sum / Sqrt(count);
  if (strategy != "average") layer.Lack("average_strategy", strategy);
  return sum / count;
}

Output ExpandToRuns(Layer& layer) {
  const Output x = layer.Floats(0);
  const Runs runs(layer.Starts(1, WorksOnSubsequences(layer)));
  Layout layout = layer.InputLayout(1);
  layout.origin = layer.config().name();  // The values of that input may not be at hand.
  layer.set_layout(std::move(layout));
  const Output rows = RowCountOf(x);
  const Output fitting =
      Checked(x, Equal(rows, runs.Count()),
              absl::StrFormat("%s must have a row for each sequence of %s",
                              layer.input(0).input_layer_name(), layer.input(1).input_layer_name()),
              {rows, runs.Count()});
  return Gather(fitting, runs.RunOfRows());
}

Output ConcatSequences(Layer& layer) {
  const Output head = layer.Floats(0);
  const Output tail = layer.FloatsOfAnyLength(1);
  layer.Require(WidthOf(head) == WidthOf(tail), "its inputs have the sizes %d and %d",
                WidthOf(head), WidthOf(tail));
  const Runs heads = layer.Sequences(0);
  const Runs unpaired = layer.Sequences(1);
  const Runs tails(Checked(unpaired.starts(), Equal(heads.Count(), unpaired.Count()),
                           "both inputs must have as many sequences",
                           {heads.Count(), unpaired.Count()}));
  layer.set_layout({layer.config().name(), heads.starts() + tails.starts()});
  // Each row moves down by the rows of the other input that come before it.
  const Output head_rows = heads.Rows() + Gather(tails.Begins(), heads.RunOfRows());
  const Output tail_rows = tails.Rows() + Gather(heads.Ends(), tails.RunOfRows());
  return DynamicStitch({head_rows, tail_rows}, {head, tail});
}

Output ReshapeSequences(Layer& layer) {
  const Output x = layer.Floats(0);
  const Dim size = layer.size();
  if (!layer.Require(size > 0, "its size is 0")) return {};
  const auto recut = [&](const Output& starts) {
    const Output values = Cast(starts, DType::kInt64) * WidthOf(x);
    return Checked(Cast(FloorDiv(values, size), DType::kInt32), Equal(FloorMod(values, size), 0),
                   absl::StrFormat("each sequence must fill rows of %d", size), {starts});
  };
  const Output& sub_starts = layer.InputLayout(0).sub_starts;
  layer.set_layout({layer.config().name(), recut(layer.Sequences(0).starts()),
                    sub_starts.is_valid() ? recut(sub_starts) : Output()});
  // The rows do not depend on the starts, so those need not be fed for them.
  return Reshape(x, {-1, size});
}

}  // namespace

void AddSequenceLayers(LayerTypes& types) {
  types.insert({
      {"seqlastins", {LastOrFirst}},
      {"max", {MaxOfRuns}},
      {"average", {AverageOfRuns}},
      {"expand", {ExpandToRuns, 2}},
      {"seqconcat", {ConcatSequences, 2}},
      {"seqreshape", {ReshapeSequences}},
  });
}

}  // namespace sluice::internal::paddle
