// PaddlePaddle v1's checkpoints: a folder with a file for each parameter, under its name. A file
// has no shape, so it takes the graph to read one.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include <absl/status/statusor.h>
#include <absl/types/span.h>

#include "sluice/graph.h"
#include "storage/checkpoint/checkpoint.h"

namespace sluice::internal {

// Variables that are no parameters, such as an optimizer's, are a checkpoint in the same folder.
class ParameterFiles {
 public:
  // Nothing for a graph that did not come from Paddle.
  static std::optional<ParameterFiles> Of(const Graph& graph);

  absl::StatusOr<Checkpoint> Open(const std::filesystem::path& folder,
                                  const ReadableFiles& readable) const;
  // Makes the folder if need be. Whenever it is cut off, Open gives all old values or all new ones.
  absl::Status Write(const std::filesystem::path& folder,
                     absl::Span<const TensorToStore> tensors) const;

 private:
  absl::Status CheckNames() const;
  absl::Status WriteInto(const std::filesystem::path& empty_folder,
                         absl::Span<const TensorToStore> tensors) const;

  std::map<std::string, Shape> shapes_;
};

// Parameter files if the graph has such and `path` is a folder; otherwise TensorFlow's checkpoint.
// `readable` is what the graph may read.
absl::StatusOr<Checkpoint> OpenCheckpointFor(const Graph& graph, const std::filesystem::path& path,
                                             const ReadableFiles& readable);
// Whether the graph's variables could be saved there, in either form.
absl::Status CheckCanSave(const Graph& graph, const std::filesystem::path& path);

}  // namespace sluice::internal
