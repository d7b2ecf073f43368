#include <iostream>

#include <absl/strings/match.h>

#include "cli/commands.h"
#include "cli/loading.h"
#include "cli/placing.h"
#include "core/words.h"
#include "importers/import_faults.h"
#include "importers/model_file.h"
#include "importers/proto_format.h"
#include "importers/tensorflow_names.h"
#include "inspect/table.h"
#include "session/export/freeze.h"
#include "session/export/quantize.h"

namespace sluice::internal::cli {
namespace {

bool HasExtension(const std::filesystem::path& path, absl::string_view extension) {
  return absl::EqualsIgnoreCase(path.extension().string(), extension);
}

absl::Status CheckIsForAGraph(const std::string& output) {
  for (const char* extension : {".json", ".npy", ".gguf", ".onnx", ".tflite", ".h5", ".keras"}) {
    if (!HasExtension(output, extension)) continue;
    return InvalidArgument("%s: a graph is written as .pb, .pbtxt or .meta, not as %s", output,
                           extension);
  }
  return absl::OkStatus();
}

// The message of a SavedModel has no values. Under a SavedModel's name it would pass for all of
// one.
absl::Status CheckKeepsItsFiles(const std::filesystem::path& model,
                                const std::filesystem::path& output) {
  const auto has = [](const std::filesystem::path& file, const char* folder) {
    std::error_code absent;
    return !std::filesystem::is_empty(file.parent_path() / folder, absent) && !absent;
  };
  for (const char* folder : {"variables", "assets"}) {
    if (!has(model, folder) || has(output, folder)) continue;
    if (output.stem() == "saved_model") {
      return InvalidArgument(
          "%s would be a SavedModel without its %s. Copy %s beside it first, or use --freeze.",
          output.string(), folder, (model.parent_path() / folder).string());
    }
    WarnAbout(model.string())(absl::StrFormat(
        "the output is the graph alone: its %s are not copied. --freeze puts them into the graph.",
        folder));
  }
  return absl::OkStatus();
}

// TensorFlow's messages go as they are, so that no field is lost. A Paddle config becomes a graph.
absl::Status ChangeForm(const ConvertOptions& options) {
  SLUICE_ASSIGN_OR_RETURN(const std::filesystem::path file, FindModelFile(options.model.path));
  SLUICE_ASSIGN_OR_RETURN(const ModelMessage message, LoadModelMessage(file));
  if (std::holds_alternative<proto::SavedModel>(message)) {
    SLUICE_RETURN_IF_ERROR(CheckKeepsItsFiles(file, options.output));
  }
  if (HasExtension(options.output, ".meta") &&
      !std::holds_alternative<proto::MetaGraphDef>(message)) {
    SLUICE_ASSIGN_OR_RETURN(const Graph graph, LoadModel(options.model));
    return SaveGraph(graph, options.output);
  }
  return std::visit(
      [&]<typename Message>(const Message& held) -> absl::Status {
        if constexpr (std::is_same_v<Message, paddle::Config>) {
          SLUICE_ASSIGN_OR_RETURN(
              const Graph graph,
              WithContext(options.model.path, RefuseImportFaults(paddle::Import(held))));
          return SaveGraph(graph, options.output);
        } else {
          if (WouldLoseFields(held, options.output)) {
            return InvalidArgument(
                "%s: it has fields that Sluice does not know, which text cannot hold. Write "
                "binary, "
                "which keeps them.",
                options.model.path);
          }
          return SaveMessage(held, options.output);
        }
      },
      message);
}

absl::StatusOr<std::vector<std::string>> OutputsToKeep(const Graph& graph,
                                                       const ConvertOptions& options) {
  if (!options.fetches.empty() && options.signature.empty()) return options.fetches;
  if (graph.signatures().empty()) {
    return InvalidArgument("it has no signature, so say what to keep with --fetch");
  }
  SLUICE_ASSIGN_OR_RETURN(
      const Signature signature,
      graph.FindSignature(options.signature.empty() ? "serving_default" : options.signature));
  std::vector<std::string> outputs = options.fetches;
  for (const auto& [key, tensor] : signature.inputs) {
    std::cerr << "input " << Quoted(key) << " is " << Quoted(tensor) << "\n";
    outputs.push_back(tensor);
  }
  for (const auto& [key, tensor] : signature.outputs) {
    std::cerr << "output " << Quoted(key) << " is " << Quoted(tensor) << "\n";
    outputs.push_back(tensor);
  }
  return outputs;
}

absl::StatusOr<Graph> Frozen(Graph graph, const ConvertOptions& options) {
  SLUICE_ASSIGN_OR_RETURN(const std::vector<std::string> outputs,
                          WithContext(options.model.path, OutputsToKeep(graph, options)));
  const SessionOptions session = {
      .readable_paths = {options.readable_paths.begin(), options.readable_paths.end()},
      .memory_limit = options.model.load.memory_limit};
  SLUICE_ASSIGN_OR_RETURN(Graph frozen,
                          Freeze(std::move(graph), {outputs, options.restore, session}));
  SLUICE_ASSIGN_OR_RETURN(const NewNames renamed, RenameForTensorFlow(frozen));
  for (const auto& [before, after] : renamed) {
    const auto is_it = [&name = before](const std::string& output) {
      return TensorName::Parse(output).node == name;
    };
    if (frozen.Find(after)->op == "Placeholder" || std::ranges::any_of(outputs, is_it)) {
      std::cerr << Quoted(before) << " is named " << Quoted(after) << ", for TensorFlow\n";
    }
  }
  return frozen;
}

std::string DescribeTables(absl::Span<const QuantizedTable> tables) {
  Table text({"table", "shape", ">before", ">after", ">RMS error", ">of RMS", ">greatest error"});
  for (const QuantizedTable& table : tables) {
    std::vector<std::string> cells = {table.name,
                                      table.shape.ToString(),
                                      FormatBytes({static_cast<double>(table.bytes_before)}),
                                      "kept",
                                      "",
                                      "",
                                      ""};
    if (table.bytes_after < table.bytes_before) {
      cells[3] = FormatBytes({static_cast<double>(table.bytes_after)});
      cells[4] = absl::StrFormat("%.3g", table.rms_error);
      cells[5] = absl::StrFormat("%.2f%%", table.rms == 0 ? 0 : 100 * table.rms_error / table.rms);
      cells[6] = absl::StrFormat("%.3g", table.greatest_error);
    }
    text.AddRow(std::move(cells));
  }
  return text.ToString();
}

}  // namespace

absl::Status Convert(const ConvertOptions& options) {
  SLUICE_RETURN_IF_ERROR(CheckIsForAGraph(options.output));
  if (!options.freeze && options.quantize.empty()) return ChangeForm(options);
  SLUICE_ASSIGN_OR_RETURN(Graph graph, LoadModel(options.model));
  if (options.freeze) {
    SLUICE_ASSIGN_OR_RETURN(graph, Frozen(std::move(graph), options));
  }
  if (options.quantize.empty()) return SaveGraph(graph, options.output);
  SLUICE_ASSIGN_OR_RETURN(
      const QuantizedGraph quantized,
      WithContext(options.model.path, QuantizeTables(std::move(graph), options.quantize)));
  SLUICE_RETURN_IF_ERROR(SaveGraph(quantized.graph, options.output));
  std::cout << DescribeTables(quantized.tables);
  return absl::OkStatus();
}

}  // namespace sluice::internal::cli
