// Writing a model's message in another form.

#include <absl/strings/match.h>

#include "core/graph/graph_access.h"
#include "core/guard.h"
#include "core/warnings.h"
#include "importers/import_faults.h"
#include "importers/model_file.h"
#include "importers/proto_format.h"
#include "sluice/export.h"

namespace sluice {
namespace internal {
namespace {

// The message of a SavedModel has no values. Under a SavedModel's name it would pass for all of
// one.
absl::Status CheckKeepsItsFiles(const std::filesystem::path& model,
                                const std::filesystem::path& output, const WarningSink& warn) {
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
    warn(absl::StrFormat(
        "the output is the graph alone: its %s are not copied. --freeze puts them into the graph.",
        folder));
  }
  return absl::OkStatus();
}

absl::Status ChangeForm(const std::filesystem::path& model, const std::filesystem::path& output,
                        const ConvertOptions& options) {
  SLUICE_ASSIGN_OR_RETURN(const std::filesystem::path file, FindModelFile(model));
  SLUICE_ASSIGN_OR_RETURN(const ModelMessage message, LoadModelMessage(file));
  if (std::holds_alternative<proto::SavedModel>(message)) {
    SLUICE_RETURN_IF_ERROR(
        CheckKeepsItsFiles(file, output, WarnAbout(file.string(), options.on_warning)));
  }
  if (absl::EqualsIgnoreCase(output.extension().string(), ".meta") &&
      !std::holds_alternative<proto::MetaGraphDef>(message)) {
    SLUICE_ASSIGN_OR_RETURN(const Graph graph, LoadGraph(model, options.load));
    return SaveGraph(graph, output);
  }
  return std::visit(
      [&]<typename Message>(const Message& held) -> absl::Status {
        if constexpr (std::is_same_v<Message, paddle::Config>) {
          SLUICE_ASSIGN_OR_RETURN(
              const Graph graph,
              WithContext(model.string(), RefuseImportFaults(paddle::Import(held))));
          return SaveGraph(graph, output);
        } else {
          return SaveMessage(held, output);
        }
      },
      message);
}

}  // namespace
}  // namespace internal

absl::Status ConvertModel(const std::filesystem::path& model, const std::filesystem::path& output,
                          const ConvertOptions& options) {
  return internal::CatchExceptions([&] { return internal::ChangeForm(model, output, options); });
}

bool HasStoredValues(const Graph& graph) {
  return !internal::GraphAccess::Model(graph).checkpoint.empty();
}

}  // namespace sluice
