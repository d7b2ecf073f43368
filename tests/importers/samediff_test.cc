#include <random>

#include <absl/strings/str_replace.h>

#include "importers/samediff/listing.h"
#include "tests/samediff_listing.h"
#include "tests/test_kit.h"

namespace sluice::testing {
namespace {

using internal::Listing;
using internal::ParseListing;
using internal::TensorKind;
using ::testing::FieldsAre;
using ::testing::Optional;
using ::testing::SizeIs;

TEST(SameDiff, ReadsTheHeadingAndBothTables) {
  ASSERT_OK_AND_ASSIGN(const Listing listing, ParseListing(SoundListing()));
  EXPECT_THAT(listing.heading, Optional(FieldsAre(4, 1, 2, 0)));
  EXPECT_THAT(listing.losses, Optional(ElementsAre("total")));
  EXPECT_THAT(listing.variables[0], FieldsAre("x", PartialShape{-1, 3}, TensorKind::kPlaceholder,
                                              "FLOAT", "<none>", ElementsAre("times")));
  EXPECT_EQ(listing.variables[2].shape, PartialShape::Unknown());
  EXPECT_THAT(listing.variables[3], FieldsAre("total", PartialShape(), TensorKind::kArray, "FLOAT",
                                              "sum(reduce_sum)", IsEmpty()));
  EXPECT_THAT(listing.functions[0],
              FieldsAre("times", "Mmul", ElementsAre("x", "w"), ElementsAre("y")));
}

TEST(SameDiff, ReadsTheFirstListingAmongOtherOutput) {
  const std::string logged = "epoch 1\n12:00 INFO " + SoundListing() + "2 epochs to go\n" +
                             "Function of name grad\n" + SoundListing();
  ASSERT_OK_AND_ASSIGN(const Listing listing, ParseListing(absl::StrReplaceAll(
                                                  logged, {{"\n", "\r\n"}, {"  ", "\xC2\xA0"}})));
  EXPECT_THAT(listing.variables, SizeIs(4));
  EXPECT_THAT(listing.functions, SizeIs(2));
}

TEST(SameDiff, TellsNamesFromTheCellsThatTheyResemble) {
  const std::string name = "a - ARRAY INT b(c)";
  ASSERT_OK_AND_ASSIGN(
      const Listing listing,
      ParseListing(ListingOf({"big [100000, 100000, 1000]VARIABLE HALF <none> [" + name + "]",
                              name + " - ARRAY HALF " + name + "(neg)[]"},
                             {name + " Negative [big] [" + name + "]"})));
  EXPECT_EQ(listing.variables[0].shape, PartialShape({100000, 100000, 1000}));
  EXPECT_EQ(listing.variables[1].name, name);
  EXPECT_EQ(listing.variables[1].dtype, "HALF");
  EXPECT_EQ(listing.functions[0].name, name);
}

TEST(SameDiff, ReadsTheLayoutOfFourColumns) {
  ASSERT_OK_AND_ASSIGN(
      const Listing listing,
      ParseListing("--- Variables ---\n- Name - - Array Shape - - Output Of Function -\n"
                   "x - 1 [2] <none> [f - 2]\ny - 3 - f - 2(abs)\n--- Functions ---\n"
                   "- Function Name - - Op -\n0 f - 2 Abs [x - 1] [y - 3]\n"));
  EXPECT_FALSE(listing.has_types);
  EXPECT_EQ(listing.losses, std::nullopt);
  EXPECT_EQ(listing.variables[1].name, "y - 3");
}

TEST(SameDiff, NamesTheLineThatItCannotRead) {
  const auto with = [](const char* from, const char* to) {
    return ParseListing(absl::StrReplaceAll(SoundListing(), {{from, to}}));
  };
  EXPECT_THAT(with("VARIABLE ", "VARIABL "), FailsWith("line 10"));
  EXPECT_THAT(with("Mmul  [x, w]", "Mmul  [x, w"), FailsWith("the row of function 0"));
  EXPECT_THAT(with("--- Functions ---", ""), FailsWith("cut short"));
}

TEST(SameDiff, DamagedListingsGiveAnErrorOrAtMostTheirRows) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 100; ++trial) {
    std::string text = SoundListing();
    text.erase(random() % text.size(), random() % 40);
    text[random() % text.size()] = "[]- \n(9"[random() % 7];
    const absl::StatusOr<Listing> listing = ParseListing(text);
    EXPECT_TRUE(listing.ok() ? listing->variables.size() <= 5 && listing->functions.size() <= 2
                             : absl::IsInvalidArgument(listing.status()))
        << text;
  }
}

TEST(SameDiff, IsNoGraph) {
  EXPECT_THAT(ParseGraph(SoundListing()), FailsWith("not its attrs or values"));
}

}  // namespace
}  // namespace sluice::testing
