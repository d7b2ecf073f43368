#include <deque>

#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include "core/tensor/element_types.h"
#include "core/wire/tensor_proto.h"
#include "core/words.h"
#include "sluice/file.h"
#include "sluice/status.h"
#include "storage/checkpoint/sorted_table.h"
#include "storage/checkpoint/version_2.h"

namespace sluice::internal {
namespace {

namespace fs = std::filesystem;

// One shard of a checkpoint, of which nothing has been written yet.
class Bundle {
 public:
  explicit Bundle(int shard) : shard_(shard) {}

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

  absl::Status WriteData(const fs::path& path) const {
    SLUICE_ASSIGN_OR_RETURN(FileWriter data, FileWriter::Open(path));
    for (const absl::string_view part : parts_) data.Write(part);
    return std::move(data).Commit();
  }

  std::string SerializeEntries() const {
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

  void Append(absl::string_view part) {
    parts_.push_back(part);
    size_ += std::ssize(part);
  }

  // These return the checksum.
  uint32_t AddNumbers(const Tensor& value) {
    Append({static_cast<const char*>(value.data()), value.byte_size()});
    Checksum checksum;
    checksum.Add(parts_.back());
    return checksum.masked();
  }

  uint32_t AddStrings(absl::Span<const std::string> strings) {
    Checksum checksum;
    std::string& header = string_headers_.emplace_back();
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

  int shard_;
  std::map<std::string, proto::BundleEntryProto> entries_;
  std::vector<absl::string_view> parts_;  // Of the data file.
  std::deque<std::string> string_headers_;
  int64_t size_ = 0;
};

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

// Two files cannot be renamed at once. So a checkpoint that replaces another first stands under a
// number of shards that the old one does not have, and then gets the usual names as well.
int FirstNumberOfShards(const fs::path& prefix, int usual) {
  std::error_code absent;
  if (!fs::exists(IndexPath(prefix), absent)) return usual;
  int interim = usual + 1;
  while (fs::exists(ShardPath(prefix, 0, interim), absent)) ++interim;
  return interim;
}

// They are interim ones, or are left from a checkpoint by another number of tasks.
void RemoveOtherDataFiles(const fs::path& prefix, int num_shards) {
  const std::string start = prefix.filename().string() + ".data-";
  std::error_code error;
  for (const auto& file : fs::directory_iterator(fs::absolute(prefix).parent_path(), error)) {
    const fs::path& path = file.path();
    const std::string name = path.filename().string();
    if (!name.starts_with(start)) continue;
    const std::pair<std::string, std::string> numbers =
        absl::StrSplit(name.substr(start.size()), "-of-");
    int shard = 0;
    int count = 0;
    if (absl::SimpleAtoi(numbers.first, &shard) && absl::SimpleAtoi(numbers.second, &count) &&
        count != num_shards && ShardPath(prefix, shard, count).filename() == name) {
      fs::remove(path, error);
    }
  }
}

absl::StatusOr<Bundle> BundleOf(absl::Span<const TensorToStore> tensors, int shard) {
  Bundle bundle(shard);
  for (const TensorToStore& tensor : tensors) {
    SLUICE_RETURN_IF_ERROR(WithContext("tensor " + Quoted(tensor.name), bundle.Add(tensor)));
  }
  return bundle;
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

// The index goes last, so that it never points at data that is not there yet.
absl::Status WriteCheckpoint(const fs::path& prefix, absl::Span<const TensorToStore> tensors,
                             const Writers& writers) {
  SLUICE_RETURN_IF_ERROR(CheckIsPrefix(prefix));
  const auto share = [&](const absl::Status& status, const std::string& news = "") {
    return writers.share(status.ok() ? absl::StatusOr<std::string>(news) : status);
  };
  const absl::StatusOr<Bundle> bundle = BundleOf(tensors, writers.rank);
  SLUICE_ASSIGN_OR_RETURN(
      const auto counts,
      share(bundle.status(), absl::StrCat(FirstNumberOfShards(prefix, writers.size))));
  const int first_count = std::stoi(counts.front());
  const fs::path first = ShardPath(prefix, writers.rank, first_count);
  SLUICE_ASSIGN_OR_RETURN(const auto entries,
                          share(bundle->WriteData(first), bundle->SerializeEntries()));
  const auto write_index = [&](int count) {
    return share(writers.rank == 0 ? WriteIndex(prefix, entries, count) : absl::OkStatus());
  };
  SLUICE_RETURN_IF_ERROR(write_index(first_count));
  if (first_count == writers.size) return absl::OkStatus();

  const fs::path usual = ShardPath(prefix, writers.rank, writers.size);
  std::error_code error;
  fs::remove(usual, error);
  fs::create_hard_link(first, usual, error);
  SLUICE_RETURN_IF_ERROR(share(error ? bundle->WriteData(usual) : absl::OkStatus()));
  SLUICE_RETURN_IF_ERROR(write_index(writers.size));
  if (writers.rank == 0) RemoveOtherDataFiles(prefix, writers.size);
  return absl::OkStatus();
}

}  // namespace sluice::internal
