// Files of weights: whole, damaged and foreign ones.
#include "network/weights.h"

#include <zlib.h>

#include <cstring>
#include <random>

#include "costvol/flow.h"
#include "network/built_in.h"
#include "tests/stereo/scenes.h"
#include "tests/support/expect.h"
#include "tests/support/files.h"

namespace costvol::test {
namespace {

using network::Task;
using testing::HasSubstr;

constexpr std::size_t kHeaderBytes = 32;
constexpr std::size_t kFirstBias = kHeaderBytes + 12;

std::string stereo_weights() { return std::string(network::built_in_weights(Task::stereo)); }

template <class T>
std::string changed(std::string bytes, std::size_t offset, T value) {
  std::memcpy(&bytes[offset], &value, sizeof value);
  return bytes;
}

std::string resealed(const std::string& bytes) {
  const auto sum =
      crc32_z(0, reinterpret_cast<const Bytef*>(&bytes[kHeaderBytes]), bytes.size() - kHeaderBytes);
  return changed(bytes, kHeaderBytes - 4, static_cast<std::uint32_t>(sum));
}

class WeightFiles : public FolderTest {
 protected:
  StereoResult match_with(const std::string& bytes) {
    write("own.weights", bytes);
    return match(context, options_, pair_);
  }
  std::string refusal_of(const std::string& bytes) {
    return error_from<FileError>([&] { match_with(bytes); });
  }

  Context context = Context::automatic();
  Pair pair_ = box_pair(60, 36);
  StereoOptions options_ = [&] {
    StereoOptions options;
    options.fill = true;
    options.weights = folder / "own.weights";
    return options;
  }();
};

TEST_F(WeightFiles, TakeThePlaceOfTheBuiltInOnes) {
  StereoOptions usual;
  usual.fill = true;
  const StereoResult expected = match(context, usual, pair_);
  expect_same(match_with(stereo_weights()), expected);
  EXPECT_FALSE(
      same_bits(match_with(resealed(changed(stereo_weights(), kFirstBias, 1 << 20))).disparity,
                expected.disparity));
}

TEST_F(WeightFiles, AreRefusedWithTheCause) {
  const std::string good = stereo_weights();
  const std::size_t first_scale = kFirstBias + 4 * network::layer_shapes(Task::stereo)[0].outputs;
  EXPECT_THAT(error_from<FileError>([&] { match(context, options_, pair_); }),
              HasSubstr("own.weights: No such file"));
  EXPECT_THAT(refusal_of(""), HasSubstr("own.weights: it is not a file of costvol's weights"));
  EXPECT_THAT(refusal_of("PK\3\4" + good), HasSubstr("not a file of costvol's weights"));
  EXPECT_THAT(refusal_of(good.substr(0, 20)), HasSubstr("cut short"));
  EXPECT_THAT(refusal_of(good.substr(0, good.size() - 1)), HasSubstr("damaged or cut short"));
  EXPECT_THAT(refusal_of(good + good), HasSubstr("damaged"));
  EXPECT_THAT(refusal_of(changed(good, 5000, ~good[5000])), HasSubstr("damaged"));
  EXPECT_THAT(refusal_of(changed(good, 16, 2)),
              HasSubstr("version 2, and this costvol reads version 1"));
  EXPECT_THAT(refusal_of(std::string(network::built_in_weights(Task::flow))),
              HasSubstr("for flow, not for stereo"));
  EXPECT_THAT(refusal_of(resealed(changed(good, kHeaderBytes, 16))), HasSubstr("another shape"));
  EXPECT_THAT(refusal_of(resealed(good.substr(0, 999))), HasSubstr("another shape"));
  EXPECT_THAT(refusal_of(resealed(changed(good, first_scale, NAN))), HasSubstr("out of bounds"));
  EXPECT_THAT(refusal_of(resealed(changed(good, kFirstBias, INT32_MIN))),
              HasSubstr("out of bounds"));
  options_.weights = folder / "";
  EXPECT_THAT(error_from<FileError>([&] { match(context, options_, pair_); }),
              HasSubstr("Is a directory"));
}

// The checksum would stop a blind fuzzer at the door, so it is put right after each change.
TEST_F(WeightFiles, ThatAreMangledAreRefusedOrGiveValuesInTheRange) {
  std::mt19937 dice(7);
  int accepted = 0;
  for (int round = 0; round < 60; ++round) {
    std::string bytes = stereo_weights();
    for (int i = 0; i < 3; ++i) {
      const std::size_t reach = std::size_t{64} << 4 * (dice() % 4);
      bytes = changed(bytes, dice() % reach, dice() >> dice() % 32);
    }
    if (round % 8 == 0) bytes.resize(kHeaderBytes + dice() % bytes.size());
    try {
      EXPECT_THAT(match_with(resealed(bytes)).disparity.values,
                  testing::Each(testing::AllOf(testing::Ge(0), testing::Le(127))));
      ++accepted;
    } catch (const FileError& error) {
      EXPECT_THAT(error.what(), HasSubstr("own.weights: "));
    }
  }
  EXPECT_GT(accepted, 0);
  EXPECT_LT(accepted, 60);
}

TEST(BuiltInWeights, AreWholeAndUnderAMegabyte) {
  std::size_t bytes = 0;
  for (const Task task : {Task::stereo, Task::flow}) {
    EXPECT_NO_THROW(network::check_weights(network::built_in_weights(task), task, "built in"));
    bytes += network::built_in_weights(task).size();
  }
  EXPECT_LT(bytes, 1'000'000);
}

TEST_F(WeightFiles, AreReadForFlowToo) {
  FlowOptions options;
  options.weights = write("stereo.weights", stereo_weights());
  EXPECT_THAT(error_from<FileError>([&] { const FlowMatcher matcher(Context::cpu(), options); }),
              HasSubstr("for stereo, not for flow"));
}

}  // namespace
}  // namespace costvol::test
