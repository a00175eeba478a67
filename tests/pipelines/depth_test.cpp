// Rectification, depth and clouds, and the pipeline that chains them.
#include "costvol/depth.h"

#include <cstring>

#include "core/element_type.h"
#include "costvol/eigen.h"
#include "tests/stereo/scenes.h"
#include "tests/support/backends.h"
#include "tests/support/expect.h"
#include "tests/support/fields.h"
#include "tests/support/files.h"
#include "tests/support/mirrored.h"

namespace costvol::test {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::FloatNear;
using testing::HasSubstr;
using testing::IsNan;

Rectification with_maps(ImageSize raw, ImageSize size,
                        const std::function<double(int, int, int)>& place) {
  const Array map = render(size.width, size.height, 2, DType::float32, place);
  return {{100, 100, size.width / 2.0, size.height / 2.0, 0.2, 0, size}, raw, map, map};
}

double value_in(const ConstView& image, std::int64_t x, std::int64_t y, int c) {
  double value = 0;
  with_element_type(image.dtype(), [&]<class T>(T /*zero*/) {
    value = static_cast<RealFor<T>>(image.at<T>(y, x, c));
  });
  return value;
}

class DepthStages : public BackendTest {
 protected:
  Array to_device(const ConstView& view) const { return copy_to(context, view, context.device()); }
  Array to_host(const ConstView& view) const { return copy_to(context, view, Device::cpu()); }

