// Rectification beside OpenCV's own, and with what OpenCV calibrates and writes.
#include <Eigen/Core>
#include <cstdlib>
#include <map>
#include <opencv2/calib3d.hpp>
#include <opencv2/core/eigen.hpp>
#include <opencv2/imgproc.hpp>
#if CV_VERSION_MAJOR >= 5
#include <opencv2/objdetect.hpp>
#endif

#include "costvol/field.h"
#include "costvol/io.h"
#include "costvol/opencv_rectification.h"
#include "opencv/mat.h"
#include "tests/geometry/rigs.h"
#include "tests/support/files.h"

namespace costvol::test {
namespace {

namespace fs = std::filesystem;

using OpenCvRigs = FolderTest;

template <class Matrix>
cv::Mat as_mat(const Matrix& matrix) {
  cv::Mat mat;
  cv::eigen2cv(matrix, mat);
  return mat;
}

TEST_F(OpenCvRigs, HaveOpenCvsRotationsAndMaps) {
  for (const Lens lens : {Lens::pinhole, Lens::fisheye}) {
    RawRig raw = crooked_rig(lens);
    if (lens == Lens::pinhole) {
      raw.left.distortion = {-0.2,  0.06,  0.002,  -0.001, 0.005,  0.1,  0.01,
                             0.002, 0.003, -0.001, 0.002,  0.0005, 0.02, -0.03};
    }
    const Rectification maps = opencv::rectification_for({raw}, {640, 400});
    const cv::Mat ideal = cv::Mat::eye(3, 3, CV_64F);
    cv::Mat turns[2];
    cv::Mat unused[3];
    cv::stereoRectify(ideal, cv::noArray(), ideal, cv::noArray(), {2, 2}, as_mat(raw.rotation),
                      as_mat(raw.translation), turns[0], turns[1], unused[0], unused[1], unused[2]);
    EXPECT_LT(cv::norm(turns[0], as_mat(maps.rig.left_rotation)), 1e-12);
    EXPECT_LT(cv::norm(turns[1], as_mat(maps.rig.right_rotation)), 1e-12);

    const cv::Matx33d rectified(maps.rig.fx, 0, maps.rig.cx, 0, maps.rig.fy, maps.rig.cy, 0, 0, 1);
    const auto make_map = [&](auto&&... arguments) {
      lens == Lens::fisheye ? cv::fisheye::initUndistortRectifyMap(arguments...)
                            : cv::initUndistortRectifyMap(arguments...);
    };
    cv::Mat_<float> across;
    cv::Mat_<float> down;
    make_map(as_mat(raw.left.matrix), raw.left.distortion, turns[0], rectified, cv::Size(640, 400),
             CV_32FC1, across, down);
    int misplaced = 0;
    for_pixels(maps.left_map, [&](std::int64_t x, std::int64_t y) {
      const cv::Point at(static_cast<int>(x), static_cast<int>(y));
      misplaced +=
          (value_at(maps.left_map, x, y) - FieldValue{across(at), down(at)}).length() < 1e-4 ? 0
                                                                                             : 1;
    });
    EXPECT_EQ(misplaced, 0);
  }
}

TEST_F(OpenCvRigs, KeepTheRectificationThatOpenCvWrote) {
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

std::vector<cv::Point2f> corners_in(const ConstView& image) {
  const cv::Mat mat = opencv::to_mat(image);
  std::vector<cv::Point2f> corners;
  if (!cv::findChessboardCorners(mat, {9, 6}, corners)) return {};
  cv::cornerSubPix(mat, corners, {5, 5}, {-1, -1}, {cv::TermCriteria::COUNT, 30, 0});
  return corners;
}

TEST_F(OpenCvRigs, PutARealChessboardsCornersOnOneRow) {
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

  const Rectification maps =
      opencv::rectification_for(read_rig(folder / "rig.yml", {.metres_per_unit = 1}), {640, 480});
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
