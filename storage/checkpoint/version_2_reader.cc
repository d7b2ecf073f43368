#include <fstream>

#include <google/protobuf/io/coded_stream.h>

#include "core/tensor/element_types.h"
#include "core/words.h"
#include "sluice/file.h"
#include "sluice/status.h"
#include "storage/checkpoint/sorted_table.h"
#include "storage/checkpoint/version_2.h"
#include "storage/foreign_files.h"

namespace sluice::internal {
namespace {

absl::Status Mismatch() { return absl::DataLossError("it is damaged: the checksum is wrong"); }

// Where the bytes of one piece are.
class Extent {
 public:
  Extent(std::filesystem::path file, const proto::BundleEntryProto& entry)
      : file_(std::move(file)),
        offset_(entry.offset()),
        size_(entry.size()),
        crc_(entry.crc32c()) {}

  absl::StatusOr<Tensor> Read(DType dtype, const Shape& shape) const {
    return WithContext(file_.filename().string(), [&]() -> absl::StatusOr<Tensor> {
      SLUICE_RETURN_IF_ERROR(CheckIsInFile());
      if (dtype == DType::kString) return ReadStrings(shape);
      if (IsPlain(dtype)) return ReadNumbers(dtype, shape);
      return Unimplemented("a tensor of %s cannot be read", dtype);
    }());
  }

 private:
  absl::Status CheckIsInFile() const {
    std::error_code error;
    const auto file_size = static_cast<int64_t>(std::filesystem::file_size(file_, error));
    if (error) return absl::ErrnoToStatus(error.value(), "cannot open it");
    if (offset_ >= 0 && size_ >= 0 && size_ <= file_size - offset_) return absl::OkStatus();
    SLUICE_RETURN_IF_ERROR(CheckIsNoStandIn(StartOfFile()));
    return absl::DataLossError(
        absl::StrFormat("it is cut short: it has %d bytes, and the tensor takes %d from byte %d",
                        file_size, size_, offset_));
  }

  std::string StartOfFile() const {
    std::string start(64, '\0');
    start.resize(
        std::ifstream(file_, std::ios::binary).read(start.data(), std::ssize(start)).gcount());
    return start;
  }

  absl::Status ReadInto(void* bytes) const {
    std::ifstream file(file_, std::ios::binary);
    if (file.seekg(offset_).read(static_cast<char*>(bytes), size_)) return absl::OkStatus();
    return absl::ErrnoToStatus(errno != 0 ? errno : EIO, "cannot read it");
  }

  absl::StatusOr<Tensor> ReadNumbers(DType dtype, const Shape& shape) const {
    const auto width = static_cast<int64_t>(DTypeSize(dtype));
    if (size_ % width != 0 || size_ / width != shape.num_elements()) {
      return absl::DataLossError(absl::StrFormat("%d bytes are no %s%s", size_, dtype, shape));
    }
    SLUICE_ASSIGN_OR_RETURN(Tensor tensor, Tensor::Allocate(dtype, shape));
    SLUICE_RETURN_IF_ERROR(ReadInto(tensor.mutable_data()));
    const absl::string_view bytes(static_cast<const char*>(tensor.data()), size_);
    Checksum checksum;
    checksum.Add(bytes);
    if (checksum.masked() == crc_) return tensor;
    SLUICE_RETURN_IF_ERROR(CheckIsNoStandIn(StartOfFile()));
    return Mismatch();
  }

