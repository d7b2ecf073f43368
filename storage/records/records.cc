#include "sluice/records.h"

#include <array>
#include <utility>
#include <vector>

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <isa-l/igzip_lib.h>

#include "core/guard.h"
#include "core/words.h"
#include "proto/sluice_example.pb.h"
#include "sluice/file.h"
#include "sluice/status.h"
#include "storage/records/record_file.h"

namespace sluice {

using internal::CatchExceptions;
using internal::RecordFile;

absl::StatusOr<RecordReader> RecordReader::Open(const std::filesystem::path& path,
                                                Compression compression) {
  return CatchExceptions([&]() -> absl::StatusOr<RecordReader> {
    SLUICE_ASSIGN_OR_RETURN(RecordFile file, RecordFile::Open(path, {.compression = compression}));
    return RecordReader(std::make_unique<RecordFile>(std::move(file)));
  });
}

RecordReader::RecordReader(std::unique_ptr<RecordFile> file) : file_(std::move(file)) {}
RecordReader::RecordReader(RecordReader&&) noexcept = default;
RecordReader& RecordReader::operator=(RecordReader&&) noexcept = default;
RecordReader::~RecordReader() = default;

absl::StatusOr<std::optional<std::string>> RecordReader::Next() {
  return CatchExceptions([&]() -> absl::StatusOr<std::optional<std::string>> {
    std::string record;
    SLUICE_ASSIGN_OR_RETURN(const bool has_record, file_->Next(record));
    return has_record ? std::optional(std::move(record)) : std::nullopt;
  });
}

class RecordWriter::Impl {
 public:
  Impl(FileWriter file, Compression compression) : file_(std::move(file)) {
    if (compression == Compression::kNone) return;
    deflater_ = std::make_unique<isal_zstream>();
    working_space_.resize(ISAL_DEF_LVL2_DEFAULT);
    isal_deflate_init(deflater_.get());
    deflater_->gzip_flag = compression == Compression::kGzip ? IGZIP_GZIP : IGZIP_ZLIB;
    deflater_->level = 2;
    deflater_->level_buf = working_space_.data();
    deflater_->level_buf_size = static_cast<uint32_t>(working_space_.size());
  }

  void Write(absl::string_view record) {
    status_.Update(CatchExceptions([&] {
      pending_ += internal::FramedRecord(record);
      return pending_.size() < kBlockBytes ? absl::OkStatus() : Flush(/*is_last=*/false);
    }));
  }

  absl::Status Commit() {
    SLUICE_RETURN_IF_ERROR(status_);
    SLUICE_RETURN_IF_ERROR(Flush(/*is_last=*/true));
    return std::move(file_).Commit();
  }

 private:
  static constexpr size_t kBlockBytes = 1 << 16;

  absl::Status Flush(bool is_last) {
    std::string bytes = std::exchange(pending_, {});
    if (deflater_ == nullptr) {
      file_.Write(bytes);
      return absl::OkStatus();
    }
    if (bytes.size() > UINT32_MAX) return InvalidArgument("a record to compress is over 4 GiB");
    deflater_->next_in = reinterpret_cast<uint8_t*>(bytes.data());
    deflater_->avail_in = static_cast<uint32_t>(bytes.size());
    deflater_->end_of_stream = is_last ? 1 : 0;
    std::array<char, kBlockBytes> packed;
    while (is_last ? deflater_->internal_state.state != ZSTATE_END : deflater_->avail_in > 0) {
      deflater_->next_out = reinterpret_cast<uint8_t*>(packed.data());
      deflater_->avail_out = kBlockBytes;
      if (isal_deflate(deflater_.get()) != COMP_OK)
        return absl::InternalError("compressing failed");
      file_.Write({packed.data(), kBlockBytes - deflater_->avail_out});
    }
    return absl::OkStatus();
  }

  FileWriter file_;
  std::string pending_;
  std::unique_ptr<isal_zstream> deflater_;  // Null for a plain file.
  std::vector<uint8_t> working_space_;
  absl::Status status_;
};

absl::StatusOr<RecordWriter> RecordWriter::Open(const std::filesystem::path& path,
                                                Compression compression) {
  return CatchExceptions([&]() -> absl::StatusOr<RecordWriter> {
    SLUICE_ASSIGN_OR_RETURN(FileWriter file, FileWriter::Open(path));
    return RecordWriter(std::make_unique<Impl>(std::move(file), compression));
  });
}

RecordWriter::RecordWriter(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
RecordWriter::RecordWriter(RecordWriter&&) noexcept = default;
RecordWriter& RecordWriter::operator=(RecordWriter&&) noexcept = default;
RecordWriter::~RecordWriter() = default;

void RecordWriter::Write(absl::string_view record) { impl_->Write(record); }

absl::Status RecordWriter::Commit() && {
  return CatchExceptions([&] { return impl_->Commit(); });
}

absl::StatusOr<std::string> SerializeExample(const std::map<std::string, Tensor>& features) {
  return CatchExceptions([&]() -> absl::StatusOr<std::string> {
    proto::Example example;
    for (const auto& [key, tensor] : features) {
      proto::Feature& feature = (*example.mutable_features()->mutable_feature())[key];
      if (tensor.dtype() == DType::kFloat) {
        const absl::Span<const float> values = tensor.values<float>();
        feature.mutable_float_list()->mutable_value()->Add(values.begin(), values.end());
      } else if (tensor.dtype() == DType::kInt64) {
        const absl::Span<const int64_t> values = tensor.values<int64_t>();
        feature.mutable_int64_list()->mutable_value()->Add(values.begin(), values.end());
      } else if (tensor.dtype() == DType::kString) {
        const absl::Span<const std::string> values = tensor.values<std::string>();
        feature.mutable_bytes_list()->mutable_value()->Add(values.begin(), values.end());
      } else {
        return InvalidArgument("feature %s is %s, but must be float32, int64 or string",
                               internal::Quoted(key), tensor.dtype());
      }
    }
    std::string bytes;
    {
      google::protobuf::io::StringOutputStream sink(&bytes);
      google::protobuf::io::CodedOutputStream stream(&sink);
      stream.SetSerializationDeterministic(true);  // The features are a map.
      example.SerializeToCodedStream(&stream);
    }
    return bytes;
  });
}

}  // namespace sluice
