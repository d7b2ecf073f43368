#include "sluice/text.h"

#include "tests/test_kit.h"

namespace sluice::testing {
namespace {

using std::string_literals::operator""s;

absl::StatusOr<std::string> DecodeByteByByte(absl::string_view bytes, const char* encoding = "") {
  TextDecoder decoder(encoding);
  std::string text;
  for (size_t i = 0; i <= bytes.size(); ++i) {
    SLUICE_ASSIGN_OR_RETURN(const std::string part,
                            decoder.Decode(bytes.substr(i, 1), i == bytes.size()));
    text += part;
  }
  return text;
}

TEST(TextDecoder, FollowsAByteOrderMarkWhereverItsBlocksEnd) {
  for (const std::string& form :
       {"é😀"s, "\xEF\xBB\xBFé😀"s, "\xFF\xFE\xE9\0\x3D\xD8\0\xDE"s,
        "\xFE\xFF\0\xE9\xD8\x3D\xDE\0"s, "\xFF\xFE\0\0\xE9\0\0\0\0\xF6\1\0"s,
        "\0\0\xFE\xFF\0\0\0\xE9\0\1\xF6\0"s}) {
    EXPECT_THAT(DecodeByteByByte(form), IsOkAndHolds("é😀"));
  }
  EXPECT_THAT(DecodeByteByByte("\xFF\xFEx\0y"s),
              FailsWith("UTF-16, but is cut short or damaged at byte 4"));
}

TEST(TextDecoder, TakesANamedEncoding) {
  EXPECT_THAT(DecodeByteByByte("\x90\xEC", "SHIFT_JIS"), IsOkAndHolds("川"));
  const size_t count = 100'000;  // Each becomes three bytes.
  EXPECT_EQ(TextDecoder("WINDOWS-1252").Decode(std::string(count, '\x80'), true)->size(),
            3 * count);
}

TEST(SplitLines, TakesEachKindOfLineEnd) {
  for (const char* text :
       {"a\n\nb", "a\n\nb\n", "a\r\n\r\nb\r\n", "a\r\rb\r", "a\r\rb\n", "a\r\n\nb"})
    EXPECT_THAT(SplitLines(text), ElementsAre("a", "", "b")) << text;
  EXPECT_THAT(SplitLines("a\rb\nc"), ElementsAre("a", "b", "c"));
  EXPECT_THAT(SplitLines("a\rb\nc", LoneCr::kIsData), ElementsAre("a\rb", "c"));
  EXPECT_THAT(SplitLines("a\rb\r", LoneCr::kIsData), ElementsAre("a", "b"));
  EXPECT_THAT(SplitLines(""), ElementsAre());
}

}  // namespace
}  // namespace sluice::testing
