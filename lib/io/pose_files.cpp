#include "io/pose_files.h"

#include <iomanip>

#include "io/calibration/text.h"
#include "io/source.h"

namespace costvol {
namespace io {
namespace {

constexpr std::size_t kKittiNumbers = 12;
constexpr std::size_t kTumNumbers = 8;
// Files round their numbers, some to few digits.
constexpr double kRotationTolerance = 0.01;

std::optional<CameraMotion::Transform> pose_from(const std::vector<double>& row) {
  CameraMotion::Transform pose = CameraMotion::Transform::Identity();
  if (row.size() == kKittiNumbers) {
    pose.affine() = Eigen::Matrix<double, 3, 4, Eigen::RowMajor>::Map(row.data());
    const Eigen::Matrix3d turn = pose.linear();
    if (!(turn.determinant() > 0) || !turn.isUnitary(kRotationTolerance)) return std::nullopt;
    return pose;
  }
  const Eigen::Quaterniond turn(row[7], row[4], row[5], row[6]);
  if (!(std::abs(turn.norm() - 1) < kRotationTolerance)) return std::nullopt;
  pose.linear() = turn.normalized().toRotationMatrix();
  pose.translation() << row[1], row[2], row[3];
  return pose;
}

}  // namespace

Poses parse_poses(std::string_view text) {
  if (text.find('\0') != std::string_view::npos) fail<FileError>("it is not text in UTF-8");
  if (constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF"; text.starts_with(kByteOrderMark))
    text.remove_prefix(kByteOrderMark.size());
  Poses poses;
  std::size_t columns = 0;
  bool has_title = false;
  for (const std::string_view line : calibration::split(text, "\r\n")) {
    const auto words = calibration::split(line.substr(0, line.find('#')), " \t,;\"");
    if (words.empty()) continue;
    std::vector<double> row;
    for (const std::string_view word : words) {
      if (const auto number = calibration::to_number(word)) row.push_back(*number);
    }
    const bool is_title = poses.empty() && !has_title && !calibration::to_number(words[0]) &&
                          2 * row.size() <= words.size();
    has_title = has_title || is_title;
    if (is_title) continue;
    const auto refuse = [&](const auto&... cause) {
      fail<FileError>("pose ", poses.size() + 1, " has ", cause...);
    };
    if (row.size() != words.size()) refuse("something that is not a finite number");
    if (poses.empty()) columns = row.size();
    if (row.size() != columns || (columns != kKittiNumbers && columns != kTumNumbers))
      refuse(row.size(),
             " numbers; all must have KITTI's 12 or TUM's 8, with a point for decimals");
    const auto pose = pose_from(row);
    pose ? poses.push_back(*pose) : refuse("no valid rotation");
  }
  if (poses.empty()) fail<FileError>("it has no poses");
  return poses;
}

}  // namespace io

Poses read_poses(const std::filesystem::path& path) {
  constexpr std::int64_t kMostPoseBytes = 1 << 30;
  return io::decode_file(
      path, [](io::Source& source) { return io::parse_poses(source.read_rest()); }, kMostPoseBytes);
}

std::string kitti_row(const CameraMotion::Transform& pose) {
  std::string row;
  for (int i = 0; i < 12; ++i)
    row += concat(std::setprecision(12), pose.matrix()(i / 4, i % 4), i < 11 ? ' ' : '\n');
  return row;
}

std::string tum_row(std::string_view time, const CameraMotion::Transform& pose) {
  const Eigen::Quaterniond turn(pose.linear());
  std::string row(time);
  for (int i = 0; i < 7; ++i)
    row += concat(std::setprecision(12), ' ', i < 3 ? pose.translation()[i] : turn.coeffs()[i - 3]);
  return row + '\n';
}

}  // namespace costvol
