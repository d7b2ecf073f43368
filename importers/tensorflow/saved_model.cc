// Writing the folder of a SavedModel.
#include "sluice/saved_model.h"

#include <cerrno>
#include <cstdlib>

#include <absl/cleanup/cleanup.h>
#include <absl/functional/function_ref.h>

#include "core/graph/graph_access.h"
#include "core/guard.h"
#include "core/wire/function.h"
#include "importers/meta_graph.h"
#include "importers/proto_format.h"
#include "importers/tensorflow/serving_graph.h"
#include "session/saving/saver.h"
#include "session/session_access.h"
#include "sluice/file.h"

namespace sluice {
namespace internal {
namespace {

namespace fs = std::filesystem;

absl::Status FolderFault(const fs::path& folder, const std::error_code& error) {
  if (!error) return absl::OkStatus();
  return FailedPrecondition("%s cannot be written: %s", folder.string(), error.message());
}

absl::Status MakeFolders(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  return FolderFault(folder, error);
}

// Calls `use` with an empty folder and with the place that it is for, which is on the same disk.
absl::Status WithDraftOf(const fs::path& folder,
                         absl::FunctionRef<absl::Status(const fs::path&, const fs::path&)> use) {
  std::error_code error;
  const fs::path place = fs::weakly_canonical(fs::absolute(folder / ".", error), error) / "";
  if (fs::exists(place.parent_path(), error) &&
      !(fs::is_directory(place, error) && fs::is_empty(place, error))) {
    return absl::AlreadyExistsError(absl::StrFormat(
        "%s is there already. A SavedModel goes into a new folder.", folder.string()));
  }
  // Its name is no number, so a server that watches for new versions passes it over.
  std::string scratch = (place.parent_path().parent_path() / ".sluice-XXXXXX").string();
  if (mkdtemp(scratch.data()) == nullptr)
    return FolderFault(folder, {errno, std::generic_category()});
  const absl::Cleanup remove = [&] { fs::remove_all(scratch, error); };
  const fs::path draft = fs::path(scratch) / "model";
  SLUICE_RETURN_IF_ERROR(MakeFolders(draft));
  return use(draft, place.parent_path());
}

// `source` is a file or a folder. What links lead to is copied, if the model may read it.
absl::Status CopyModelFiles(const fs::path& source, const fs::path& copy,
                            const ReadableFiles& readable) {
  const auto copy_one = [&](const fs::path& from, const fs::path& to) -> absl::Status {
    SLUICE_RETURN_IF_ERROR(readable.Check(from));
    SLUICE_ASSIGN_OR_RETURN(const std::string content, ReadFile(from));
    SLUICE_RETURN_IF_ERROR(MakeFolders(to.parent_path()));
    return WriteFile(to, content);
  };
  std::error_code absent;
  if (!fs::is_directory(source, absent)) return copy_one(source, copy);
  SLUICE_RETURN_IF_ERROR(MakeFolders(copy));
  // The system gives up on a path that goes round a cycle of links, and that is then an error.
  for (const fs::directory_entry& entry :
       fs::recursive_directory_iterator(source, fs::directory_options::follow_directory_symlink)) {
    const fs::path to = copy / entry.path().lexically_relative(source);
    SLUICE_RETURN_IF_ERROR(readable.Check(entry.path()));
    SLUICE_RETURN_IF_ERROR(entry.is_directory() ? MakeFolders(to) : copy_one(entry.path(), to));
  }
  return absl::OkStatus();
}

absl::Status CopyAssets(const ModelInfo& model, const ReadableFiles& readable,
                        const fs::path& draft) {
  const fs::path home = model.file.parent_path();
  for (const auto& [tensor, path] : model.assets) {
    SLUICE_RETURN_IF_ERROR(CopyModelFiles(path, draft / path.lexically_relative(home), readable));
  }
  if (model.meta_graph.empty()) return absl::OkStatus();
  // A server's requests for warming up, and what Keras 2 needs to make its layers again.
  for (const char* name : {"assets.extra", "keras_metadata.pb"}) {
    std::error_code absent;
    if (!fs::exists(home / name, absent)) continue;
    SLUICE_RETURN_IF_ERROR(
        CopyModelFiles(home / name, draft / name, readable.WithFolder(home, {model.file})));
  }
  return absl::OkStatus();
}

// TensorFlow may have other names for the outputs of ops, and so refuse a function of Sluice's.
bool IsAsTensorFlowWroteIt(const Graph& model) {
  const auto is_ours = [](const auto& entry) {
    const auto& results = entry.second->def().signature().output_arg();
    return !results.empty() && results[0].name() == "result_0";
  };
  return !GraphAccess::Model(model).file.empty() &&
         std::ranges::none_of(GraphAccess::Functions(model), is_ours);
}

absl::Status FillDraft(const Graph& model, SessionState& session, const SavedModelOptions& options,
                       const fs::path& draft) {
  if (session.membership() != nullptr) {
    return Unimplemented(
        "a cluster cannot write a SavedModel. Save a checkpoint, and convert that.");
  }
  ServingGraph serving;
  if (options.signatures.empty() && IsAsTensorFlowWroteIt(model)) {
    serving = {model, EncodeMetaGraph(model)};
  } else {
    const auto& signatures = options.signatures.empty() ? model.signatures() : options.signatures;
    SLUICE_ASSIGN_OR_RETURN(serving, MakeServingGraph(model, signatures, session.ops()));
  }
  SLUICE_RETURN_IF_ERROR(MakeFolders(draft / "variables"));
  SLUICE_RETURN_IF_ERROR(SaveForModel(session, serving.graph, draft / "variables" / "variables"));
  SLUICE_RETURN_IF_ERROR(
      CopyAssets(GraphAccess::Model(serving.graph), session.runtime().variables().files(), draft));
  proto::SavedModel message;
  message.set_saved_model_schema_version(1);
  *message.add_meta_graphs() = std::move(serving.meta);
  return SaveMessage(message, draft / "saved_model.pb");
}

}  // namespace
}  // namespace internal

absl::Status WriteSavedModel(const Graph& model, const Session& session,
                             const std::filesystem::path& folder,
                             const SavedModelOptions& options) {
  return internal::CatchExceptions([&] {
    return internal::WithDraftOf(folder, [&](const auto& draft, const auto& place) -> absl::Status {
      internal::SessionState& state = internal::SessionAccess::StateOf(session);
      SLUICE_RETURN_IF_ERROR(
          WithContext(model.source(), internal::FillDraft(model, state, options, draft)));
      std::error_code error;
      std::filesystem::rename(draft, place, error);
      return internal::FolderFault(folder, error);
    });
  });
}

absl::Status CheckCanWriteSavedModel(const std::filesystem::path& folder) {
  return internal::CatchExceptions([&] {
    return internal::WithDraftOf(folder, [](const auto&, const auto&) { return absl::OkStatus(); });
  });
}

}  // namespace sluice
