// Datasets that make one element of several, or several of one.
#include <deque>

#include "kernels/data/stages/stages.h"
#include "kernels/kernel_kit.h"

namespace sluice::internal {
namespace {

class BatchIterator final : public Transformer {
 public:
  explicit BatchIterator(const Dataset& dataset)
      : Transformer(dataset),
        size_(dataset.Integer("batch_size")),
        drops_remainder_(dataset.Flag("drop_remainder")) {
    const absl::Span<const Tensor> values = dataset.List("padding_values");
    for (const Tensor& sizes : dataset.List("padded_shapes")) {
      paddings_.push_back({ToDims(sizes), values[paddings_.size()]});
    }
  }

  Pulled Next(Tuple& element) override {
    while (std::ssize(parts_) < size_) {
      Pulled pulled = input().Next(element);
      if (pulled == Pulled::kElement) {
        parts_.push_back(std::move(element));
      } else if (pulled == Pulled::kEnd && !drops_remainder_ && !parts_.empty()) {
        break;
      } else {
        if (pulled != Pulled::kNotYet) parts_.clear();
        return pulled;
      }
    }
    absl::StatusOr<Tuple> batch = StackTuples(absl::MakeSpan(parts_), paddings_);
    parts_.clear();
    if (!batch.ok()) return dataset().Blamed(batch.status());
    element = *std::move(batch);
    return Pulled::kElement;
  }

  void Keep(Archive& archive) override { archive(input(), parts_); }

 private:
  const int64_t size_;
  const bool drops_remainder_;
  std::vector<Padding> paddings_;
  std::vector<Tuple> parts_;
};

absl::Status PrepareBatch(Dataset& dataset, const Site& /*site*/) {
  if (dataset.List("padded_shapes").size() != dataset.List("padding_values").size()) {
    return InvalidArgument("it must have a padding value for each padded shape");
  }
  return dataset.RequireAtLeast("batch_size", 1);
}

int64_t CountBatches(const Dataset& dataset, absl::Span<const int64_t> inputs) {
  const int64_t size = dataset.Integer("batch_size");
  return inputs[0] >= 0 && dataset.Flag("drop_remainder") ? inputs[0] / size
                                                          : CountOfPieces(inputs[0], size);
}

// The slices of tensors are those of a dataset with one element. That is not saved with them.
class UnbatchIterator final : public Transformer {
 public:
  using Transformer::Transformer;

  Pulled Next(Tuple& element) override {
    while (next_ >= rows_) {
      if (Pulled pulled = input().Next(element); pulled != Pulled::kElement) return pulled;
      next_ = 0;
      SLUICE_RETURN_IF_ERROR(dataset().Blamed(SetBatch(std::move(element))));
    }
    SLUICE_ASSIGN_OR_RETURN(element, RowOfBatch(batch_, static_cast<int64_t>(next_++)));
    return Pulled::kElement;
  }

  void Keep(Archive& archive) override {
    bool has_rows = next_ < rows_;
    archive(input(), has_rows);
    if (!has_rows) return;
    const Dataset& source = *dataset().input();
    Tuple batch = source.stage == &kTensorStage ? source.arguments : batch_;
    if (source.stage != &kTensorStage) archive(batch);
    archive(next_);
    archive.Fail(SetBatch(std::move(batch)));
  }

 private:
  absl::Status SetBatch(Tuple batch) {
    const absl::StatusOr<int64_t> rows = BatchSizeOf(batch);
    rows_ = rows.value_or(0);
    batch_ = std::move(batch);
    return rows.status();
  }

  Tuple batch_;
  uint64_t rows_ = 0;
  uint64_t next_ = 0;
};

absl::Status PrepareUnbatch(Dataset& dataset, const Site& /*site*/) {
  const Dataset& source = *dataset.input();
  return source.stage == &kTensorStage ? BatchSizeOf(source.arguments).status() : absl::OkStatus();
}

int64_t CountRows(const Dataset& dataset, absl::Span<const int64_t> inputs) {
  const Dataset& source = *dataset.input();
  if (source.stage == &kTensorStage) return source.arguments.front().dim(0);
  if (inputs[0] <= 0) return inputs[0];
  const bool are_full = source.stage == &kBatchStage && source.Flag("drop_remainder");
  return are_full ? inputs[0] * source.Integer("batch_size") : kUnknownCount;
}

// How many elements of the input lie from the first of a window to its last.
int64_t SpanOfWindow(const Dataset& dataset) {
  return AddDims(MultiplyDims(dataset.Integer("size") - 1, dataset.Integer("stride")), 1);
}

// Each tensor of an element is a dataset, of the tensors in that place of the window's elements.
class WindowIterator final : public Transformer {
 public:
  explicit WindowIterator(const Dataset& dataset)
      : Transformer(dataset),
        span_(SpanOfWindow(dataset)),
        shift_(dataset.Integer("shift")),
        stride_(dataset.Integer("stride")),
        drops_remainder_(dataset.Flag("drop_remainder")) {}

  Pulled Next(Tuple& element) override {
    while (std::ssize(buffer_) < span_ && !input().has_ended()) {
      Pulled pulled = input().Next(element);
      if (pulled == Pulled::kEnd) break;
      if (pulled != Pulled::kElement) return pulled;
      if (to_skip_ > 0) {
        --to_skip_;
      } else {
        buffer_.push_back(std::move(element));
      }
    }
    if (buffer_.empty() || (drops_remainder_ && std::ssize(buffer_) < span_)) return Pulled::kEnd;
    element = Tuple(buffer_.front().size());
    for (size_t i = 0; i < element.size(); ++i) {
      Tuple window;
      for (size_t at = 0; at < buffer_.size(); at += stride_) window.push_back(buffer_[at].at(i));
      SLUICE_ASSIGN_OR_RETURN(element[i],
                              MakeHandle(ListDatasetOf(std::move(window), 1), DType::kVariant));
    }
    const int64_t dropped = std::min(shift_, std::ssize(buffer_));
    buffer_.erase(buffer_.begin(), buffer_.begin() + dropped);
    to_skip_ = shift_ - dropped;
    return Pulled::kElement;
  }

  void Keep(Archive& archive) override { archive(input(), buffer_, to_skip_); }

 private:
  const int64_t span_;
  const int64_t shift_;
  const int64_t stride_;
  const bool drops_remainder_;
  std::deque<Tuple> buffer_;
  int64_t to_skip_ = 0;
};

absl::Status PrepareWindow(Dataset& dataset, const Site& /*site*/) {
  for (const char* name : {"size", "shift", "stride"}) {
    SLUICE_RETURN_IF_ERROR(dataset.RequireAtLeast(name, 1));
  }
  return absl::OkStatus();
}

int64_t CountWindows(const Dataset& dataset, absl::Span<const int64_t> inputs) {
  if (inputs[0] < 0) return inputs[0];
  const int64_t least = dataset.Flag("drop_remainder") ? SpanOfWindow(dataset) : 1;
  return CountOfPieces(std::max<int64_t>(inputs[0] - least + 1, 0), dataset.Integer("shift"));
}

}  // namespace

const Stage kBatchStage = {OpenAs<BatchIterator>, PrepareBatch, CountBatches,
                           /*passes_shards=*/true};
const Stage kUnbatchStage = {OpenAs<UnbatchIterator>, PrepareUnbatch, CountRows};
const Stage kWindowStage = {OpenAs<WindowIterator>, PrepareWindow, CountWindows};

}  // namespace sluice::internal
