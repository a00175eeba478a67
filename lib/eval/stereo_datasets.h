// Finds and loads the stereo pairs of a benchmark that have ground truth.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "costvol/array.h"
#include "costvol/stereo.h"

namespace costvol::eval {

struct StereoSample {
  std::string name;
  Array left;
  Array right;
  Array truth;  ///< NaN where it is unknown or occluded.
  DisparityRange range;
};

struct StereoSampleFiles {
  std::string name;
  std::filesystem::path left;
  std::filesystem::path right;
  std::filesystem::path truth;
  std::filesystem::path visibility;  ///< Empty if `truth` covers only visible pixels.
  DisparityRange range;

  StereoSample load() const;
};

/// The pairs of a KITTI 2015 or 2012 `training` folder, by name, with 128 disparities.
std::vector<StereoSampleFiles> kitti_samples(const std::filesystem::path& training);

/// The scenes in a Middlebury folder such as `trainingQ`, by name, each with its own `ndisp`.
std::vector<StereoSampleFiles> middlebury_samples(const std::filesystem::path& training);

}  // namespace costvol::eval
