#include <deque>

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include "core/graph/tensor_proto.h"
#include "core/tensor/element_types.h"
#include "core/words.h"
#include "sluice/file.h"
#include "sluice/status.h"
#include "storage/checkpoint/sorted_table.h"
#include "storage/checkpoint/version_2.h"

namespace sluice::internal {
namespace {

// A checkpoint of one shard, of which nothing has been written yet.
class Bundle {
 public:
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
    entry.set_offset(size_);
    entry.set_crc32c(value.dtype() == DType::kString ? AddStrings(value.values<std::string>())
                                                     : AddNumbers(value));
    entry.set_size(size_ - entry.offset());
    return absl::OkStatus();
  }

  // The index goes last, so that it never points at data that is not there yet.
  absl::Status Write(const std::filesystem::path& prefix, int num_shards) const {
    SLUICE_ASSIGN_OR_RETURN(FileWriter data, FileWriter::Open(ShardPath(prefix, 0, num_shards)));
    for (const absl::string_view part : parts_) data.Write(part);
    SLUICE_RETURN_IF_ERROR(std::move(data).Commit());
    return WriteIndex(prefix, num_shards);
  }

  absl::Status WriteIndex(const std::filesystem::path& prefix, int num_shards) const {
    proto::BundleHeaderProto header;
    header.set_num_shards(num_shards);
    header.mutable_version()->set_producer(1);
    SortedTable index = {{"", header.SerializeAsString()}};
    for (const auto& [key, entry] : entries_) index[key] = entry.SerializeAsString();
    return WriteFile(IndexPath(prefix), SerializeSortedTable(index));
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

  std::map<std::string, proto::BundleEntryProto> entries_;
  std::vector<absl::string_view> parts_;  // Of the data file.
  std::deque<std::string> string_headers_;
  int64_t size_ = 0;
};

// Two files cannot be renamed at once. So the new checkpoint first stands under a number of shards
// that the old one does not have, and then its data file gets the usual name as well.
absl::Status ReplaceEarlier(const Bundle& bundle, const std::filesystem::path& prefix) {
  namespace fs = std::filesystem;
  std::error_code error;
  int num_shards = 2;
  while (fs::exists(ShardPath(prefix, 0, num_shards), error)) ++num_shards;
  const fs::path interim = ShardPath(prefix, 0, num_shards);
  const fs::path usual = ShardPath(prefix, 0, 1);
  SLUICE_RETURN_IF_ERROR(bundle.Write(prefix, num_shards));
  fs::remove(usual, error);
  fs::create_hard_link(interim, usual, error);
  SLUICE_RETURN_IF_ERROR(error ? bundle.Write(prefix, 1) : bundle.WriteIndex(prefix, 1));
  fs::remove(interim, error);
  return absl::OkStatus();
}

}  // namespace

absl::Status WriteCheckpoint(const std::filesystem::path& prefix,
                             absl::Span<const TensorToStore> tensors) {
  if (prefix.filename().empty()) {
    return InvalidArgument("%s names no file. Add a prefix for the checkpoint's files, as in %s.",
                           Quoted(prefix.string()), (prefix / "model").string());
  }
  Bundle bundle;
  for (const TensorToStore& tensor : tensors) {
    SLUICE_RETURN_IF_ERROR(WithContext("tensor " + Quoted(tensor.name), bundle.Add(tensor)));
  }
  std::error_code absent;
  return std::filesystem::exists(IndexPath(prefix), absent) ? ReplaceEarlier(bundle, prefix)
                                                            : bundle.Write(prefix, 1);
}

}  // namespace sluice::internal
