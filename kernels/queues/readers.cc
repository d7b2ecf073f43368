// The readers of TensorFlow 1, which give the records of the files whose names are in a queue.
#include <farmhash.h>

#include <absl/strings/str_cat.h>

#include "core/state/variable_store.h"
#include "kernels/data/files.h"
#include "kernels/kernel_kit.h"
#include "kernels/queues/queue.h"
#include "kernels/queues/registration.h"

namespace sluice::internal {
namespace {

struct KeyedRecords {
  std::vector<std::string> keys;
  std::vector<std::string> values;
};

// One thread at a time, which has passed its turnstile, may use it.
// NOLINTNEXTLINE(misc-multiple-inheritance): neither has any state.
class FileReader final : public Resource, public Resumable {
 public:
  // Without a format it opens nothing, and each name is its own record.
  FileReader(std::optional<RecordFormat> format, ReadableFiles readable, Replica replica)
      : format_(format), readable_(std::move(readable)), replica_(replica) {}

  Turnstile& turnstile() { return turnstile_; }
  int64_t records_produced() const { return place_.records; }
  int64_t files_completed() const { return place_.files; }
  void Reset() { place_ = {}; }

  // Adds records until there are `count`, or there is one and its file has ended.
  absl::StatusOr<Progress> TryRead(Queue& names, int64_t count, KeyedRecords& records) {
    while (std::ssize(records.keys) < count) {
      SLUICE_RETURN_IF_ERROR(RunLimits::Check());
      if (!place_.path) {
        if (!records.keys.empty()) break;
        SLUICE_ASSIGN_OR_RETURN(const Progress progress, TakeName(names));
        if (progress.state != Progress::kDone) return progress;
      }
      SLUICE_RETURN_IF_ERROR(ReadOne(records));
    }
    return Progress{Progress::kDone};
  }

  void Keep(Archive& archive) const override {
    if (place_.file) place_.start = place_.file->place();
    archive(place_.path, place_.start, place_.in_file, place_.records, place_.files);
    if (archive.is_loading()) place_.file.reset();
  }

 private:
  struct Place {
    std::optional<std::string> path = {};
    std::optional<RecordFile> file = {};
    RecordPlace start = {};  // Where that is to be opened.
    int64_t in_file = 0;     // Records so far.
    int64_t records = 0;
    int64_t files = 0;
  };

  absl::StatusOr<Progress> TakeName(Queue& names) {
    std::vector<Tuple> taken;
    SLUICE_ASSIGN_OR_RETURN(const Progress progress, names.TryTake(1, false, taken));
    if (progress.state != Progress::kDone) return progress;
    SLUICE_RETURN_IF_ERROR(CheckTuple(taken.front(), {DType::kString}, {PartialShape()}));
    place_.path = taken.front().front().scalar<std::string>();
    return progress;
  }

  absl::Status ReadOne(KeyedRecords& records) {
    const std::string& path = *place_.path;
    if (format_ && !place_.file) {
      SLUICE_ASSIGN_OR_RETURN(place_.file, OpenRecords(readable_, path, *format_, place_.start));
    }
    const bool is_one_record = !format_ || format_->kind == RecordFormat::kWholeFile;
    std::string key = is_one_record ? path : absl::StrCat(path, ":", NumberInKey());
    std::string value = path;
    bool has_record = true;
    if (format_) {
      SLUICE_ASSIGN_OR_RETURN(has_record, place_.file->Next(value));
    }
    if (has_record && IsOwn()) {
      records.keys.push_back(std::move(key));
      records.values.push_back(std::move(value));
      ++place_.records;
    }
    ++place_.in_file;
    if (!has_record || is_one_record)
      place_ = {.records = place_.records, .files = place_.files + 1};
    return absl::OkStatus();
  }

  // For the next record.
  int64_t NumberInKey() const {
    if (format_->kind == RecordFormat::kTfRecords) return place_.file->offset();
    return place_.in_file + (format_->kind == RecordFormat::kLines ? format_->header + 1 : 0);
  }

  // The answer is the same in whatever order a replica reads its files.
  bool IsOwn() const {
    if (replica_.count == 1) return true;
    const uint64_t turn = util::Fingerprint64(*place_.path) + static_cast<uint64_t>(place_.in_file);
    return static_cast<int>(turn % replica_.count) == replica_.index;
  }

  const std::optional<RecordFormat> format_;
  const ReadableFiles readable_;
  const Replica replica_;
  Turnstile turnstile_;
  mutable Place place_;
};

absl::StatusOr<FileReader*> ReaderIn(const Tensor& handle) {
  if (auto* const reader = dynamic_cast<FileReader*>(ResourceOf(handle))) return reader;
  return InvalidArgument("its input is not the handle of a reader");
}

class ReaderKernel final : public Kernel, public Resumable {
 public:
  static absl::StatusOr<std::unique_ptr<Kernel>> Of(std::optional<RecordFormat::Kind> kind,
                                                    const KernelSetup& setup) {
    const Attrs& attrs = setup.attrs;
    std::optional<RecordFormat> format;
    SLUICE_ASSIGN_OR_RETURN(const Compression compression,
                            CompressionNamed(attrs.get<std::string>("compression_type") +
                                             attrs.get<std::string>("encoding")));
    if (kind) {
      format = {
          .kind = *kind,
          .compression = compression,
          .header = attrs.get<int64_t>("header_bytes", attrs.get<int64_t>("skip_header_lines")),
          .length = attrs.get<int64_t>("record_bytes"),
          .footer = attrs.get<int64_t>("footer_bytes"),
          .hop = attrs.get<int64_t>("hop_bytes"),
          .ignores_remainder = true};
    }
    VariableStore& store = setup.variables;
    return std::make_unique<ReaderKernel>(store.FindOrCreate<FileReader>(
        setup.node_name, attrs, format, store.files(), store.services()->shard()));
  }

