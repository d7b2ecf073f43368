#include <map>
#include <random>

#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>

#include "placer/logs/log_reader.h"
#include "placer/logs/log_writer.h"
#include "tests/test_kit.h"

namespace sluice::testing {
namespace {

using internal::PlacementLog;
using ::testing::FieldsAre;
using ::testing::Pair;

// '@' stands for this process's task.
PlacementLog Read(absl::string_view text) {
  return internal::ParsePlacementLog(
             absl::StrReplaceAll(text, {{"@", "/job:localhost/replica:0/task:0"}}))
      .value();
}

// "NAME OP DEVICE" for each node.
std::vector<std::string> NodesOf(const PlacementLog& log) {
  std::vector<std::string> nodes;
  nodes.reserve(log.nodes.size());
  for (const PlacementLog::Node& node : log.nodes) {
    nodes.push_back(absl::StrCat(node.name, " ", node.op, " ", node.device.ToShortString()));
  }
  return nodes;
}

TEST(LogReader, ReadsEveryDialect) {
  EXPECT_THAT(
      NodesOf(Read("a/b.c-d: @/gpu:0\n"
                   "I placer.cc:8] e: (Add)@/device:XLA_GPU:1\n"
                   "f: (_Arg): /job:ps/replica:0/task:1/device:CPU:0")),
      ElementsAre("a/b.c-d  gpu:0", "e Add xla_gpu:1", "f _Arg /job:ps/replica:0/task:1/cpu:0"));
}

TEST(LogReader, SeesThroughWhatSurroundsARecord) {
  for (const char* line :
       {"> a: @/cpu:1  ", "[1,0]<stdout>:a: @/cpu:1\r\n", "web_1 | a: @/cpu:1",
        "\x1b[31ma: @/cpu:1\x1b[0m\n", " 40%|##  |\ra: @/cpu:1\r 50%|", "\xff a: @/cpu:1",
        "z: /job:localhost/replica:02018-06-04 I p.cc:8] a: @/cpu:1"}) {
    EXPECT_THAT(NodesOf(Read(line)), ElementsAre("a  cpu:1")) << line;
  }
}

TEST(LogReader, ReadsUtf16) {
  std::string bytes = "\xFF\xFE";
  for (const char c : std::string("a: /job:localhost/replica:0/task:0/gpu:0\r\n"))
    bytes += {c, '\0'};
  EXPECT_THAT(NodesOf(Read(bytes)), ElementsAre("a  gpu:0"));
}

TEST(LogReader, PlacesNothingByLinesThatOnlyMentionDevices) {
  EXPECT_TRUE(Read("Device mapping:\n"
                   "@/gpu:0 -> device: 0, name: A card\n"
                   "no such device; available devices: @/cpu:0\n"
                   "Ignoring device specification /job:a for node 'b', already set to @/cpu:0\n"
                   "  counter (VarHandleOp) @/device:GPU:0\n"
                   "cut: (Add): @/dev\n"
                   "torn: /job:localhost/replica:0next: @/cpu:0\n")
                  .empty());
}

TEST(LogReader, KeepsTheLastDeviceAndTellsRunsApart) {
  const PlacementLog log = Read(
      "a: @/gpu:0\nI p.cc:8] a: @/gpu:0\nb: @/cpu:0\nI p.cc:8] b: @/cpu:0\n"
      "Initialized\n"
      "c: @/gpu:0\nI p.cc:8] c: @/gpu:0\n"
      "c: @/cpu:0\nI p.cc:8] c: @/cpu:0\n");
  EXPECT_THAT(NodesOf(log), ElementsAre("a  gpu:0", "b  cpu:0", "c  cpu:0"));
  const auto cpu = internal::DeviceName::Local("CPU", 0);
  const auto gpu = internal::DeviceName::Local("GPU", 0);
  EXPECT_THAT(log.runs, ElementsAre(FieldsAre(2, 4, ElementsAre(Pair("a", gpu), Pair("b", cpu))),
                                    FieldsAre(7, 7, ElementsAre(Pair("c", gpu))),
                                    FieldsAre(9, 9, ElementsAre(Pair("c", cpu)))));
  EXPECT_THAT(log.nodes[2].history, ElementsAre(gpu, cpu));
}

TEST(LogReader, FindsEagerOpsErrorsAndLosses) {
  const PlacementLog log = Read(
      "Executing op MatMul in device @/device:GPU:0\n"
      "Error: Cannot assign a device to node 'a/b': Could not\n"
      "Cannot assign a device for operation 'c': Could not\n"
      "Cannot assign a device for operation a/b: {{node a/b}}\n"
      "Average loss at step  2000 :  113.52\n"
      "INFO:tensorflow:loss = 2e-3, step = 1\n"
      "12/12 - loss: nan\n"
      "loss/Mean: @/cpu:0\n");
  ASSERT_EQ(log.executions.size(), 1);
  EXPECT_EQ(log.executions[0].op, "MatMul");
  EXPECT_THAT(log.unplaced,
              ElementsAre(FieldsAre("a/b", "Could not"), FieldsAre("c", "Could not")));
  EXPECT_THAT(log.losses, ElementsAre(FieldsAre(5, "2000", "113.52"), FieldsAre(6, "1", "2e-3"),
                                      FieldsAre(7, "", "nan")));
}

TEST(LogReader, ReadsTheOutputsOfANotebookAndNotItsCode) {
  const PlacementLog log = Read(R"json({"cells": [
    {"source": ["code: @/cpu:0"], "outputs": [
      {"name": "stdout", "text": ["a: (Neg): @/device:GPU:0\n", "b: (Exp): @/device:CPU:0"]},
      {"traceback": ["\u001b[0;31mCannot assign a device for operation c: No kernel [[c]]"]}]}]})json");
  ASSERT_EQ(log.nodes.size(), 2);
  EXPECT_EQ(log.nodes[0].device.ToShortString(), "gpu:0");
  EXPECT_EQ(log.nodes[1].op, "Exp");
  EXPECT_EQ(log.runs.size(), 1);
  EXPECT_THAT(log.unplaced, ElementsAre(FieldsAre("c", "No kernel")));
}

