// One frame's results of `disparity`, and how each is saved.
#pragma once

#include "costvol/depth.h"
#include "frames/run.h"

namespace costvol::cli {

/// Those that were not asked for are absent.
struct DisparityMaps {
  Array depth;
  Array cloud;
  Array disparity;
  Array confidence;
  Array right_disparity;
  Array left;
  Array right;
  Array voxels;
  Array ground;
  Array height;
  Array scan;

  DepthOutputs outputs(StereoHealth* health) const;
  void move_to_host(const Context& context);

  /// By the name of their option.
  std::map<std::string, FrameResult::Saver> savers(DisparityRange picture_range,
                                                   const ScanLayout& layout) const;
};

}  // namespace costvol::cli
