// The ground plane, and heights above it.
//
// A plane's disparity is linear in the pixel's ray, and stereo errs in disparity, so the fit works
// there. The ground is the level plane with the most on it and the least under it, which tells a
// floor from a table. Sums have a fixed order, so every back end has the same bits.
#pragma once

#include "kernels/geometry/measured_map.h"

namespace costvol::geometry {

/// The frame of a scan, at the camera: its axes in the camera's frame.
struct Level {
  Point forward;
  Point left;
  Point up;
  float camera_height;  ///< NaN if there is no ground, and `up` is only what was expected.

  COSTVOL_HOST_DEVICE static Level facing(Point up, float camera_height) {
    // For a camera that looks straight down, forward is the top of its image.
    const Point beside =
        cross(up, length(cross(up, {0, 0, 1})) > 0.02F ? Point{0, 0, 1} : Point{0, -1, 0});
    const Point left = 1 / length(beside) * beside;
    return {cross(left, up), left, up, camera_height};
  }

  COSTVOL_HOST_DEVICE bool has_ground() const { return camera_height > 0; }
  COSTVOL_HOST_DEVICE float height_of(Point ray, float depth) const {
    const float height = camera_height + dot(up, ray) * depth;
    return fabsf(height) <= FLT_MAX ? height : NAN;  // Devices give a NaN different bits.
  }
};

/// An odd width spreads the rows over a GPU's banks of shared memory.
inline constexpr int kGroundColumns = 49;
inline constexpr int kGroundRows = 32;
inline constexpr int kGroundSamples = kGroundColumns * kGroundRows;
inline constexpr int kGroundGuesses = 192;
inline constexpr int kGuessesAtOnce = 4;

struct GroundGuess {
  Point plane;  ///< Its disparity is its dot product with the ray. NaN is no plane.
  int score;
};

/// It fits a GPU block's shared memory.
struct GroundMemory {
  /// The upper triangle of the normal equations, their right side, and the support.
  static constexpr int kSums = 10;
  /// Equations are summed in runs, then bundles of runs, then all.
  static constexpr int kRunLength = 7;
  static constexpr int kRuns = kGroundSamples / kRunLength;
  static constexpr int kBundles = 16;
  static_assert(kGroundSamples % (kRunLength * kBundles) == 0);

  float across[kGroundSamples];
  float down[kGroundSamples];
  float disparity[kGroundSamples];  ///< With doffs, or NaN.
  int on[kGuessesAtOnce][kGroundRows];
  int under[kGuessesAtOnce][kGroundRows];
  int ranks[kGroundGuesses];
  double run_sums[kSums][kRuns];
  double bundle_sums[kSums][kBundles];
  double sums[kSums];
  Point plane;
};

struct GroundArgs {
  MeasuredMap map;
  Level prior;  ///< If it has a ground, that is the result.
  float least_cosine;
  GroundGuess* guesses;  ///< Room for `kGroundGuesses`.
  Level* level;
  float* plane;  ///< In the cloud's frame. It may be null.
  std::int64_t plane_stride;
};

/// Each stage takes `each(count, work)`, which calls `work` for all items, which are independent,
/// and then waits for them. The other two stages need the samples.
class GroundFit {
 public:
  COSTVOL_HOST_DEVICE GroundFit(const GroundArgs& args, GroundMemory& memory)
      : args_(args), memory_(memory) {}

  template <class Each>
  COSTVOL_HOST_DEVICE void take_samples(const Each& each) const {
    each(kGroundSamples, [&](int sample) { take_sample(sample); });
  }

  /// Makes and scores `kGuessesAtOnce` guesses.
  template <class Each>
  COSTVOL_HOST_DEVICE void guess(int first, const Each& each) const {
    GroundGuess* const own = args_.guesses + first;
    each(kGuessesAtOnce, [&](int place) { own[place].plane = make_guess(first + place); });
    each(kGuessesAtOnce * kGroundRows,
         [&](int i) { vote(own[i / kGroundRows].plane, i / kGroundRows, i % kGroundRows); });
    each(kGuessesAtOnce, [&](int place) { own[place].score = score(place); });
  }

