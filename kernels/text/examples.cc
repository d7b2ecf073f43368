// The kernel that parses tf.train.Example messages.
#include <google/protobuf/stubs/logging.h>

#include "core/words.h"
#include "kernels/text/map_strings.h"
#include "proto/sluice_example.pb.h"

namespace sluice::internal {
namespace {

// One feature of each example. There is no value for an example that lacks it.
using FeatureRows = std::vector<Tensor>;

Tensor ValuesOf(const proto::Feature& feature) {
  if (feature.has_float_list()) return Tensor::Vector<float>(feature.float_list().value());
  if (feature.has_int64_list()) return Tensor::Vector<int64_t>(feature.int64_list().value());
  if (!feature.has_bytes_list()) return {};
  const auto& strings = feature.bytes_list().value();
  return Tensor::Vector<std::string>(std::vector(strings.begin(), strings.end()));
}

int64_t LongestOf(const FeatureRows& rows) {
  int64_t longest = 0;
  for (const Tensor& row : rows) longest = std::max(longest, row.size());
  return longest;
}

class ExampleParser {
 public:
  explicit ExampleParser(KernelContext& c)
      : c_(c),
        batch_(c.input(0).shape().dims()),
        dense_shapes_(AttrOf<std::vector<PartialShape>>(c, "dense_shapes")),
        num_sparse_(CountOfTypes("sparse_types")),
        num_dense_(CountOfTypes("Tdense")),
        num_ragged_(CountOfTypes("ragged_value_types")) {}

  absl::Status Run() {
    SLUICE_RETURN_IF_ERROR(ParseAll());
    // The keys lie between the names and the defaults, in the order of the outputs.
    std::vector<std::string> keys;
    for (int input = 2; input < c_.num_inputs() - num_dense_; ++input) {
      std::ranges::copy(StringsOf(c_.input(input)), std::back_inserter(keys));
    }
    if (const int count = num_sparse_ + num_dense_ + num_ragged_; std::ssize(keys) != count) {
      return InvalidArgument("it has %d keys for %d features", keys.size(), count);
    }
    for (int i = 0; i < std::ssize(keys); ++i) {
      SLUICE_RETURN_IF_ERROR(WithContext("feature " + Quoted(keys[i]), Extract(i, keys[i])));
    }
    return absl::OkStatus();
  }

 private:
  int CountOfTypes(const char* attr) const {
    return static_cast<int>(AttrOf<std::vector<DType>>(c_, attr).size());
  }

  absl::Status ParseAll() {
    const google::protobuf::LogSilencer silence;
    for (const std::string& bytes : StringsOf(c_.input(0))) {
      if (examples_.emplace_back().ParseFromString(bytes)) continue;
      return InvalidArgument("string %d is not a serialised tf.train.Example",
                             examples_.size() - 1);
    }
    return absl::OkStatus();
  }

  absl::Status Extract(int feature, const std::string& key) {
    const int output = feature + (feature < num_sparse_ ? num_sparse_ : 2 * num_sparse_);
    const DType dtype = OutputType(c_, output);
    FeatureRows rows;
    for (const proto::Example& example : examples_) {
      const auto& features = example.features().feature();
      const auto found = features.find(key);
      const Tensor& row =
          rows.emplace_back(found == features.end() ? Tensor() : ValuesOf(found->second));
      if (row.has_value() && row.dtype() != dtype) {
        return InvalidArgument("it is %s in example %d, but must be %s", row.dtype(),
                               rows.size() - 1, dtype);
      }
    }
    if (feature >= num_sparse_ && feature < num_sparse_ + num_dense_) {
      return SetDense(output, feature - num_sparse_, rows);
    }
    SLUICE_RETURN_IF_ERROR(SetValues(output, rows));
    return feature < num_sparse_ ? SetSparseStructure(feature, rows)
                                 : SetRowSplits(output + num_ragged_, rows);
  }

