#include "sluice/gguf.h"

#include "sluice/file.h"
#include "tests/test_kit.h"

namespace sluice::testing {
namespace {

using std::string_literals::operator""s;
using ::testing::FieldsAre;
using ::testing::VariantWith;

// Version 3, with one tensor and one key: k = uint8 7, and w = float32 [1, 2] from byte 96 on.
std::string SmallGguf() {
  std::string bytes =
      "GGUF\3\0\0\0\1\0\0\0\0\0\0\0\1\0\0\0\0\0\0\0"
      "\1\0\0\0\0\0\0\0k\0\0\0\0\7"
      "\1\0\0\0\0\0\0\0w\2\0\0\0\2\0\0\0\0\0\0\0\1\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0"s;
  bytes.resize(96);
  return bytes + "\0\0\x80\x3F\0\0\0\xC0"s;
}

absl::StatusOr<Tensor> TensorOfGguf(const ScratchFolder& folder, const std::string& bytes) {
  SLUICE_ASSIGN_OR_RETURN(const GgufFile file, GgufFile::Open(folder.Write("m.gguf", bytes)));
  SLUICE_ASSIGN_OR_RETURN(const GgufTensor w, file.tensor("w"));
  return w.data.Clone();
}

TEST(Gguf, IsReadAndWrittenByteForByte) {
  const ScratchFolder folder;
  const Tensor w = Floats({1, 2}, {1, -2});
  EXPECT_THAT(TensorOfGguf(folder, SmallGguf()), Gives(w));
  ASSERT_THAT(SaveGguf({{"k", Tensor::Scalar<uint8_t>(7)}}, {{"w", {w}}}, folder.path() / "out"),
              IsOk());
  EXPECT_THAT(ReadFile(folder.path() / "out"), IsOkAndHolds(SmallGguf() + std::string(24, '\0')));
}

TEST(Gguf, KeepsBlocksListsAndAnAlignmentOfItsOwn) {
  const ScratchFolder folder;
  const Tensor blocks = Random<uint8_t>({3, 18}, 0, 256);
  const Tensor half = Random(DType::kHalf, {5});
  const std::vector<std::string> words = {"a", "", "b c"};
  ASSERT_THAT(SaveGguf({{"general.alignment", Tensor::Scalar<uint32_t>(8)},
                        {"scores", Floats({2}, {1, 2})},
                        {"words", words}},
                       {{"a", {blocks, "q4_0"}}, {"b", {half}}}, folder.path() / "m"),
              IsOk());
  ASSERT_OK_AND_ASSIGN(const GgufFile file, GgufFile::Open(folder.path() / "m"));
  EXPECT_THAT(file.metadata().at("words"), VariantWith<std::vector<std::string>>(words));
  EXPECT_THAT(file.metadata().at("scores"), VariantWith<Tensor>(TensorEq<float>({2}, {1, 2})));
  EXPECT_THAT(file.tensor_names(), ElementsAre("a", "b"));
  EXPECT_THAT(file.tensor("a"), IsOkAndHolds(FieldsAre(TensorEq(blocks), "q4_0")));
  EXPECT_THAT(file.tensor("b"), IsOkAndHolds(FieldsAre(TensorEq(half), "")));
  EXPECT_THAT(file.tensor("c"), FailsWith("it has no tensor 'c'"));
}

TEST(Gguf, ThatIsCutShortOrDamagedIsAnErrorThatNamesIt) {
  const ScratchFolder folder;
  const std::string whole = SmallGguf();
  for (size_t size = 0; size < whole.size(); ++size) {
    EXPECT_THAT(TensorOfGguf(folder, whole.substr(0, size)), FailsWith("m.gguf: ")) << size;
  }
  // All bytes of the header count, but for the key's name and value.
  for (size_t at = 0; at < 79; ++at) {
    std::string damaged = whole;
    damaged[at] = '\x7F';
    if (at == 32 || at == 37) continue;
    EXPECT_THAT(TensorOfGguf(folder, damaged), FailsWith("m.gguf: ")) << at;
  }
}

}  // namespace
}  // namespace sluice::testing