  template <class T = float>
  std::vector<T> depths(const RectifiedRig& rig, const std::vector<float>& disparities,
                        const DepthOptions& options = {}) const {
    const Array depth(dtype_of<T>(), {1, std::ssize(disparities)}, context.device());
    reproject(context, rig, {to_device(disparity_of({disparities}))}, depth, {}, options);
    return elements_of<T>(to_host(depth));
  }
};

TEST_P(DepthStages, RectifyingSamplesBilinearly) {
  // In steps of 1/128, over the whole image and beyond each side.
  const auto place = [](int x, int y, int axis) {
    return axis == 0 ? x * 101 / 128.0 + y / 16.0 - 3 : y * 1.25 + x / 128.0 - 2;
  };
  for (const ImageSize raw : {ImageSize{2, 2}, {230, 21}}) {
    const Rectifier rectifier(context, with_maps(raw, {301, 20}, place));
    for (const auto& [dtype, gain] :
         {std::pair{DType::uint8, 1.0}, {DType::uint16, 257}, {DType::float32, 0.01}}) {
      for (int channels = 1; channels <= 4; ++channels) {
        const auto noise = [g = gain](int x, int y, int c) { return g * texture(x, y, c, 1); };
        const Array left = render(raw.width, raw.height, channels, dtype, noise);
        const Array wider = render(raw.width + 3, raw.height, channels, dtype, noise);
        const Mirrored right(context, wider.slice(1, 0, raw.width));
        const Array outputs[] = {Array(dtype, {20, 301, channels}, context.device()),
                                 Array(dtype, {20, 301, channels}, context.device())};
        rectifier.rectify(to_device(left), right.view(), outputs[0], outputs[1]);

        const Array expected = render(301, 20, channels, dtype, [&](int x, int y, int c) {
          const double across = std::clamp(place(x, y, 0), 0.0, raw.width - 1.0);
          const double down = std::clamp(place(x, y, 1), 0.0, raw.height - 1.0);
          if (std::abs(across - place(x, y, 0)) > 0.5 || std::abs(down - place(x, y, 1)) > 0.5)
            return 0.0;
          double sum = 0;
          for (int i = 0; i < 4; ++i) {
            const int column = std::min(static_cast<int>(across), raw.width - 2) + i % 2;
            const int row = std::min(static_cast<int>(down), raw.height - 2) + i / 2;
            sum += (1 - std::abs(across - column)) * (1 - std::abs(down - row)) *
                   value_in(left, column, row, c);
          }
          return sum;
        });
        for (const Array& output : outputs) {
          EXPECT_TRUE(bytes_of(context, output) == bytes_of(context, expected))
              << to_string(dtype) << " " << channels;
        }
      }
    }
  }
}

TEST_P(DepthStages, DepthFollowsFromTheBaselineAndTheOffset) {
  constexpr float kFar = INFINITY;
  constexpr float kNear = -INFINITY;
  EXPECT_THAT(depths({700, 700, 0, 0, 0.5}, {35, 0, -1, kNone, HUGE_VALF, 1e-44F}),
              ElementsAre(10, kFar, kFar, IsNan(), kNear, kFar));
  EXPECT_THAT(depths({700, 700, 0, 0, 0.1, 10}, {45, -10}),
              ElementsAre(FloatNear(1.273, 5e-4), kFar));
  EXPECT_THAT(depths({700, 700, 0, 0, 0.1, -10}, {45, 10, 5}), ElementsAre(2, kFar, kFar));
  EXPECT_THAT(depths({700, 700, 0, 0, 0.5}, {70, 50, 35, 30}, {.min_depth = 7, .max_depth = 10}),
              ElementsAre(kNear, 7, 10, kFar));
  // The second is 65.535 m, and the third would wrap.
  EXPECT_THAT(depths<std::uint16_t>({700, 700, 0, 0, 0.5}, {275, 350 / 65.535F, 5, kNone}),
              ElementsAre(1273, 65535, 0, 0));
}

TEST_P(DepthStages, CloudsHavePclsLayoutInAnyFrame) {
  const RectifiedRig rig{200, 100, 150.5, 4, 0.1};
  const auto map_of = [](const std::function<double(int, int, int)>& value) {
    const Array values = render(301, 9, 1, DType::float32, value);
    return copy_to(Context::cpu(1), ConstView(&values.at<float>(0), {9, 301}), {});
  };
  const Array disparity =
      to_device(map_of([](int x, int y, int) { return x == y ? kNone : 1 + x / 8.0; }));
  const Array confidence = to_device(map_of([](int, int y, int) { return y == 8 ? 0.25 : 0.5; }));
  const Array image = to_device(render(
      301, 9, 3, DType::uint8, [](int x, int y, int c) { return c == 0 ? x % 256 : 10 * y + c; }));
  DepthOptions options{.min_confidence = 0.5};
  const Eigen::Isometry3f pose =
      Eigen::Translation3f(1, 2, 3) * Eigen::AngleAxisf(0.7F, Eigen::Vector3f::UnitY());
  options.transform = pose;
  for (const auto& [words, order] : {std::pair{kPackedXyz, ChannelOrder::rgb},
                                     {kPointXyz, ChannelOrder::rgb},
                                     {kPointXyzRgb, ChannelOrder::rgb},
                                     {kPointXyzRgb, ChannelOrder::bgr}}) {
    options.channel_order = order;
    const Array packed(DType::float32, {9, 301, words}, context.device());
    const Array planes(DType::float32, {words, 9, 301}, context.device());
    const View planar(planes.data(), DType::float32, packed.shape(), {301, 1, 9 * 301},
                      context.device());
    for (const View& cloud : {View(packed), planar})
      reproject(context, rig, {disparity, confidence, image}, {}, cloud, options);
    EXPECT_TRUE(bytes_of(context, planar) == bytes_of(context, packed));
    const Array cloud = to_host(packed);
    for (int i = 0; i < 9 * 301; ++i) {
      const int x = i % 301;
      const int y = i / 301;
      const Eigen::Map<const Eigen::Vector3f> point(&cloud.at<float>(y, x));
      const Eigen::Vector3d seen =
          Eigen::Vector3d((x - 150.5) / 200, (y - 4) / 100.0, 1) * 20 / (1 + x / 8.0);
      ASSERT_TRUE(x == y || y == 8 ? point.array().isNaN().all()
                                   : point.isApprox(pose * seen.cast<float>()))
          << x << ", " << y;
      if (words == kPackedXyz) continue;
      ASSERT_EQ(cloud.at<float>(y, x, 3), 1);
      if (words == kPointXyz) continue;
      std::uint8_t bgra[16];
      std::memcpy(bgra, &cloud.at<float>(y, x, 4), sizeof bgra);
      if (order == ChannelOrder::bgr) std::swap(bgra[0], bgra[2]);
      ASSERT_THAT(bgra, ElementsAre(10 * y + 2, 10 * y + 1, x % 256, 255, 0, 0, 0, 0, 0, 0, 0, 0, 0,
                                    0, 0, 0));
    }
  }
}

COSTVOL_RUN_ON(DepthStages, all_backends());

// Every output of a pipeline, on one device.
struct PipelineMaps {
  PipelineMaps(const DepthPipeline& pipeline, Device device)
      : depth(DType::uint16, pipeline.map_shape(), device),
        cloud(DType::float32, pipeline.cloud_shape(), device),
        disparity(DType::float32, pipeline.map_shape(), device),
        confidence(DType::float32, pipeline.map_shape(), device),
        left(DType::uint8, pipeline.cloud_shape(3), device),
        right(DType::uint8, pipeline.cloud_shape(3), device) {}

