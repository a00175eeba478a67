#include "costvol/diagnosis.h"

#include "tests/stereo/scenes.h"
#include "tests/support/expect.h"

namespace costvol::test {
namespace {

using Kind = PairProblem::Kind;
using testing::HasSubstr;

// The sample's true disparities run from 7.2 to 59.9.
class Diagnosis : public testing::Test {
 protected:
  std::string only_problem(Kind kind, const ConstView& left, const ConstView& right,
                           std::optional<DisparityRange> range = {}) const {
    const PairDiagnosis diagnosis = diagnose_pair(context, left, right, range);
    const bool is_as_expected = diagnosis.problems.size() == 1 && diagnosis.has(kind);
    return is_as_expected ? diagnosis.problems[0].message : "other problems, or none";
  }

  const Context context = Context::cpu();
  const Pair pair = motorcycle_pair();
};

TEST_F(Diagnosis, FindsNothingWrongWithAGoodPair) {
  EXPECT_TRUE(diagnose_pair(context, pair.left, pair.right).problems.empty());
  EXPECT_TRUE(diagnose_pair(context, pair.left, pair.right, {{0, 63}}).problems.empty());
  EXPECT_TRUE(diagnose_pair(context, pair.left, pair.left, {{0, 63}}).problems.empty());
}

TEST_F(Diagnosis, EstimatesATightRange) {
  const DisparityRange range = estimate_range(context, pair.left, pair.right);
  EXPECT_EQ(range.min, 0);
  EXPECT_THAT(range.max, testing::AllOf(testing::Ge(60), testing::Le(80)));
  for (const int shift : {-40, 3, 500}) {
    const Pair shifted = shifted_pair(1500, 200, shift, 6);
    const DisparityRange found = estimate_range(context, shifted.left, shifted.right);
    EXPECT_LT(found.min, shift);
    EXPECT_GT(found.max, shift);
    EXPECT_LE(found.count(), std::abs(shift) * 5 / 4 + 20);
  }
}

TEST_F(Diagnosis, NamesSwappedImagesUnlessTheRangeExpectsThem) {
  EXPECT_THAT(only_problem(Kind::swapped, pair.right, pair.left), HasSubstr("swapped"));
  EXPECT_THAT(only_problem(Kind::swapped, pair.right, pair.left, {{0, 63}}), HasSubstr("swapped"));
  EXPECT_TRUE(diagnose_pair(context, pair.right, pair.left, {{-63, 0}}).problems.empty());
}

TEST_F(Diagnosis, NamesMisalignedRows) {
  for (const int rows : {3, 25}) {
    const std::string expected = "about " + std::to_string(rows) + " rows apart";
    EXPECT_THAT(only_problem(Kind::unrectified, pair.left.slice(0, rows, 500),
                             pair.right.slice(0, 0, 500 - rows)),
                HasSubstr(expected));
    EXPECT_THAT(only_problem(Kind::unrectified, pair.left.slice(0, 0, 500 - rows),
                             pair.right.slice(0, rows, 500)),
                HasSubstr(expected));
  }
}

TEST_F(Diagnosis, NamesASceneOutsideTheRange) {
  EXPECT_THAT(only_problem(Kind::too_near, pair.left, pair.right, {{0, 31}}),
              HasSubstr("nearer than the range allows"));
  EXPECT_THAT(only_problem(Kind::too_far, pair.left, pair.right, {{30, 63}}),
              HasSubstr("farther than the range allows"));
}

TEST_F(Diagnosis, TrustsARepeatingPatternsOwnRow) {
  const auto board = [](int shift) {
    return render(640, 480, 1, DType::uint8, [&](int x, int y, int) {
      return 200 * (((x + shift) / 40 + y / 40) % 2) + texture(x, y, shift, 1) / 30;
    });
  };
  EXPECT_FALSE(diagnose_pair(context, board(0), board(20)).has(Kind::unrectified));
}

TEST_F(Diagnosis, LooksAsFarAsTheGivenRange) {
  const Pair near = shifted_pair(300, 100, 190);
  EXPECT_TRUE(diagnose_pair(context, near.left, near.right, {{0, 230}}).problems.empty());
}

TEST_F(Diagnosis, RangeHoldsALoneObjectOnAPlainBackground) {
  const auto view = [](int shift) {
    return render(1280, 720, 1, DType::uint8, [&](int x, int y, int) {
      const bool is_object = (x + shift) / 120 == 5 && y / 120 == 3;
      return is_object ? texture(x + shift, y, 0, 6) : 120 + texture(x, y, shift + 1, 1) / 50;
    });
  };
  EXPECT_GE(estimate_range(context, view(0), view(200)).max, 200);
}

TEST_F(Diagnosis, ADriftThatTheMatcherFollowsIsNotGrave) {
  for (const double rows : {-11.0, -4.0, 2.0, 7.0}) {
    const RangeChoice choice =
        choose_range(context, pair.left, as_image(knocked(as_picture(pair.right), rows)));
    EXPECT_TRUE(choice.diagnosis.has(Kind::unrectified)) << rows;
    EXPECT_EQ(choice.range.min, 0) << rows;
  }
}

TEST_F(Diagnosis, TakesNegativeValues) {
  const auto view = [](int shift) {
    return render(200, 100, 1, DType::float32,
                  [&](int x, int y, int) { return texture(x + shift, y, 0) / 128 - 1; });
  };
  EXPECT_TRUE(diagnose_pair(context, view(0), view(9)).problems.empty());
}

TEST_F(Diagnosis, AdmitsWhenNothingMatches) {
  for (const auto& [width, height] : {std::pair{400, 100}, {3, 2}, {2, 900}}) {
    const Array black = render(width, height, 1, DType::float32, [](int, int, int) { return 0; });
    if (width > 3) {
      EXPECT_THAT(only_problem(Kind::no_match, black, black), HasSubstr("hardly match"));
    }
    EXPECT_NO_THROW(estimate_range(context, black, black).validate());
  }
  EXPECT_THAT(
      only_problem(Kind::no_match, pair.left.slice(0, 0, 250), pair.right.slice(0, 250, 500)),
      HasSubstr("hardly match"));
}

TEST_F(Diagnosis, CompletesARangeFromWhatIsGiven) {
  using Origin = RangeChoice::Origin;
  const auto choose = [&](const RangeRequest& request) {
    const RangeChoice choice = choose_range(context, pair.left, pair.right, request);
    return std::tuple(choice.range.min, choice.range.max, choice.origin);
  };
  ASSERT_LT(estimate_range(context, pair.left, pair.right).max, 80);
  EXPECT_EQ(choose({}), std::tuple(0, 127, Origin::found));
  EXPECT_EQ(choose({.max = 90, .usual_max = 70}), std::tuple(0, 90, Origin::given));
  EXPECT_EQ(choose({.min = -3, .usual_max = 70}), std::tuple(-3, 70, Origin::given));
  EXPECT_EQ(std::get<2>(choose({.min = 5, .usual_max = 4})), Origin::found);
  EXPECT_EQ(choose({.is_for_sequence = true}), std::tuple(0, 127, Origin::first_frame));
  const Pair near = shifted_pair(700, 100, 200, 6);
  const int found = estimate_range(context, near.left, near.right).max;
  EXPECT_EQ(choose_range(context, near.left, near.right).range.max, found);
  EXPECT_EQ(choose_range(context, near.left, near.right, {.is_for_sequence = true}).range.max,
            found * 3 / 2);
  EXPECT_THAT(error_from([&] { choose({.min = 9, .max = 8}); }), HasSubstr("range"));
}

}  // namespace
}  // namespace costvol::test
