// Summaries for TensorBoard: those of TensorFlow 1 are strings, and those of 2 are written.
#include "ops/data/data_rules.h"
#include "ops/data/registration.h"
#include "ops/op_kit.h"

namespace sluice::internal {
namespace {

constexpr const char* kPixelTypes = "T: {uint8, float, half, double} = float";
constexpr const char* kMostImages = "max_images: int >= 1 = 3";

// clang-format off
void AddSummaryStrings(OpRegistry& ops) {
  const auto add = [&](OpSpec spec, DataRole role = DataRole::kSummarizes) {
    spec.outputs = {"summary: string"};
    AddDataOp(ops, std::move(spec), role, {"tags"});
  };
  add({"ScalarSummary", "A summary of numbers.", {"tags: string", "values: T"}, {},
       {"T: {floating, integer}"}});
  add({"HistogramSummary", "A summary of how values are spread.", {"tag: string", "values: T"}, {},
       {"T: {floating, integer} = float"}});
  add({"ImageSummary", "A summary of the first images of a batch.", {"tag: string", "tensor: T"}, {},
       {kPixelTypes, kMostImages, "bad_color: tensor = [255, 0, 0, 255]"}});
  add({"TensorSummary", "A summary of a whole tensor.", {"tensor: T"}, {},
       {"T: type", "description: string = ''", "labels: list(string) = []", "display_name: string = ''"}});
  add({"TensorSummaryV2", "A summary of a whole tensor, such as a text.",
       {"tag: string", "tensor: T", "serialized_summary_metadata: string"}, {}, {"T: type"}});
  add({"MergeSummary", "One summary of several.", {"inputs: N * string"}, {}, {"N: int >= 1"}},
      DataRole::kOther);
}

void AddSummaryWriters(OpRegistry& ops) {
  const Strings writer = {"writer_handle: resource"};
  const auto add = [&](const char* name, const char* summary, const Strings& inputs,
                       const Strings& attrs = {}) {
    AddDataOp(ops, {name, summary, writer + inputs, {}, attrs}, DataRole::kOther,
              {"bad_color", "summaries"});
  };
  AddDataOp(ops, {"SummaryWriter", "A writer of summaries into the session's logdir.", {},
                  {"writer: resource"}, SharingAttrs()});
  add("CreateSummaryFileWriter", "Gives a writer a subfolder, named as the last part of logdir is.",
      {"logdir: string", "max_queue: int32", "flush_millis: int32", "filename_suffix: string"});
  add("WriteSummary", "Writes a tensor, for the page of TensorBoard that the metadata names.",
      {"step: int64", "tensor: T", "tag: string", "summary_metadata: string"}, {"T: type"});
  add("WriteScalarSummary", "Writes a number.", {"step: int64", "tag: string", "value: T"},
      {"T: {floating, integer}"});
  add("WriteHistogramSummary", "Writes how values are spread.",
      {"step: int64", "tag: string", "values: T"}, {"T: {floating, integer, bool} = float"});
  add("WriteImageSummary", "Writes the first images of a batch.",
      {"step: int64", "tag: string", "tensor: T", "bad_color: uint8"}, {kPixelTypes, kMostImages});
  add("WriteRawProtoSummary", "Writes serialised summaries.", {"step: int64", "summaries: string"});
  add("WriteGraphSummary", "Writes a serialised graph.", {"step: int64", "tensor: string"});
  add("ImportEvent", "Writes a serialised event.", {"event: string"});
  add("FlushSummaryWriter", "Does nothing: each summary is written at once.", {});
  add("CloseSummaryWriter", "Does nothing: the file is closed with the session.", {});
  AddDataOp(ops, {"Timestamp", "The seconds since 1970.", {}, {"ts: double"}});
}
// clang-format on

}  // namespace

void RegisterSummaryOps(OpRegistry& ops) {
  AddSummaryStrings(ops);
  AddSummaryWriters(ops);
}

}  // namespace sluice::internal
