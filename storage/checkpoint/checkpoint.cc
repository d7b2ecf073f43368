#include "storage/checkpoint/checkpoint.h"

#include <algorithm>

#include "core/wire/tensor_proto.h"
#include "core/words.h"
#include "sluice/status.h"
#include "storage/checkpoint/folder.h"
#include "storage/checkpoint/locate.h"
#include "storage/checkpoint/version_1.h"
#include "storage/checkpoint/version_2.h"

namespace sluice::internal {
namespace {

absl::StatusOr<Tensor> Assemble(const StoredTensor& stored, const Region& wanted) {
  if (wanted.whole != stored.shape) {
    return InvalidArgument("its shape is %s, but the variable's is %s", stored.shape, wanted.whole);
  }
  const Shape shape = wanted.shape();
  int64_t covered = 0;
  for (const StoredTensor::Piece& piece : stored.pieces) {
    if (piece.region.start == wanted.start && piece.region.shape() == shape) return piece.read();
    covered += OverlapSize(piece.region, wanted);
    if (covered > shape.num_elements()) break;
  }
  if (covered != shape.num_elements()) return absl::DataLossError("its slices do not add up to it");
  SLUICE_ASSIGN_OR_RETURN(Tensor result, Tensor::Zeros(stored.dtype, shape));
  for (const StoredTensor::Piece& piece : stored.pieces) {
    if (OverlapSize(piece.region, wanted) == 0) continue;
    SLUICE_ASSIGN_OR_RETURN(const Tensor part, piece.read());
    CopyOverlap(piece.region, part, wanted, result);
  }
  return result;
}

absl::StatusOr<StoredTensors> OpenFiles(const CheckpointFiles& files, const ReadableFiles& readable,
                                        Reading reading) {
  const FolderLock lock = FolderLock::ForReading(files.prefix.parent_path());
  if (files.of_version_1.empty()) return OpenVersion2(files.prefix, readable, reading);
  for (const auto& shard : files.of_version_1) SLUICE_RETURN_IF_ERROR(readable.Check(shard));
  return OpenVersion1(files.of_version_1);
}

}  // namespace

absl::StatusOr<Checkpoint> Checkpoint::Open(const std::filesystem::path& path,
                                            const ReadableFiles& readable) {
  SLUICE_ASSIGN_OR_RETURN(const CheckpointFiles files, LocateCheckpoint(path, readable));
  const std::vector<std::filesystem::path> main_files =
      files.of_version_1.empty() ? std::vector{IndexPath(files.prefix)} : files.of_version_1;
  SLUICE_ASSIGN_OR_RETURN(
      StoredTensors tensors,
      OpenFiles(files, readable.WithFolder(files.prefix.parent_path(), main_files),
                Reading::kCopy));
  return Checkpoint(files.prefix, std::move(tensors));
}

absl::StatusOr<Checkpoint> Checkpoint::OpenWithin(const std::filesystem::path& prefix,
                                                  const ReadableFiles& readable) {
  SLUICE_ASSIGN_OR_RETURN(const CheckpointFiles files, CheckpointWithPrefix(prefix));
  SLUICE_ASSIGN_OR_RETURN(StoredTensors tensors, OpenFiles(files, readable, Reading::kMap));
  return Checkpoint(files.prefix, std::move(tensors));
}

absl::StatusOr<Tensor> Checkpoint::Read(const std::string& name,
                                        const std::optional<Region>& region) const {
  const auto found = tensors_.find(name);
  if (found == tensors_.end()) {
    return NotFound("checkpoint %s has no tensor %s; it has %s", prefix_.string(), Quoted(name),
                    ListOfKeys(tensors_));
  }
  const StoredTensor& stored = found->second;
  return WithContext(absl::StrFormat("checkpoint %s: tensor %s", prefix_.string(), Quoted(name)),
                     Assemble(stored, region.value_or(Region::AllOf(stored.shape))));
}

absl::StatusOr<StoredTensor> StoredTensor::Declare(proto::DataType dtype,
                                                   const proto::TensorShapeProto& shape) {
  StoredTensor stored;
  SLUICE_ASSIGN_OR_RETURN(stored.dtype, FromProto(dtype));
  SLUICE_ASSIGN_OR_RETURN(const PartialShape declared, FromProto(shape));
  const std::optional<Shape> known = declared.known();
  if (!known || !known->is_valid()) return InvalidArgument("no tensor has the shape %s", declared);
  stored.shape = *known;
  return stored;
}

}  // namespace sluice::internal
