// Input pipelines in the builder. They make the nodes that tf.data does. See docs/training.md.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <absl/types/span.h>

#include "sluice/graph_builder.h"
#include "sluice/records.h"

namespace sluice {

// A series of elements, each of which is a few tensors. Each method adds to the graph, and returns
// another dataset. A callback is called once, to add its nodes, under the rules of
// <sluice/ops/flow.h>.
class Dataset {
 public:
  using Tensors = std::vector<Output>;
  static constexpr int64_t kForever = -1;

  // The rows of tensors that have equally many.
  static Dataset FromSlices(absl::Span<const Output> tensors);
  static Dataset Range(const GraphBuilder& graph, int64_t start, int64_t stop, int64_t step = 1);
  // These give scalar strings. `paths` has strings, which SessionOptions::readable_paths must
  // allow.
  static Dataset FromRecords(const Output& paths, Compression compression = Compression::kNone);
  static Dataset FromLines(const Output& paths, Compression compression = Compression::kNone);
  static Dataset FromFixedLengthRecords(const Output& paths, int64_t record_bytes,
                                        int64_t header_bytes = 0);
  // The names of the files that match a pattern such as "train-*.tfrecord", sorted.
  static Dataset FromFileNames(const GraphBuilder& graph, const std::string& pattern);
  // Each element has the tensors of one element of each dataset.
  static Dataset Zip(absl::Span<const Dataset> datasets);

  // Several threads may map elements at once, but their order stays.
  Dataset Map(const std::function<Tensors(const Tensors&)>& function) const;
  Dataset Filter(const std::function<Output(const Tensors&)>& predicate) const;
  // Takes `block` elements in turn from each of `cycle` datasets. With a cycle of 1, it joins them.
  Dataset Interleave(const std::function<Dataset(const Tensors&)>& function, int64_t cycle = 1,
                     int64_t block = 1) const;

  struct BatchOptions {
    bool drop_remainder = false;
    bool pad = false;  // With zeros, along each axis whose size is not known.
  };
  Dataset Batch(int64_t size, const BatchOptions& options) const;
  Dataset Batch(int64_t size) const { return Batch(size, {}); }
  Dataset Unbatch() const;

  // Each pass has another order. With a seed, that is the order of TensorFlow's shuffle.
  Dataset Shuffle(int64_t buffer_size, std::optional<int64_t> seed = {}) const;
  Dataset Repeat(int64_t passes = kForever) const;
  Dataset Take(int64_t count) const;
  Dataset Skip(int64_t count) const;
  Dataset Shard(int64_t count, int64_t index) const;
  Dataset Concatenate(const Dataset& other) const;
  Dataset Cache() const;
  Dataset Prefetch() const;

  // Adds an iterator, which is started with the graph's initialisers. The result is another element
  // in each run, and at the end the run fails with absl::StatusCode::kOutOfRange.
  Tensors Next() const;
  // Goes through all elements in one run. `function` takes the state and then an element.
  Tensors Reduce(absl::Span<const Output> initial,
                 const std::function<Tensors(const Tensors&, const Tensors&)>& function) const;

  // The scalar variant that stands for it, for an op that has no method here.
  const Output& handle() const { return handle_; }
  const std::vector<DType>& dtypes() const { return dtypes_; }
  const std::vector<PartialShape>& shapes() const { return shapes_; }
  Dataset(Output handle, std::vector<DType> dtypes, std::vector<PartialShape> shapes)
      : handle_(std::move(handle)), dtypes_(std::move(dtypes)), shapes_(std::move(shapes)) {}

 private:
  Output handle_;
  std::vector<DType> dtypes_;
  std::vector<PartialShape> shapes_;
};

// A feature that each example has, as float32, int64 or string.
struct Feature {
  DType dtype;
  Shape shape = {};
};
// The features of one serialised tf.train.Example, or of a vector of them, which is faster.
std::map<std::string, Output> ParseExample(const Output& serialized,
                                           const std::map<std::string, Feature>& features);

}  // namespace sluice