  /// Refines the best of all guesses, and gives the result. A given ground needs no other stage.
  template <class Each>
  COSTVOL_HOST_DEVICE void refine(const Each& each) const {
    constexpr int kBundles = GroundMemory::kBundles;
    if (args_.prior.has_ground()) return each(1, [&](int /*only*/) { publish(args_.prior); });
    each(kGroundGuesses, [&](int guess) { memory_.ranks[guess] = rank_of(guess); });
    each(1, [&](int /*only*/) { pick_guess(); });
    for (int round = 0; round < kRounds; ++round) {
      each(GroundMemory::kRuns, [&](int run) { add_equations(run); });
      each(GroundMemory::kSums * kBundles, [&](int i) {
        memory_.bundle_sums[i / kBundles][i % kBundles] = sum_of<GroundMemory::kRuns / kBundles>(
            memory_.run_sums[i / kBundles] + i % kBundles, kBundles);
      });
      each(GroundMemory::kSums,
           [&](int k) { memory_.sums[k] = sum_of<kBundles>(memory_.bundle_sums[k], 1); });
      each(1, [&](int /*only*/) { solve(); });
    }
    each(1, [&](int /*only*/) { conclude(); });
  }

 private:
  static constexpr int kRounds = 4;
  static constexpr int kLeastSupport = kGroundSamples / 25;

  // The matcher's error, and an unevenness of 3 % of the camera's height.
  COSTVOL_HOST_DEVICE static float tolerance(float disparity) { return 0.3F + 0.03F * disparity; }

  // A plane that only cuts through a surface has a strip of it too, but as much just under it.
  COSTVOL_HOST_DEVICE static int support(float above, float limit) {
    return (fabsf(above) < limit ? 1 : 0) - (fabsf(above + 2 * limit) <= limit ? 1 : 0);
  }

  COSTVOL_HOST_DEVICE static bool exists(Point plane) { return fabsf(plane.x) <= FLT_MAX; }

  COSTVOL_HOST_DEVICE Point ray(int sample) const {
    return {memory_.across[sample], memory_.down[sample], 1};
  }

  COSTVOL_HOST_DEVICE Point if_level(Point plane) const {
    const bool is_level = -dot(plane, args_.prior.up) >= args_.least_cosine * length(plane);
    return is_level ? plane : Point{NAN, NAN, NAN};
  }

  COSTVOL_HOST_DEVICE void take_sample(int sample) const {
    const MeasuredMap& map = args_.map;
    const int x = (2 * (sample % kGroundColumns) + 1) * map.size.width / (2 * kGroundColumns);
    const int y = (2 * (sample / kGroundColumns) + 1) * map.size.height / (2 * kGroundRows);
    const float d = map.at(x, y) + map.projection.doffs;
    memory_.across[sample] = map.ray(x, y).x;
    memory_.down[sample] = map.ray(x, y).y;
    // What lies at the horizon is on every plane.
    memory_.disparity[sample] = d >= 2 && d <= FLT_MAX ? d : NAN;
  }

  // Through three samples near each other, as the ground may be a small part of the image. Most
  // triples are of no level surface, so a guess has several tries.
  COSTVOL_HOST_DEVICE Point make_guess(int guess) const {
    std::uint32_t state = 2654435761U * static_cast<std::uint32_t>(guess + 1);
    const auto below = [&](int limit) {
      state = state * 1664525U + 1013904223U;
      return static_cast<int>((state >> 16) * static_cast<std::uint32_t>(limit) >> 16);
    };
    Point plane{NAN, NAN, NAN};
    for (int attempt = 0; attempt < 4 && !exists(plane); ++attempt) {
      const int columns = 3 + below(10);
      const int rows = 2 + below(6);
      const int top = below(kGroundRows - rows) * kGroundColumns;
      const int a = top + below(kGroundColumns - columns) + rows * kGroundColumns;
      const int b = a + columns;
      const int c = a - rows * kGroundColumns + columns / 2;
      const auto point = [&](int sample) {
        return Point{memory_.across[sample], memory_.down[sample], memory_.disparity[sample]};
      };
      const Point normal = cross(point(b) - point(a), point(c) - point(a));
      plane = if_level(1 / normal.z * Point{-normal.x, -normal.y, dot(normal, point(a))});
    }
    return plane;
  }

  COSTVOL_HOST_DEVICE void vote(Point plane, int place, int row) const {
    int on = 0;
    int under = 0;
    if (exists(plane)) {
      for (int i = row * kGroundColumns; i < (row + 1) * kGroundColumns; ++i) {
        const float above = memory_.disparity[i] - dot(plane, ray(i));
        const float limit = tolerance(memory_.disparity[i]);
        on += support(above, limit);
        under += above < -3 * limit ? 1 : 0;
      }
    }
    memory_.on[place][row] = on;
    memory_.under[place][row] = under;
  }

