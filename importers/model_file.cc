#include "importers/model_file.h"

#include <array>
#include <climits>
#include <optional>
#include <utility>
#include <vector>

#include <absl/strings/str_join.h>
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include "core/words.h"
#include "importers/proto_format.h"
#include "importers/samediff/listing.h"
#include "sluice/file.h"
#include "sluice/status.h"
#include "sluice/text.h"
#include "storage/checkpoint/sorted_table.h"
#include "storage/foreign_files.h"

namespace sluice::internal {
namespace {

// Almost any bytes can pass for a message with none of the known fields.
bool HasNodes(const proto::GraphDef& graph) { return !graph.node().empty(); }
bool HasNodes(const proto::MetaGraphDef& meta) { return HasNodes(meta.graph_def()); }
bool HasNodes(const proto::SavedModel& model) {
  return !model.meta_graphs().empty() && HasNodes(model.meta_graphs(0));
}

std::string FirstWordOf(const std::string& text) {
  namespace io = google::protobuf::io;
  struct Silent final : io::ErrorCollector {
    void AddError(int /*line*/, io::ColumnNumber /*column*/, const std::string& /*text*/) override {
    }
  } errors;
  io::ArrayInputStream input(text.data(), static_cast<int>(text.size()));
  io::Tokenizer words(&input, &errors);
  words.set_comment_style(io::Tokenizer::SH_COMMENT_STYLE);
  words.Next();
  return words.current().text;
}

template <typename Message>
absl::StatusOr<ModelMessage> ParseTextAs(const std::string& text) {
  Message message;
  SLUICE_RETURN_IF_ERROR(ParseText(text, message));
  if (!HasNodes(message)) return InvalidArgument("it has no nodes");
  return message;
}

// No two of the kinds have a field of the same name.
absl::StatusOr<ModelMessage> ParseTextModel(const std::string& text) {
  const std::string field = FirstWordOf(text);
  if (paddle::IsConfigField(field)) return paddle::ParseTextConfig(text);
  if (proto::SavedModel::descriptor()->FindFieldByName(field) != nullptr) {
    return ParseTextAs<proto::SavedModel>(text);
  }
  if (proto::MetaGraphDef::descriptor()->FindFieldByName(field) != nullptr) {
    return ParseTextAs<proto::MetaGraphDef>(text);
  }
  return ParseTextAs<proto::GraphDef>(text);
}

template <typename Message>
bool ParseBinaryAs(absl::string_view content, ModelMessage& result) {
  Message& message = result.emplace<Message>();
  return ParseBinary(content, message) && HasNodes(message);
}

// Whether it starts as a model does, and a field then runs past its end.
bool IsCutShort(absl::string_view content) {
  constexpr uint32_t kSchemaVersionTag = 0x08;
  constexpr std::array<uint32_t, 7> kMessageTags = {0x0A, 0x12, 0x1A, 0x22, 0x2A, 0x32, 0x3A};
  google::protobuf::io::CodedInputStream in(reinterpret_cast<const uint8_t*>(content.data()),
                                            static_cast<int>(content.size()));
  while (true) {
    const uint32_t tag = in.ReadTag();
    if (tag != kSchemaVersionTag && std::ranges::count(kMessageTags, tag) == 0) return false;
    int size = 0;
    if (!in.ReadVarintSizeAsInt(&size) || (tag != kSchemaVersionTag && !in.Skip(size))) return true;
  }
}

// A binary file has other control characters than these.
absl::Status CheckIsNoSpoiltText(absl::string_view content) {
  constexpr absl::string_view kStrays("\0\x1B", 2);
  const auto is_text = [&](char c) { return !IsControl(c) || absl::StrContains(kStrays, c); };
  if (!std::ranges::all_of(content, is_text) ||
      std::ranges::none_of(content, absl::ascii_isalpha)) {
    return absl::OkStatus();
  }
  const size_t stray = content.find_first_of(kStrays);
  return InvalidArgument(
      "it is text, but line %d has %s", std::ranges::count(content.substr(0, stray), '\n') + 1,
      content[stray] == '\0'
          ? "a zero byte. Remove that, or if the file is UTF-16, save it as UTF-8."
          : "a terminal's colour code. Save it without colours.");
}

absl::Status WhatItIsInstead(absl::string_view content) {
  if (EndsAsSortedTable(content)) {
    return InvalidArgument(
        "it is a checkpoint, which has values but no graph. Load its .meta file, "
        "and restore this.");
  }
  if (absl::StartsWith(content, "\x89HDF") || absl::StartsWith(content, "PK\3\4")) {
    return InvalidArgument(
        "it is an HDF5 file or a zip archive. If it is a Keras model, make a "
        "SavedModel of it with model.export().");
  }
  if (absl::StartsWith(content, "\x1F\x8B"))
    return InvalidArgument("it is gzipped. Unpack it first.");
  if (absl::ClippedSubstr(content, 4, 4) == "TFL3") {
    return InvalidArgument("it is a TensorFlow Lite model, which Sluice does not read");
  }
  SLUICE_RETURN_IF_ERROR(CheckIsNoSpoiltText(content));
  if (IsCutShort(content)) {
    return InvalidArgument("it is cut short: it ends inside a field, after %d bytes",
                           content.size());
  }
  return InvalidArgument(
      "it is not a GraphDef, a MetaGraphDef, a SavedModel or a Paddle config, or is a damaged one");
}

std::optional<ParsedModel> ParseWholeGraph(absl::string_view content) {
  ModelMessage message;
  if (!ParseBinaryAs<proto::GraphDef>(content, message)) return std::nullopt;
  return message;
}

std::optional<ParsedModel> ParseSplitGraph(absl::string_view content) {
  std::optional<SplitGraph> graph = SplitGraph::Parse(content);
  if (!graph || graph->nodes.empty()) return std::nullopt;
  if (graph->rest.library().registered_gradients().empty()) return *std::move(graph);
  graph.reset();
  return ParseWholeGraph(content);  // LinkSavedGradients edits the messages of nodes.
}

absl::StatusOr<ParsedModel> Parse(absl::string_view content,
                                  std::optional<ParsedModel> (*parse_graph)(absl::string_view)) {
  SLUICE_RETURN_IF_ERROR(CheckIsNoStandIn(content));
  if (content.size() > INT_MAX) return InvalidArgument("it is past protobuf's limit of 2 GiB");
  if (LooksLikeText(content)) {
    SLUICE_ASSIGN_OR_RETURN(const std::string decoded, DecodeText(std::string(content)));
    // Protobuf ends a comment only at a line feed.
    const std::string text = absl::StrJoin(SplitLines(decoded, LoneCr::kIsData), "\n");
    absl::StatusOr<ModelMessage> model = ParseTextModel(text);
    if (model.ok() || !HoldsListing(text)) return model;
    return InvalidArgument(
        "it is a SameDiff listing, which has a model's structure but not its attrs or values, so "
        "it cannot be run, differentiated or converted. `sluice summary`, `lint` and `place` take "
        "it.");
  }
  if (paddle::StartsAsBinaryConfig(content)) return paddle::ParseBinaryConfig(content);
  // The other two start with a message as their field 1.
  const bool may_be_saved_model = content.front() != '\x0A';
  ModelMessage message;
  if ((may_be_saved_model && ParseBinaryAs<proto::SavedModel>(content, message)) ||
      ParseBinaryAs<proto::MetaGraphDef>(content, message)) {
    return message;
  }
  message = {};
  if (std::optional<ParsedModel> graph = parse_graph(content)) return *std::move(graph);
  return WhatItIsInstead(content);
}

}  // namespace

absl::StatusOr<ParsedModel> ParseModel(absl::string_view content) {
  return Parse(content, ParseSplitGraph);
}

absl::StatusOr<ParsedModel> ParseModelFile(const std::filesystem::path& file) {
  SLUICE_ASSIGN_OR_RETURN(const std::string content, ReadFile(file));
  return WithContext(file.string(), ParseModel(content));
}

absl::StatusOr<ModelMessage> LoadModelMessage(const std::filesystem::path& file) {
  SLUICE_ASSIGN_OR_RETURN(const std::string content, ReadFile(file));
  SLUICE_ASSIGN_OR_RETURN(ParsedModel model,
                          WithContext(file.string(), Parse(content, ParseWholeGraph)));
  return std::get<ModelMessage>(std::move(model));
}

absl::StatusOr<std::filesystem::path> FindModelFile(const std::filesystem::path& path) {
  namespace fs = std::filesystem;
  std::error_code absent;
  if (!fs::is_directory(path, absent)) {
    const fs::path meta = path.string() + ".meta";
    return !fs::exists(path, absent) && fs::exists(meta, absent) ? meta : path;
  }
  for (const char* name : {"saved_model.pb", "saved_model.pbtxt"}) {
    if (fs::exists(path / name, absent)) return path / name;
  }
  // An export for serving has a folder for each version.
  std::vector<std::string> inner;
  for (const auto& entry : fs::directory_iterator(path, absent)) {
    if (fs::exists(entry.path() / "saved_model.pb", absent)) inner.push_back(entry.path().string());
  }
  std::ranges::sort(inner);
  return NotFound("%s: it is a folder with no saved_model.pb%s%s", path.string(),
                  inner.empty() ? "" : ". Try ", ListOf(inner, "or"));
}

}  // namespace sluice::internal
