// The folders of KITTI, Middlebury, Sintel and ETH3D: pairs, ground truth and submission layouts.
#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "costvol/array.h"

#pragma GCC visibility push(default)
namespace costvol {

enum class Task { stereo, flow };
constexpr auto names_of(Task /*any*/) { return std::array{"stereo", "flow"}; }
enum class Benchmark { kitti2015, kitti2012, middlebury, sintel, eth3d };
constexpr auto names_of(Benchmark /*any*/) {
  return std::array{"kitti2015", "kitti2012", "middlebury", "sintel", "eth3d"};
}

std::string to_string(Task task);
/// "KITTI 2015", and so on.
std::string to_string(Benchmark benchmark);

/// A file that the download lacks has an empty path, except for the images.
struct DatasetPair {
  std::string name;  ///< "000002_10", "Teddy" or "clean/alley_1/frame_0002".
  std::filesystem::path first;
  std::filesystem::path second;
  std::filesystem::path truth = {};          ///< For all pixels.
  std::filesystem::path visible_truth = {};  ///< KITTI's `noc`.
  std::filesystem::path occlusions = {};     ///< The other benchmarks' mask.
  std::filesystem::path invalid = {};        ///< Sintel's mask.
  std::filesystem::path objects = {};        ///< KITTI's `obj_map`.
  std::filesystem::path calibration = {};    ///< Middlebury's and ETH3D's `calib.txt`.

  bool has_truth() const { return !truth.empty() || !visible_truth.empty(); }
};

/// Each is empty if the download lacks it. Fields have NaN where the truth is unknown.
struct GroundTruth {
  Array all;
  Array visible;     ///< Without the pixels that are occluded in the second image.
  Array foreground;  ///< Uint8 (height, width), and not 0 on moving objects.
  /// Middlebury's `ndisp`: the range is from 0 to one below it.
  std::optional<int> disparity_count;
  bool is_integer = false;  ///< Middlebury's `isint`: estimates are rounded before they are scored.

  /// `all`, or else `visible`.
  const Array& widest() const { return all ? all : visible; }
};

struct Submitted {
  Array field;
  std::int64_t misfits = 0;  ///< Values that were out of range, and are now holes.
};

/// A text file of a submission.
struct TimingFile {
  std::filesystem::path path;
  std::string text;
};

/// A whole or partial download of one benchmark. Failures throw FileError.
class Dataset {
 public:
  /// Recognises the benchmark by its layout. `folder` is the download's root, which stands for its
  /// training set, or one set's own folder.
  Dataset(const std::filesystem::path& folder, Task task);

  Task task() const { return task_; }
  Benchmark benchmark() const { return benchmark_; }
  /// The set's own folder.
  const std::filesystem::path& folder() const { return folder_; }
  /// Sorted by name. Each has images or ground truth.
  const std::vector<DatasetPair>& pairs() const { return pairs_; }
  /// 4 or 2 for Middlebury's quarter and half sizes, and else 1.
  int downscale() const;

  /// A line for each kind of file that some pairs lack, and for a size that is not known.
  std::vector<std::string> absences() const;

  GroundTruth load_truth(const DatasetPair& pair) const;

  /// Where a submission has the pair's result. Only Middlebury's stereo names show the `method`.
  std::filesystem::path result_path(const DatasetPair& pair, const std::string& method) const;
  /// How a submission states the time that the pair took, if the benchmark asks for it.
  std::optional<TimingFile> timing_file(const DatasetPair& pair, const std::string& method,
                                        double seconds) const;
  /// The one method whose results the folder has, or nothing where names show none.
  std::string find_method(const std::filesystem::path& results) const;
  /// Looks for the pair's result there, in any format, and also without the path's first folder.
  /// For Middlebury's stereo, a smaller size's folder serves if the set's own has no results.
  std::filesystem::path find_result(const std::filesystem::path& results, const DatasetPair& pair,
                                    const std::string& method = {}) const;
  /// What is left of a field in a submission's format. KITTI's rounds it and limits its range.
  Submitted as_submitted(const ConstView& field) const;
  /// A result as it is compared with the truth. Middlebury's stereo enlarges one of a half or a
  /// quarter of the size; any other stays as it is. `Scoreboard::add` does this by itself.
  Array at_size_of(const GroundTruth& truth, const Array& result) const;

 private:
  Task task_;
  Benchmark benchmark_;
  std::filesystem::path folder_;
  std::vector<DatasetPair> pairs_;
};

}  // namespace costvol
#pragma GCC visibility pop