  // The penalty has a limit, as a road may run along a slope.
  COSTVOL_HOST_DEVICE int score(int place) const {
    int on = 0;
    int under = 0;
    for (const int votes : memory_.on[place]) on += votes;
    for (const int votes : memory_.under[place]) under += votes;
    return larger(4 * on - 8 * under, on);
  }

  // The lowest is the first of those with the best score.
  COSTVOL_HOST_DEVICE int rank_of(int guess) const {
    return (4 * kGroundSamples - args_.guesses[guess].score) * kGroundGuesses + guess;
  }

  COSTVOL_HOST_DEVICE void pick_guess() const {
    int lowest = INT32_MAX;
    for (const int rank : memory_.ranks) lowest = smaller(lowest, rank);
    const GroundGuess best = args_.guesses[lowest % kGroundGuesses];
    memory_.plane = best.score > 0 ? best.plane : Point{NAN, NAN, NAN};
  }

  // With Tukey's weights.
  COSTVOL_HOST_DEVICE void add_equations(int run) const {
    double sums[GroundMemory::kSums] = {};
    for (int i = run * GroundMemory::kRunLength; i < (run + 1) * GroundMemory::kRunLength; ++i) {
      const float d = memory_.disparity[i];
      const float per_tolerance = 1 / tolerance(d);
      const float error = (d - dot(memory_.plane, ray(i))) * per_tolerance;
      sums[GroundMemory::kSums - 1] += support(error, 1);
      if (!(fabsf(error) < 1)) continue;
      const double root = (1 - error * error) * per_tolerance;
      const double u = root * memory_.across[i];
      const double v = root * memory_.down[i];
      const double side = root * d;
      const double terms[] = {u * u,       u * v,    u * root, v * v,      v * root,
                              root * root, u * side, v * side, root * side};
      for (int k = 0; k < GroundMemory::kSums - 1; ++k) sums[k] += terms[k];
    }
    for (int k = 0; k < GroundMemory::kSums; ++k) memory_.run_sums[k][run] = sums[k];
  }

  template <int kCount>
  COSTVOL_HOST_DEVICE static double sum_of(const double* terms, int stride) {
    double sum = 0;
    for (int i = 0; i < kCount; ++i, terms += stride) sum += *terms;
    return sum;
  }

  // By Cramer's rule.
  COSTVOL_HOST_DEVICE void solve() const {
    const auto [uu, uv, u, vv, v, one, ud, vd, d, supported] = memory_.sums;
    const double minors[] = {vv * one - v * v, u * v - uv * one, uv * v - u * vv,
                             uu * one - u * u, uv * u - uu * v,  uu * vv - uv * uv};
    const double determinant = uu * minors[0] + uv * minors[1] + u * minors[2];
    memory_.plane = {
        static_cast<float>((minors[0] * ud + minors[1] * vd + minors[2] * d) / determinant),
        static_cast<float>((minors[1] * ud + minors[3] * vd + minors[4] * d) / determinant),
        static_cast<float>((minors[2] * ud + minors[4] * vd + minors[5] * d) / determinant)};
  }

  COSTVOL_HOST_DEVICE void conclude() const {
    const Point plane = if_level(memory_.plane);
    const float steepness = length(plane);
    const bool is_found = memory_.sums[GroundMemory::kSums - 1] >= kLeastSupport && steepness > 0 &&
                          steepness <= FLT_MAX;
    publish(is_found ? Level::facing(-1 / steepness * plane,
                                     args_.map.projection.focal_baseline / steepness)
                     : args_.prior);
  }

  COSTVOL_HOST_DEVICE void publish(const Level& level) const {
    *args_.level = level;
    if (args_.plane == nullptr) return;
    float offset = level.camera_height;
    for (int axis = 0; axis < 3; ++axis) {
      const float* const row = args_.map.projection.transform[axis];
      const float normal = dot({row[0], row[1], row[2]}, level.up);
      args_.plane[axis * args_.plane_stride] = level.has_ground() ? normal : NAN;
      offset -= normal * row[3];
    }
    args_.plane[3 * args_.plane_stride] = level.has_ground() ? offset : NAN;
  }

  const GroundArgs& args_;
  GroundMemory& memory_;
};

void find_ground(const Cpu& cpu, const GroundArgs& args);
void find_ground(const Cuda& cuda, const GroundArgs& args);

struct HeightArgs {
  MeasuredMap map;
  const Level* level;
  FloatMap heights;
};

void find_heights(const Cpu& cpu, const HeightArgs& args);
void find_heights(const Cuda& cuda, const HeightArgs& args);

}  // namespace costvol::geometry
