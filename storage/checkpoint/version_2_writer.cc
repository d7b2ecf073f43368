#include <absl/strings/str_cat.h>
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <re2/re2.h>

#include "core/tensor/element_types.h"
#include "core/wire/tensor_proto.h"
#include "core/words.h"
#include "sluice/file.h"
#include "sluice/status.h"
#include "storage/checkpoint/folder.h"
#include "storage/checkpoint/sorted_table.h"
#include "storage/checkpoint/state_file.h"
#include "storage/checkpoint/version_2.h"
#include "storage/checksum.h"

namespace sluice::internal {
namespace {

namespace fs = std::filesystem;

// The data file of one shard of a checkpoint, and its entries in the index.
class ShardWriter {
 public:
  ShardWriter(FileWriter data, int shard) : data_(std::move(data)), shard_(shard) {}

  absl::Status Add(const TensorToStore& tensor) {
    const Tensor& value = tensor.value;
    if (!IsPlain(value.dtype()) && value.dtype() != DType::kString) {
      return Unimplemented("a tensor of %s cannot be saved", value.dtype());
    }
    std::string key = tensor.name;
    if (tensor.region && tensor.region->shape() != value.shape()) {
      return InvalidArgument("it has shape %s, but its slice %s", value.shape(),
                             tensor.region->shape());
    }
    if (tensor.region && tensor.region->whole != value.shape()) {
      *Declare(tensor.name, value.dtype(), tensor.region->whole).add_slices() =
          tensor.region->ToSlice();
      key = PieceKey(tensor.name, *tensor.region);
    }
    if (key.empty() || entries_.contains(key)) return InvalidArgument("its name is empty or taken");
    proto::BundleEntryProto& entry = Declare(key, value.dtype(), value.shape());
    entry.set_shard_id(shard_);
    entry.set_offset(size_);
    entry.set_crc32c(value.dtype() == DType::kString ? AddStrings(value.values<std::string>())
                                                     : AddNumbers(value));
    entry.set_size(size_ - entry.offset());
    return absl::OkStatus();
  }

  // Returns the entries, as a table.
  absl::StatusOr<std::string> Commit() && {
    SLUICE_RETURN_IF_ERROR(std::move(data_).Commit());
    SortedTable table;
    for (const auto& [key, entry] : entries_) table[key] = entry.SerializeAsString();
    return SerializeSortedTable(table);
  }

 private:
  proto::BundleEntryProto& Declare(const std::string& key, DType dtype, const Shape& shape) {
    proto::BundleEntryProto& entry = entries_[key];
    entry.set_dtype(ToProto(dtype));
    *entry.mutable_shape() = ToProto(PartialShape(shape));
    return entry;
  }

  void Append(absl::string_view bytes) {
    data_.Write(bytes);
    size_ += std::ssize(bytes);
  }

  // These return the checksum.
  uint32_t AddNumbers(const Tensor& value) {
    constexpr size_t kPartSize = size_t{1} << 18;
    const absl::string_view bytes(static_cast<const char*>(value.data()), value.byte_size());
    Checksum checksum;
    std::string part;
    for (size_t start = 0; start < bytes.size(); start += kPartSize) {
      // A copy, so that the checksum is of the bytes in the file even if the tensor changes.
      part.assign(bytes.data() + start, std::min(kPartSize, bytes.size() - start));
      checksum.Add(part);
      Append(part);
    }
    return checksum.masked();
  }

  uint32_t AddStrings(absl::Span<const std::string> strings) {
    Checksum checksum;
    std::string header;
    {
      google::protobuf::io::StringOutputStream sink(&header);
      google::protobuf::io::CodedOutputStream out(&sink);
      for (const std::string& text : strings) {
        out.WriteVarint64(text.size());
        checksum.Add(static_cast<uint32_t>(text.size()));
      }
      out.WriteLittleEndian32(checksum.masked());
      checksum.Add(checksum.masked());
    }
    Append(header);
    for (const std::string& text : strings) {
      Append(text);
      checksum.Add(text);
    }
    return checksum.masked();
  }

