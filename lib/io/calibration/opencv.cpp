// The results of OpenCV's stereoCalibrate and stereoRectify, under the names that people give them.
#include <algorithm>

#include "core/message.h"
#include "geometry/rig_checks.h"
#include "io/calibration/formats.h"
#include "io/calibration/parts.h"

namespace costvol::calibration {
namespace {

using Spellings = std::vector<std::string>;

// A camera's matrices have one of these names, with a mark for the camera before or after it.
const Spellings kMatrixNames = {"M",
                                "K",
                                "CM",
                                "mtx",
                                "cameraMatrix",
                                "camMat",
                                "intrinsic",
                                "intrinsics",
                                "intrinsicMatrix",
                                "intrinsicMtx"};
const Spellings kDistortionNames = {"D",
                                    "dist",
                                    "distCoeffs",
                                    "distCoeff",
                                    "distCoef",
                                    "distortion",
                                    "distortionCoefficients",
                                    "distortionCoeffs"};
const Spellings kTurnNames = {"R", "rect", "rectification", "rectificationMatrix"};
const Spellings kProjectionNames = {"P", "proj", "projMatrix", "projection", "projectionMatrix"};
const Spellings kRotationKeys = {"R", "rot", "rotation", "rotationMatrix", "Rmat", "stereoR"};
const Spellings kTranslationKeys = {
    "T", "trans", "translation", "translationVector", "translationMatrix", "stereoT"};
const Spellings kWidthKeys = {"image_width", "width", "img_width", "imageSize_width"};
const Spellings kHeightKeys = {"image_height", "height", "img_height", "imageSize_height"};
const Spellings kSizeKeys = {"image_size", "size", "img_size", "frame_size", "resolution"};

Spellings marked(const Spellings& names, int number, bool is_right) {
  const Spellings marks = {std::to_string(number), is_right ? "R" : "L",
                           is_right ? "right" : "left", concat("cam", number),
                           concat("camera", number)};
  Spellings keys;
  for (const std::string& mark : marks) {
    for (const std::string& name : names)
      keys.insert(keys.end(), {name + mark, concat(mark, "_", name), concat(mark, ".", name)});
  }
  return keys;
}

// The keys of both cameras. Some programs count from 0.
std::array<std::string, 2> keys_for(const Entries& entries, const Spellings& names) {
  const auto has_number = [&](int number) {
    return std::ranges::any_of(marked(names, number, false), [&](const std::string& key) {
      return key.find(std::to_string(number)) != std::string::npos && entries.has(key);
    });
  };
  const int first = has_number(0) ? 0 : 1;
  return {entries.spelling(marked(names, first, false)),
          entries.spelling(marked(names, first + 1, true))};
}

bool has_either(const Entries& entries, const std::array<std::string, 2>& keys) {
  return entries.has(keys[0]) || entries.has(keys[1]);
}

// Q takes (x, y, d, 1) to a point, at any scale.
RectifiedRig read_reprojection(const Entries& entries) {
  const Eigen::Matrix4d q = read_matrix<4, 4>(entries, "Q");
  if (!(q(2, 3) / q(0, 0) > 0 && q(2, 3) / q(1, 1) > 0)) {
    fail(
        "Q is no reprojection matrix; its diagonal's first two and its focal length must have one "
        "sign");
  }
  const double baseline = q(0, 0) / q(3, 2);
  geometry::check_baseline("Q", {baseline, 0, 0});
  return {q(2, 3) / q(0, 0),  q(2, 3) / q(1, 1), -q(0, 3) / q(0, 0),
          -q(1, 3) / q(1, 1), baseline,          q(3, 3) / q(3, 2)};
}

// Whether a rotation, or a camera matrix under any name, shows that there are raw images.
bool shows_raw_cameras(const Entries& entries, const RectifiedRig& rig) {
  return std::ranges::any_of(entries.keys(), [&](const std::string& key) {
    if (!entries.has_numbers(key, 9)) return false;
    const Matrix3d matrix = read_matrix<3, 3>(entries, key);
    if ((matrix * matrix.transpose()).isIdentity(2e-3)) return !matrix.isIdentity(1e-6);
    const auto [left, right] = geometry::ideal_cameras(rig);
    return matrix.row(2).isApprox(Eigen::RowVector3d::UnitZ()) && matrix(1, 0) == 0 &&
           !matrix.isApprox(left.matrix, 1e-6) && !matrix.isApprox(right.matrix, 1e-6);
  });
}

// NumPy users store an image's shape, whose height comes first.
std::optional<ImageSize> read_opencv_size(const Entries& entries, const Eigen::Vector2d& centre) {
  if (auto size = read_size(entries, entries.spelling(kWidthKeys), entries.spelling(kHeightKeys)))
    return size;
  std::optional<ImageSize> size = read_size(entries, entries.spelling(kSizeKeys));
  const auto misfit = [&](int width, int height) {
    return (centre - Eigen::Vector2d(width, height) / 2).norm();
  };
  if (size && 4 * misfit(size->height, size->width) < misfit(size->width, size->height))
    std::swap(size->width, size->height);
  return size;
}

StereoRig read_without_intrinsics(const Entries& entries) {
  const auto projections = keys_for(entries, kProjectionNames);
  if (!has_either(entries, projections) && !entries.has("Q"))
    fail("M1 is missing; give the file with the intrinsics too");
  RectifiedRig rig = has_either(entries, projections)
                         ? read_projections(entries, projections[0], projections[1])
                         : read_reprojection(entries);
  rig.size = read_opencv_size(entries, {rig.cx, rig.cy});
  if (const auto turns = keys_for(entries, kTurnNames); has_either(entries, turns)) {
    rig.left_rotation = read_rotation(entries, turns[0]);
    rig.right_rotation = read_rotation(entries, turns[1]);
  }
  return {.rectified = rig, .lacks_raw_cameras = shows_raw_cameras(entries, rig)};
}

}  // namespace

bool has_opencv_keys(const Entries& entries) {
  for (const Spellings* names : {&kMatrixNames, &kProjectionNames}) {
    if (entries.has_any(marked(*names, 1, false)) || entries.has_any(marked(*names, 2, true)))
      return true;
  }
  return entries.has("Q") || entries.has_any(kTranslationKeys);
}

StereoRig read_opencv(const Input& input) {
  Entries entries = input.entries;
  if (input.other) entries.merge(*input.other);
  const auto matrices = keys_for(entries, kMatrixNames);
  const auto distortions = keys_for(entries, kDistortionNames);
  if (!has_either(entries, matrices) && !has_either(entries, distortions))
    return read_without_intrinsics(entries);

  const Lens lens = input.options.lens.value_or(Lens::pinhole);
  Camera left = read_camera(entries, matrices[0], distortions[0], lens);
  Camera right = read_camera(entries, matrices[1], distortions[1], lens);
  left.size = right.size = read_opencv_size(entries, left.matrix.col(2).head<2>());
  StereoRig rig;
  const auto turns = keys_for(entries, kTurnNames);
  const auto projections = keys_for(entries, kProjectionNames);
  if (has_either(entries, turns) && has_either(entries, projections)) {
    rig.rectified = read_projections(entries, projections[0], projections[1]);
    rig.rectified->size = left.size;
    rig.rectified->left_rotation = read_rotation(entries, turns[0]);
    rig.rectified->right_rotation = read_rotation(entries, turns[1]);
  }
  if (entries.has_any(kRotationKeys) || entries.has_any(kTranslationKeys)) {
    const Matrix3d rotation = read_rotation(entries, entries.spelling(kRotationKeys));
    const std::string key = entries.spelling(kTranslationKeys);
    rig.raw = posed(key, left, right, rotation, read_matrix<3, 1>(entries, key));
  } else if (rig.rectified) {
    rig.raw = posed_by(*rig.rectified, left, right);
  } else {
    fail("R and T are missing; give the file with the extrinsics too");
  }
  rig.lens_is_a_guess = !input.options.lens && may_be_fisheye(*rig.raw);
  return rig;
}

}  // namespace costvol::calibration
