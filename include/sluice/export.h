// Making a model ready to hand on: converted, frozen or quantised. See docs/formats.md.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>
#include <absl/types/span.h>

#include "sluice/graph_io.h"
#include "sluice/session.h"

namespace sluice {

struct ConvertOptions {
  LoadOptions load = {};
  std::function<void(absl::string_view)> on_warning = {};  // If not set, they go to stderr.
};

// Writes a model's message again, as text or binary by the name of `output`, as SaveGraph chooses.
// Unlike LoadGraph and SaveGraph, it keeps the kind of message and each of its fields. A Paddle
// config becomes a GraphDef, and for .meta any model becomes a MetaGraphDef.
absl::Status ConvertModel(const std::filesystem::path& model, const std::filesystem::path& output,
                          const ConvertOptions& options = {});

// Whether the graph came with values for its variables, as a SavedModel does. SaveGraph leaves
// them behind, and Freeze puts them into the graph.
bool HasStoredValues(const Graph& graph);

struct FreezeOptions {
  std::vector<std::string> outputs;       // Tensors or nodes.
  std::filesystem::path checkpoint = {};  // A graph with stored values needs none.
  SessionOptions session = {};            // Of the session that gives the values.
  RestoreOptions restore = {};            // How it reads the checkpoint.
};

// What the outputs need of `model`, with calls and control flow spelled out, and with constants for
// the variables and for the contents of the tables. It needs no initialiser and no other file.
absl::StatusOr<Graph> Freeze(Graph model, const FreezeOptions& options);

// Renames the nodes that TensorFlow would refuse: "__fc_layer_0__" becomes "fc_layer_0__". Returns
// the new names by the old ones.
absl::StatusOr<std::map<std::string, std::string>> RenameForTensorFlow(Graph& graph);

struct QuantizedTable {
  std::string name;
  Shape shape;
  int64_t bytes_before = 0;
  int64_t bytes_after = 0;  // If it is no less, the table was left as it is.
  double rms_error = 0;
  double greatest_error = 0;
  double rms = 0;  // Of the values.
};

struct QuantizedGraph {
  Graph graph;
  std::vector<QuantizedTable> tables;
};

// Stores the graph's tables in a block format, such as "q8_0". A table is a constant matrix of
// floats from which some node gathers rows, or by which one multiplies. Such a node then reads the
// blocks, and every node keeps its name and its type. Rows are padded to whole blocks.
absl::StatusOr<QuantizedGraph> QuantizeTables(Graph graph, absl::string_view format);

// What `sluice convert --quantize` prints.
absl::StatusOr<std::string> PrintQuantizedTables(absl::Span<const QuantizedTable> tables);

}  // namespace sluice
