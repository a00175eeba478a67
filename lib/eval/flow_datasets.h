// Finds and loads the frame pairs of a benchmark that have ground-truth flow.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "eval/stereo_datasets.h"

namespace costvol::eval {

struct FlowSample {
  std::string name;
  Array first;
  Array second;
  Array truth;  ///< NaN where it is unknown. Occluded pixels count.
};

struct FlowSampleFiles {
  std::string name;
  std::filesystem::path first;
  std::filesystem::path second;
  std::filesystem::path truth;

  FlowSample load() const;
};

/// Each lists by name. `training` is the folder of KITTI 2015 or 2012, or of Sintel.
std::vector<FlowSampleFiles> kitti_flow_samples(const std::filesystem::path& training);
std::vector<FlowSampleFiles> sintel_samples(const std::filesystem::path& training);
/// `root` has the folders `other-data` and `other-gt-flow`.
std::vector<FlowSampleFiles> middlebury_flow_samples(const std::filesystem::path& root);

/// A disparity d is the flow (-d, 0).
FlowSample as_flow(const StereoSample& sample);

}  // namespace costvol::eval
