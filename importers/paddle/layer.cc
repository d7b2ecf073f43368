#include "importers/paddle/layer.h"

#include <numeric>

namespace sluice::internal::paddle {
namespace {

Output Unchanged(const Output& x) { return x; }

const std::map<std::string, Activation>& Activations() {
  static const auto& all = *new std::map<std::string, Activation>{
      {"", Unchanged},
      {"linear", Unchanged},
      {"sigmoid", [](const Output& x) { return Sigmoid(Saturate(x, -40, 13)); }},
      {"tanh", Tanh},
      {"stanh", [](const Output& x) { return 1.7159 * Tanh(x * (2.0 / 3)); }},
      {"relu", Relu},
      // At a tie, Minimum's gradient goes to its first operand, so both corners get 0.
      {"brelu", [](const Output& x) { return Minimum(24, Relu(x)); }},
      {"softrelu", [](const Output& x) { return Softplus(Saturate(x, -40, 40)); }},
      {"softmax", Softmax},
      {"softsign", [](const Output& x) { return Apply("Softsign", {x}); }},
      {"abs", Abs},
      {"square", Square},
      {"sqrt", Sqrt},
      {"log", Log},
      {"exponential", Exp},
      {"reciprocal", [](const Output& x) { return Apply("Reciprocal", {x}); }},
  };
  return all;
}

constexpr const char* kSequenceSoftmax = "sequence_softmax";

Runs Covering(const Output& starts, const Output& x) {
  const Output rows = RowCountOf(x);
  return Runs(Checked(starts, Equal(Runs(starts).RowCount(), rows),
                      "the starts must end with the number of rows", {starts, rows}));
}

Output SoftmaxOverRuns(const Output& x, const Runs& runs) {
  const Output run = runs.RunOfRows();
  const Output powers = Exp(x - Gather(Apply("SegmentMax", {StopGradient(x), run}), run));
  return powers / Gather(Apply("SegmentSum", {powers, run}), run);
}

}  // namespace

Dim ProductOf(const Dims& sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), Dim{1}, MultiplyDims);
}

Layer::Layer(const schema::LayerConfig& config, Network& network)
    : config_(config), network_(network) {
  layout_ = num_inputs() > 0 ? InputLayout(0) : Layout{config.name()};
}

void Layer::Lack(absl::string_view kind, absl::string_view name) {
  const std::string fault = absl::StrFormat("Sluice has no %s %s", kind, Quoted(name));
  if (std::ranges::count(faults_, fault) == 0) faults_.push_back(fault);
}

const Batch& Layer::Source(int index) {
  static const Batch& none = *new Batch;
  const std::string& name = input(index).input_layer_name();
  const auto found = network_.layers.find(name);
  const bool exists = found != network_.layers.end();
  return Require(exists, "input %s is not an earlier layer", Quoted(name)) ? found->second : none;
}

Output Layer::WithRowsOfFirst(int index, const Output& values) {
  if (InputLayout(index).origin == InputLayout(0).origin) return values;
  const Output rows = RowCountOf(values);
  const Output wanted = RowCountOf(Source(0).values);
  return Checked(values, Equal(rows, wanted),
                 absl::StrFormat("%s must have as many rows as %s", input(index).input_layer_name(),
                                 input(0).input_layer_name()),
                 {rows, wanted});
}

Output Layer::FloatsOfAnyLength(int index) {
  const std::string& name = input(index).input_layer_name();
  const Output& values = Source(index).values;
  if (values.dtype() != DType::kInt32) return values;
  Require(false, "it reads %s as floats, but layer %s reads that as ids", Quoted(name),
          Quoted(network_.id_readers.at(name)));
  return {};
}

Output Layer::Floats(int index) { return WithRowsOfFirst(index, FloatsOfAnyLength(index)); }

Output Layer::Floats(int index, Dim size) {
  Output values = Floats(index);
  Require(WidthOf(values) == size, "input %s has size %d, but must have size %d",
          Quoted(input(index).input_layer_name()), WidthOf(values), size);
  return values;
}

Output Layer::Ids(int index) {
  const Output& values = Source(index).values;
  Require(values.dtype() == DType::kInt32,
          "it reads %s as ids, but that layer gives floats: only a data layer can hold ids",
          Quoted(input(index).input_layer_name()));
  return WithRowsOfFirst(index, values);
}

Output Layer::Starts(int index, bool nested) {
  const Output& starts = nested ? InputLayout(index).sub_starts : InputLayout(index).starts;
  Require(starts.is_valid(), "input %s is not a %ssequence",
          Quoted(input(index).input_layer_name()), nested ? "nested " : "");
  return starts;
}

Runs Layer::Sequences(int index, bool nested) {
  return Covering(Starts(index, nested), Source(index).values);
}

Output Layer::Variable(const std::string& name) {
  const auto found = network_.parameters.find(name);
  if (!Require(found != network_.parameters.end(), "parameter %s is not defined", Quoted(name))) {
    return {};
  }
  Require(found->second.ok(), "%s", found->second.status().message());
  return found->second.value_or(Output());
}

