// The images that are timed and scored.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "costvol/dataset.h"
#include "costvol/stereo.h"

namespace costvol::bench {

struct Sample {
  std::string name;
  Array first;
  Array second;
  Array truth;  ///< For stereo without the occluded pixels, where those are known.
  DisparityRange range;
};

/// Pairs that are scored together.
struct Suite {
  std::string name;
  std::vector<Dataset> datasets;

  /// Calls `visit` for each pair that has ground truth, until it gives false.
  void for_samples(const std::function<bool(const Sample&)>& visit) const;
};

/// Those under COSTVOL_DATA. For stereo, the repository's own sample comes last.
std::vector<Suite> find_suites(Task task);

/// The first pair of the first suite, or else a stereo pair. Timing needs a real one, as some
/// stages follow the data.
const Sample& timing_sample(Task task);

/// A disparity d is the flow (-d, 0).
Array as_flow(const ConstView& disparity);

/// Crops or repeats an 8-bit image to a size, which keeps its texture and disparities as they are.
Array tiled(const ConstView& image, int width, int height);

/// For features of `shape`: the pixel grid, plus a real flow field scaled to that size, plus up to
/// 2 px of noise. The field is Sintel's market_5 if COSTVOL_DATA has it, else a disparity map.
Array lookup_coords(const Dims& shape);

}  // namespace costvol::bench
