#include <map>

#include <absl/strings/str_replace.h>

#include "tests/placer/placer_kit.h"

namespace sluice::testing {
namespace {

using internal::DeviceName;

TEST(DeviceName, ReadsOldAndNewSpellingsInAnyOrder) {
  const std::map<std::string, std::string> spellings = {
      {"", ""},
      {"/", ""},
      {"/cpu:1", "/cpu:1"},
      {"/GPU:01", "/gpu:1"},
      {"/device:CPU", "/cpu:*"},
      {"/device:cpu:1", "/device:cpu:1"},
      {"/device:XLA_GPU:0/task:2/job:ps", "/job:ps/task:2/device:XLA_GPU:0"},
      {"/job:*/replica:0/cpu:*", "/replica:0/cpu:*"},
  };
  for (const auto& [text, canonical] : spellings) {
    ASSERT_OK_AND_ASSIGN(const DeviceName name, DeviceName::Parse(text));
    EXPECT_EQ(name.ToString(), canonical);
  }
}

TEST(DeviceName, RejectsAnythingElse) {
  for (const char* text : {"cpu:1", "/cpu", "/cpu:-1", "/cpu:x", "/cpu:0/", "/cpu:0/gpu:0",
                           "/tpu:0", "/job:", "/task:1:2", "/cpu:99999999999", "/device:CPU:"}) {
    EXPECT_THAT(DeviceName::Parse(text), FailsWith("is not a device name")) << text;
  }
}

TEST(DeviceName, IsShortOnlyInThisProcess) {
  EXPECT_EQ(DeviceName::Local("XLA_GPU", 2).ToShortString(), "xla_gpu:2");
  EXPECT_EQ(DeviceName::Parse("/job:ps/replica:0/task:1/device:CPU:0")->ToShortString(),
            "/job:ps/replica:0/task:1/cpu:0");
  EXPECT_TRUE(DeviceName::ParseShort("gpu")->Admits(DeviceName::Local("GPU", 3)));
}

absl::StatusOr<internal::PlacerDevice> Profile(const std::string& table) {
  return ParseProfile(DeviceName::Local("GPU", 0), table, GlobalOps(), ExpectNoWarning);
}

bool HasCast(const internal::PlacerDevice& device, DType from, DType to) {
  const Node cast = {.name = "cast", .op = "Cast", .attrs = {{"SrcT", from}, {"DstT", to}}};
  return device.has_kernel(*internal::TypedNode::Bind(cast, *GlobalOps().Find("Cast")));
}

TEST(Profile, NeedsOneRowWhoseParamsAllHoldHoweverItIsSaved) {
  const std::string clean =
      "op_name,op_params,supported\n"
      "Cast,\"SrcT=int32,DstT=float\",1\n"
      "Cast,SrcT=double,1\n"
      "Cast,SrcT=int64,0\n"
      "SOFT_MAX,\"ne=[1,2]\",1\n";
  const std::vector<std::string> tables = {
      clean,
      "\xEF\xBB\xBF" + absl::StrReplaceAll(clean, {{"\n", "\r\n\r\n"}}),
      "Kernels of my card\n\n" + clean + ",,\n",
      "Supported;Op Name;OP_PARAMS\nTRUE; Cast ;SrcT=DT_INT32, DstT=float32\n1.0;Cast;SrcT=double",
  };
  for (const std::string& table : tables) {
    ASSERT_OK_AND_ASSIGN(const internal::PlacerDevice gpu, Profile(table));
    EXPECT_TRUE(HasCast(gpu, DType::kInt32, DType::kFloat)) << table;
    EXPECT_TRUE(HasCast(gpu, DType::kDouble, DType::kBool)) << table;
    EXPECT_FALSE(HasCast(gpu, DType::kInt32, DType::kDouble)) << table;
    EXPECT_FALSE(HasCast(gpu, DType::kInt64, DType::kFloat)) << table;
  }
}

TEST(Profile, NamesTheLineThatItCannotRead) {
  const std::string header = "op_name,op_params,supported\n\n";
  EXPECT_THAT(Profile(header + "Neg,T=real,1"), FailsWith("line 3: op_params has 'T=real'"));
  EXPECT_THAT(Profile(header + "Neg,,maybe"), FailsWith("line 3: supported is 'maybe'"));
  EXPECT_THAT(Profile(header + "Neg,T=flo"), FailsWith("line 3 has 2 cells"));
  EXPECT_THAT(Profile(header + "Cast,SrcT=bool,DstT=float,1"), FailsWith("line 3 has 4 cells"));
  EXPECT_THAT(Profile(header + "Cast,SrcT=bool,1,1,"), FailsWith("line 3 has 5 cells"));
  EXPECT_THAT(Profile(header + "Neg,\"T=float,1\nAbs,,1"), FailsWith("inside a quoted cell"));
  EXPECT_THAT(Profile(""), FailsWith("not a CSV table with the columns op_name"));
}

TEST(Profile, FromGgmlTellsWhatItRefusesFromWhatItLeavesOut) {
  ASSERT_OK_AND_ASSIGN(const internal::PlacerDevice gpu, Profile(R"(op_name,op_params,supported
SILU,"type=f32,ne_a=[5,7,11,13],v=0",1
SILU,"type=f32,ne_a=[5,7,11,13],v=1",0
SILU,"type=f16,ne_a=[5,7,11,13],v=0",0
CPY,"type_src=f32,type_dst=f16,ne=[4,4,4,4]",1
CPY,"type_src=f32,type_dst=q8_0,ne=[256,4,4,4]",1
CPY,"type_src=f32,type_dst=q4_K,ne=[256,4,4,4]",0
MUL_MAT,"type_a=f32",1
)"));
  const auto verdict = [&](const char* op, Attrs attrs) {
    const auto node = *internal::TypedNode::Bind({.name = "n", .op = op, .attrs = std::move(attrs)},
                                                 *GlobalOps().Find(op));
    return gpu.has_kernel(node) ? "runs" : DescribeMissingKernel(gpu, node);
  };
  EXPECT_TRUE(HasCast(gpu, DType::kFloat, DType::kHalf));
  EXPECT_EQ(verdict("Silu", {{"T", DType::kFloat}}), "runs");
  EXPECT_EQ(verdict("Silu", {{"T", DType::kHalf}}), "gpu:0's table refuses Silu for T=float16");
  EXPECT_THAT(verdict("Silu", {{"T", DType::kDouble}}), HasSubstr("is silent on Silu"));
  EXPECT_EQ(verdict("BlockQuantize", {{"T", DType::kFloat}, {"format", "q8_0"}}), "runs");
  EXPECT_THAT(verdict("BlockQuantize", {{"T", DType::kFloat}, {"format", "q4_K"}}),
              AllOf(HasSubstr("refuses"), HasSubstr("format=q4_K")));
}

TEST(Profile, WarnsIfItListsNoKnownOp) {
  std::string warning;
  ASSERT_THAT(
      ParseProfile(DeviceName::Local("GPU", 0), "op_name,op_params,supported\nMUL_MAT,,1",
                   GlobalOps(), [&](absl::string_view text) { warning = std::string(text); }),
      IsOk());
  EXPECT_THAT(warning, HasSubstr("gpu:0 gets no node"));
}

}  // namespace
}  // namespace sluice::testing
