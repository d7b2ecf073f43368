// Datasets that have no input, and read no file.
#include "kernels/data/files.h"
#include "kernels/data/seeds.h"
#include "kernels/data/stages/stages.h"
#include "kernels/kernel_kit.h"

namespace sluice::internal {
namespace {

int64_t LengthOfList(const Dataset& dataset, absl::Span<const int64_t> /*inputs*/ = {}) {
  return std::ssize(dataset.arguments) / dataset.list_width;
}

class ListIterator final : public Iterator {
 public:
  using Iterator::Iterator;

  Pulled Next(Tuple& element) override {
    if (next_ >= static_cast<uint64_t>(LengthOfList(dataset()))) return Pulled::kEnd;
    const auto first = dataset().arguments.begin() + (next_++ * dataset().list_width);
    element.assign(first, first + dataset().list_width);
    return Pulled::kElement;
  }
  void Keep(Archive& archive) override { archive(next_); }

 private:
  uint64_t next_ = 0;
};

absl::Status PrepareList(Dataset& dataset, const Site& /*site*/) {
  dataset.list_width = std::ssize(dataset.node->attrs.get<std::vector<DType>>("output_types"));
  if (dataset.list_width > 0 && std::ssize(dataset.arguments) % dataset.list_width == 0) {
    return absl::OkStatus();
  }
  return InvalidArgument("%d tensors do not make elements of %d", dataset.arguments.size(),
                         dataset.list_width);
}

absl::Status PrepareOneElement(Dataset& dataset, const Site& /*site*/) {
  dataset.list_width = std::ssize(dataset.arguments);
  return absl::OkStatus();
}

// The names take the place of the patterns.
absl::Status PrepareMatches(Dataset& dataset, const Site& /*site*/) {
  SLUICE_ASSIGN_OR_RETURN(
      const std::vector<std::string> paths,
      FilesMatching(dataset.node->files, dataset.arguments.front().values<std::string>()));
  dataset.arguments.resize(paths.size());
  std::ranges::transform(paths, dataset.arguments.begin(), Tensor::Scalar<std::string>);
  dataset.list_width = 1;
  return absl::OkStatus();
}

uint64_t LengthOfRange(const Dataset& dataset) {
  const int64_t start = dataset.Integer("start");
  const int64_t stop = dataset.Integer("stop");
  const int64_t step = dataset.Integer("step");
  if (step > 0 ? start >= stop : start <= stop) return 0;
  return static_cast<uint64_t>((absl::int128(stop) - start + (step > 0 ? -1 : 1)) / step) + 1;
}

class RangeIterator final : public Iterator {
 public:
  explicit RangeIterator(const Dataset& dataset)
      : Iterator(dataset),
        start_(dataset.Integer("start")),
        step_(dataset.Integer("step")),
        length_(LengthOfRange(dataset)),
        dtype_(dataset.node->attrs.get<std::vector<DType>>("output_types").front()) {}

  Pulled Next(Tuple& element) override {
    if (next_ >= length_) return Pulled::kEnd;
    element.resize(1);
    element[0] = Tensor::Scalar(static_cast<int64_t>(start_ + (next_++ * step_)));
    if (dtype_ == DType::kInt64) return Pulled::kElement;
    SLUICE_ASSIGN_OR_RETURN(element[0], element[0].Cast(dtype_));
    return Pulled::kElement;
  }
  void Keep(Archive& archive) override { archive(next_); }

 private:
  // Unsigned, since a product may wrap around on its way to a value that fits.
  const uint64_t start_;
  const uint64_t step_;
  const uint64_t length_;
  const DType dtype_;
  uint64_t next_ = 0;
};

absl::Status PrepareRange(Dataset& dataset, const Site& /*site*/) {
  return dataset.Integer("step") != 0 ? absl::OkStatus() : InvalidArgument("step cannot be 0");
}

// TensorFlow's counter is a range up to the largest integer.
int64_t CountRange(const Dataset& dataset, absl::Span<const int64_t> /*inputs*/) {
  const uint64_t length = LengthOfRange(dataset);
  const int64_t stop = dataset.Integer("stop");
  const bool is_counter = length > 0 && (stop == INT64_MAX || stop == INT64_MIN);
  return is_counter || length > INT64_MAX ? kEndless : static_cast<int64_t>(length);
}

class RandomIterator final : public Iterator {
 public:
  explicit RandomIterator(const Dataset& dataset)
      : Iterator(dataset), words_(SeedSource::NextOf(dataset)) {}

  Pulled Next(Tuple& element) override {
    element = {Tensor::Scalar<int64_t>(words_.Next())};
    return Pulled::kElement;
  }
  void Keep(Archive& archive) override { archive(words_); }

 private:
  SeededWords words_;
};

absl::Status PrepareRandom(Dataset& dataset, const Site& site) {
  SeedSource::Attach(dataset, site, dataset.node->attrs.get<bool>("rerandomize_each_iteration"));
  return absl::OkStatus();
}

}  // namespace

const Stage kListStage = {OpenAs<ListIterator>, PrepareList, LengthOfList};
const Stage kTensorStage = {OpenAs<ListIterator>, PrepareOneElement, LengthOfList};
const Stage kMatchingFilesStage = {OpenAs<ListIterator>, PrepareMatches};
const Stage kRangeStage = {OpenAs<RangeIterator>, PrepareRange, CountRange};
const Stage kRandomStage = {
    OpenAs<RandomIterator>, PrepareRandom,
    [](const Dataset& /*dataset*/, absl::Span<const int64_t> /*inputs*/) { return kEndless; }};

}  // namespace sluice::internal
