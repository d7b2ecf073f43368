#include "tests/fuzz/targets.h"

#include <zlib.h>

#include <fstream>
#include <sstream>

#include "core/memory/memory_budget.h"
#include "importers/proto_format.h"
#include "inspect/placement/log_summary.h"
#include "inspect/placement/pictures.h"
#include "inspect/placement/placement_summary.h"
#include "kernels/text/records/example_wire.h"
#include "op_check/row_graph.h"
#include "placer/devices/profile.h"
#include "proto/sluice_checkpoint.pb.h"
#include "proto/sluice_paddle.pb.h"
#include "sluice/file.h"
#include "sluice/gguf.h"
#include "sluice/graph_io.h"
#include "sluice/inspect.h"
#include "storage/checkpoint/parameter_files.h"
#include "storage/checkpoint/sorted_table.h"
#include "storage/csv.h"
#include "storage/npy_format.h"
#include "storage/records/record_file.h"
#include "tests/fuzz/word_targets.h"
#include "tests/test_kit.h"

namespace sluice::testing {
namespace {

// ScratchFolder::Write waits for the disk.
std::filesystem::path AsFile(const std::string& name, absl::string_view content) {
  static const ScratchFolder folder;
  std::ofstream(folder.path() / name, std::ios::binary) << content;
  return folder.path() / name;
}

absl::Status ReadNpy(const std::string& input) {
  SLUICE_ASSIGN_OR_RETURN(const Tensor tensor, internal::ParseNpy(input));
  return tensor.ToString().empty() ? absl::InternalError("it prints nothing") : absl::OkStatus();
}

// A checkpoint is a table, followed in version 2 by its data file.
size_t TableSizeOf(absl::string_view input) {
  constexpr absl::string_view kLastBytes = "\x57\xfb\x80\x8b\x24\x75\x47\xdb";
  const size_t at = input.find(kLastBytes);
  return at == absl::string_view::npos ? input.size() : at + kLastBytes.size();
}

absl::Status ReadCheckpoint(const std::string& input) {
  static const Graph paddle_model = *ParseGraph(R"(
      type: "nn"
      layers { name: "x" type: "data" size: 2 }
      layers { name: "y" type: "fc" size: 1
               inputs { input_layer_name: "x" input_parameter_name: "table" } }
      parameters { name: "table" size: 2 dims: 2 dims: 1 })");
  const std::string table = input.substr(0, TableSizeOf(input));
  AsFile("version_2.data-00000-of-00001", input.substr(table.size()));
  const std::filesystem::path file = AsFile("table", table);
  for (const auto& checkpoint :
       {internal::Checkpoint::Open(AsFile("version_2.index", table)),
        internal::Checkpoint::Open(file),
        internal::OpenCheckpointFor(paddle_model, file.parent_path(), internal::ReadableFiles())}) {
    if (absl::IsInternal(checkpoint.status())) return checkpoint.status();
    if (!checkpoint.ok()) continue;
    for (const auto& [name, stored] : checkpoint->tensors()) {
      SLUICE_RETURN_IF_ERROR(checkpoint->Read(name));
    }
  }
  return absl::OkStatus();
}

template <typename Message>
void MutateSerialized(std::string& bytes, Mutator& mutator) {
  Message message;
  if (!message.ParseFromString(bytes)) return;
  mutator.Field(message);
  bytes = message.SerializePartialAsString();
}

// The table's checksums would stop nearly every other change.
void MutateCheckpoint(std::string& input, Mutator& mutator) {
  const size_t size = TableSizeOf(input);
  absl::StatusOr<internal::SortedTable> table = internal::ParseSortedTable(input.substr(0, size));
  if (!table.ok() || table->empty()) return;
  auto entry = table->extract(std::next(table->begin(), mutator.Below(table->size())));
  if (mutator.OneIn(4)) {
    mutator.Bytes(mutator.OneIn(2) ? entry.key() : entry.mapped());
  } else if (size == input.size()) {
    MutateSerialized<proto::SavedTensorSlices>(entry.mapped(), mutator);
  } else if (entry.key().empty()) {
    MutateSerialized<proto::BundleHeaderProto>(entry.mapped(), mutator);
  } else {
    MutateSerialized<proto::BundleEntryProto>(entry.mapped(), mutator);
  }
  table->insert(std::move(entry));
  input.replace(0, size, internal::SerializeSortedTable(*table));
}

absl::Status ReadGguf(const std::string& input) {
  SLUICE_ASSIGN_OR_RETURN(const GgufFile file, GgufFile::Open(AsFile("input.gguf", input)));
  for (const std::string& name : file.tensor_names()) {
    SLUICE_ASSIGN_OR_RETURN(const GgufTensor tensor, file.tensor(name));
    SLUICE_RETURN_IF_ERROR(tensor.data.Clone());
  }
  return absl::OkStatus();
}

void MutateInteger(std::string& input, Mutator& mutator) {
  const int64_t value = mutator.Integer(0);
  const size_t size = mutator.OneIn(2) ? sizeof(int32_t) : sizeof(int64_t);
  input.replace(mutator.Below(input.size() + 1), size, reinterpret_cast<const char*>(&value), size);
}

// The size of the input picks the op and its attrs.
absl::Status ReadImage(const std::string& input) {
  const std::array<std::pair<const char*, Attrs>, 5> decoders = {{
      {"DecodeImage", {}},
      {"DecodeImage", {{"dtype", DType::kFloat}, {"expand_animations", false}}},
      {"DecodePng", {{"dtype", DType::kUInt16}}},
      {"DecodeJpeg", {{"try_recover_truncated", true}, {"ratio", 2}}},
      {"DecodeAndCropJpeg", {}},
  }};
  auto [op, attrs] = decoders[input.size() % decoders.size()];
  attrs.Set("channels", std::array{0, 1, 3, 4}[input.size() % 4]);
  std::vector<Tensor> inputs = {Tensor::Scalar(input)};
  if (op == decoders.back().first) inputs.push_back(IntVector({1, 2, 3, 4}));
  return RunOp(op, inputs, attrs, {.threads = 1, .memory_limit = kFuzzMemoryLimit}).status();
}

// The checksums of a PNG's chunks would stop nearly every change.
void MutateImage(std::string& input, Mutator& mutator) {
  mutator.OneIn(2) ? mutator.Bytes(input) : MutateInteger(input, mutator);
  if (!input.starts_with("\x89PNG")) return;
  auto* const bytes = reinterpret_cast<unsigned char*>(input.data());
  for (size_t at = 8; at + 12 <= input.size();) {
    const size_t length = (size_t{bytes[at + 2]} << 8U) | bytes[at + 3];
    if (at + length + 12 > input.size()) return;
    const uLong sum = crc32(0, bytes + at + 4, length + 4);
    at += length + 12;
    for (size_t i = 0; i < 4; ++i) bytes[at - 1 - i] = static_cast<unsigned char>(sum >> (8 * i));
  }
}

absl::Status ReadWordVectors(const std::string& input) {
  return ReadVectorFile(AsFile("vectors", input));
}
absl::Status ReadWords(const std::string& input) { return ReadTrainingText(AsFile("text", input)); }

absl::Status ReadLog(const std::string& input) {
  constexpr size_t kRows = 3;
  SLUICE_ASSIGN_OR_RETURN(const internal::PlacementLog log, internal::ParsePlacementLog(input));
  const internal::PlacementReport report = ReportLog(log);
  LogToJson(log);
  SummarizeEvents(log, kRows);
  CompareLogs(log, {}, kRows);
  SummarizeScopes(report, kRows);
  SummarizeOps(report, kRows);
  PlacementToHtml(report);
  return absl::OkStatus();
}

absl::Status ReadListing(const std::string& input) {
  SLUICE_ASSIGN_OR_RETURN(
      const Inspection model,
      Inspection::Load(AsFile("listing", input), {.load = {.memory_limit = kFuzzMemoryLimit}}));
  for (const bool json : {false, true}) {
    model.PrintSummary({json, true});
    model.PrintLint({json, true});
  }
  return absl::OkStatus();
}

absl::Status ReadTable(const std::string& input) {
  SLUICE_RETURN_IF_ERROR(internal::ParseProfile(internal::DeviceName::Local("GPU", 0), input,
                                                GlobalOps(), [](absl::string_view /*warning*/) {}));
  SLUICE_ASSIGN_OR_RETURN(const auto rows,
                          internal::ReadCsvColumns(input, {"op_name", "op_params"}));
  for (const internal::CsvRow& row : rows) {
    SLUICE_RETURN_IF_ERROR(internal::RowGraph::Of(row.cells[0], row.cells[1]));
  }
  return absl::OkStatus();
}

// Each record must bring the reader further. Those of a TFRecord file are also parsed as examples.
absl::Status ReadRecordsAs(const std::string& path, const internal::RecordFormat& format) {
  constexpr int kMostRecords = 1000;
  SLUICE_ASSIGN_OR_RETURN(internal::RecordFile file, internal::RecordFile::Open(path, format));
  std::string record;
  for (int i = 0; i < kMostRecords; ++i) {
    const int64_t offset = file.offset();
    SLUICE_ASSIGN_OR_RETURN(const bool has_record, file.Next(record));
    if (!has_record) break;
    if (file.offset() < offset + std::max<int64_t>(std::ssize(record), 1)) {
      return absl::InternalError("a record has more bytes than were read");
    }
    std::vector<internal::WireEntry> entries;
    internal::FindEntries(record, internal::ExamplePart::kContext, entries);
    for (const internal::WireEntry& entry : entries)
      internal::ValuesOfFeature(entry.value).IgnoreError();
  }
  return absl::OkStatus();
}

absl::Status ReadRecordFile(const std::string& input) {
  using Format = internal::RecordFormat;
  const std::string path = AsFile("records", input);
  const internal::ScopedMemoryLimit limit(kFuzzMemoryLimit);
  for (const Compression compression :
       {Compression::kNone, Compression::kGzip, Compression::kZlib}) {
    for (const auto kind :
         {Format::kTfRecords, Format::kLines, Format::kRows, Format::kFixedLength}) {
      absl::Status status = ReadRecordsAs(path, {.kind = kind,
                                                 .compression = compression,
                                                 .header = 1,
                                                 .has_quotes = true,
                                                 .length = 7,
                                                 .footer = 2});
      if (absl::IsInternal(status)) return status;
    }
  }
  return absl::OkStatus();
}

// The checksums would stop nearly every other change, so this frames the records again.
void MutateRecords(std::string& input, Mutator& mutator) {
  absl::StatusOr<RecordReader> reader = RecordReader::Open(AsFile("mutant", input));
  std::vector<std::string> records;
  while (auto record = reader->Next().value_or(std::nullopt)) records.push_back(*record);
  mutator.Bytes(records.empty() ? records.emplace_back(input)
                                : records[mutator.Below(records.size())]);
  const auto compression = static_cast<Compression>(mutator.OneIn(4) ? mutator.Below(3) : 0);
  const std::filesystem::path path = AsFile("mutant", "");
  absl::StatusOr<RecordWriter> writer = RecordWriter::Open(path, compression);
  for (const std::string& record : records) writer->Write(record);
  if (std::move(*writer).Commit().ok()) input = ReadFile(path).value_or(input);
}

void MutateText(std::string& input, Mutator& mutator) { mutator.Text(input); }

void MutatePaddle(std::string& input, Mutator& mutator) {
  proto::paddle::ModelConfig config;
  if (internal::ParseText(input, config).ok()) {
    input = config.SerializePartialAsString();
  }
  MutateSerialized<proto::paddle::ModelConfig>(input, mutator);
}

}  // namespace

const std::map<std::string, FuzzTarget>& FuzzTargets() {
  static const std::map<std::string, FuzzTarget> targets = {
      {"checkpoint", {ReadCheckpoint, MutateCheckpoint}},
      {"gguf", {ReadGguf, MutateInteger}},
      {"graph", {ExerciseModel, MutateGraph, CrossGraphs}},
      {"image", {ReadImage, MutateImage}},
      {"listing", {ReadListing, MutateText}},
      {"log", {ReadLog, MutateText}},
      {"npy", {ReadNpy, MutateText}},
      {"paddle", {ExerciseModel, MutatePaddle}},
      {"records", {ReadRecordFile, MutateRecords}},
      {"table", {ReadTable, MutateText}},
      {"text", {ReadWords, MutateText}},
      {"vectors", {ReadWordVectors, MutateText}},
  };
  return targets;
}

}  // namespace sluice::testing
