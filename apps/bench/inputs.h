// The images that are timed and scored.
#pragma once

#include <string>
#include <vector>

#include "eval/disparity_score.h"
#include "eval/stereo_datasets.h"

namespace costvol::bench {

struct Dataset {
  std::string name;
  std::vector<eval::StereoSampleFiles> samples;
  eval::OutlierRule rule;
};

/// Those under COSTVOL_DATA, and last the repository's own sample.
std::vector<Dataset> find_datasets();

/// The first pair of the first dataset. Timing needs a real one, as some stages follow the data.
const eval::StereoSample& timing_sample();

/// Crops or repeats an 8-bit image to a size, which keeps its texture and disparities as they are.
Array tiled(const ConstView& image, int width, int height);

/// For features of `shape`: the pixel grid, plus a real flow field scaled to that size, plus up to
/// 2 px of noise. The field is Sintel's market_5 if COSTVOL_DATA has it, else a disparity map.
Array lookup_coords(const Dims& shape);

}  // namespace costvol::bench
