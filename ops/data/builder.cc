// Datasets in the builder.
#include "ops/flow/enclosure.h"
#include "ops/flow/function_builder.h"
#include "ops/op_kit.h"
#include "sluice/data.h"

namespace sluice {
namespace {

using Operands = std::vector<Operand>;
using Shapes = std::vector<PartialShape>;

// TensorFlow's number for a size that it is to choose.
constexpr int64_t kAutomatic = -1;

struct ElementSpec {
  static ElementSpec Of(const Dataset& dataset) { return {dataset.dtypes(), dataset.shapes()}; }
  static ElementSpec Of(absl::Span<const Output> tensors) {
    Shapes shapes(tensors.size());
    std::ranges::transform(tensors, shapes.begin(), &Output::shape);
    return {internal::DTypesOf(tensors), std::move(shapes)};
  }

  Attrs AddedTo(Attrs attrs) const {
    attrs.Set("output_types", dtypes);
    attrs.Set("output_shapes", shapes);
    return attrs;
  }
  // For an op that takes its dtypes from its inputs.
  Attrs ShapesAlone() const { return {{"output_shapes", shapes}}; }

  ElementSpec WithoutFirstAxis() && {
    for (PartialShape& shape : shapes) shape = internal::DropAxes(shape, std::min(shape.rank(), 1));
    return std::move(*this);
  }
  Dataset Over(Output handle) const { return {std::move(handle), dtypes, shapes}; }

  std::vector<DType> dtypes;
  Shapes shapes;
};

// A dataset of the same kind of element.
Dataset Followed(const Dataset& input, const char* op, Operands arguments) {
  arguments.insert(arguments.begin(), input.handle());
  const ElementSpec spec = ElementSpec::Of(input);
  return spec.Over(internal::Apply(op, arguments, spec.AddedTo({})));
}

Dataset OfStrings(Output handle) { return {std::move(handle), {DType::kString}, {PartialShape()}}; }

Tensor NameOf(Compression compression) {
  if (compression == Compression::kNone) return Tensor::Scalar<std::string>("");
  return Tensor::Scalar<std::string>(compression == Compression::kGzip ? "GZIP" : "ZLIB");
}

// A node that takes a dataset, and calls the function which a callback has built.
class FunctionNode {
 public:
  // `build` is given an argument for each of `state`, and then those of an element.
  FunctionNode(const Dataset& input, absl::Span<const Output> state,
               const std::function<Dataset::Tensors(const Dataset::Tensors&)>& build)
      : graph_(input.handle().graph()), inputs_{input.handle()} {
    inputs_.insert(inputs_.end(), state.begin(), state.end());
    internal::Enclosure body(graph_);
    Dataset::Tensors arguments;
    for (const Output& value : state) arguments.push_back(body.AddArgument(value, value.shape()));
    for (size_t i = 0; i < input.dtypes().size(); ++i) {
      arguments.push_back(
          body.AddArgument({{"dtype", input.dtypes()[i]}, {"shape", input.shapes()[i]}}));
    }
    const Dataset::Tensors results = build(arguments);
    results_ = ElementSpec::Of(results);
    body.Close(results, captures_);
    if (graph_.status().ok()) {
      function_ = internal::AddFunction(graph_, "dataset_function", body.Body(captures_));
    }
    inputs_.insert(inputs_.end(), captures_.tensors().begin(), captures_.tensors().end());
  }

  const ElementSpec& results() const { return results_; }

  Operation Add(const char* op, const char* function_attr, const ElementSpec& element,
                const Operands& more = {}, Attrs attrs = {}) && {
    inputs_.insert(inputs_.end(), more.begin(), more.end());
    attrs.Set(function_attr, function_);
    attrs.Set("Targuments", internal::DTypesOf(captures_.tensors()));
    const auto after = graph_.ControlDependencies(captures_.control_inputs());
    return graph_.AddOp(op, inputs_, element.AddedTo(std::move(attrs)));
  }