TEST(LogReader, ReadsJsonLinesAmongPlainOnes) {
  const PlacementLog log = Read(R"json({"log": "a: @/gpu:0\n", "stream": "stdout"}
{"severity": "INFO", "jsonPayload": {"Message": "b: @/cpu:0\nc: @/gpu:1"}}
d: @/cpu:0
  "e: @/cpu:0\n",
{"unusual_key": "f: @/cpu:0"})json");
  std::map<std::string, int> lines;
  for (const PlacementLog::Node& node : log.nodes) lines[node.name] = node.line;
  EXPECT_THAT(lines, ElementsAre(FieldsAre("a", 1), FieldsAre("b", 2), FieldsAre("c", 2),
                                 FieldsAre("d", 3), FieldsAre("e", 4), FieldsAre("f", 5)));
  EXPECT_EQ(log.runs.size(), 1);
}

TEST(LogReader, ALogThatIsCutShortNeverMisplacesANode) {
  std::mt19937 bits(1);
  std::map<std::string, internal::DeviceName> truth;
  std::string text;
  for (int i = 0; i < 20; ++i) {
    const std::string name = absl::StrCat("scope", bits() % 3, "/node_", i);
    truth[name] = internal::DeviceName::Local(std::array{"CPU", "GPU", "TPU"}[bits() % 3], i % 4);
    text += internal::PlacementLine(name, truth[name]);
  }
  EXPECT_EQ(Read(text).nodes.size(), truth.size());
  for (int trial = 0; trial < 200; ++trial) {
    for (const PlacementLog::Node& node : Read(text.substr(0, bits() % text.size())).nodes) {
      EXPECT_TRUE(node.device == truth[node.name]) << node.name;
    }
  }
}

}  // namespace
}  // namespace sluice::testing
