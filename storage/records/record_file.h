// Files that are a series of records.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>

#include "core/state/archive.h"
#include "storage/records/byte_stream.h"

namespace sluice::internal {

struct RecordFormat {
  enum Kind : uint8_t {
    kTfRecords,
    kLines,  // Without a byte-order mark, and without any carriage return.
    kRows,   // Of CSV. They end at any kind of line break that is not within a quoted field.
    kFixedLength,
    kWholeFile,
  };

  Kind kind = kTfRecords;
  Compression compression = Compression::kNone;
  int64_t header = 0;  // In lines or in bytes, as the records are.

  // For rows.
  char delimiter = ',';
  bool has_quotes = false;

  // For records of a fixed length.
  int64_t length = 0;
  int64_t footer = 0;
  int64_t hop = 0;  // From the start of one to that of the next. 0 is their length.
  bool ignores_remainder = false;
};

// Where a record starts, in a form that outlasts the process.
struct RecordPlace {
  void Keep(Archive& archive) { archive(offset, file); }

  int64_t offset = 0;                 // Among the decompressed bytes.
  std::optional<uint64_t> file = {};  // Its fingerprint. In another file, the offset means nothing.
};

// Errors name the file and the offset. After one of the thread's RunLimits, it can go on.
class RecordFile {
 public:
  static absl::StatusOr<RecordFile> Open(const std::string& path, const RecordFormat& format,
                                         const RecordPlace& place = {});

  // These are of the next record.
  int64_t offset() const { return bytes_.offset(); }
  RecordPlace place() const { return {offset(), bytes_.Fingerprint()}; }

  // Returns false at the end.
  absl::StatusOr<bool> Next(std::string& record);

  // "PATH: the record at offset N", which errors about it start with.
  std::string Describe(int64_t offset) const;

 private:
  RecordFile(std::string path, const RecordFormat& format, ByteStream bytes)
      : path_(std::move(path)), format_(format), bytes_(std::move(bytes)) {}

  absl::Status SkipHeaderBytes();
  absl::Status SkipHeaderLines();
  absl::StatusOr<bool> Read(std::string& record);
  absl::StatusOr<bool> ReadTfRecord(std::string& record);
  absl::StatusOr<bool> ReadLine(std::string& record);
  absl::StatusOr<bool> ReadRow(std::string& record);
  absl::StatusOr<bool> ReadFixedLength(std::string& record);
  absl::StatusOr<bool> ReadWholeFile(std::string& record);

  std::string path_;
  RecordFormat format_;
  ByteStream bytes_;
  bool has_read_all_ = false;
};

// A record as a TFRecord file has it: its length and itself, each followed by a checksum.
std::string FramedRecord(absl::string_view record);

}  // namespace sluice::internal
