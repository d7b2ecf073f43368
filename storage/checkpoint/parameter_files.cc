#include "storage/checkpoint/parameter_files.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include <absl/cleanup/cleanup.h>

#include "core/graph/annotations.h"
#include "core/graph/graph_access.h"
#include "core/tensor/copy.h"
#include "core/words.h"
#include "sluice/file.h"
#include "sluice/status.h"
#include "storage/checkpoint/folder.h"
#include "storage/checkpoint/version_2.h"
#include "storage/foreign_files.h"

namespace sluice::internal {
namespace {

namespace fs = std::filesystem;

struct ParameterHeader {
  int32_t format = 0;
  uint32_t value_size = sizeof(float);
  uint64_t count = 0;
};
static_assert(sizeof(ParameterHeader) == 16 && std::endian::native == std::endian::little);

constexpr const char* kOtherVariables = "other_variables";

// A save writes all files into the first of these subfolders, and renames that to the second. From
// then on the second is the checkpoint, until each file has its place in the folder itself.
constexpr const char* kUnfinished = ".sluice-unfinished";
constexpr const char* kFinished = ".sluice-finished";

absl::Status CannotWrite(const fs::path& folder, const std::error_code& error) {
  return absl::ErrnoToStatus(error.value(),
                             folder.string() + ": cannot write parameter files in it");
}

// Completes the save that is in kFinished, if there is one, and drops any that is not.
absl::Status Settle(const fs::path& folder) {
  std::error_code error;
  fs::remove_all(folder / kUnfinished, error);
  if (!fs::is_directory(fs::symlink_status(folder / kFinished, error))) return absl::OkStatus();
  // An earlier optimizer's variables do not belong with these parameters.
  fs::remove(IndexPath(folder / kOtherVariables), error);
  fs::remove(ShardPath(folder / kOtherVariables, 0, 1), error);
  for (const fs::path& file : FilesMatching(folder / kFinished, "(?s).*")) {
    SLUICE_RETURN_IF_ERROR(LinkOrCopy(file, folder / file.filename()));
  }
  fs::rename(folder / kFinished, folder / kUnfinished, error);
  if (!error) fs::remove_all(folder / kUnfinished, error);
  return error ? CannotWrite(folder, error) : absl::OkStatus();
}

absl::StatusOr<Tensor> DecodeParameter(absl::string_view content, const Shape& shape) {
  SLUICE_RETURN_IF_ERROR(CheckIsNoStandIn(content));
  ParameterHeader header;
  if (content.size() < sizeof(header)) return InvalidArgument("it is cut short within its header");
  std::memcpy(&header, content.data(), sizeof(header));
  content.remove_prefix(sizeof(header));
  if (header.format != 0 || (header.value_size != 4 && header.value_size != 8)) {
    return InvalidArgument(
        "its header gives format %d with %d bytes a value, but must give format 0 with 4 or 8",
        header.format, header.value_size);
  }
  if (std::cmp_not_equal(header.count, shape.num_elements())) {
    return InvalidArgument("it has %d values, but the parameter has %d", header.count,
                           shape.num_elements());
  }
  if (content.size() % header.value_size != 0 ||
      content.size() / header.value_size != header.count) {
    return InvalidArgument("it has %s after its header, which is not %d values of %d",
                           CountOf(std::ssize(content), "byte"), header.count, header.value_size);
  }
  if (header.value_size == sizeof(float)) return TensorFromBytes(DType::kFloat, shape, content);
  SLUICE_ASSIGN_OR_RETURN(const Tensor wide, TensorFromBytes(DType::kDouble, shape, content));
  return wide.Cast(DType::kFloat);
}

absl::StatusOr<Tensor> ReadParameter(const fs::path& file, const Shape& shape) {
  SLUICE_ASSIGN_OR_RETURN(const std::string content, ReadFile(file));
  return DecodeParameter(content, shape);
}

absl::Status WriteParameter(const fs::path& file, const Tensor& value) {
  const ParameterHeader header = {.count = static_cast<uint64_t>(value.size())};
  SLUICE_ASSIGN_OR_RETURN(FileWriter writer, FileWriter::Open(file));
  writer.Write({reinterpret_cast<const char*>(&header), sizeof(header)});
  writer.Write({static_cast<const char*>(value.data()), value.byte_size()});
  return std::move(writer).Commit();
}

}  // namespace

std::optional<ParameterFiles> ParameterFiles::Of(const Graph& graph) {
  ParameterFiles files;
  for (const Node& node : graph.nodes()) {
    if (!node.attrs.get<bool>(annotation::kHasParameterFile)) continue;
    const std::optional<Shape> shape = node.attrs.get<PartialShape>("shape").known();
    if (shape && node.attrs.get<DType>("dtype") == DType::kFloat) files.shapes_[node.name] = *shape;
  }
  return files.shapes_.empty() ? std::nullopt : std::optional(std::move(files));
}

// A config must not reach files outside the folder.
absl::Status ParameterFiles::CheckNames() const {
  for (const auto& [name, shape] : shapes_) {
    if (name == "." || name == ".." || name.starts_with(".sluice-") ||
        name.find_first_of({"/\0", 2}) != std::string::npos) {
      return InvalidArgument("parameter %s has a name that no file can have", Quoted(name));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<Checkpoint> ParameterFiles::Open(const fs::path& folder,
                                                const ReadableFiles& readable) const {
  SLUICE_RETURN_IF_ERROR(CheckNames());
  const FolderLock lock = FolderLock::ForReading(folder);
  std::error_code absent;
  const fs::path source = fs::exists(folder / kFinished, absent) ? folder / kFinished : folder;
  std::vector<fs::path> files;
  files.reserve(shapes_.size());
  for (const auto& [name, shape] : shapes_) files.push_back(source / name);
  const ReadableFiles own = readable.WithFolder(folder, files);

  StoredTensors tensors;
  if (const fs::path others = source / kOtherVariables; fs::exists(IndexPath(others), absent)) {
    SLUICE_ASSIGN_OR_RETURN(const Checkpoint checkpoint, Checkpoint::OpenWithin(others, own));
    tensors = checkpoint.tensors();
  }
  for (const auto& [name, shape] : shapes_) {
    SLUICE_RETURN_IF_ERROR(own.Check(source / name));
    // Now, while no save can replace the file.
    const auto read = [value = ReadParameter(source / name, shape)] { return value; };
    tensors[name] = {DType::kFloat, shape, {{Region::AllOf(shape), read}}};
  }
  return Checkpoint(folder, std::move(tensors));
}

absl::Status ParameterFiles::WriteInto(const fs::path& empty_folder,
                                       absl::Span<const TensorToStore> tensors) const {
  std::map<std::string, Shape> unwritten = shapes_;
  std::vector<TensorToStore> others;
  for (const TensorToStore& tensor : tensors) {
    if (unwritten.erase(tensor.name) == 0) {
      others.push_back(tensor);
    } else {
      SLUICE_RETURN_IF_ERROR(WriteParameter(empty_folder / tensor.name, tensor.value));
    }
  }
  if (!unwritten.empty()) {
    return FailedPrecondition("there is no value to save for %s", ListOfKeys(unwritten));
  }
  return others.empty() ? absl::OkStatus()
                        : WriteCheckpoint(empty_folder / kOtherVariables, others);
}

absl::Status ParameterFiles::Write(const fs::path& folder,
                                   absl::Span<const TensorToStore> tensors) const {
  SLUICE_RETURN_IF_ERROR(CheckNames());
  std::error_code error;
  fs::create_directory(folder, error);
  if (error) return CannotWrite(folder, error);
  const FolderLock lock = FolderLock::ForWriting(folder);
  SLUICE_RETURN_IF_ERROR(Settle(folder));

  const fs::path unfinished = folder / kUnfinished;
  const absl::Cleanup remove_unfinished = [&] { fs::remove_all(unfinished, error); };
  fs::create_directory(unfinished, error);
  if (error) return CannotWrite(folder, error);
  SLUICE_RETURN_IF_ERROR(WriteInto(unfinished, tensors));
  fs::rename(unfinished, folder / kFinished, error);
  return error ? CannotWrite(folder, error) : Settle(folder);
}

absl::StatusOr<Checkpoint> OpenCheckpointFor(const Graph& graph, const fs::path& path,
                                             const ReadableFiles& readable) {
  if (path == GraphAccess::Model(graph).checkpoint) return Checkpoint::OpenWithin(path, readable);
  const std::optional<ParameterFiles> files = ParameterFiles::Of(graph);
  if (!files) return Checkpoint::Open(path, readable);
  if (std::error_code absent; fs::is_directory(path, absent)) return files->Open(path, readable);
  absl::StatusOr<Checkpoint> checkpoint = Checkpoint::Open(path, readable);
  if (!absl::IsNotFound(checkpoint.status())) return checkpoint;
  return NotFound("there is no folder of parameter files %s", path.string());
}

absl::Status CheckCanSave(const Graph& graph, const fs::path& path) {
  if (!ParameterFiles::Of(graph)) {
    SLUICE_RETURN_IF_ERROR(CheckIsPrefix(path));
    return CheckIsWritable(IndexPath(path));
  }
  if (std::error_code absent; fs::exists(path, absent))
    return CheckIsWritable(IndexPath(path / kOtherVariables));
  return CheckIsWritable(path.has_filename() ? path : path.parent_path());
}

}  // namespace sluice::internal
