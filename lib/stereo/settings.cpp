#include "stereo/settings.h"

#include <algorithm>

namespace costvol::stereo {
namespace {

constexpr int kCensusStepPenalty = 28;
constexpr int kCensusJumpPenalty = 190;

// A disparity as large as the width matches nothing, so it need not be tried. If the whole range is
// that far out, one such candidate remains, and every pixel ends without a value.
kernels::Candidates possible_candidates(DisparityRange range, int width) {
  const int first = std::max(range.min, std::min(1 - width, range.max));
  const int last = std::max(first, std::min(range.max, width - 1));
  return {first, last - first + 1};
}

}  // namespace

Settings resolve_settings(const StereoOptions& options, kernels::Size frame) {
  const int step = options.step_penalty.value_or(kCensusStepPenalty);
  const int jump = options.jump_penalty.value_or(kCensusJumpPenalty);
  // Floors, roads and tables change disparity from row to row, and get nearer downward. So steps
  // along a column are cheap, and that step is cheapest.
  const kernels::Penalties columns{step / 7, step * 2 / 7, jump * 11 / 19};
  return {options.preset == Preset::accurate,
          possible_candidates(options.range, frame.width),
          columns,
          {step, step, jump},
          options.uniqueness_percent,
          options.left_right_tolerance,
          static_cast<int>(std::min<std::int64_t>(options.speckle_size, frame.area() / 16))};
}

}  // namespace costvol::stereo
