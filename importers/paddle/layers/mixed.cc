// Layers that are put together from projections of one input, and operators on two.
#include "importers/paddle/layer.h"
#include "importers/paddle/layers/convolution.h"

namespace sluice::internal::paddle {
namespace {

// Each row becomes the rows around it in its sequence. Those past either end are looked up in
// padding that is put after the batch.
Output ContextWindows(Layer& layer, int index, const Output& x) {
  const schema::ProjectionConfig& config = layer.input(index).proj_conf();
  const Dim start = config.context_start();
  const Dim length = config.context_length();
  layer.Require(length > 0, "context_length is %d, but must be positive", length);
  const Dim before = std::max<Dim>(0, -start);
  const Dim after = std::max<Dim>(0, start + length - 1);
  const Dim width = WidthOf(x);
  const Output padding = config.trainable_padding() && before + after > 0
                             ? layer.Matrix(index, before + after, width)
                             : Zeros(layer.graph(), {before + after, width});

  const Runs sequences = layer.Sequences(index);
  const Runs::Places places = sequences.PlacesOfRows();
  const Output offsets = Range(layer.graph(), start, start + length);
  const Output step = ExpandDims(places.step, 1) + offsets;
  const Output past_end = step - ExpandDims(places.length, 1);
  const Output first_after = sequences.RowCount() + before;
  const Output inside = ExpandDims(sequences.Rows(), 1) + offsets;
  const Output rows = Select(Less(step, 0), first_after + step,
                             Select(Less(past_end, 0), inside, first_after + past_end));
  return Reshape(Gather(Concat({x, padding}, 0), rows), {-1, MultiplyDims(length, width)});
}

Output Columns(Layer& layer, const Output& x, Dim first, Dim count) {
  layer.Require(AddDims(first, count) <= WidthOf(x),
                "%d columns from offset %d do not fit in a size of %d", count, first, WidthOf(x));
  return Slice(x, {0, first}, {-1, count});
}

Output Projected(Layer& layer, int index) {
  const schema::ProjectionConfig& config = layer.input(index).proj_conf();
  const std::string& type = config.type();
  const Dim from = ToDim(config.input_size());
  const Dim to = ToDim(config.output_size());
  if (type == "table") {
    const Output ids = layer.Ids(index);
    return Gather(layer.Matrix(index, from, to), ids);
  }
  Output x = layer.Floats(index, from);
  if (type == "fc") return MatMul(x, layer.Matrix(index, from, to));
  if (type == "trans_fc") return MatMul(x, layer.Matrix(index, to, from), {.transpose_b = true});
  if (type == "identity") return x;
  if (type == "identity_offset") return Columns(layer, x, ToDim(config.offset()), to);
  if (type == "dot_mul") return x * layer.Parameter(index, {1, from});
  if (type == "scaling") return x * layer.Parameter(index, {1, 1});
  if (type == "context") return ContextWindows(layer, index, x);
  if (type == "conv" || type == "convt") {
    return Convolve(layer, {config.conv_conf(), config.num_filters(), type == "convt"}, index);
  }
  layer.Lack("projection", type);
  return {};
}

Output Operated(Layer& layer, const schema::OperatorConfig& config) {
  const std::string& type = config.type();
  if (type != "dot_mul" && type != "conv" && type != "convt") layer.Lack("operator", type);
  const auto& indices = config.input_indices();
  const auto is_input = [&](int index) { return index >= 0 && index < layer.num_inputs(); };
  if (!layer.Require(indices.size() == 2 && std::ranges::all_of(indices, is_input),
                     "the input_indices of operator %s must name two of its inputs",
                     Quoted(type))) {
    return {};
  }
  for (int i = 0; i < std::min(2, config.input_sizes_size()); ++i) {
    layer.Floats(indices[i], ToDim(config.input_sizes(i)));
  }
  if (type != "dot_mul") {
    return ConvolveRowByRow(layer, {config.conv_conf(), config.num_filters(), type == "convt"},
                            indices[0], indices[1]);
  }
  const Output x = layer.Floats(indices[0]);
  return x * layer.Floats(indices[1], WidthOf(x)) * config.dotmul_scale();
}

Output OfOutputSize(Layer& layer, Output term, const std::string& type, uint64_t size) {
  layer.Require(!term.is_valid() || WidthOf(term) == ToDim(size),
                "its %s gives %d values, but has an output_size of %d", type, WidthOf(term), size);
  return term;
}

std::vector<Output> Parts(Layer& layer) {
  std::vector<Output> parts;
  std::vector<int> operands;
  for (const schema::OperatorConfig& config : layer.config().operator_confs()) {
    operands.insert(operands.end(), config.input_indices().begin(), config.input_indices().end());
  }
  for (int i = 0; i < layer.num_inputs(); ++i) {
    if (layer.input(i).has_proj_conf()) {
      const schema::ProjectionConfig& config = layer.input(i).proj_conf();
      parts.push_back(OfOutputSize(layer, Projected(layer, i), config.type() + " projection",
                                   config.output_size()));
    } else {
      layer.Require(std::ranges::count(operands, i) > 0,
                    "input %s has no projection, and no operator takes it",
                    Quoted(layer.input(i).input_layer_name()));
    }
  }
  for (const schema::OperatorConfig& config : layer.config().operator_confs()) {
    parts.push_back(OfOutputSize(layer, Operated(layer, config), config.type() + " operator",
                                 config.output_size()));
  }
  return parts;
}

Output Mixed(Layer& layer) {
  const std::vector<Output> terms = Parts(layer);
  for (const Output& term : terms) {
    layer.Require(!term.is_valid() || WidthOf(term) == layer.size(),
                  "its size is %d, but a projection or operator gives %d", layer.size(),
                  WidthOf(term));
  }
  return SumOfTerms(terms);
}

}  // namespace

void AddMixedLayers(LayerTypes& types) {
  types.insert({
      {"mixed", {Mixed, 1, LayerType::kMany}},
      {"concat2", {[](Layer& layer) { return SideBySide(Parts(layer)); }, 1, LayerType::kMany}},
  });
}

}  // namespace sluice::internal::paddle
