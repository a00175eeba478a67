// What a rig's first pair settles that its calibration leaves open.
#include "costvol/depth.h"
#include "tests/geometry/rigs.h"
#include "tests/support/expect.h"

namespace costvol::test {
namespace {

using testing::HasSubstr;

class FirstLook : public testing::Test {
 protected:
  RigFit fit(const StereoRig& rig, const Pair& images, const FitOptions& options = {}) const {
    return fit_rig(context, rig, images.left, images.right, options);
  }

  static StereoRig without_its_lens(RawRig raw) {
    raw.left.lens = raw.right.lens = Lens::pinhole;
    return {.raw = raw, .lens_is_a_guess = true};
  }

  const Context context = Context::cpu();
};

TEST_F(FirstLook, TellsWhichLensFourCoefficientsBelongTo) {
  for (const auto& [lens, name] :
       {std::pair{Lens::pinhole, "pinhole"}, {Lens::fisheye, "fisheye"}}) {
    RawRig raw = crooked_rig(lens);
    raw.right.distortion = raw.left.distortion = {-0.1, 0.02, 0.002, -0.001};
    const Pair photos = photograph(raw);
    const RigFit found = fit(without_its_lens(raw), photos);
    EXPECT_THAT(found.remark, HasSubstr(name));
    EXPECT_LT(recover_scene(context, found.rectification, photos).median_error, 0.005);
  }
}

TEST_F(FirstLook, RefusesToGuessALens) {
  const StereoRig rig = without_its_lens(crooked_rig(Lens::fisheye));
  const Array blank = render(640, 400, 1, DType::uint8, [](int, int, int) { return 90; });
  EXPECT_THAT(error_from([&] { fit(rig, {blank, blank}); }), HasSubstr("set lens"));
  EXPECT_THAT(error_from([&] {
                opencv::rectification_for(rig, {640, 400});
              }),
              HasSubstr("set lens"));
}

TEST_F(FirstLook, RefusesImagesThatDoNotSuitACalibrationWithoutASize) {
  RawRig raw = crooked_rig(Lens::pinhole);
  raw.left.size = raw.right.size = std::nullopt;
  EXPECT_TRUE(opencv::rectification_for({raw}, {640, 400}).left_map);
  for (const StereoRig& rig :
       {StereoRig{raw}, {.rectified = RectifiedRig{400, 400, 320, 200, 0.1}}}) {
    EXPECT_THAT(error_from([&] {
                  opencv::rectification_for(rig, {1280, 800});
                }),
                HasSubstr("set size"));
  }
}

TEST_F(FirstLook, NeverRectifiesTwice) {
  const RawRig raw = crooked_rig(Lens::pinhole);
  const Pair photos = photograph(raw);
  const Rectification maps = opencv::rectification_for({raw}, {640, 400});
  const Pair rectified{Array(DType::uint8, {400, 640, 1}), Array(DType::uint8, {400, 640, 1})};
  Rectifier(context, maps).rectify(photos.left, photos.right, rectified.left, rectified.right);

  const StereoRig rig{raw, maps.rig};
  EXPECT_THAT(fit(rig, photos).remark, HasSubstr("taken as raw"));
  const RigFit found = fit(rig, rectified);
  EXPECT_THAT(found.remark, HasSubstr("rectified already"));
  EXPECT_LT(recover_scene(context, found.rectification, rectified).median_error, 0.005);
  EXPECT_TRUE(fit(rig, rectified, {.rectified = false}).rectification.left_map);
  EXPECT_THAT(error_from([&] { fit({raw}, rectified); }),
              HasSubstr("seem to be rectified already"));
}

TEST_F(FirstLook, RefusesRawImagesThatAreSwapped) {
  const RawRig raw = crooked_rig(Lens::pinhole);
  const Pair photos = photograph(raw);
  const Rectification maps = opencv::rectification_for({raw}, {640, 400});
  EXPECT_THAT(error_from([&] { choose_range(context, maps, photos.right, photos.left); }),
              HasSubstr("set force"));
}

TEST_F(FirstLook, AHotPixelDoesNotDarkenATenBitCloud) {
  const auto view = [](int shift, bool is_hot) {
    return render(80, 40, 1, DType::uint16, [&](int x, int y, int) {
      return is_hot && x == 9 && y == 9 ? 65535 : 4 * texture(x + shift, y, 0);
    });
  };
  const StereoRig rig{.rectified = RectifiedRig{100, 100, 40, 20, 0.1}};
  DepthPipeline pipeline(context, rig.as_rectified({80, 40}), options_for(Preset::fast, {0, 15}));
  const Array cloud(DType::float32, pipeline.cloud_shape());
  pipeline.run(view(0, true), view(5, false), {{}, cloud});
  EXPECT_NEAR(std::bit_cast<std::uint32_t>(cloud.at<float>(20, 50, 4)) & 255, texture(50, 20, 0),
              2);
}

}  // namespace
}  // namespace costvol::test
