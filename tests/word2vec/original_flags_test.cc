#include "word2vec/cli/original_flags.h"

#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include "tests/test_kit.h"

namespace sluice::testing {
namespace {

absl::StatusOr<std::string> Translated(const char* line) {
  SLUICE_ASSIGN_OR_RETURN(const auto arguments,
                          word2vec::WithoutOriginalFlags(absl::StrSplit(line, ' ')));
  return absl::StrJoin(arguments, " ");
}

TEST(OriginalFlags, BringTheirOwnDefaults) {
  EXPECT_THAT(Translated("-train a -output b.bin"),
              IsOkAndHolds("train --model cbow --format text --learning-rate 0.05 --negatives 5 "
                           "--output b.bin --dimensions 100 -- a"));
  EXPECT_THAT(Translated("train -cbow 0 -hs 1 -negative 0 -binary 1 -debug 0 -train a"),
              IsOkAndHolds("train --model skip-gram --format binary --loss hierarchical "
                           "--learning-rate 0.025 --negatives 0 --dimensions 100 -- a"));
  EXPECT_THAT(Translated("train a -o b"), IsOkAndHolds("train a -o b"));
  EXPECT_THAT(Translated("-train a -sise 9"), FailsWith("-sise is not a flag"));
  EXPECT_THAT(Translated("-train a -size"), FailsWith("-size needs a value"));
}

}  // namespace
}  // namespace sluice::testing
