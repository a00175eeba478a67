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

/// In cells: how far an anchor may be on each side, and how far its own surroundings go.
inline constexpr int kPinReach = 14;
inline constexpr int kSaturatedPinReach = 2;
inline constexpr int kCellReach = 2;
inline constexpr float kNearConfidence = 0.5F;

enum class Standing : std::uint8_t { open, anchor, saturated, repeating };

struct ClassifyArgs {
  Size size;  ///< In cells.
  Raster<const CellEvidence> cells;
  Raster<Standing> standings;

  /// `cell(dx, dy)` gives a cell's neighbours, up to kCellReach away. Those outside are empty.
  template <class CellAt>
  COSTVOL_HOST_DEVICE static Standing standing(const CellAt& cell) {
    // Two rows alone may repeat by chance.
    if (cell(0, 0).repeats && (cell(0, -1).repeats || cell(0, 1).repeats))
      return Standing::repeating;
    if (cell(0, 0).is_saturated) return Standing::saturated;

    CellEvidence near{};
    for (int dy = -1; dy <= 1; ++dy) {
      for (int dx = -1; dx <= 1; ++dx) {
        const CellEvidence each = cell(dx, dy);
        near.count += each.count;
        near.agreement += each.agreement;
        near.disagreement += each.disagreement;
      }
    }
    if (near.count >= 80 && near.agrees(28)) return Standing::anchor;

    // Faint agreement counts too, if it is widespread.
    int agreeing = 0;
    for (int dy = -kCellReach; dy <= kCellReach; ++dy) {
      for (int dx = -kCellReach; dx <= kCellReach; ++dx)
        agreeing += cell(dx, dy).agrees_alone() ? 1 : 0;
    }
    return agreeing >= 16 ? Standing::anchor : Standing::open;
  }

  COSTVOL_HOST_DEVICE CellEvidence cell_or_empty(int x, int y) const {
    return size.contains(x, y) ? cells(x, y) : CellEvidence{};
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

  /// Whether a full-size pixel lies in a pattern, which here may be four times as wide.
  COSTVOL_HOST_DEVICE bool repeats_at(int full_x, int full_y) const {
    if (disparity.data == nullptr) return false;
    const Size count = cells_for(size);
    const int x = smaller(full_x / kReduction / kCellSide, count.width - 1);
    const int y = smaller(full_y / kReduction / kCellSide, count.height - 1);
    const auto repeats = [&](int i, int j) { return count.contains(i, j) && cells(i, j).repeats; };
    // Only a window that lies wholly in a pattern shows it, so the pattern goes on to each side.
    bool found = false;
    for (int i = x - 2; i <= x + 2; ++i)
      found = found || (repeats(i, y) && (repeats(i, y - 1) || repeats(i, y + 1)));
    return found;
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
    // Without early exits, so that a GPU's loads need not wait for each other.
    const auto is_anchor = [&](int dx, int dy) {
      return cell_count.contains(x + dx, y + dy) && standings(x + dx, y + dy) == Standing::anchor
                 ? 1
                 : 0;
    };
    int touching = 0;
    for (int i = 0; i < 9; ++i) touching += is_anchor(i % 3 - 1, i / 3 - 1);
    if (own == Standing::open && touching > 0) return true;

    const auto sees_anchor = [&](int dx, int dy) {
      int seen = 0;
      for (int i = 1; i <= kPinReach; ++i)
        seen += i <= kSaturatedPinReach || own == Standing::open ? is_anchor(i * dx, i * dy) : 0;
      return seen > 0;
    };
    return (sees_anchor(-1, 0) && sees_anchor(1, 0)) || (sees_anchor(0, -1) && sees_anchor(0, 1));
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

  /// For the block of the maps that starts at (left, top), and is one pixel of the near search.
  COSTVOL_HOST_DEVICE void judge_block(int left, int top, bool is_kept) const {
    const Offset corner{origin.x + left, origin.y + top};
    const float nearer = near.at(corner.x, corner.y);
    const bool is_nearer = nearer == nearer && !is_firm(corner.x / kCellSide, corner.y / kCellSide);
    if (is_kept && !is_nearer) return;
    for (int y = top; y < smaller(top + kReduction, size.height); ++y) {
      for (int x = left; x < smaller(left + kReduction, size.width); ++x) {
        disparity(x, y) = is_nearer ? nearer : no_value();
        if (confidence.data != nullptr) confidence(x, y) = is_nearer ? kNearConfidence : 0;
      }
    }
  }

  COSTVOL_HOST_DEVICE bool keeps_pixel(int x, int y) const {
    return keeps((origin.x + x) / kCellSide, (origin.y + y) / kCellSide) &&
           !near.repeats_at(origin.x + x, origin.y + y);
  }
};

void apply_verdict(const Cpu& cpu, const VerdictArgs& args);
void apply_verdict(const Cuda& cuda, const VerdictArgs& args);

}  // namespace costvol::stereo