  FileWriter data_;
  int shard_;
  std::map<std::string, proto::BundleEntryProto> entries_;
  int64_t size_ = 0;
};

// Returns its entries in the index.
absl::StatusOr<std::string> WriteShard(const fs::path& path, int shard,
                                       absl::Span<const TensorToStore> tensors) {
  SLUICE_ASSIGN_OR_RETURN(FileWriter data, FileWriter::Open(path));
  ShardWriter writer(std::move(data), shard);
  for (const TensorToStore& tensor : tensors) {
    SLUICE_RETURN_IF_ERROR(WithContext("tensor " + Quoted(tensor.name), writer.Add(tensor)));
  }
  return std::move(writer).Commit();
}

// `shards` has the entries of each. Several may have slices of one tensor.
absl::Status WriteIndex(const fs::path& prefix, absl::Span<const std::string> shards,
                        int num_shards) {
  proto::BundleHeaderProto header;
  header.set_num_shards(num_shards);
  header.mutable_version()->set_producer(1);
  SortedTable index = {{"", header.SerializeAsString()}};
  for (const std::string& shard : shards) {
    SLUICE_ASSIGN_OR_RETURN(const SortedTable entries, ParseSortedTable(shard));
    for (const auto& [key, bytes] : entries) {
      if (index.try_emplace(key, bytes).second) continue;
      proto::BundleEntryProto more;
      if (!more.ParseFromString(bytes) || more.slices().empty()) {
        return InvalidArgument("two tasks have a tensor named %s", Quoted(key));
      }
      more.clear_shape();
      more.AppendToString(&index[key]);  // Which adds to the list of slices.
    }
  }
  return WriteFile(IndexPath(prefix), SerializeSortedTable(index));
}

// Of the checkpoint that stands under `prefix`: 0 if there is none, or an error if it is
// unreadable.
absl::StatusOr<int> NumberOfShards(const fs::path& prefix) {
  const absl::StatusOr<std::string> content = ReadFile(IndexPath(prefix));
  if (absl::IsNotFound(content.status())) return 0;
  SLUICE_RETURN_IF_ERROR(content);
  SLUICE_ASSIGN_OR_RETURN(SortedTable index, ParseSortedTable(*content));
  proto::BundleHeaderProto header;
  if (!header.ParseFromString(index[""])) return absl::DataLossError("its header is damaged");
  return header.num_shards();
}

// Those that the index does not speak of: of an earlier checkpoint, or of a save that was cut off.
void RemoveUnusedDataFiles(const fs::path& prefix) {
  const absl::StatusOr<int> num_shards = NumberOfShards(prefix);
  if (!num_shards.ok()) return;
  const std::string pattern =
      RE2::QuoteMeta(prefix.filename().string()) + R"(\.data-\d{5}-of-\d{5})";
  for (const fs::path& file : FilesMatching(prefix.parent_path(), pattern)) {
    if (!file.string().ends_with(absl::StrFormat("%05d", *num_shards))) unlink(file.c_str());
  }
}

// Two files cannot be renamed at once. So if the old checkpoint has the names that the new one
// needs, the new one first stands under another number of shards, and then gets its own names too.
// The index goes last each time, so that it never points at data that is not there yet.
absl::Status ReplaceFiles(const fs::path& prefix, absl::Span<const TensorToStore> tensors,
                          const Writers& writers, bool becomes_latest) {
  const auto meet = [&](const absl::Status& status) {
    return writers.share(status.ok() ? absl::StatusOr<std::string>("") : status).status();
  };
  const bool leads = writers.rank == 0;
  const bool are_names_taken =
      leads && NumberOfShards(prefix).value_or(writers.size) == writers.size;
  SLUICE_ASSIGN_OR_RETURN(const auto counts,
                          writers.share(absl::StrCat(writers.size + (are_names_taken ? 1 : 0))));
  const int first_count = std::stoi(counts.front());
  const fs::path first = ShardPath(prefix, writers.rank, first_count);
  SLUICE_ASSIGN_OR_RETURN(const auto entries,
                          writers.share(WriteShard(first, writers.rank, tensors)));
  if (first_count != writers.size) {
    SLUICE_RETURN_IF_ERROR(
        meet(leads ? WriteIndex(prefix, entries, first_count) : absl::OkStatus()));
    SLUICE_RETURN_IF_ERROR(meet(LinkOrCopy(first, ShardPath(prefix, writers.rank, writers.size))));
  }
  SLUICE_RETURN_IF_ERROR(
      meet(leads ? WriteIndex(prefix, entries, writers.size) : absl::OkStatus()));
  return meet(leads && becomes_latest ? NoteAsLatest(prefix) : absl::OkStatus());
}

}  // namespace

absl::Status CheckIsPrefix(const fs::path& prefix) {
  if (prefix.filename().empty()) {
    return InvalidArgument("%s names no file. Add a prefix for the checkpoint's files, as in %s.",
                           Quoted(prefix.string()), (prefix / "model").string());
  }
  return absl::OkStatus();
}

Writers Writers::Alone() {
  return {0, 1, [](absl::StatusOr<std::string> own) -> absl::StatusOr<std::vector<std::string>> {
            SLUICE_RETURN_IF_ERROR(own);
            return std::vector{*std::move(own)};
          }};
}

absl::Status WriteCheckpoint(const fs::path& prefix, absl::Span<const TensorToStore> tensors,
                             const Writers& writers, bool becomes_latest) {
  SLUICE_RETURN_IF_ERROR(CheckIsPrefix(prefix));
  // The first writer holds the lock for all: the others touch no file until they have heard from
  // it.
  if (writers.rank != 0) return ReplaceFiles(prefix, tensors, writers, becomes_latest);
  const FolderLock lock = FolderLock::ForWriting(prefix.parent_path());
  absl::Status status = ReplaceFiles(prefix, tensors, writers, becomes_latest);
  RemoveUnusedDataFiles(prefix);
  return status;
}

}  // namespace sluice::internal