  absl::StatusOr<Tensor> ReadStrings(const Shape& shape) const {
    if (shape.num_elements() > size_) return Mismatch();
    std::string bytes(size_, '\0');
    SLUICE_RETURN_IF_ERROR(ReadInto(bytes.data()));
    google::protobuf::io::CodedInputStream header(
        reinterpret_cast<const uint8_t*>(bytes.data()),
        static_cast<int>(std::min<int64_t>(size_, INT_MAX)));
    Checksum checksum;
    std::vector<uint32_t> lengths(shape.num_elements());
    for (uint32_t& length : lengths) {
      if (!header.ReadVarint32(&length)) return Mismatch();
      checksum.Add(length);
    }
    absl::string_view rest = absl::ClippedSubstr(bytes, header.CurrentPosition());
    checksum.Add(rest);
    if (checksum.masked() != crc_) return Mismatch();
    rest = absl::ClippedSubstr(rest, sizeof(uint32_t));  // A checksum of the lengths alone.
    SLUICE_ASSIGN_OR_RETURN(Tensor tensor, Tensor::Allocate(DType::kString, shape));
    const absl::Span<std::string> strings = tensor.mutable_values<std::string>();
    for (size_t i = 0; i < lengths.size(); ++i) {
      if (lengths[i] > rest.size()) return Mismatch();
      strings[i] = std::string(rest.substr(0, lengths[i]));
      rest.remove_prefix(lengths[i]);
    }
    return tensor;
  }

  std::filesystem::path file_;
  int64_t offset_;
  int64_t size_;
  uint32_t crc_;
};

class IndexReader {
 public:
  IndexReader(std::filesystem::path prefix, SortedTable index)
      : prefix_(std::move(prefix)), index_(std::move(index)) {}

  absl::StatusOr<StoredTensors> Run() {
    if (!index_.contains("") || !header_.ParseFromString(index_.at(""))) {
      return InvalidArgument("it is a table, but not the index of a checkpoint");
    }
    if (header_.endianness() != proto::BundleHeaderProto::LITTLE) {
      return Unimplemented("it is from a big-endian machine");
    }
    StoredTensors tensors;
    for (const auto& [name, value] : index_) {
      if (name.empty() || name.front() == '\0') continue;  // The header, and pieces.
      SLUICE_ASSIGN_OR_RETURN(tensors[name], WithContext("tensor " + Quoted(name), Describe(name)));
    }
    return tensors;
  }

 private:
  absl::StatusOr<proto::BundleEntryProto> Entry(const std::string& key) const {
    proto::BundleEntryProto entry;
    const auto found = index_.find(key);
    if (found != index_.end() && entry.ParseFromString(found->second)) return entry;
    return absl::DataLossError("its entry is damaged, or that of one of its slices is missing");
  }

  absl::StatusOr<StoredTensor> Describe(const std::string& name) const {
    SLUICE_ASSIGN_OR_RETURN(const proto::BundleEntryProto entry, Entry(name));
    SLUICE_ASSIGN_OR_RETURN(StoredTensor stored,
                            StoredTensor::Declare(entry.dtype(), entry.shape()));
    const auto add_piece = [&](const Region& region, const proto::BundleEntryProto& place) {
      const Extent extent(ShardPath(prefix_, place.shard_id(), header_.num_shards()), place);
      stored.pieces.push_back({region, [extent, dtype = stored.dtype, shape = region.shape()] {
                                 return extent.Read(dtype, shape);
                               }});
    };
    if (entry.slices().empty()) add_piece(Region::AllOf(stored.shape), entry);
    for (const proto::TensorSliceProto& slice : entry.slices()) {
      SLUICE_ASSIGN_OR_RETURN(const Region region, Region::FromSlice(stored.shape, slice));
      SLUICE_ASSIGN_OR_RETURN(const proto::BundleEntryProto place, Entry(PieceKey(name, region)));
      add_piece(region, place);
    }
    return stored;
  }

  std::filesystem::path prefix_;
  SortedTable index_;
  proto::BundleHeaderProto header_;
};

}  // namespace

absl::StatusOr<StoredTensors> OpenVersion2(const std::filesystem::path& prefix) {
  const std::string path = IndexPath(prefix).string();
  SLUICE_ASSIGN_OR_RETURN(const std::string content, ReadFile(path));
  SLUICE_ASSIGN_OR_RETURN(SortedTable index, WithContext(path, ParseSortedTable(content)));
  return WithContext(path, IndexReader(prefix, std::move(index)).Run());
}

}  // namespace sluice::internal
