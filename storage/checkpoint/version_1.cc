#include "storage/checkpoint/version_1.h"

#include "core/wire/tensor_proto.h"
#include "core/words.h"
#include "sluice/file.h"
#include "sluice/status.h"
#include "storage/checkpoint/sorted_table.h"

namespace sluice::internal {
namespace {

absl::Status AddSlice(proto::SavedSlice slice, StoredTensors& tensors) {
  const auto found = tensors.find(slice.name());
  if (found == tensors.end()) return absl::DataLossError("it is not in the list of tensors");
  StoredTensor& stored = found->second;
  SLUICE_ASSIGN_OR_RETURN(Region region, Region::FromSlice(stored.shape, slice.slice()));
  proto::TensorProto& data = *slice.mutable_data();
  // Unlike a constant, a slice lists every element.
  if (const int64_t count = CountListedElements(data);
      data.tensor_content().empty() && count != region.shape().num_elements()) {
    return absl::DataLossError(
        absl::StrFormat("a slice of shape %s has %d values", region.shape(), count));
  }
  data.set_dtype(ToProto(stored.dtype));
  *data.mutable_tensor_shape() = ToProto(PartialShape(region.shape()));
  stored.pieces.push_back({std::move(region), [value = FromProto(data)] { return value; }});
  return absl::OkStatus();
}

// The list of tensors has the empty key, and so comes first.
absl::Status AddShard(absl::string_view content, StoredTensors& tensors) {
  SLUICE_ASSIGN_OR_RETURN(const SortedTable table, ParseSortedTable(content));
  for (const auto& [key, value] : table) {
    proto::SavedTensorSlices entry;
    if (!entry.ParseFromString(value) || !(key.empty() ? entry.has_meta() : entry.has_data())) {
      return InvalidArgument("it is a table, but not a checkpoint");
    }
    for (const proto::SavedSliceMeta& meta : entry.meta().tensor()) {
      SLUICE_ASSIGN_OR_RETURN(const StoredTensor stored,
                              WithContext("tensor " + Quoted(meta.name()),
                                          StoredTensor::Declare(meta.type(), meta.shape())));
      tensors.try_emplace(meta.name(), stored);
    }
    if (key.empty()) continue;
    const std::string context = "tensor " + Quoted(entry.data().name());
    SLUICE_RETURN_IF_ERROR(
        WithContext(context, AddSlice(std::move(*entry.mutable_data()), tensors)));
  }
  return absl::OkStatus();
}

// "-00002" of "model-00000-of-00002".
std::string CountOfShards(const std::filesystem::path& shard) {
  const std::string name = shard.filename().string();
  return name.substr(std::min(name.rfind('-'), name.size()));
}

}  // namespace

absl::StatusOr<StoredTensors> OpenVersion1(absl::Span<const std::filesystem::path> shards) {
  StoredTensors tensors;
  for (const std::filesystem::path& shard : shards) {
    if (CountOfShards(shard) != CountOfShards(shards.front())) {
      return InvalidArgument("%s and %s are from different saves. Move one away.",
                             shards.front().string(), shard.string());
    }
    SLUICE_ASSIGN_OR_RETURN(const std::string content, ReadFile(shard));
    SLUICE_RETURN_IF_ERROR(WithContext(shard.string(), AddShard(content, tensors)));
  }
  return tensors;
}

}  // namespace sluice::internal
