// What a front end words its choices and errors by.
#include "costvol/names.h"

#include <gtest/gtest.h>

#include "costvol/matching.h"
#include "costvol/message.h"

namespace costvol::test {
namespace {

TEST(Names, LeadBackToTheirChoices) {
  EXPECT_STREQ(name_of(MatchingCost::abs_diff), "abs_diff");
  EXPECT_EQ(choice_named<MatchingCost>("abs-diff"), MatchingCost::abs_diff);
  EXPECT_EQ(choice_named<Preset>("accurate"), Preset::accurate);
  EXPECT_EQ(choice_named<Preset>("census"), std::nullopt);
}

TEST(Errors, KeepTheirOptionApartFromTheirCause) {
  const FileError error("a; set b.txt: too large", "memory_limit");
  EXPECT_STREQ(error.what(), "a; set b.txt: too large; set memory_limit");
  EXPECT_STREQ(error.option(), "memory_limit");
  EXPECT_EQ(error.cause(), "a; set b.txt: too large");
  EXPECT_EQ(FileError("a; set b").cause(), "a; set b");
}

}  // namespace
}  // namespace costvol::test