Output Layer::InShape(const std::string& parameter, const Dims& shape) {
  const Output variable = Variable(parameter);
  const Dim count = ElementCount(variable.shape());
  if (!Require(count == ProductOf(shape), "parameter %s has %d values, but %s takes %d",
               Quoted(parameter), count, PartialShape(shape), ProductOf(shape))) {
    return {};
  }
  // A Reshape would make a table's gradient dense.
  return variable.shape().dims() == shape ? variable : Reshape(variable, shape);
}

Output Layer::Parameter(int index, const Dims& shape) {
  const std::string& name = input(index).input_parameter_name();
  Require(!name.empty(), "input %s has no parameter", Quoted(input(index).input_layer_name()));
  return InShape(name, shape);
}

Output Layer::Matrix(int index, Dim rows, Dim columns) {
  Output matrix = Parameter(index, {rows, columns});
  const std::string& name = input(index).input_parameter_name();
  const PartialShape declared = Variable(name).shape();
  // A vector is the same whichever way it lies.
  Require(declared.rank() != 2 || declared.dim(0) == rows || rows == 1 || columns == 1,
          "parameter %s is %s, but must be %s", Quoted(name), declared, matrix.shape());
  return matrix;
}

Output Layer::TakeBias(Dim size) {
  is_bias_taken_ = true;
  const std::string& name = config_.bias_parameter_name();
  return name.empty() ? Output() : InShape(name, {size});
}

Activation Layer::TakeActivation() {
  is_activation_taken_ = true;
  return FindActivation(config_.active_type());
}

Activation Layer::FindActivation(const std::string& name) {
  if (const auto found = Activations().find(name); found != Activations().end()) {
    return found->second;
  }
  if (Require(name != kSequenceSoftmax, "%s cannot be used inside this type", kSequenceSoftmax)) {
    Lack("activation", name);
  }
  return Unchanged;
}

Output Layer::Biased(const Output& x) {
  const std::string& name = config_.bias_parameter_name();
  if (is_bias_taken_ || name.empty()) return x;
  const Dim width = WidthOf(x);
  if (!config_.shared_biases()) return BiasAdd(x, TakeBias(width));

  // A mixed layer tells its channels by bias_size, and a convolution by num_filters.
  Dim channels = config_.bias_size() > 0 ? config_.bias_size() : config_.num_filters();
  if (channels == 0) channels = ElementCount(Variable(name).shape());
  if (!Require(channels > 0 && width % channels == 0,
               "bias %s is for %d channels, which do not divide its size, %d", Quoted(name),
               channels, width)) {
    return {};
  }
  const Output planes = Reshape(x, {-1, channels, width / channels});
  return Reshape(planes + ExpandDims(TakeBias(channels), 1), {-1, width});
}

Output Layer::Activated(const Output& x) {
  if (is_activation_taken_) return x;
  if (config_.active_type() != kSequenceSoftmax) return TakeActivation()(x);
  Require(WidthOf(x) == 1, "its size is %d, but %s needs 1", WidthOf(x), kSequenceSoftmax);
  Require(layout_.starts.is_valid(), "it is not a sequence, which %s needs", kSequenceSoftmax);
  return SoftmaxOverRuns(x, Covering(layout_.starts, x));
}

// Paddle scales the values down in inference, not up in training.
Output Layer::Dropped(const Output& x) {
  const double rate = config_.drop_rate();
  if (rate == 0) return x;
  Require(rate > 0 && rate <= 1, "drop_rate is %g, but must be from 0 to 1", rate);
  Require(config_.active_type() != "softmax", "a softmax cannot have dropout");
  const Output drawn = Cast(Less(rate, RandomUniform(graph(), ShapeOf(x))), DType::kFloat);
  const PartialShape shape = {kUnknownDim, WidthOf(x)};
  const Output fed = graph()
                         .Named("dropout_mask")
                         .AddOp("PlaceholderWithDefault", {drawn}, {{"shape", shape}})
                         .output();
  const Output mask =
      Checked(fed, Equal(RowCountOf(fed), RowCountOf(x)),
              "the mask must have the rows of the layer", {ShapeOf(fed), ShapeOf(x)});
  return x * Select(network_.is_training, mask, 1 - rate);
}

Output Layer::Finish(Output sum) {
  if (WidthOf(sum) == kUnknownDim) sum = Reshape(sum, {-1, size()});
  Require(!sum.is_valid() || !config_.has_size() || WidthOf(sum) == size(),
          "its size is %d, but its inputs give %d", size(), WidthOf(sum));
  return Dropped(Activated(Biased(sum)));
}

Output SumOfTerms(absl::Span<const Output> terms) {
  return terms.size() == 1 ? terms.front() : AddN(terms);
}

Output SideBySide(absl::Span<const Output> parts) {
  if (parts.size() == 1) return parts.front();
  return Concat(std::vector<Operand>(parts.begin(), parts.end()), 1);
}

Output Saturate(const Output& x, double min, double max) {
  return Apply("ClipByValue", {x, min, max}, {{annotation::kPassesGradient, true}});
}

}  // namespace sluice::internal::paddle