  DepthOutputs outputs() const { return {depth, cloud, disparity, confidence, {}, left, right}; }

  Array depth, cloud, disparity, confidence, left, right;
};

using Depth = DepthStages;

TEST_P(Depth, ThePipelineIsItsStagesInTurn) {
  const Pair pair = box_pair(500, 300);
  const Rectification maps = with_maps(
      {500, 300}, {480, 280}, [](int x, int y, int axis) { return (axis == 0 ? x : y) + 3.5; });
  const StereoOptions matching = options_for(Preset::fast, {0, 31});
  const DepthOptions options{.max_depth = 3, .min_confidence = 0.3F};
  DepthPipeline pipeline(context, maps, matching, options);

  const Context host = Context::cpu(1);
  const PipelineMaps expected(pipeline, Device::cpu());
  Rectifier(host, maps).rectify(pair.left, pair.right, expected.left, expected.right);
  StereoMatcher(host, matching)
      .match(expected.left, expected.right, {expected.disparity, expected.confidence, {}});
  reproject(host, maps.rig, {expected.disparity, expected.confidence, expected.left},
            expected.depth, expected.cloud, options);
  EXPECT_NEAR(expected.depth.at<std::uint16_t>(140, 240), 20'000.0 / kBoxDisparity, 3);
  EXPECT_EQ(expected.depth.at<std::uint16_t>(20, 240), 0);

  for (const Device device : {Device::cpu(), context.device()}) {
    const PipelineMaps results(pipeline, device);
    pipeline.run(copy_to(context, pair.left, device), copy_to(context, pair.right, device),
                 results.outputs());
    for (const auto part : {&PipelineMaps::depth, &PipelineMaps::disparity,
                            &PipelineMaps::confidence, &PipelineMaps::left, &PipelineMaps::right}) {
      EXPECT_TRUE(bytes_of(context, results.*part) == bytes_of(context, expected.*part));
    }
    // A NaN's own bits differ between devices.
    const Array cloud = to_host(results.cloud);
    for (int i = 0; i < element_count(cloud.shape()); ++i) {
      const float wanted = static_cast<const float*>(expected.cloud.data())[i];
      const float value = static_cast<const float*>(cloud.data())[i];
      ASSERT_TRUE(value == wanted || (std::isnan(value) && std::isnan(wanted))) << i;
    }
  }
  const Array alone(DType::uint16, pipeline.map_shape());
  pipeline.run(pair.left, pair.right, {alone});
  EXPECT_TRUE(bytes_of(context, alone) == bytes_of(context, expected.depth));
}

TEST_P(Depth, WhatACameraDidNotSeeHasNone) {
  const Pair pair = shifted_pair(200, 60, 10);
  const auto blind_in = [](int begin, int end) {
    return with_maps({200, 60}, {200, 60}, [=](int x, int y, int axis) {
      return x >= begin && x < end ? -9 : axis == 0 ? x : y;
    });
  };
  Rectification maps = blind_in(180, 200);
  maps.right_map = blind_in(50, 60).left_map;
  StereoOptions matching = options_for(Preset::accurate, {0, 15});
  matching.fill = true;
  Grid<float> depth(200, 60);
  DepthPipeline(context, maps, matching).run(pair.left, pair.right, {view_of(depth)});
  EXPECT_GT(share_near(depth, 2, 0.02, 80, 170), 0.99);
  EXPECT_EQ(share_near(depth, 0, 1e9, 180, 200), 0);
  EXPECT_LT(share_near(depth, 0, 1e9, 63, 67), 0.05);
}

TEST_P(Depth, WhatIsNearerThanTheRangeIsTooNearUnlessMinDepthReachesIt) {
  const Pair wall = shifted_pair(480, 240, 10, 4);
  Pictures views{as_picture(wall.left), as_picture(wall.right)};
  paste(views, {260, 40, 160, 160, 160, [](int x, int y) { return texture(x, y, 1, 8); }});
  const Rectification maps =
      with_maps({480, 240}, {480, 240}, [](int x, int y, int axis) { return axis == 0 ? x : y; });
  DepthPipeline pipeline(context, maps, options_for(Preset::fast, {0, 31}));
  Grid<float> depth(480, 240);
  StereoHealth health{};
  const auto depth_with = [&](float min_depth) {
    pipeline.set_options({.min_depth = min_depth});
    pipeline.run(as_image(views[0]), as_image(views[1]),
                 {.depth = view_of(depth), .health = &health});
    return depth(340, 120);
  };
  EXPECT_NEAR(depth_with(0.1F), 20.0 / 160, 0.003);
  EXPECT_EQ(health.too_near_share, 0);
  EXPECT_EQ(depth_with(0.2F), -INFINITY);
  EXPECT_EQ(depth_with(0), -INFINITY);
  EXPECT_NEAR(health.too_near_share, 0.22, 0.04);
}

TEST_P(Depth, OneRawImageTwiceIsAFault) {
  const Pair pair = box_pair(300, 200);
  Rectification maps =
      with_maps({300, 200}, {280, 180}, [](int x, int y, int axis) { return axis == 0 ? x : y; });
  maps.right_map = with_maps({300, 200}, {280, 180}, [](int x, int y, int axis) {
                     return axis == 0 ? x + 9 : y;
                   }).left_map;
  DepthPipeline pipeline(context, maps, options_for(Preset::fast, {0, 47}));
  Grid<float> depth(280, 180);
  StereoHealth health{};
  pipeline.run(pair.left, pair.left, {.depth = view_of(depth), .health = &health});
  EXPECT_TRUE(health.is_duplicate);
  pipeline.run(pair.left, pair.right, {.depth = view_of(depth), .health = &health});
  EXPECT_EQ(health.fault(), nullptr);
}

COSTVOL_RUN_ON(Depth, both_devices());

TEST(DepthErrors, NameTheCause) {
  const Context context = Context::cpu(1);
  const auto error_for = [&](const RectifiedRig& rig, const DepthOptions& options = {}) {
    return error_from([&] { const DepthPipeline pipeline(context, {rig}, {}, options); });
  };
  const RectifiedRig rig{700, 700, 10, 5, 0.5, 0, {{20, 10}}};
  EXPECT_EQ(error_for({700, 700, 10, 5, 0, 0, {{20, 10}}}), "rig: the baseline is zero");
  EXPECT_THAT(error_for({700, NAN, 10, 5, 1}), HasSubstr("fy is nan"));
  EXPECT_THAT(error_for(rig, {.min_depth = 5, .max_depth = 2}), HasSubstr("min_depth is 5"));
  EXPECT_THAT(error_for(rig, {.min_confidence = 2}), HasSubstr("min_confidence is 2"));

  DepthPipeline pipeline(context, {rig});
  const Array image = shifted_pair(20, 10, 1).left;
  const Array map(DType::float32, {10, 20});
  const auto error_with = [&](const ConstView& both, const DepthOutputs& outputs) {
    return error_from([&] { pipeline.run(both, both, outputs); });
  };
  EXPECT_EQ(error_with(image.slice(1, 0, 16), {map}),
            "the calibration is for images of 20x10, and these are 16x10");
  EXPECT_THAT(error_with(image, {Array(DType::uint8, {10, 20})}), HasSubstr("depth is uint8"));
  EXPECT_THAT(error_with(image, {{}, Array(DType::float32, {10, 20, 5})}),
              HasSubstr("3, 4 or 8 floats"));
  EXPECT_THAT(error_with(image, {map, {}, map}), HasSubstr("same memory"));
  EXPECT_THAT(error_from([&] {
                reproject(context, rig, {map}, {}, Array(DType::float32, {10, 20, 8}));
              }),
              HasSubstr("image is missing"));
}

using DepthFiles = FolderTest;

TEST_F(DepthFiles, APngHasMillimetresAndCountsWhatDoesNotFit) {
  const Array depth = disparity_of({{1.2734F, 65.535F, 70, kNone, 1e-4F}});
  EXPECT_EQ(write_depth(folder / "d.png", depth), 2);
  EXPECT_THAT(elements_of<std::uint16_t>(read_image(folder / "d.png")),
              ElementsAre(1273, 65535, 0, 0, 0));
  EXPECT_EQ(write_depth(folder / "d.npy", depth), 0);
  EXPECT_EQ(read_field(folder / "d.npy").at<float>(0, 2), 70);
}

TEST_F(DepthFiles, APfmTellsUnknownFromTooFar) {
  EXPECT_EQ(write_depth(folder / "d.pfm", disparity_of({{kNone, INFINITY, -INFINITY}})), 0);
  const std::string bytes = contents_of(folder / "d.pfm");
  std::array<float, 3> stored{};
  std::memcpy(stored.data(), &bytes[bytes.size() - sizeof stored], sizeof stored);
  EXPECT_THAT(stored, ElementsAre(IsNan(), INFINITY, -INFINITY));
}

TEST_F(DepthFiles, PcdStaysOrganisedAndPlyDropsEmptyPoints) {
  const Array cloud = array_of<float>(
      {{2, 0, 0.5, 1, 0, 0, 0, 0}, {kNone, kNone, kNone, 1, 0, 0, 0, 0}}, {2, 1, 8});
  std::memcpy(&cloud.at<float>(0, 0, 4), "BG\x90\xFF", 4);
  const std::string position = "\0\0\0\x40\0\0\0\0\0\0\0\x3F"s;
  write_cloud(folder / "c.ply", cloud);
  EXPECT_THAT(contents_of(folder / "c.ply"),
              testing::AllOf(HasSubstr("element vertex 1\n"),
                             testing::EndsWith("uchar blue\nend_header\n" + position + "\x90GB")));
  write_cloud(folder / "c.pcd", cloud);
  EXPECT_THAT(contents_of(folder / "c.pcd"),
              HasSubstr("WIDTH 1\nHEIGHT 2\nVIEWPOINT 0 0 0 1 0 0 0\nPOINTS 2\nDATA binary\n" +
                        position + "BG\x90\xFF"));
  write_cloud(folder / "c.pcd", cloud.slice(0, 0, 1).slice(2, 0, 4));
  EXPECT_THAT(
      contents_of(folder / "c.pcd"),
      testing::AllOf(HasSubstr("FIELDS x y z\n"), testing::EndsWith("binary\n" + position)));
  EXPECT_THROW(write_cloud(folder / "c.xyz", cloud), FileError);
}

TEST(EigenViews, ShareTheMatrixsMemory) {
  Eigen::MatrixXf by_columns = Eigen::MatrixXf::Zero(4, 6);
  costvol::view_of(by_columns.block(1, 2, 2, 3)).at<float>(1, 2) = 5;
  EXPECT_EQ(by_columns(2, 4), 5);
  const Eigen::Array<double, 4, 6, Eigen::RowMajor> by_rows = by_columns.cast<double>();
  const auto view = costvol::view_of(by_rows);
  static_assert(std::is_same_v<decltype(view), const ConstView>);
  EXPECT_EQ(&view.at<double>(2, 4), &by_rows(2, 4));
  EXPECT_EQ(view.shape(), Dims({4, 6}));
}

}  // namespace
}  // namespace costvol::test
