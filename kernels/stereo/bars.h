// Finds things that are only a few rows tall, such as bars, kerbs and table edges. The main match
// smooths along columns first, and so sees through them. This one matches each even row on its own,
// in segments of 8 pixels, and overrules the main match where it clearly fits better and is nearer.
#pragma once

#include "kernels/stereo/evidence.h"
#include "kernels/stereo/publish.h"

namespace costvol::stereo {

inline constexpr int kSegment = 8;
inline constexpr int kSegmentCostShift = 4;
inline constexpr int kOutsideSegmentCost = 20;
inline constexpr Penalties kSegmentPenalties{8, 8, 60};
inline constexpr float kBarConfidence = 0.5F;

COSTVOL_HOST_DEVICE inline Size segments_for(Size size) {
  return {size.width / kSegment, divide_up(size.height, 2)};
}

/// The gradients' absolute differences, summed over a segment. The candidates are in reverse, so
/// that consecutive ones lie side by side in the other image.
struct SegmentCostArgs {
  int width;  ///< Of the images.
  Candidates candidates;
  Raster<const Gradient> own;
  Raster<const Gradient> other;
  Volume costs;
  Colour* guide;  ///< A row that is cleared, as the penalties do not follow edges here.

  /// Where the first candidate's match starts.
  COSTVOL_HOST_DEVICE int first_match(int segment) const {
    return segment * kSegment - candidates.last();
  }
};

void segment_costs(const Cpu& cpu, const SegmentCostArgs& args);
void segment_costs(const Cuda& cuda, const SegmentCostArgs& args);

struct InsertBarsArgs {
  /// A bar has at least this many segments. Fewer than that are looked at on each side.
  static constexpr int kLeastRun = 7;
  static constexpr int kLeastLead = 20;

  Size size;      ///< Of the maps.
  Offset origin;  ///< Where their first pixel is in the tile. It is a segment's corner.
  Candidates candidates;
  int sign;
  Matches segments;
  GradientPair gradients;
  Raster<const Disparity> main;
  FloatMap disparity;
  FloatMap confidence;

  COSTVOL_HOST_DEVICE int winner(int segment, int row) const {
    return candidates.last() -
           static_cast<int>(segments.winners(segment, row) & kWinnerCandidateMask);
  }

  /// It has a clear winner, and the main match has nothing as near.
  COSTVOL_HOST_DEVICE bool is_suspect(int segment, int row) const {
    const auto lead = static_cast<int>((segments.rivals(segment, row) >> 16) -
                                       (segments.winners(segment, row) >> kWinnerSumShift));
    const Disparity known = main(segment * kSegment + kSegment / 2, 2 * row);
    return lead >= kLeastLead &&
           (known == kNoDisparity || sign * (winner(segment, row) - nearest_pixel(known)) > 1);
  }

  COSTVOL_HOST_DEVICE bool is_bar(int segment, int row) const {
    if (!is_suspect(segment, row)) return false;
    // The run of suspects around it that lie on one surface.
    const auto run_end = [&](int step) {
      int end = segment;
      while (magnitude(end - segment) < kLeastRun - 1 && end + step >= 0 &&
             end + step < gradients.width / kSegment && is_suspect(end + step, row) &&
             magnitude(winner(end + step, row) - winner(end, row)) <= 1)
        end += step;
      return end;
    };
    const int first = run_end(-1);
    const int last = run_end(1);
    if (last - first + 1 < kLeastRun) return false;

    GradientSums bar{};
    GradientSums behind{};
    for (int s = first; s <= last; ++s) {
      for (int x = s * kSegment; x < (s + 1) * kSegment; ++x) {
        gradients.add(x, 2 * row, winner(s, row), bar);
        gradients.add(x, 2 * row, nearest_pixel(main(x, 2 * row)), behind);
      }
    }
    return bar.count > (kLeastRun - 1) * kSegment && bar.evidence().agrees(50) &&
           (behind.count < kSegment || !behind.evidence().agrees(50));
  }

  /// For the segment of the maps that starts at (x, y).
  COSTVOL_HOST_DEVICE void insert(int x, int y) const {
    const int segment = (origin.x + x) / kSegment;
    const int row = (origin.y + y) / 2;
    if (!is_bar(segment, row)) return;
    const auto value = static_cast<float>(sign * winner(segment, row));
    for (int j = y; j < smaller(y + 2, size.height); ++j) {
      for (int i = x; i < x + kSegment; ++i) {
        if (disparity(i, j) > value) continue;  // The near search has found more.
        disparity(i, j) = value;
        if (confidence.data != nullptr) confidence(i, j) = kBarConfidence;
      }
    }
  }
};

void insert_bars(const Cpu& cpu, const InsertBarsArgs& args);
void insert_bars(const Cuda& cuda, const InsertBarsArgs& args);

}  // namespace costvol::stereo
