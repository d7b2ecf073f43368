#include "storage/records/record_file.h"

#include <algorithm>
#include <cstring>

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/strip.h>

#include "sluice/status.h"
#include "sluice/text.h"
#include "storage/checksum.h"

namespace sluice::internal {
namespace {

constexpr size_t kLengthBytes = sizeof(uint64_t);
constexpr size_t kChecksumBytes = sizeof(uint32_t);
constexpr size_t kFrameHeadBytes = kLengthBytes + kChecksumBytes;

template <typename T>
absl::string_view BytesOfNumber(const T& number) {
  return {reinterpret_cast<const char*>(&number), sizeof number};
}

uint32_t MaskedChecksum(absl::string_view bytes) {
  Checksum checksum;
  checksum.Add(bytes);
  return checksum.masked();
}

// Whether the first `count` bytes are followed by their checksum.
bool IsIntact(absl::string_view bytes, size_t count) {
  return bytes.substr(count, kChecksumBytes) ==
         BytesOfNumber(MaskedChecksum(bytes.substr(0, count)));
}

absl::Status DamagedLength(absl::string_view bytes, bool is_first) {
  const char* hint = "";
  if (is_first) {
    hint = absl::StartsWith(bytes, "\x1f\x8b")
               ? ". The file is compressed, so its compression must be given as GZIP."
               : ". Check that this is a TFRecord file, and whether it is compressed.";
  }
  return absl::DataLossError(absl::StrCat("its length does not match its checksum", hint));
}

}  // namespace

absl::StatusOr<RecordFile> RecordFile::Open(const std::string& path, const RecordFormat& format,
                                            const RecordPlace& place) {
  if (std::min({place.offset, format.header, format.footer, format.hop}) < 0 ||
      (format.kind == RecordFormat::kFixedLength && format.length < 1)) {
    return InvalidArgument("%s: a record must have a length, and no size or offset can be negative",
                           path);
  }
  SLUICE_ASSIGN_OR_RETURN(ByteStream bytes,
                          WithContext(path, ByteStream::Open(path, format.compression)));
  if (place.file && *place.file != bytes.Fingerprint()) {
    return FailedPrecondition(
        "%s: it has changed since the position in it was saved. To read the data from its start, "
        "give --rewind, or RestoreOptions::rewind.",
        path);
  }
  RecordFile file(path, format, std::move(bytes));
  if (format.kind == RecordFormat::kFixedLength) {
    SLUICE_RETURN_IF_ERROR(WithContext(path, file.SkipHeaderBytes()));
  } else if (format.kind == RecordFormat::kLines || format.kind == RecordFormat::kRows) {
    SLUICE_RETURN_IF_ERROR(WithContext(path, file.SkipHeaderLines()));
  }
  file.bytes_.Skip(std::max<int64_t>(place.offset - file.offset(), 0));
  return file;
}

absl::Status RecordFile::SkipHeaderBytes() {
  const int64_t last = std::min<int64_t>(format_.header, 1);  // It shows that the header is whole.
  bytes_.Skip(format_.header - last);
  const size_t needed = static_cast<size_t>(last) + static_cast<size_t>(format_.footer);
  SLUICE_ASSIGN_OR_RETURN(const absl::string_view rest, bytes_.Peek(needed));
  if (rest.size() < needed) return absl::DataLossError("it is shorter than its header and footer");
  bytes_.Skip(last);
  return absl::OkStatus();
}

absl::Status RecordFile::SkipHeaderLines() {
  SLUICE_ASSIGN_OR_RETURN(const absl::string_view start, bytes_.Peek(ByteOrderMark::kLongest));
  if (const std::optional<ByteOrderMark> mark = FindByteOrderMark(start)) {
    if (!mark->is_of_utf8())
      return InvalidArgument("it is %s. Convert it with `iconv -f %s -t UTF-8`.", mark->encoding,
                             mark->encoding);
    bytes_.Skip(mark->bytes.size());
  }
  const bool counts_blank_lines = format_.kind == RecordFormat::kLines;
  // Where lines end in carriage returns alone, to drop those would join them all.
  if (!absl::StrContains(start, '\n') && absl::StrContains(absl::StripSuffix(start, "\r"), '\r')) {
    format_.kind = RecordFormat::kRows;
  }
  std::string line;
  bool has_more = true;
  for (int64_t skipped = 0; skipped < format_.header && has_more;) {
    SLUICE_ASSIGN_OR_RETURN(has_more, Read(line));
    skipped += counts_blank_lines || !line.empty() ? 1 : 0;
  }
  return absl::OkStatus();
}

absl::StatusOr<bool> RecordFile::Next(std::string& record) {
  absl::StatusOr<bool> has_record = Read(record);
  if (has_record.ok()) return has_record;
  return WithContext(Describe(offset()), has_record.status());
}

std::string RecordFile::Describe(int64_t offset) const {
  return absl::StrCat(path_, ": the record at offset ", offset,
                      format_.compression == Compression::kNone ? "" : " of the decompressed data");
}

absl::StatusOr<bool> RecordFile::Read(std::string& record) {
  switch (format_.kind) {
    case RecordFormat::kTfRecords:
      return ReadTfRecord(record);
    case RecordFormat::kFixedLength:
      return ReadFixedLength(record);
    case RecordFormat::kWholeFile:
      return ReadWholeFile(record);
    case RecordFormat::kRows:
      return ReadRow(record);
    case RecordFormat::kLines:
      break;
  }
  return ReadLine(record);
}

absl::StatusOr<bool> RecordFile::ReadTfRecord(std::string& record) {
  const auto cut_short = [] { return absl::DataLossError("the file ends within it"); };
  SLUICE_ASSIGN_OR_RETURN(absl::string_view bytes, bytes_.Peek(kFrameHeadBytes));
  if (bytes.empty()) return false;
  if (bytes.size() < kFrameHeadBytes) return cut_short();
  if (!IsIntact(bytes, kLengthBytes)) return DamagedLength(bytes, offset() == 0);
  uint64_t length = 0;
  std::memcpy(&length, bytes.data(), kLengthBytes);
  const size_t framed = std::min<uint64_t>(length, INT64_MAX) + kFrameHeadBytes + kChecksumBytes;
  SLUICE_ASSIGN_OR_RETURN(bytes, bytes_.Peek(framed));
  if (bytes.size() < framed) return cut_short();
  bytes.remove_prefix(kFrameHeadBytes);
  if (!IsIntact(bytes, length)) return absl::DataLossError("it does not match its checksum");
  record.assign(bytes.data(), length);
  bytes_.Skip(static_cast<int64_t>(framed));
  return true;
}

absl::StatusOr<bool> RecordFile::ReadLine(std::string& record) {
  absl::string_view bytes;
  size_t length = 0;  // So far, no byte before this one ends the line.
  while (length == bytes.size()) {
    SLUICE_ASSIGN_OR_RETURN(bytes, bytes_.Peek(length + 1));
    if (length == bytes.size()) break;
    length = std::min(bytes.find('\n', length), bytes.size());
  }
  record.assign(bytes.data(), length);
  if (absl::StrContains(record, '\r')) std::erase(record, '\r');
  const bool has_line_break = length < bytes.size();
  bytes_.Skip(static_cast<int64_t>(length) + (has_line_break ? 1 : 0));
  return has_line_break || !record.empty();
}

absl::StatusOr<bool> RecordFile::ReadRow(std::string& record) {
  absl::string_view bytes;
  size_t length = 0;
  // A quote opens a field at its start, or goes on with it straight after another.
  for (bool is_quoted = false, may_open = format_.has_quotes;; ++length) {
    if (length == bytes.size()) {
      SLUICE_ASSIGN_OR_RETURN(bytes, bytes_.Peek(length + 1));
      if (length == bytes.size()) break;
    }
    const char next = bytes[length];
    if (!is_quoted && (next == '\n' || next == '\r')) break;
    const bool toggles = next == '"' && (is_quoted || may_open);
    if (toggles) is_quoted = !is_quoted;
    may_open = toggles || (format_.has_quotes && next == format_.delimiter);
  }
  if (bytes.substr(length) == "\r") {
    SLUICE_ASSIGN_OR_RETURN(bytes, bytes_.Peek(length + 2));
  }
  const size_t line_break = absl::StartsWith(bytes.substr(length), "\r\n") ? 2 : 1;
  record.assign(bytes.data(), length);
  bytes_.Skip(static_cast<int64_t>(std::min(length + line_break, bytes.size())));
  return !bytes.empty();
}

absl::StatusOr<bool> RecordFile::ReadFixedLength(std::string& record) {
  const size_t needed = static_cast<size_t>(format_.length) + static_cast<size_t>(format_.footer);
  SLUICE_ASSIGN_OR_RETURN(const absl::string_view bytes, bytes_.Peek(needed));
  if (bytes.size() < needed) {
    const int64_t remainder = std::ssize(bytes) - format_.footer;
    if (remainder <= 0 || format_.ignores_remainder) return false;
    return absl::DataLossError(
        absl::StrFormat("the file has only %d of its %d bytes", remainder, format_.length));
  }
  record.assign(bytes.data(), format_.length);
  bytes_.Skip(format_.hop > 0 ? format_.hop : format_.length);
  return true;
}

absl::StatusOr<bool> RecordFile::ReadWholeFile(std::string& record) {
  if (has_read_all_ || offset() > 0) return false;
  SLUICE_ASSIGN_OR_RETURN(const absl::string_view bytes, bytes_.Peek(SIZE_MAX));
  record.assign(bytes.data(), bytes.size());
  bytes_.Skip(std::ssize(bytes));
  has_read_all_ = true;
  return true;
}

std::string FramedRecord(absl::string_view record) {
  const uint64_t length = record.size();
  return absl::StrCat(BytesOfNumber(length), BytesOfNumber(MaskedChecksum(BytesOfNumber(length))),
                      record, BytesOfNumber(MaskedChecksum(record)));
}

}  // namespace sluice::internal