  explicit ReaderKernel(std::shared_ptr<FileReader> reader) : reader_(std::move(reader)) {}

  absl::Status Compute(KernelContext& c) const override {
    return SetOutput(c, 0, MakeHandle(reader_));
  }
  void Keep(Archive& archive) const override {
    Turnstile::Pass pass(reader_->turnstile());
    pass.Wait();
    reader_->Keep(archive);
  }

 private:
  const std::shared_ptr<FileReader> reader_;
};

// Input 0 is a reader, which the action has to itself.
template <absl::StatusOr<Progress> (*kAction)(KernelContext&, FileReader&)>
class UsingReaderKernel final : public PollingKernel {
  absl::StatusOr<Attempt> Begin(KernelContext& c) const override {
    SLUICE_ASSIGN_OR_RETURN(FileReader* const reader, ReaderIn(c.input(0)));
    return [&c, reader] {
      const Turnstile::Pass pass(reader->turnstile());
      return pass.is_granted() ? kAction(c, *reader) : pass.refusal();
    };
  }
};

absl::StatusOr<Progress> DoneUnless(const absl::Status& error) {
  SLUICE_RETURN_IF_ERROR(error);
  return Progress{Progress::kDone};
}

// With a third input, it gives vectors of up to so many records.
absl::StatusOr<Progress> ReadRecords(KernelContext& c, FileReader& reader) {
  SLUICE_ASSIGN_OR_RETURN(const std::shared_ptr<Queue> names, Queue::In(c.input(1)));
  const bool gives_batch = c.num_inputs() > 2;
  KeyedRecords records;
  SLUICE_ASSIGN_OR_RETURN(const Progress progress,
                          reader.TryRead(*names, gives_batch ? ToInteger(c.input(2)) : 1, records));
  if (progress.state != Progress::kDone) return progress;
  const Shape shape = gives_batch ? Shape{std::ssize(records.keys)} : Shape();
  for (int i = 0; std::vector<std::string> * strings : {&records.keys, &records.values}) {
    SLUICE_ASSIGN_OR_RETURN(Tensor* const output, c.AllocateOutputOfShape(i++, shape));
    std::ranges::move(*strings, MutableElements<std::string>(*output));
  }
  return progress;
}

absl::StatusOr<Progress> CountRecords(KernelContext& c, FileReader& reader) {
  return DoneUnless(SetOutput(c, 0, Tensor::Scalar(reader.records_produced())));
}

absl::StatusOr<Progress> CountFiles(KernelContext& c, FileReader& reader) {
  return DoneUnless(SetOutput(c, 0, Tensor::Scalar(reader.files_completed())));
}

absl::StatusOr<Progress> ResetReader(KernelContext& /*c*/, FileReader& reader) {
  reader.Reset();
  return Progress{Progress::kDone};
}

absl::StatusOr<Progress> SaveReader(KernelContext& c, FileReader& reader) {
  SLUICE_ASSIGN_OR_RETURN(const std::string state, reader.SaveState());
  return DoneUnless(SetOutput(c, 0, Tensor::Scalar(state)));
}

absl::StatusOr<Progress> LoadReader(KernelContext& c, FileReader& reader) {
  return DoneUnless(reader.LoadState(c.input(1).scalar<std::string>()));
}

}  // namespace

void RegisterReaderKernels(KernelRegistry& kernels) {
  for (const std::string version : {"", "V2"}) {
    const auto add = [&](const char* op, std::optional<RecordFormat::Kind> kind) {
      kernels.Add(op + version, {},
                  [kind](const KernelSetup& setup) { return ReaderKernel::Of(kind, setup); });
    };
    add("TFRecordReader", RecordFormat::kTfRecords);
    add("TextLineReader", RecordFormat::kLines);
    add("FixedLengthRecordReader", RecordFormat::kFixedLength);
    add("WholeFileReader", RecordFormat::kWholeFile);
    add("IdentityReader", std::nullopt);
    kernels.Add<UsingReaderKernel<ReadRecords>>("ReaderRead" + version);
    kernels.Add<UsingReaderKernel<ReadRecords>>("ReaderReadUpTo" + version);
    kernels.Add<UsingReaderKernel<CountRecords>>("ReaderNumRecordsProduced" + version);
    kernels.Add<UsingReaderKernel<CountFiles>>("ReaderNumWorkUnitsCompleted" + version);
    kernels.Add<UsingReaderKernel<ResetReader>>("ReaderReset" + version);
    kernels.Add<UsingReaderKernel<SaveReader>>("ReaderSerializeState" + version);
    kernels.Add<UsingReaderKernel<LoadReader>>("ReaderRestoreState" + version);
  }
}

}  // namespace sluice::internal
