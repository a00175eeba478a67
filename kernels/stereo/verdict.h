// Takes the values away that nothing bears out, and puts in what the near search has found.
//
// A cell is an anchor if its surroundings agree with their matches. A cell keeps its values if it
// touches an anchor or lies between two. A saturated cell needs those two close by, and one that
// shows a repeating pattern keeps none.
#pragma once

#include <cmath>

#include "kernels/stereo/evidence.h"
#include "kernels/stereo/publish.h"
#include "kernels/stereo/reduce.h"

namespace costvol::stereo {

/// In cells: how far an anchor may be on each side.
inline constexpr int kPinReach = 14;
inline constexpr int kSaturatedPinReach = 2;
inline constexpr float kNearConfidence = 0.5F;

enum class Standing : std::uint8_t { open, anchor, saturated, repeating };

struct ClassifyArgs {
  Size size;  ///< In cells.
  Raster<const CellEvidence> cells;
  Raster<Standing> standings;

  COSTVOL_HOST_DEVICE Standing standing(int x, int y) const {
    const auto repeats = [&](int row) { return size.contains(x, row) && cells(x, row).repeats; };
    // Two rows alone may repeat by chance.
    if (repeats(y) && (repeats(y - 1) || repeats(y + 1))) return Standing::repeating;
    if (cells(x, y).is_saturated) return Standing::saturated;

    CellEvidence near{};
    for (int j = larger(y - 1, 0); j <= smaller(y + 1, size.height - 1); ++j) {
      for (int i = larger(x - 1, 0); i <= smaller(x + 1, size.width - 1); ++i) {
        near.count += cells(i, j).count;
        near.agreement += cells(i, j).agreement;
        near.disagreement += cells(i, j).disagreement;
      }
    }
    if (near.count >= 80 && near.agrees(28)) return Standing::anchor;

    // Faint agreement counts too, if it is widespread.
    int agreeing = 0;
    for (int j = larger(y - 2, 0); j <= smaller(y + 2, size.height - 1); ++j) {
      for (int i = larger(x - 2, 0); i <= smaller(x + 2, size.width - 1); ++i)
        agreeing += cells(i, j).agrees_alone() ? 1 : 0;
    }
    return agreeing >= 16 ? Standing::anchor : Standing::open;
  }
};

void classify_cells(const Cpu& cpu, const ClassifyArgs& args);
void classify_cells(const Cuda& cuda, const ClassifyArgs& args);

/// The result of matching the reduced images. Null data means that there is none.
struct NearSearch {
  Size size;
  Raster<const Disparity> disparity;
  Raster<const CellEvidence> cells;
  int sign;      ///< -1 for the right view, whose disparities are negated.
  float beyond;  ///< Up to here, in full pixels, the main match has the last word.
  float reach;   ///< Above this, a value becomes infinity.

  /// One edge alone matches many others, so most of the cells around must agree too.
  COSTVOL_HOST_DEVICE bool is_borne_out(int x, int y) const {
    const auto agrees = [&](int i, int j) {
      return cells(i, j).count >= kCellSide && cells(i, j).agrees(30);
    };
    if (cells(x, y).repeats || !agrees(x, y)) return false;
    int votes = 0;
    for (int j = y - 1; j <= y + 1; ++j) {
      for (int i = x - 1; i <= x + 1; ++i) {
        if (cells_for(size).contains(i, j)) votes += agrees(i, j) ? 1 : -1;
      }
    }
    return votes > 0;
  }

  /// Of a full-size pixel. NaN if nothing is there that is near enough.
  COSTVOL_HOST_DEVICE float at(int full_x, int full_y) const {
    if (disparity.data == nullptr) return NAN;
    const int x = smaller(full_x / kReduction, size.width - 1);
    const int y = smaller(full_y / kReduction, size.height - 1);
    if (disparity(x, y) == kNoDisparity) return NAN;
    const float found =
        static_cast<float>(sign * disparity(x, y)) * (static_cast<float>(kReduction) / kOnePixel);
    if (found <= beyond || !is_borne_out(x / kCellSide, y / kCellSide)) return NAN;
    return found > reach ? INFINITY : found;
  }
};

struct VerdictArgs {
  Size size;      ///< Of the maps.
  Offset origin;  ///< Where their first pixel is in the tile. It is a cell's corner.
  Size cell_count;
  Raster<const CellEvidence> cells;
  Raster<const Standing> standings;
  NearSearch near;
  FloatMap disparity;
  FloatMap confidence;

  COSTVOL_HOST_DEVICE bool keeps(int x, int y) const {
    const Standing own = standings(x, y);
    if (own == Standing::anchor || own == Standing::repeating) return own == Standing::anchor;
    const auto sees_anchor = [&](int dx, int dy, int reach) {
      for (int i = 1; i <= reach && cell_count.contains(x + i * dx, y + i * dy); ++i) {
        if (standings(x + i * dx, y + i * dy) == Standing::anchor) return true;
      }
      return false;
    };
    for (int i = 0; i < 9 && own == Standing::open; ++i) {
      if (sees_anchor(i % 3 - 1, i / 3 - 1, 1)) return true;
    }
    const int reach = own == Standing::open ? kPinReach : kSaturatedPinReach;
    return (sees_anchor(-1, 0, reach) && sees_anchor(1, 0, reach)) ||
           (sees_anchor(0, -1, reach) && sees_anchor(0, 1, reach));
  }

  /// Then the near search cannot overrule the cell.
  COSTVOL_HOST_DEVICE bool is_firm(int x, int y) const {
    const auto agrees = [&](int i, int j) {
      return cell_count.contains(i, j) && cells(i, j).count >= 3 * kCellSide &&
                     cells(i, j).agrees(50)
                 ? 1
                 : 0;
    };
    // A few cells may agree by chance.
    return agrees(x, y) == 1 &&
           agrees(x - 1, y) + agrees(x + 1, y) + agrees(x, y - 1) + agrees(x, y + 1) == 4;
  }

  /// For a pixel of the maps, and what holds for its cell.
  COSTVOL_HOST_DEVICE void judge(int x, int y, bool is_kept, bool is_firm) const {
    const float nearer = is_firm ? NAN : near.at(origin.x + x, origin.y + y);
    const bool is_nearer = nearer == nearer;
    if (is_kept && !is_nearer) return;
    disparity(x, y) = is_nearer ? nearer : no_value();
    if (confidence.data != nullptr) confidence(x, y) = is_nearer ? kNearConfidence : 0;
  }
};

void apply_verdict(const Cpu& cpu, const VerdictArgs& args);
void apply_verdict(const Cuda& cuda, const VerdictArgs& args);

}  // namespace costvol::stereo
