// Whether the images bear a disparity map out, in cells of 8x8 pixels. Aggregation always finds a
// smooth winner, even in noise, and a row's own disparities have been fitted to its noise. So this
// asks the gradients of each odd row about the disparities that rows above and below predict for
// it.
#pragma once

#include "kernels/stereo/disparity.h"
#include "kernels/stereo/features.h"

namespace costvol::stereo {

inline constexpr int kCellSide = 8;
/// Those rows are this far away, beyond the census window.
inline constexpr int kWitnessRows = 3;
/// Two cells at a time are compared with the image beside them, in two rows of this width.
inline constexpr int kRepeatWidth = 32;
inline constexpr int kLongestPeriod = 32;

COSTVOL_HOST_DEVICE inline Size cells_for(Size size) {
  return tiles_for(size, {kCellSide, kCellSide});
}

struct alignas(16) CellEvidence {
  int count;
  int agreement;  ///< The squared sums about their mean. Noise makes it equal `disagreement`.
  int disagreement;
  bool repeats;
  bool is_saturated;

  /// Whether the agreement is over `tenths` / 10 of the rest. Blank pixels must not pass.
  COSTVOL_HOST_DEVICE bool agrees(int tenths) const {
    return 10 * agreement > tenths * disagreement + 20 * count;
  }
  COSTVOL_HOST_DEVICE bool agrees_alone() const { return count >= kCellSide && agrees(15); }
};

/// Over some pixels with a value, of each gradient and that of its match.
struct GradientSums {
  int count;
  int sum;
  int squared_sums;
  int squared_differences;

  COSTVOL_HOST_DEVICE CellEvidence evidence() const {
    return {count, squared_sums - sum * sum / larger(count, 1), squared_differences, false, false};
  }
};

struct GradientPair {
  int width;
  Raster<const Gradient> own;
  Raster<const Gradient> other;

  COSTVOL_HOST_DEVICE void add(int x, int y, int disparity, GradientSums& sums) const {
    const int match = x - disparity;
    if (match < 0 || match >= width) return;  // So is that of kNoDisparity.
    const int both = own(x, y) + other(match, y) - 256;
    const int difference = own(x, y) - other(match, y);
    sums = {sums.count + 1, sums.sum + both, sums.squared_sums + both * both,
            sums.squared_differences + difference * difference};
  }
};

/// A distance is a period if the image's mismatch with itself, plus this, is under 2/9 of the
/// highest at any shorter distance.
inline constexpr int kLeastMismatch = 4 * kRepeatWidth;

struct EvidenceArgs {
  Size size;
  int longest_period;  ///< A longer one has no rival within the range.
  int witness_rows;
  GradientPair gradients;
  Raster<const Colour> colour;
  Raster<const Disparity> disparity;
  Raster<CellEvidence> cells;

  COSTVOL_HOST_DEVICE int witness_step(int y) const {
    return smaller(witness_rows, smaller(y, size.height - 1 - y));
  }

  /// Cells 2 `pair` and 2 `pair` + 1 share a window. Those at the borders take the nearest that
  /// fits.
  static constexpr int kFirstPair = 2;
  COSTVOL_HOST_DEVICE int last_pair() const {
    return (size.width - (kRepeatWidth + kLongestPeriod) / 2 - kCellSide) / (2 * kCellSide);
  }
  COSTVOL_HOST_DEVICE int periods() const { return last_pair() >= kFirstPair ? longest_period : 0; }
  COSTVOL_HOST_DEVICE int window_pair(int pair) const {
    return clamped(pair, kFirstPair, larger(last_pair(), kFirstPair));
  }
  /// What to compare with the pixels `period` further on.
  COSTVOL_HOST_DEVICE const Gradient* repeat_window(int pair, int row, int half, int period) const {
    return &gradients.own((2 * pair + 1) * kCellSide - (kRepeatWidth + period) / 2,
                          smaller(row * kCellSide + 2 + 4 * half, size.height - 1));
  }

  COSTVOL_HOST_DEVICE void store(int column, int row, const GradientSums& sums,
                                 bool repeats) const {
    const auto is_white = [&](int dx, int dy) {
      const Colour pixel = colour(smaller(column * kCellSide + dx, size.width - 1),
                                  smaller(row * kCellSide + dy, size.height - 1));
      return (pixel & 0xFCFCFC) == 0xFCFCFC;  // 252 or more in each channel.
    };
    CellEvidence cell = sums.evidence();
    cell.repeats = repeats;
    cell.is_saturated =
        is_white(1, 1) && is_white(6, 1) && is_white(1, 6) && is_white(6, 6) && is_white(4, 4);
    cells(column, row) = cell;
  }
};

void gather_evidence(const Cpu& cpu, const EvidenceArgs& args);
void gather_evidence(const Cuda& cuda, const EvidenceArgs& args);

}  // namespace costvol::stereo
