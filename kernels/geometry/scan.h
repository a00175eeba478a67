// A planar scan. Each pixel of the even rows adds to one tally of its bearing, and each bearing
// then reads its own. Tallies are whole numbers, so the order of adding has no effect.
#pragma once

#include "kernels/geometry/ground.h"

namespace costvol::geometry {

/// The count in the upper half, and the sum of places within a bin in the lower.
using Tally = unsigned long long;

/// Bins are even in the range's square root, as errors grow with range.
inline constexpr int kRangeBins = 96;
inline constexpr int kPlacesInBin = 64;

/// A bearing's other tallies, after its bins. At `max_range`, a low ray is below the obstacles'
/// heights, and a level ray among them.
enum ScanTally : int {
  kTooNear = kRangeBins,
  kLowBlocked,
  kLowClear,
  kLevelBlocked,
  kLevelClear,
  kIgnored,
  kTalliesOfBearing,
};

/// To 2e-5, from operations that every device rounds alike. `run` is the length of (forward, left).
COSTVOL_HOST_DEVICE inline float bearing_of(float forward, float left, float run) {
  const float t = left / (run + forward);  // The tangent of half of it.
  const float s = t * t;
  return t * (1.999732F + s * (-0.660599F + s * (0.360282F + s * (-0.170266F + s * 0.0416702F))));
}

struct ScanArgs {
  MeasuredMap map;
  const Level* level;
  int bearings;
  float first_bearing;
  float per_bearing_step;
  float max_range;
  float min_height;
  float max_height;
  float nearest_depth;  ///< What is too near for any disparity is taken to be here.
  int min_points;

  Tally* tallies;
  int tables;  ///< Threads may fill one each, of `bearings` by `kTalliesOfBearing`.
  float* ranges;
  std::int64_t range_stride;

  COSTVOL_HOST_DEVICE std::int64_t table_size() const {
    return std::int64_t{bearings} * kTalliesOfBearing;
  }

  /// The index of the pixel's tally times `kPlacesInBin`, plus its place in a bin.
  COSTVOL_HOST_DEVICE int classify(const Level& frame, Point ray, float disparity) const {
    const float forward = dot(frame.forward, ray);
    const float left = dot(frame.left, ray);
    const float rise = dot(frame.up, ray);
    const float run = sqrtf(forward * forward + left * left);
    const float bearing =
        (bearing_of(forward, left, run) - first_bearing) * per_bearing_step + 0.5F;

    // Without a ground, only what is level with the camera is known to be in the way.
    const float lowest = frame.has_ground() ? min_height - frame.camera_height : -0.1F;
    const float highest = frame.has_ground() ? max_height - frame.camera_height : 0.1F;
    const float parallax = disparity + map.projection.doffs;
    const bool is_unmeasured = disparity > FLT_MAX;
    const float depth = is_unmeasured   ? nearest_depth
                        : parallax <= 0 ? FLT_MAX
                                        : map.projection.focal_baseline / parallax;
    const float range = run * depth;
    const float height = rise * depth;
    const bool is_obstacle = all_hold(range <= max_range, height >= lowest, height <= highest);
    const bool is_too_near = either_holds(is_unmeasured, depth < map.projection.min_depth);
    const bool is_clear =
        either_holds(range > max_range, all_hold(height < lowest, !is_unmeasured));

    constexpr float kLastPlace = kRangeBins * kPlacesInBin - 1;
    const float place = sqrtf(is_obstacle ? range / max_range : 0) * kLastPlace;
    const int open = rise * max_range < lowest * run     ? kLowBlocked + (is_clear ? 1 : 0)
                     : rise * max_range <= highest * run ? kLevelBlocked + (is_clear ? 1 : 0)
                                                         : kIgnored;
    const int own = !is_obstacle  ? open * kPlacesInBin
                    : is_too_near ? kTooNear * kPlacesInBin
                                  : static_cast<int>(place);
    const bool is_in_fan =
        all_hold(forward > 0, bearing >= 0, bearing < static_cast<float>(bearings));
    const int first = static_cast<int>(is_in_fan ? bearing : 0) * kTalliesOfBearing * kPlacesInBin;
    return is_in_fan ? first + own : kIgnored * kPlacesInBin;
  }

  COSTVOL_HOST_DEVICE static Tally mark_of(int classified) {
    return Tally{1} << 32 | static_cast<unsigned>(classified) % kPlacesInBin;
  }

  COSTVOL_HOST_DEVICE Tally tally(int bearing, int index) const {
    Tally sum = 0;
    for (int table = 0; table < tables; ++table)
      sum += tallies[table * table_size() + bearing * kTalliesOfBearing + index];
    return sum;
  }

  /// A surface may lie across two bins, of which `bin` is the nearer.
  COSTVOL_HOST_DEVICE bool has_surface(int bearing, int bin) const {
    return (tally(bearing, bin) + tally(bearing, bin + 1)) >> 32 >= static_cast<Tally>(min_points);
  }

  /// `bin` is the first that has a surface, or else the last.
  COSTVOL_HOST_DEVICE float range_at(int bearing, int bin) const {
    const auto count = [&](int index) {
      return static_cast<std::int64_t>(tally(bearing, index) >> 32);
    };
    if (count(kTooNear) >= min_points) return -INFINITY;
    if (bin + 1 < kRangeBins) {
      const Tally far = tally(bearing, bin + 1);
      const Tally both = tally(bearing, bin) + far;
      const Tally places = (both & 0xFFFFFFFF) + (far >> 32) * kPlacesInBin;
      const float root = (static_cast<float>(places) / static_cast<float>(both >> 32) +
                          static_cast<float>(bin * kPlacesInBin) + 0.5F) /
                         (kRangeBins * kPlacesInBin - 1);
      return smaller(root * root, 1.0F) * max_range;
    }
    // A blank wall has no points, so free space needs evidence of its own.
    const bool is_free = level->has_ground() && count(kLevelClear) > count(kLevelBlocked) &&
                         count(kLowClear) >= 3 * count(kLowBlocked);
    return is_free ? INFINITY : NAN;
  }
};

void find_ranges(const Cpu& cpu, const ScanArgs& args);
void find_ranges(const Cuda& cuda, const ScanArgs& args);

}  // namespace costvol::geometry
