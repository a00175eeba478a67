// The options of `disparity` that lead to depth: the calibration, and the limits.
#pragma once

#include "costvol/depth.h"
#include "options.h"

namespace costvol::cli {

struct FittedCameras {
  RigFit fit;
  bool is_in_metres;  ///< Disparity alone needs no unit.
};

struct DepthArguments {
  std::vector<std::string> calibration;
  RigOptions rig;
  FitOptions fit;
  bool scales = false;
  std::optional<float> min_depth;
  std::optional<float> max_depth;
  double min_confidence = 0;

  void add_to(CLI::App& command);
  /// Without the limits.
  void add_calibration_to(CLI::App& command);

  /// Throws UsageError for options that would have no effect. `gives_depth` is true of a cloud too.
  void check(bool gives_depth) const;
  /// Reads the calibration, and fits it to the first pair.
  FittedCameras fit_to(const Context& context, const ConstView& left, const ConstView& right,
                       bool gives_depth) const;
  DepthOptions options() const;
};

}  // namespace costvol::cli
