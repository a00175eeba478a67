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
  const FileError error("a; to go on, set b.txt: too large", "memory_limit");
  EXPECT_STREQ(error.what(), "a; to go on, set b.txt: too large; to go on, set memory_limit");
  EXPECT_STREQ(error.option(), "memory_limit");
  EXPECT_EQ(error.cause(), "a; to go on, set b.txt: too large");
  EXPECT_EQ(FileError("a; to go on, set b").cause(), "a; to go on, set b");
}

}  // namespace
}  // namespace costvol::test