 private:
  GraphBuilder graph_;
  Operands inputs_;
  internal::Captures captures_;
  internal::FunctionAttr function_;
  ElementSpec results_;
};

}  // namespace

Dataset Dataset::FromSlices(absl::Span<const Output> tensors) {
  const ElementSpec spec = ElementSpec::Of(tensors).WithoutFirstAxis();
  return spec.Over(internal::Apply("TensorSliceDataset", Operands(tensors.begin(), tensors.end()),
                                   spec.ShapesAlone()));
}

Dataset Dataset::Range(const GraphBuilder& graph, int64_t start, int64_t stop, int64_t step) {
  const ElementSpec spec = {{DType::kInt64}, {PartialShape()}};
  return spec.Over(graph.AddOp("RangeDataset", {start, stop, step}, spec.AddedTo({})).output());
}

Dataset Dataset::FromRecords(const Output& paths, Compression compression) {
  return OfStrings(internal::Apply("TFRecordDataset", {paths, NameOf(compression), 0}));
}

Dataset Dataset::FromLines(const Output& paths, Compression compression) {
  return OfStrings(internal::Apply("TextLineDataset", {paths, NameOf(compression), 0}));
}

Dataset Dataset::FromFixedLengthRecords(const Output& paths, int64_t record_bytes,
                                        int64_t header_bytes) {
  return OfStrings(
      internal::Apply("FixedLengthRecordDataset", {paths, header_bytes, record_bytes, 0, 0}));
}

Dataset Dataset::FromFileNames(const GraphBuilder& graph, const std::string& pattern) {
  return FromSlices({graph.AddOp("MatchingFiles", {Tensor::Scalar(pattern)}).output()});
}

Dataset Dataset::Zip(absl::Span<const Dataset> datasets) {
  ElementSpec spec;
  Operands handles;
  for (const Dataset& dataset : datasets) {
    handles.emplace_back(dataset.handle_);
    std::ranges::copy(dataset.dtypes_, std::back_inserter(spec.dtypes));
    std::ranges::copy(dataset.shapes_, std::back_inserter(spec.shapes));
  }
  return spec.Over(internal::Apply("ZipDataset", handles, spec.AddedTo({})));
}

Dataset Dataset::Map(const std::function<Tensors(const Tensors&)>& function) const {
  FunctionNode node(*this, {}, function);
  const ElementSpec spec = node.results();
  return spec.Over(
      std::move(node)
          .Add("ParallelMapDatasetV2", "f", spec, {kAutomatic}, {{"preserve_cardinality", true}})
          .output());
}

Dataset Dataset::Filter(const std::function<Output(const Tensors&)>& predicate) const {
  const ElementSpec spec = ElementSpec::Of(*this);
  FunctionNode node(*this, {}, [&](const Tensors& element) { return Tensors{predicate(element)}; });
  return spec.Over(std::move(node).Add("FilterDataset", "predicate", spec).output());
}

Dataset Dataset::Interleave(const std::function<Dataset(const Tensors&)>& function, int64_t cycle,
                            int64_t block) const {
  ElementSpec spec;
  FunctionNode node(*this, {}, [&](const Tensors& element) {
    const Dataset inner = function(element);
    spec = ElementSpec::Of(inner);
    return Tensors{inner.handle_};
  });
  return spec.Over(std::move(node).Add("InterleaveDataset", "f", spec, {cycle, block}).output());
}

Dataset Dataset::Batch(int64_t size, const BatchOptions& options) const {
  ElementSpec spec = ElementSpec::Of(*this);
  for (PartialShape& shape : spec.shapes) {
    shape = internal::JoinShapes({options.drop_remainder && size > 0 ? size : kUnknownDim}, shape);
  }
  Operands inputs = {handle_, size};
  if (options.pad) {
    for (const PartialShape& shape : shapes_) inputs.emplace_back(shape.dims());
    for (const DType dtype : dtypes_)
      inputs.emplace_back(Tensor::Zeros(dtype, {}).value_or(Tensor()));
  }
  inputs.emplace_back(Tensor::Scalar(options.drop_remainder));
  return spec.Over(options.pad ? internal::Apply("PaddedBatchDatasetV2", inputs, spec.ShapesAlone())
                               : internal::Apply("BatchDatasetV2", inputs, spec.AddedTo({})));
}

Dataset Dataset::Unbatch() const {
  const ElementSpec spec = ElementSpec::Of(*this).WithoutFirstAxis();
  return spec.Over(internal::Apply("UnbatchDataset", {handle_}, spec.AddedTo({})));
}

Dataset Dataset::Shuffle(int64_t buffer_size, std::optional<int64_t> seed) const {
  // What TensorFlow takes for the seed of a graph that has none.
  constexpr int64_t kGraphSeed = 87654321;
  return Followed(*this, "ShuffleDataset", {buffer_size, seed ? kGraphSeed : 0, seed.value_or(0)});
}

Dataset Dataset::Repeat(int64_t passes) const { return Followed(*this, "RepeatDataset", {passes}); }

Dataset Dataset::Take(int64_t count) const { return Followed(*this, "TakeDataset", {count}); }

Dataset Dataset::Skip(int64_t count) const { return Followed(*this, "SkipDataset", {count}); }

Dataset Dataset::Shard(int64_t count, int64_t index) const {
  return Followed(*this, "ShardDataset", {count, index});
}

Dataset Dataset::Concatenate(const Dataset& other) const {
  ElementSpec spec = ElementSpec::Of(*this);
  if (other.dtypes_ == dtypes_) {
    std::ranges::transform(shapes_, other.shapes_, spec.shapes.begin(), internal::EitherShape);
  } else {
    handle_.graph().Fail(InvalidArgument("Concatenate: the two datasets have other dtypes"));
  }
  return spec.Over(
      internal::Apply("ConcatenateDataset", {handle_, other.handle_}, spec.AddedTo({})));
}

Dataset Dataset::Cache() const {
  return Followed(*this, "CacheDataset", {Tensor::Scalar<std::string>("")});
}

Dataset Dataset::Prefetch() const { return Followed(*this, "PrefetchDataset", {kAutomatic}); }

Dataset::Tensors Dataset::Next() const {
  const GraphBuilder graph = handle_.graph();
  const Attrs element = ElementSpec::Of(*this).AddedTo({});
  Attrs declared = element;
  for (const char* name : {"container", "shared_name"}) declared.Set(name, std::string());
  const Output iterator = graph.AddOp("IteratorV2", {}, std::move(declared)).output();
  graph.AddInitializer(graph.AddOp("MakeIterator", {handle_, iterator}));
  return internal::OutputsOf(graph.AddOp("IteratorGetNext", {iterator}, element),
                             static_cast<int>(dtypes_.size()));
}

Dataset::Tensors Dataset::Reduce(
    absl::Span<const Output> initial,
    const std::function<Tensors(const Tensors&, const Tensors&)>& function) const {
  FunctionNode node(*this, initial, [&](const Tensors& arguments) {
    const auto element = arguments.begin() + std::ssize(initial);
    return function({arguments.begin(), element}, {element, arguments.end()});
  });
  const ElementSpec state = ElementSpec::Of(initial);
  return internal::OutputsOf(
      std::move(node).Add("ReduceDataset", "f", state, {}, {{"Tstate", state.dtypes}}),
      static_cast<int>(initial.size()));
}

std::map<std::string, Output> ParseExample(const Output& serialized,
                                           const std::map<std::string, Feature>& features) {
  std::vector<std::string> keys;
  ElementSpec spec;
  for (const auto& [key, feature] : features) {
    keys.push_back(key);
    spec.dtypes.push_back(feature.dtype);
    spec.shapes.emplace_back(feature.shape);
  }
  const Tensor none = Tensor::Vector<std::string>({});
  Operands inputs = {serialized, none, none, Tensor::Vector<std::string>(keys), none};
  for (const DType dtype : spec.dtypes)
    inputs.emplace_back(Tensor::Zeros(dtype, {0}).value_or(Tensor()));
  Attrs attrs = {{"Tdense", spec.dtypes}, {"dense_shapes", spec.shapes}, {"num_sparse", 0}};
  for (const char* name : {"sparse_types", "ragged_value_types", "ragged_split_types"}) {
    attrs.Set(name, std::vector<DType>());
  }
  const Operation parser = AddOp("ParseExampleV2", inputs, std::move(attrs));
  std::map<std::string, Output> parsed;
  for (int i = 0; const std::string& key : keys) parsed[key] = parser.output(i++);
  return parsed;
}

}  // namespace sluice