  absl::Status SetValues(int output, const FeatureRows& rows) {
    int64_t total = 0;
    for (const Tensor& row : rows) total += row.size();
    SLUICE_ASSIGN_OR_RETURN(Tensor* const values, c_.AllocateOutputOfShape(output, {total}));
    int64_t done = 0;
    for (const Tensor& row : rows) {
      if (row.size() > 0)
        CopyElements(row.dtype(), row.data(), MutableElements(*values) + done, row.size());
      done += row.size();
    }
    return absl::OkStatus();
  }

  absl::Status SetSparseStructure(int feature, const FeatureRows& rows) {
    std::vector<int64_t> indices;
    for (int64_t row = 0; row < std::ssize(rows); ++row) {
      for (int64_t column = 0; column < rows[row].size(); ++column) {
        if (!batch_.empty()) indices.push_back(row);
        indices.push_back(column);
      }
    }
    const Dims shape = JoinDims({batch_, {LongestOf(rows)}});
    const int64_t rank = std::ssize(shape);
    c_.SetOutput(feature, Tensor::Of<int64_t>({std::ssize(indices) / rank, rank}, indices));
    return SetOutput(c_, (2 * num_sparse_) + feature, Tensor::Vector<int64_t>(shape));
  }

  absl::Status SetRowSplits(int output, const FeatureRows& rows) {
    std::vector<int64_t> splits = {0};
    for (const Tensor& row : rows) splits.push_back(splits.back() + row.size());
    if (batch_.empty()) splits.clear();  // One example has no rows.
    return SetOutput(c_, output, IntegerVector(OutputType(c_, output), splits));
  }

  // With an unknown first size, rows are padded with the default. Otherwise the default stands for
  // a missing row, and an empty default makes the feature required.
  absl::Status SetDense(int output, int dense, const FeatureRows& rows) {
    const Tensor& fallback = c_.input(c_.num_inputs() - num_dense_ + dense);
    Dims dims = dense_shapes_[dense].dims();
    const bool is_padded = !dims.empty() && dims.front() == kUnknownDim;
    const int64_t unit = Shape(SubDims(dims, is_padded ? 1 : 0)).num_elements();
    if (is_padded) dims.front() = unit > 0 ? LongestOf(rows) / unit : 0;
    if (is_padded ? fallback.size() != 1 : fallback.size() != 0 && fallback.size() != unit) {
      return InvalidArgument("its default has shape %s, which does not suit %s", fallback.shape(),
                             dense_shapes_[dense]);
    }
    SLUICE_ASSIGN_OR_RETURN(Tensor* const result,
                            c_.AllocateOutputOfShape(output, Shape(JoinDims({batch_, dims}))));
    const int64_t width = Shape(dims).num_elements();
    const CopyLoop copy = CopyLoopFor(result->dtype());
    for (int64_t i = 0; i < std::ssize(rows); ++i) {
      const Tensor& row = rows[i].has_value() || is_padded ? rows[i] : fallback;
      if (is_padded ? row.size() > width || row.size() % std::max<int64_t>(unit, 1) != 0
                    : row.size() != unit) {
        if (!rows[i].has_value())
          return InvalidArgument("example %d lacks it, and it has no default", i);
        return InvalidArgument("example %d has %s, which do not make %s", i,
                               CountOf(row.size(), "value"), dense_shapes_[dense]);
      }
      if (width > row.size())
        copy(fallback.data(), 0, MutableElements(*result) + (i * width), 1, width);
      if (row.size() > 0)
        copy(row.data(), 1, MutableElements(*result) + (i * width), 1, row.size());
    }
    return absl::OkStatus();
  }

  KernelContext& c_;
  Dims batch_;
  std::vector<PartialShape> dense_shapes_;
  int num_sparse_;
  int num_dense_;
  int num_ragged_;
  std::vector<proto::Example> examples_;
};

absl::Status ParseExamples(KernelContext& c) { return ExampleParser(c).Run(); }

}  // namespace

void RegisterExampleKernels(KernelRegistry& kernels) {
  kernels.Add("ParseExample", ParseExamples);
  kernels.Add("ParseExampleV2", ParseExamples);
}

}  // namespace sluice::internal
