#include "stereo/tiling.h"

#include <algorithm>
#include <cstdlib>
#include <optional>

#include "core/message.h"
#include "kernels/stereo/plane_fit.h"
#include "stereo/workspace.h"

namespace costvol::stereo {
namespace {

// Paths have all but forgotten where they started after this many pixels.
constexpr int kPathMargin = 32;
// Tiles start on multiples of this, so they match the same rows and fit the same planes as the
// whole.
constexpr int kGrain = kPlaneTile;
// The speckle filter numbers a tile's pixels with 31 bits.
constexpr std::int64_t kMaxTilePixels = std::int64_t{1} << 30;

// A pixel must see all its candidates, and they must see theirs for the left-right check.
int column_margin(Candidates candidates) {
  const int reach =
      std::max({std::abs(candidates.first), std::abs(candidates.last()), candidates.count});
  return kPathMargin + round_up(reach, kGrain);
}

int most_parts(int length) { return divide_up(length, kGrain); }

std::int64_t tiling_bytes(const Tiling& tiling, const Settings& settings) {
  return tile_bytes(largest_tile_shape(tiling.largest_tile(), settings));
}

std::int64_t pixels_matched(const Tiling& tiling) {
  return tiling.largest_tile().area() * tiling.rows.count * tiling.columns.count;
}

// With the columns split as given, the fewest bands that fit.
std::optional<Tiling> with_fewest_bands(Tiling tiling, const Settings& settings,
                                        std::int64_t memory_limit) {
  const auto fits_with = [&](int bands) {
    tiling.rows.count = bands;
    return tiling.largest_tile().area() <= kMaxTilePixels &&
           tiling_bytes(tiling, settings) <= memory_limit;
  };
  if (fits_with(1)) return tiling;
  int too_few = 1;
  int enough = most_parts(tiling.rows.length);
  if (!fits_with(enough)) return std::nullopt;
  while (enough - too_few > 1) {
    const int bands = (too_few + enough) / 2;
    (fits_with(bands) ? enough : too_few) = bands;
  }
  tiling.rows.count = enough;
  return tiling;
}

}  // namespace

Interval Split::core(int part) const {
  const auto boundary = [&](std::int64_t index) {
    return std::min(static_cast<int>(index * most_parts(length) / count) * kGrain, length);
  };
  return {boundary(part), boundary(part + 1)};
}

Interval Split::extent(int part) const {
  return {std::max(core(part).begin - margin, 0), std::min(core(part).end + margin, length)};
}

int Split::longest_extent() const {
  return std::min(length,
                  divide_up(most_parts(length), count) * kGrain + std::min(count - 1, 2) * margin);
}

Tiling plan_tiles(Size frame, const Settings& settings, std::int64_t memory_limit) {
  Tiling trial{{frame.height, 1, kPathMargin},
               {frame.width, 1, column_margin(settings.candidates)}};
  std::optional<Tiling> best;
  for (; trial.columns.count <= most_parts(frame.width); ++trial.columns.count) {
    const std::optional<Tiling> tiling = with_fewest_bands(trial, settings, memory_limit);
    if (!tiling) continue;
    if (!best || pixels_matched(*tiling) < pixels_matched(*best)) best = tiling;
    // More columns would only add margins, or hide a near thing's match from the near search.
    if (tiling->rows.count == 1 || near_search_settings(settings, frame).candidates.count > 0)
      break;
  }
  if (best) return *best;

  trial.rows.count = most_parts(frame.height);
  trial.columns.count = most_parts(frame.width);
  const std::int64_t least_bytes = tiling_bytes(trial, settings);
  fail_naming("memory_limit", "stereo: the limit is ", memory_limit, " bytes, and ", frame.width,
              "x", frame.height, " with ", settings.candidates.count,
              " disparities needs at least ", least_bytes, " (", mebibytes(least_bytes), ")");
}

}  // namespace costvol::stereo
