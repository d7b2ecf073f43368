#include "sluice/npy.h"

#include "sluice/file.h"
#include "storage/npy_format.h"
#include "tests/test_kit.h"

namespace sluice::testing {
namespace {

using internal::ParseNpy;
using namespace std::string_literals;

std::string NpyFile(const std::string& header, const std::string& data) {
  return "\x93NUMPY\x01\0"s + static_cast<char>(header.size()) + '\0' + header + data;
}

TEST(Npy, ReadsBackWhatItWrote) {
  const ScratchFolder folder;
  for (const DType dtype : {DType::kHalf, DType::kFloat, DType::kDouble, DType::kInt8,
                            DType::kInt64, DType::kUInt16, DType::kBool}) {
    for (const Shape& shape : {Shape{}, Shape{3}, Shape{2, 0}, Shape{2, 1, 3}}) {
      const Tensor tensor = Random(dtype, shape, 0, 3);
      ASSERT_THAT(SaveNpy(tensor, folder.path() / "x.npy"), IsOk());
      EXPECT_THAT(LoadNpy(folder.path() / "x.npy"), Gives(tensor));
    }
  }
}

TEST(Npy, ReadsBigEndianFortranOrder) {
  EXPECT_THAT(ParseNpy(NpyFile("{'descr': '>i2', 'fortran_order': True, 'shape': (2L, 3L)}",
                               "\0\1\0\4\0\2\0\5\0\3\1\0"s)),
              Gives(Tensor::Of<int16_t>({2, 3}, {1, 2, 3, 4, 5, 256})));
}

TEST(Npy, SaysWhatItCannotRead) {
  EXPECT_THAT(ParseNpy(NpyFile("{'descr': '|O', 'fortran_order': False, 'shape': ()}", "a\0\0\0"s)),
              FailsWith("its dtype is '|O'"));
  EXPECT_THAT(ParseNpy("PK\3\4"), FailsWith(".npz archive"));
  EXPECT_THAT(ParseNpy("1,2,3"), FailsWith("not a .npy file"));
}

TEST(Npy, RejectsEveryCutAndSurvivesEveryDamagedByte) {
  const std::string whole =
      NpyFile("{'descr': '|u1', 'fortran_order': False, 'shape': (2, 2), }", "abcd");
  ASSERT_THAT(ParseNpy(whole), IsOk());
  for (size_t at = 0; at < whole.size(); ++at) {
    EXPECT_THAT(ParseNpy(whole.substr(0, at)), Not(IsOk())) << at;
    for (const char byte : "\xFF\0(),'9-"s) {
      std::string damaged = whole;
      damaged[at] = byte;
      const absl::StatusOr<Tensor> read = ParseNpy(damaged);
      EXPECT_TRUE(!read.ok() || read->byte_size() == 4) << damaged;
    }
  }
}

TEST(Npy, ReadsPaddedStringsOfBytesAndOfUnicode) {
  EXPECT_THAT(
      ParseNpy(NpyFile("{'descr': '|S2', 'fortran_order': False, 'shape': (2,)}", "a\0bc"s)),
      Gives(Tensor::Vector<std::string>({"a", "bc"})));
  EXPECT_THAT(ParseNpy(NpyFile("{'descr': '>U2', 'fortran_order': False, 'shape': ()}",
                               "\0\0\0\xE9\0\0\0\0"s)),
              Gives(Tensor::Scalar("é"s)));
}

}  // namespace
}  // namespace sluice::testing
