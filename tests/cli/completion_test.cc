#include "tests/shell.h"

namespace sluice::testing {
namespace {

// What Tab offers at the end of `words`.
std::string Offers(const std::string& program, const std::string& words) {
  const ScratchFolder folder;
  folder.Write("tab", R"(source "$1"; shift
      COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
      _sluice "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
      echo -n "${COMPREPLY[*]}")");
  const Outcome outcome = Shell(folder, "bash tab '" COMPLETION "' '" + program + "' " + words);
  return outcome.out + outcome.err;
}

TEST(Completion, OffersCommandsFlagsAndChoices) {
  EXPECT_EQ(Offers(SLUICE_PROGRAM, "l"), "lint log");
  EXPECT_EQ(Offers(SLUICE_PROGRAM, "d"), "devices");
  EXPECT_EQ(Offers(SLUICE_PROGRAM, "devices --"), "--help --devices --threads --json");
  EXPECT_EQ(Offers(SLUICE_PROGRAM, "run model.pb --feed-"), "--feed-string --feed-file");
  EXPECT_EQ(Offers(SLUICE_PROGRAM, "lint --json --a"), "--all");
  EXPECT_EQ(Offers(SLUICE_PROGRAM, "place --strategy ''"), "simple balanced");
  EXPECT_EQ(Offers(WORD2VEC_PROGRAM, "train --recipe ''"), "sgns basic");
}

TEST(Completion, LeavesFilesToTheShell) {
  EXPECT_EQ(Offers(SLUICE_PROGRAM, "run ''"), "");
  EXPECT_EQ(Offers(SLUICE_PROGRAM, "run --restore ''"), "");
}

}  // namespace
}  // namespace sluice::testing
