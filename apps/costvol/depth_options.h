// The options of `disparity` that lead to depth: the calibration, and the limits.
#pragma once

#include "costvol/depth.h"
#include "options.h"

namespace costvol::cli {

struct DepthArguments {
  std::vector<std::string> calibration;
  RigOptions rig;
  bool is_rectified = false;
  double zoom = 1;
  std::optional<float> min_depth;
  std::optional<float> max_depth;
  double min_confidence = 0;

  void add_to(CLI::App& command);

  /// Nothing without a calibration, which is a usage error if `is_needed` or any option here is
  /// given.
  std::optional<StereoRig> read(bool is_needed) const;
  /// It may add a warning.
  Rectification rectification(const StereoRig& stereo_rig, ImageSize images,
                              std::vector<std::string>& warnings) const;
  DepthOptions options() const;
};

}  // namespace costvol::cli
