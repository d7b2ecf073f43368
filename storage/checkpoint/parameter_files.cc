#include "storage/checkpoint/parameter_files.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>

#include <absl/cleanup/cleanup.h>

#include "core/graph/annotations.h"
#include "core/tensor/copy.h"
#include "core/words.h"
#include "sluice/file.h"
#include "sluice/status.h"
#include "storage/checkpoint/version_2.h"
#include "storage/foreign_files.h"
#include "storage/writable.h"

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
    if (name == "." || name == ".." || name.find_first_of({"/\0", 2}) != std::string::npos) {
      return InvalidArgument("parameter %s has a name that no file can have", Quoted(name));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<Checkpoint> ParameterFiles::Open(const fs::path& folder) const {
  SLUICE_RETURN_IF_ERROR(CheckNames());
  StoredTensors tensors;
  const fs::path others = folder / kOtherVariables;
  if (std::error_code absent; fs::exists(others.string() + ".index", absent)) {
    SLUICE_ASSIGN_OR_RETURN(const Checkpoint checkpoint, Checkpoint::Open(others));
    tensors = checkpoint.tensors();
  }
  for (const auto& [name, shape] : shapes_) {
    tensors[name] = {
        DType::kFloat,
        shape,
        {{Region::AllOf(shape), std::bind_front(ReadParameter, folder / name, shape)}}};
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
  const auto cannot_write = [&](int error) {
    return absl::ErrnoToStatus(error, folder.string() + ": cannot write parameter files in it");
  };
  std::error_code error;
  fs::create_directory(folder, error);
  if (error) return cannot_write(error.value());
  std::string staging = folder / ".sluice-XXXXXX";
  if (mkdtemp(staging.data()) == nullptr) return cannot_write(errno);
  const absl::Cleanup remove_staging = [&] { fs::remove_all(staging, error); };

  SLUICE_RETURN_IF_ERROR(WriteInto(staging, tensors));
  // An earlier optimizer's variables do not belong with these parameters.
  const fs::path others = folder / kOtherVariables;
  if (!fs::exists(IndexPath(fs::path(staging) / kOtherVariables), error)) {
    for (const fs::path& file : {IndexPath(others), ShardPath(others, 0, 1)})
      fs::remove(file, error);
  }
  for (const fs::path& file : std::vector<fs::path>(fs::directory_iterator(staging, error), {})) {
    if (!error) fs::rename(file, folder / file.filename(), error);
  }
  return error ? cannot_write(error.value()) : absl::OkStatus();
}

absl::StatusOr<Checkpoint> OpenCheckpointFor(const Graph& graph, const fs::path& path) {
  const std::optional<ParameterFiles> files = ParameterFiles::Of(graph);
  if (!files) return Checkpoint::Open(path);
  if (std::error_code absent; fs::is_directory(path, absent)) return files->Open(path);
  absl::StatusOr<Checkpoint> checkpoint = Checkpoint::Open(path);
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
