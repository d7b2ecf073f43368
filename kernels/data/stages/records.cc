// Datasets of the records in files.
#include "kernels/data/files.h"
#include "kernels/data/stages/function_graph.h"
#include "kernels/data/stages/stages.h"
#include "kernels/kernel_kit.h"

namespace sluice::internal {
namespace {

// After a fault in a file's framing it goes on with the next file, as TensorFlow does.
class RecordIterator : public Iterator {
 public:
  RecordIterator(const Dataset& dataset, const RecordFormat& format)
      : Iterator(dataset), format_(format), paths_(dataset.Argument("filenames")) {
    format_.compression = *CompressionNamed(dataset.Text("compression_type"));
  }

  Pulled Next(Tuple& element) override {
    element.resize(1);
    SLUICE_ASSIGN_OR_RETURN(element[0], Tensor::Allocate(DType::kString, {}));
    for (; next_file_ < static_cast<uint64_t>(paths_.size()); LeaveFile()) {
      const absl::StatusOr<bool> has_record = Read(*MutableElements<std::string>(element[0]));
      if (has_record.value_or(false)) return Pulled::kElement;
      if (has_record.ok()) continue;
      Pulled failure = has_record.status();
      if (failure == Pulled::kError) LeaveFile();
      return failure;
    }
    return Pulled::kEnd;
  }

  void Keep(Archive& archive) override {
    if (file_) place_ = file_->place();
    archive(next_file_, place_);
  }

 protected:
  // For an error about the last record.
  std::string DescribeRecord() const { return file_->Describe(record_offset_); }
  // The last record comes again.
  void StepBack() {
    place_ = {record_offset_, file_->place().file};
    file_.reset();
  }

 private:
  absl::StatusOr<bool> Read(std::string& record) {
    if (!file_) {
      const Tensor starts = dataset().Argument("byte_offsets");
      if (!place_.file && next_file_ < static_cast<uint64_t>(starts.size())) {
        place_.offset = Elements<int64_t>(starts)[next_file_];
      }
      SLUICE_ASSIGN_OR_RETURN(
          file_, OpenRecords(dataset().node->files, Elements<std::string>(paths_)[next_file_],
                             format_, place_));
    }
    record_offset_ = file_->offset();
    return file_->Next(record);
  }

  void LeaveFile() {
    file_.reset();
    place_ = {};
    ++next_file_;
  }

  RecordFormat format_;
  const Tensor paths_;
  uint64_t next_file_ = 0;
  RecordPlace place_;  // Where that file is to be opened.
  std::optional<RecordFile> file_;
  int64_t record_offset_ = 0;
};

template <RecordFormat::Kind kKind>
std::unique_ptr<Iterator> OpenFiles(const Dataset& dataset) {
  return std::make_unique<RecordIterator>(dataset,
                                          RecordFormat{.kind = kKind,
                                                       .header = dataset.Integer("header_bytes"),
                                                       .length = dataset.Integer("record_bytes"),
                                                       .footer = dataset.Integer("footer_bytes")});
}

absl::Status PrepareFiles(Dataset& dataset, const Site& /*site*/) {
  SLUICE_RETURN_IF_ERROR(dataset.RequireAtLeast("record_bytes", 1));
  return CompressionNamed(dataset.Text("compression_type")).status();
}

// The dataset's function takes a row apart.
class CsvIterator final : public RecordIterator {
 public:
  explicit CsvIterator(const Dataset& dataset)
      : RecordIterator(dataset, {.kind = RecordFormat::kRows,
                                 .header = dataset.Flag("header") ? 1 : 0,
                                 .delimiter = dataset.Text("field_delim")[0],
                                 .has_quotes = dataset.Flag("use_quote_delim")}),
        has_one_column_(dataset.List("record_defaults").size() == 1 &&
                        dataset.Argument("select_cols").size() == 0) {}

  Pulled Next(Tuple& element) override {
    if (Pulled pulled = NextRow(element); pulled != Pulled::kElement) return pulled;
    const absl::Status status = MapElement(dataset(), element);
    if (status.ok()) return Pulled::kElement;
    Pulled failure = WithContext(DescribeRecord(), status);
    if (failure == Pulled::kNotYet) StepBack();
    return failure;
  }

 private:
  // A blank line is no row, unless it could be one whose only field is empty.
  Pulled NextRow(Tuple& element) {
    while (true) {
      if (Pulled pulled = RecordIterator::Next(element); pulled != Pulled::kElement) return pulled;
      std::string& row = *MutableElements<std::string>(element[0]);
      if (row.empty() && has_one_column_)
        row.push_back('\n');  // DecodeCSV reads that as such a field.
      if (!row.empty()) return Pulled::kElement;
    }
  }

  const bool has_one_column_;
};

std::vector<int64_t> ColumnsOf(const Dataset& dataset) {
  const Tensor selected = dataset.Argument("select_cols");
  const Tensor excluded = dataset.Argument("exclude_cols");
  std::vector columns(selected.values<int64_t>().begin(), selected.values<int64_t>().end());
  const size_t wanted = excluded.size() > 0 ? dataset.List("record_defaults").size() : 0;
  for (int64_t column = 0; columns.size() < wanted; ++column) {
    if (std::ranges::count(excluded.values<int64_t>(), column) == 0) columns.push_back(column);
  }
  return columns;
}

absl::Status PrepareCsv(Dataset& dataset, const Site& site) {
  SLUICE_RETURN_IF_ERROR(PrepareFiles(dataset, site));
  FunctionGraph function(dataset.node->name);
  std::vector<TensorName> inputs = {function.AddArgument(DType::kString)};
  for (const Tensor& fallback : dataset.List("record_defaults")) {
    inputs.push_back(function.AddConstant(fallback));
  }
  const auto dtypes = dataset.node->attrs.get<std::vector<DType>>("output_types");
  const std::string decoder = function.Add("DecodeCSV", std::move(inputs),
                                           {{"OUT_TYPE", dtypes},
                                            {"field_delim", dataset.Text("field_delim")},
                                            {"use_quote_delim", dataset.Flag("use_quote_delim")},
                                            {"na_value", dataset.Text("na_value")},
                                            {"select_cols", ColumnsOf(dataset)}});
  for (int i = 0; i < std::ssize(dtypes); ++i) function.AddResult({decoder, i});
  return std::move(function).AddTo(dataset, site);
}

}  // namespace

const Stage kTfRecordStage = {OpenFiles<RecordFormat::kTfRecords>, PrepareFiles};
const Stage kTextLineStage = {OpenFiles<RecordFormat::kLines>, PrepareFiles};
const Stage kFixedLengthStage = {OpenFiles<RecordFormat::kFixedLength>, PrepareFiles};
const Stage kCsvStage = {OpenAs<CsvIterator>, PrepareCsv};

}  // namespace sluice::internal
