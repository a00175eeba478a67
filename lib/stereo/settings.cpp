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
  const bool is_accurate = options.preset == Preset::accurate;
  const int row_step = is_accurate ? 1 : 2;
  // Floors, roads and tables change disparity from row to row, and get nearer downward. So steps
  // along a column are cheap, that step is cheapest, and all the more so if rows are skipped.
  const kernels::Penalties every_row{step / 7, step * 2 / 7, jump * 11 / 19};
  const kernels::Penalties even_rows{step / 14, step * 5 / 28, jump * 7 / 19};
  const auto speckle_size = std::min<std::int64_t>(options.speckle_size, frame.area() / 16);
  return {.is_accurate = is_accurate,
          .row_step = row_step,
          .candidates = possible_candidates(options.range, frame.width),
          .column_penalties = is_accurate ? every_row : even_rows,
          .row_penalties = {step, step, jump},
          .uniqueness_percent = options.uniqueness_percent,
          .left_right_tolerance = options.left_right_tolerance,
          .speckle_size = static_cast<int>(speckle_size / row_step),
          .speckle_step = (1 + row_step) * kernels::kOnePixel / 2};
}

}  // namespace costvol::stereo
