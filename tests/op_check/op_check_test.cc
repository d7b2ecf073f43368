#include <cmath>

#include <absl/strings/str_split.h>

#include "op_check/check_table.h"
#include "op_check/reference.h"
#include "op_check/row_checker.h"
#include "storage/blocks/format.h"
#include "tests/test_kit.h"

namespace sluice::testing {
namespace {

using internal::Expected;
using internal::RowChecker;

// Each of the ops with the same fields.
void ExpectToPass(absl::string_view ops, const std::string& params) {
  static RowChecker& checker = *new RowChecker({.threads = 2});
  for (const absl::string_view op : absl::StrSplit(ops, ' ')) {
    EXPECT_THAT(checker.Check(op, params), IsOk()) << op << " " << params;
  }
}

TEST(OpTableRows, OfElementwiseOpsPass) {
  for (const std::string type : {"type=f32,", "type=f16,"}) {
    ExpectToPass(
        "ABS SGN NEG STEP TANH ELU RELU SIGMOID EXP SILU GELU GELU_ERF GELU_QUICK HARDSIGMOID "
        "HARDSWISH REGLU GEGLU SWIGLU GEGLU_ERF GEGLU_QUICK",
        type + "ne_a=[37,2,1,1],v=1");
    ExpectToPass("SWIGLU", type + "ne_a=[19,2,1,1],split");
    ExpectToPass("ADD SUB MUL DIV", type + "ne=[19,1,2,1],nr=[2,2,1,1],nf=2");
    ExpectToPass("ADD1 SILU_BACK", type + "ne=[19,2,1,1]");
    ExpectToPass("SCALE", type + "ne=[19,2,1,1],scale=2.5,bias=-1");
  }
}

TEST(OpTableRows, OfNormsAndReductionsPass) {
  ExpectToPass("NORM RMS_NORM L2_NORM RMS_NORM_BACK", "type=f32,ne=[83,2,1,1],eps=0.1");
  ExpectToPass("RMS_NORM_MUL_ADD", "type=f32,ne=[5,1,1,1],eps=0.1,broadcast=1");
  ExpectToPass("ARGMAX COUNT_EQUAL", "type=f32,ne=[40,9,1,1]");
  ExpectToPass("REPEAT REPEAT_BACK", "type=i32,ne=[3,2,1,2],nr=[2,1,3,2]");
}

TEST(OpTableRows, OfRowsAndCopiesPass) {
  for (const std::string type : {"f32", "f16", "bf16", "q5_1", "iq4_nl"}) {
    ExpectToPass("GET_ROWS GET_ROWS_BACK", "type=" + type + ",n=32,m=3,r=4,b=1,v=1");
    ExpectToPass("SET_ROWS", "type=" + type + ",ne=[64,3,1,2],nr23=[2,1],r=2");
  }
  ExpectToPass("CPY", "type_src=f16,type_dst=bf16,ne=[2,3,4,1],permute_src=[1,0,2,3]");
  ExpectToPass("DUP CONT", "type=i16,ne=[2,3,4,1]");
  ExpectToPass("SET", "type_src=i32,type_dst=i32,ne=[3,2,2,1],dim=2");
}

TEST(OpTableRows, OfEachEncoderPass) {
  for (const internal::BlockFormat& format : internal::kBlockFormats) {
    ExpectToPass("CPY", absl::StrCat("type_src=f32,ne=[256,1,1,1],type_dst=", format.name));
  }
}

TEST(OpTableRows, OfWindowsPass) {
  const std::string window = "type_input=f32,s0=2,s1=1,p0=1,p1=2,";
  ExpectToPass("POOL_2D", window + "ne_input=[4,3,17,1],k0=3,k1=2,pool_type=avg");
  ExpectToPass("POOL_2D", window + "ne_input=[4,3,17,1],k0=3,k1=2,pool_type=max");
  ExpectToPass("IM2COL",
               window + "ne_input=[5,4,2,2],ne_kernel=[3,2,2,1],d0=1,d1=2,dst_type=f16,is_2D=1");
  ExpectToPass("IM2COL",
               window + "ne_input=[9,2,2,1],ne_kernel=[3,2,1,1],d0=2,d1=0,dst_type=f32,is_2D=0");
  ExpectToPass("CONV_2D",
               "ne_input=[4,1,2,1],ne_kernel=[2,3,2,3],stride0=2,stride1=1,padding0=3,padding1=1,"
               "dilation0=1,dilation1=2,cwhn=0");
  ExpectToPass("CONV_2D_DW",
               "ne_input=[4,5,3,1],ne_kernel=[3,3,1,3],stride=2,padding=1,dilation=1,cwhn=1");
  ExpectToPass("CONV_TRANSPOSE_1D", "ne_input=[3,2,1,1],ne_kernel=[3,4,2,1],s0=2,p0=0,d0=1");
  ExpectToPass("CONV_TRANSPOSE_2D", "ne_input=[3,2,2,1],ne_kernel=[2,2,3,2],stride=2");
}

TEST(OpTableRows, OfStateSpacesPass) {
  ExpectToPass("SSM_CONV", "type=f32,ne_a=[6,19,2,1],ne_b=[3,19,1,1]");
  const std::string scan = "type=f32,d_state=17,n_head=4,n_group=2,n_seqs=2,";
  ExpectToPass("SSM_SCAN", scan + "head_dim=1,n_seq_tokens=33");
  ExpectToPass("SSM_SCAN", scan + "head_dim=2,n_seq_tokens=3");
}

TEST(RowChecker, SaysWhyARowCannotRun) {
  RowChecker checker;
  EXPECT_THAT(checker.Check("MUL_MAT", "m=1"), FailsWith("the op is unknown"));
  EXPECT_THAT(checker.Check("ABS", "type=f32"), FailsWith("no field ne_a"));
  EXPECT_THAT(checker.Check("ABS", "type=f32,ne_a=[1,x,1,1]"), FailsWith("ne_a cannot be"));
  EXPECT_THAT(checker.Check("ABS", "type=f32,ne_a=[1,1,1,1],w=1"), FailsWith("'w' is unknown"));
  EXPECT_THAT(checker.Check("ABS", "type=f32,ne_a=[99999,99999,1,1]"), FailsWith("too large"));
}

TEST(CheckAgreement, NoticesAWrongElementShapeOrBlock) {
  Expected expected = {{2}, DType::kFloat, {1, 2}};
  EXPECT_THAT(CheckAgreement(Floats({2}, {1, 2.000001}), expected), FailsWith("element 1"));
  expected.is_exact = false;
  EXPECT_THAT(CheckAgreement(Floats({2}, {1, 2.000001}), expected), IsOk());
  EXPECT_THAT(CheckAgreement(Floats({2}, {1, 2.0001}), expected), FailsWith("element 1"));
  EXPECT_THAT(CheckAgreement(Floats({2}, {NAN, 2}), expected), FailsWith("element 0"));
  EXPECT_THAT(CheckAgreement(Floats({1, 2}, {1, 2}), expected), FailsWith("[1,2]"));

  const Expected ones = {{18}, DType::kUInt8, std::vector<double>(18, NAN),
                         true, "iq4_nl",      std::vector<double>(32, 1)};
  EXPECT_THAT(CheckAgreement(*Tensor::Zeros(DType::kUInt8, {18}), ones), FailsWith("error of 1"));
}

TEST(CheckOpTable, AnswersEachRowAndNamesThoseThatFail) {
  const ScratchFolder folder;
  const std::string passes = "op_name,op_params\nABS,\"type=f32,ne_a=[4,3,1,1],v=0\"\n";
  std::ostringstream out;
  EXPECT_THAT(CheckOpTable(folder.Write("a.csv", passes), out), IsOkAndHolds(1));
  EXPECT_THAT(out.str(), HasSubstr("ABS"));

  std::vector<std::string> failures;
  EXPECT_THAT(
      CheckOpTable(folder.Write("b.csv", passes + "NO_SUCH,\n"), out,
                   {.on_failure = [&](absl::string_view why) { failures.emplace_back(why); }}),
      FailsWith("b.csv: 1 of 2 rows did not pass"));
  EXPECT_THAT(failures, ElementsAre(HasSubstr("line 3: NO_SUCH")));
}

}  // namespace
}  // namespace sluice::testing
