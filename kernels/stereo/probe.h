// Finds a grid of patches in the right image, on other rows too: first in the reduced images, then
// around that place at full size, and last to a fraction of a row by a quadratic through the costs.
#pragma once

#include <cmath>

#include "kernels/stereo/disparity.h"
#include "kernels/stereo/reduce.h"

namespace costvol::stereo {

inline constexpr int kProbeColumns = 16;
inline constexpr int kProbeRows = 8;
inline constexpr int kMostProbes = kProbeColumns * kProbeRows;
/// In reduced pixels: a patch's side, and how far up and down it is sought.
inline constexpr int kPatchSide = 8;
inline constexpr int kPatchRise = 3;
/// In full pixels. The window is flat, as a road's disparity changes from row to row.
inline constexpr int kWindowWidth = kReduction * kPatchSide;
inline constexpr int kWindowHeight = 8;
inline constexpr int kWindowReach = 3;
inline constexpr int kWindowPlaces = 2 * kWindowReach + 1;
/// Dropping these bits of grey keeps a window's squares within 32 bits.
inline constexpr int kProbeShift = 6;
inline constexpr int kDropUnits = 64;

/// Sums over a window of absolute differences. Noise alone makes `grain` 1.4 times `contrast`.
struct Roughness {
  int grain;     ///< Between the diagonals of each 2x2 pixels.
  int contrast;  ///< Between pixels 8 apart.
};

struct Probe {
  Offset centre;  ///< Of the window in the left image, from the frame's centre.
  Roughness roughness[2];
  bool is_identical;
  bool is_matched;  ///< The rest counts only then.
  int disparity;
  int drop;  ///< How much lower the match is, in 1 / kDropUnits of a row.
};

/// A place in the reduced right image, `shift` to the left of a patch and `drop` below it.
struct PatchPlace {
  int shift;
  int drop;
};

/// The squared differences of `count` pixels about their mean, so that exposure matters little.
COSTVOL_HOST_DEVICE inline float centred_cost(int sum, int squares, int count) {
  const auto mean = static_cast<float>(sum) / static_cast<float>(count);
  return larger(static_cast<float>(squares) - mean * static_cast<float>(sum), 0.0F);
}

struct ProbeArgs {
  Size reduced_size;
  int most_rows;  ///< Of probes. Several tiles share kProbeRows.
  Offset origin;  ///< Of the tile, from the frame's centre.
  Candidates candidates;
  Raster<const Grey> full[2];
  Raster<const Grey> reduced[2];
  Probe* probes;

  COSTVOL_HOST_DEVICE Size grid() const {
    return {clamped((reduced_size.width - 2) / kPatchSide, 0, kProbeColumns),
            clamped((reduced_size.height - 2 * kPatchRise - 4) / 4, 0, most_rows)};
  }
  COSTVOL_HOST_DEVICE int count() const { return static_cast<int>(grid().area()); }

  /// The top left corner of a patch, in the reduced images.
  COSTVOL_HOST_DEVICE Offset patch(int index) const {
    const auto spread = [](int step, int steps, int length, int margin) {
      return margin + (2 * step + 1) * (length - kPatchSide - 2 * margin) / (2 * steps);
    };
    const Size steps = grid();
    return {spread(index % steps.width, steps.width, reduced_size.width, 1),
            spread(index / steps.width, steps.height, reduced_size.height, kPatchRise)};
  }

  /// The range and half as much again below it, as far as the patch stays in the image. 0 is among
  /// them, so that there is one.
  COSTVOL_HOST_DEVICE Candidates shifts(Offset patch) const {
    const int lowest = smaller((candidates.first - candidates.count / 2) / kReduction, 0);
    const int first = larger(lowest, patch.x + kPatchSide + 1 - reduced_size.width);
    const int last = clamped(candidates.last() / kReduction, 0, patch.x - 1);
    return {first, last - first + 1};
  }

  /// Of equal places, the one nearest to the patch's own row wins.
  COSTVOL_HOST_DEVICE static float patch_cost(int sum, int squares, int drop) {
    return (centred_cost(sum, squares, kPatchSide * kPatchSide) + 1) *
           static_cast<float>(8 + magnitude(drop));
  }

  COSTVOL_HOST_DEVICE static Offset window_of(Offset patch) {
    return {kReduction * patch.x, kReduction * patch.y + (kWindowWidth - kWindowHeight) / 2};
  }
  COSTVOL_HOST_DEVICE Offset centre_of(Offset window) const {
    return {origin.x + window.x + kWindowWidth / 2, origin.y + window.y + kWindowHeight / 2};
  }
  /// From the left window to the right one, for each of the kWindowPlaces^2 costs.
  COSTVOL_HOST_DEVICE static Offset window_step(PatchPlace place, int index) {
    return {index % kWindowPlaces - kWindowReach - kReduction * place.shift,
            index / kWindowPlaces - kWindowReach + kReduction * place.drop};
  }

  COSTVOL_HOST_DEVICE int level(int side, int x, int y) const {
    return full[side](x, y) >> kProbeShift;
  }
  COSTVOL_HOST_DEVICE Roughness roughness_at(int side, Offset window, int i, int j) const {
    const auto at = [&](int dx, int dy) { return level(side, window.x + dx, window.y + j + dy); };
    return {magnitude(at(i, 0) - at(i + 1, 0) - at(i, 1) + at(i + 1, 1)),
            magnitude(at(i, 0) - at(i < kWindowWidth / 2 ? i + 8 : i - 8, 0))};
  }
};

/// Completes `probe` from the window's costs. It is matched if they have a bowl so narrow that the
/// misfit at its bottom is less than that of being a row off.
COSTVOL_HOST_DEVICE inline void settle_probe(PatchPlace place, const float* costs, Probe& probe) {
  int best = kWindowPlaces * kWindowPlaces / 2;
  for (int j = 1; j < kWindowPlaces - 1; ++j) {
    for (int i = j * kWindowPlaces + 1; i < (j + 1) * kWindowPlaces - 1; ++i)
      best = costs[i] < costs[best] ? i : best;
  }
  const auto at = [&](int dx, int dy) { return costs[best + dy * kWindowPlaces + dx]; };
  const float xx = at(-1, 0) + at(1, 0) - 2 * at(0, 0);
  const float yy = at(0, -1) + at(0, 1) - 2 * at(0, 0);
  const float xy = ((at(1, 1) + at(-1, -1)) - (at(1, -1) + at(-1, 1))) / 4;
  const float determinant = xx * yy - xy * xy;
  const float pull = (xy * (at(1, 0) - at(-1, 0)) - xx * (at(0, 1) - at(0, -1))) / 2;
  // A misfit of one level in each pixel is there even if the images are equal.
  const float misfit = at(0, 0) + kWindowWidth * kWindowHeight;
  probe.is_matched = xx > 0 && determinant > misfit * xx && fabsf(pull) < determinant;
  const Offset step = ProbeArgs::window_step(place, best);
  probe.disparity = -step.x;
  probe.drop = kDropUnits * step.y +
               (probe.is_matched ? static_cast<int>(rintf(kDropUnits * pull / determinant)) : 0);
}

void take_probes(const Cpu& cpu, const ProbeArgs& args);
void take_probes(const Cuda& cuda, const ProbeArgs& args);

}  // namespace costvol::stereo
