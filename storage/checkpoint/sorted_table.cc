#include "storage/checkpoint/sorted_table.h"

#include <array>
#include <memory>

#include <absl/strings/match.h>
#include <google/protobuf/io/coded_stream.h>
#include <leveldb/env.h>
#include <leveldb/table.h>
#include <leveldb/table_builder.h>

#include "sluice/status.h"
#include "storage/foreign_files.h"

namespace sluice::internal {
namespace {

constexpr size_t kFooterSize = 48;
constexpr absl::string_view kTableMagic = "\x57\xFB\x80\x8B\x24\x75\x47\xDB";

class TableSource final : public leveldb::RandomAccessFile {
 public:
  explicit TableSource(absl::string_view content) : content_(content) {}

  leveldb::Status Read(uint64_t offset, size_t size, leveldb::Slice* result,
                       char* /*scratch*/) const override {
    const absl::string_view part = absl::ClippedSubstr(content_, offset, size);
    *result = {part.data(), part.size()};
    return leveldb::Status::OK();
  }

 private:
  absl::string_view content_;
};

class TableSink final : public leveldb::WritableFile {
 public:
  explicit TableSink(std::string& content) : content_(content) {}

  leveldb::Status Append(const leveldb::Slice& bytes) override {
    content_.append(bytes.data(), bytes.size());
    return leveldb::Status::OK();
  }
  leveldb::Status Close() override { return leveldb::Status::OK(); }
  leveldb::Status Flush() override { return leveldb::Status::OK(); }
  leveldb::Status Sync() override { return leveldb::Status::OK(); }

 private:
  std::string& content_;
};

// No checksum covers the footer, and LevelDB allocates whatever size that gives for the index.
bool FooterFits(absl::string_view content) {
  if (content.size() < kFooterSize) return false;
  google::protobuf::io::CodedInputStream footer(
      reinterpret_cast<const uint8_t*>(content.data() + content.size() - kFooterSize), kFooterSize);
  std::array<uint64_t, 4> offsets_and_sizes{};
  return std::ranges::all_of(offsets_and_sizes, [&](uint64_t& number) {
    return footer.ReadVarint64(&number) && number <= content.size();
  });
}

absl::Status Damaged(const leveldb::Status& status) {
  return absl::DataLossError("it is damaged (" + status.ToString() + ")");
}

}  // namespace

bool EndsAsSortedTable(absl::string_view content) { return absl::EndsWith(content, kTableMagic); }

absl::StatusOr<SortedTable> ParseSortedTable(absl::string_view content) {
  SLUICE_RETURN_IF_ERROR(CheckIsNoStandIn(content));
  if (!EndsAsSortedTable(content) || !FooterFits(content)) {
    return InvalidArgument("it is not a checkpoint, or is one that is cut short");
  }
  TableSource source(content);
  leveldb::Options options;
  options.paranoid_checks = true;
  leveldb::Table* opened = nullptr;
  const leveldb::Status status = leveldb::Table::Open(options, &source, content.size(), &opened);
  if (!status.ok()) return Damaged(status);
  const std::unique_ptr<leveldb::Table> file(opened);

  leveldb::ReadOptions verified;
  verified.verify_checksums = true;
  const std::unique_ptr<leveldb::Iterator> entry(file->NewIterator(verified));
  SortedTable table;
  for (entry->SeekToFirst(); entry->Valid(); entry->Next()) {
    table.emplace_hint(table.end(), entry->key().ToString(), entry->value().ToString());
  }
  if (!entry->status().ok()) return Damaged(entry->status());
  return table;
}

std::string SerializeSortedTable(const SortedTable& table) {
  std::string content;
  TableSink sink(content);
  leveldb::Options options;
  options.compression = leveldb::kNoCompression;
  leveldb::TableBuilder builder(options, &sink);
  for (const auto& [key, value] : table) builder.Add(key, value);
  builder.Finish();  // Only the sink could fail.
  return content;
}

}  // namespace sluice::internal
