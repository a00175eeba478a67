// From raw cameras to depth, on rendered scenes and on photographs of a chessboard.
#include <cstdlib>
#include <opencv2/calib3d.hpp>
#include <opencv2/imgproc.hpp>

#include "core/message.h"
#include "costvol/io.h"
#include "costvol/opencv_rectification.h"
#include "opencv/mat.h"
#include "tests/geometry/rigs.h"
#include "tests/support/backends.h"
#include "tests/support/expect.h"
#include "tests/support/files.h"

namespace costvol::test {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::HasSubstr;

struct Recovery {
  double median_error;  ///< Of the distance, as a share of it.
  double density;
};

// The points go back to the raw left camera's frame, where the scene is known.
Recovery recover_scene(const Context& context, const Rectification& maps, const Pair& photos) {
  DepthOptions options;
  options.transform.linear() = maps.rig.left_rotation.transpose().cast<float>();
  DepthPipeline pipeline(context, maps, options_for(Preset::accurate, {0, 63}), options);
  const Array cloud(DType::float32, pipeline.cloud_shape(kPackedXyz));
  pipeline.run(photos.left, photos.right, {{}, cloud});
  const std::int64_t pixels = element_count(pipeline.map_shape());
  std::vector<double> errors;
  for (std::int64_t i = 0; i < pixels; ++i) {
    const Eigen::Vector3d point =
        Eigen::Vector3f::Map(static_cast<const float*>(cloud.data()) + 3 * i).cast<double>();
    if (point.allFinite())
      errors.push_back(
          std::abs(point.norm() / distance_to_scene({0, 0, 0}, point.normalized()) - 1));
  }
  std::ranges::sort(errors);
  return {errors.at(errors.size() / 2),
          static_cast<double>(errors.size()) / static_cast<double>(pixels)};
}

using RawCameras = BackendTest;

TEST_P(RawCameras, GiveTheScenesDepth) {
  for (const Lens lens : {Lens::pinhole, Lens::fisheye}) {
    const RawRig raw = crooked_rig(lens);
    const Pair photos = photograph(raw);
    for (const opencv::RectifyOptions& options :
         {opencv::RectifyOptions{}, {.size = {{480, 300}}, .zoom = 0.9}}) {
      const Recovery recovery =
          recover_scene(context, opencv::rectification_for({raw}, {640, 400}, options), photos);
      RecordProperty(concat("median_error_", static_cast<int>(lens), "_", options.zoom),
                     concat(recovery.median_error));
      EXPECT_LT(recovery.median_error, 0.005) << static_cast<int>(lens);
      EXPECT_GT(recovery.density, 0.8);
    }
  }
}

COSTVOL_RUN_ON(RawCameras, both_devices());

using Rectifying = FolderTest;

TEST_F(Rectifying, KeepsTheRectificationThatOpenCvWrote) {
  const RawRig raw = crooked_rig(Lens::pinhole);
  const cv::FileStorage given(opencv_yaml(raw), cv::FileStorage::READ | cv::FileStorage::MEMORY);
  std::map<std::string, cv::Mat> parts;
  for (const char* key : {"M1", "D1", "M2", "D2", "R", "T"}) given[key] >> parts[key];
  cv::stereoRectify(parts["M1"], parts["D1"], parts["M2"], parts["D2"], {640, 400}, parts["R"],
                    parts["T"], parts["R1"], parts["R2"], parts["P1"], parts["P2"], parts["Q"],
                    /*flags=*/0);
  const Pair photos = photograph(raw);
  for (const char* name : {"rig.yml", "rig.xml", "rig.json"}) {
    cv::FileStorage file((folder / name).string(), cv::FileStorage::WRITE);
    for (const auto& [key, matrix] : parts) file << key << matrix;
    file.release();
    const Rectification maps = opencv::rectification_for(read_rig(folder / name), {640, 400});
    EXPECT_EQ(maps.rig.fx, parts["P1"].at<double>(0, 0));
    EXPECT_NE(maps.rig.doffs, 0);
    DepthPipeline pipeline(Context::cpu(), maps, options_for(Preset::fast, {-64, 63}));
    const Array depth(DType::float32, pipeline.map_shape());
    pipeline.run(photos.left, photos.right, {depth});
    const Eigen::Vector3d ray((450 - maps.rig.cx) / maps.rig.fx, (150 - maps.rig.cy) / maps.rig.fy,
                              1);
    const double truth =
        distance_to_scene({0, 0, 0}, maps.rig.left_rotation.transpose() * ray.normalized()) /
        ray.norm();
    EXPECT_NEAR(depth.at<float>(150, 450), truth, 0.02 * truth);
  }
}

TEST_F(Rectifying, RescalesARectifiedPairAndRefusesAnotherSize) {
  const StereoRig ideal = read_rig(samples_folder() / "Motorcycle/calib.txt");
  EXPECT_FALSE(opencv::rectification_for(ideal, {741, 500}).left_map);
  const Rectification third = opencv::rectification_for(ideal, {741, 500}, {.size = {{247, 166}}});
  EXPECT_NEAR(third.rig.doffs, 31.086 / 3, 1e-9);
  EXPECT_NEAR(third.right_map.at<float>(10, 0, 0), 1, 1e-3);
  EXPECT_THAT(error_from([] {
                opencv::rectification_for({crooked_rig(Lens::pinhole)}, {1280, 800});
              }),
              AllOf(HasSubstr("640x400"), HasSubstr("1280x800")));
}

TEST_F(Rectifying, StopsWhereTheLensModelTurnsBack) {
  RawRig raw = crooked_rig(Lens::pinhole);
  raw.left.distortion = {-0.37, 0.2, 0, 0, -0.07};
  const Array map = opencv::rectification_for({raw}, {640, 400}, {.zoom = 0.4}).left_map;
  int seen = 0;
  for (int x = 1; x < 640; ++x) {
    if (std::isnan(map.at<float>(200, x, 0))) continue;
    EXPECT_FALSE(map.at<float>(200, x, 0) < map.at<float>(200, x - 1, 0) - 0.1) << x;
    ++seen;
  }
  EXPECT_NEAR(seen, 390, 30);
}

std::vector<cv::Point2f> corners_in(const ConstView& image) {
  const cv::Mat mat = opencv::to_mat(image);
  std::vector<cv::Point2f> corners;
  if (!cv::findChessboardCorners(mat, {9, 6}, corners)) return {};
  cv::cornerSubPix(mat, corners, {5, 5}, {-1, -1}, {cv::TermCriteria::COUNT, 30, 0});
  return corners;
}

TEST_F(Rectifying, PutsARealChessboardsCornersOnOneRow) {
  const char* const photos = std::getenv("COSTVOL_CHESSBOARDS");
  if (photos == nullptr) GTEST_SKIP() << "COSTVOL_CHESSBOARDS does not name OpenCV's sample data";
  std::vector<Pair> pairs;
  std::vector<std::vector<cv::Point2f>> corners[2];
  for (const char* number :
       {"01", "02", "03", "04", "05", "06", "07", "08", "09", "11", "12", "13", "14"}) {
    const auto load = [&](const char* side) {
      return read_image(fs::path(photos) / concat(side, number, ".jpg"));
    };
    pairs.push_back({load("left"), load("right")});
    corners[0].push_back(corners_in(pairs.back().left));
    corners[1].push_back(corners_in(pairs.back().right));
  }
  std::vector<cv::Point3f> board(54);
  for (int i = 0; i < 54; ++i) board[i] = cv::Point3i(i % 9, i / 9, 0);
  std::map<std::string, cv::Mat> parts;
  cv::stereoCalibrate(std::vector(pairs.size(), board), corners[0], corners[1], parts["M1"],
                      parts["D1"], parts["M2"], parts["D2"], {640, 480}, parts["R"], parts["T"],
                      parts["E"], parts["F"], /*flags=*/0);
  cv::FileStorage file((folder / "rig.yml").string(), cv::FileStorage::WRITE);
  for (const auto& [key, matrix] : parts) file << key << matrix;
  file.release();

  const Rectification maps = opencv::rectification_for(read_rig(folder / "rig.yml"), {640, 480});
  const Rectifier rectifier(Context::cpu(), maps);
  double row_gap = 0;
  double square = 0;
  int boards = 0;
  for (const Pair& pair : pairs) {
    const Pair rectified{Array(DType::uint8, {480, 640, 1}), Array(DType::uint8, {480, 640, 1})};
    rectifier.rectify(pair.left, pair.right, rectified.left, rectified.right);
    const auto left = corners_in(rectified.left);
    const auto right = corners_in(rectified.right);
    if (left.empty() || right.empty()) continue;  // Undoing the barrel pushed it out of the frame.
    ++boards;
    const auto point = [&](int i) {
      const Eigen::Vector3d ray(left[i].x - maps.rig.cx, left[i].y - maps.rig.cy, maps.rig.fx);
      return Eigen::Vector3d(ray * maps.rig.baseline / (left[i].x - right[i].x));
    };
    for (int i = 0; i < 54; ++i) row_gap += std::abs(left[i].y - right[i].y) / 54.0;
    square += (point(26) - point(18)).norm() / 8;
  }
  ASSERT_GE(boards, 10);
  RecordProperty("boards", boards);
  RecordProperty("row_gap", concat(row_gap / boards));
  EXPECT_LT(row_gap / boards, 0.5);
  EXPECT_NEAR(square / boards, 1, 0.01);
}

}  // namespace
}  // namespace costvol::test
