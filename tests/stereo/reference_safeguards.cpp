#include <array>

#include "tests/stereo/reference.h"

namespace costvol::reference {
namespace {

using stereo::CellEvidence;
using Gradients = Grid<stereo::Gradient>;

double resampling_weight(double distance, bool blurs) {
  const double t = std::abs(distance);
  if (t >= 2) return 0;
  if (blurs) return (2 - t) / 4;
  return t < 1 ? 1 - 2.5 * t * t + 1.5 * t * t * t : 2 - 4 * t + 2.5 * t * t - 0.5 * t * t * t;
}

bool repeats(const Gradients& own, int column, int row, int longest_period) {
  if (own.width < 72) return false;
  const int middle = std::clamp(column / 2, 2, (own.width - 40) / 16) * 16 + 8;
  int worst = 0;
  for (int period = 1; period <= longest_period; ++period) {
    int mismatch = 0;
    for (const int y : {8 * row + 2, 8 * row + 6}) {
      for (int x = middle - 16 - period / 2; x < middle + 16 - period / 2; ++x)
        mismatch += std::abs(own.clamped(x, y) - own.clamped(x + period, y));
    }
    worst = std::max(worst, mismatch);
    if (4.5 * (mismatch + 128) < worst) return true;
  }
  return false;
}

bool is_saturated(const Grid<Colour>& colour, int column, int row) {
  return std::ranges::all_of(
      std::array<std::pair<int, int>, 5>{{{1, 1}, {6, 1}, {1, 6}, {6, 6}, {4, 4}}},
      [&](auto place) {
        const Colour pixel = colour.clamped(8 * column + place.first, 8 * row + place.second);
        return std::min({byte_of(pixel, 0), byte_of(pixel, 1), byte_of(pixel, 2)}) >= 252;
      });
}

bool agrees(const CellEvidence& cell, double ratio) {
  return cell.agreement > ratio * cell.disagreement + 2 * cell.count + 0.01;
}

bool shows_a_pattern(const Grid<CellEvidence>& cells, int x, int y) {
  const auto repeats_in = [&](int row) { return cells.contains(x, row) && cells(x, row).repeats; };
  return repeats_in(y) && (repeats_in(y - 1) || repeats_in(y + 1));
}

bool is_anchor(const Grid<CellEvidence>& cells, int x, int y) {
  if (!cells.contains(x, y) || cells(x, y).is_saturated || shows_a_pattern(cells, x, y))
    return false;
  CellEvidence near{};
  int agreeing = 0;
  for (int j = y - 2; j <= y + 2; ++j) {
    for (int i = x - 2; i <= x + 2; ++i) {
      if (!cells.contains(i, j)) continue;
      const CellEvidence& cell = cells(i, j);
      agreeing += cell.count >= 8 && agrees(cell, 1.5) ? 1 : 0;
      if (std::abs(i - x) > 1 || std::abs(j - y) > 1) continue;
      near.count += cell.count;
      near.agreement += cell.agreement;
      near.disagreement += cell.disagreement;
    }
  }
  return agreeing >= 16 || (near.count >= 80 && agrees(near, 2.8));
}

}  // namespace

Grid<Grey> reduce(const Grid<Grey>& grey) {
  return make_grid<Grey>(grey.width / 4, grey.height / 4, [&](int x, int y) {
    int sum = 0;
    for (int i = 0; i < 16; ++i) sum += grey(4 * x + i % 4, 4 * y + i / 4);
    return sum / 16;
  });
}

Grid<double> realign(const Grid<Grey>& grey, const stereo::Drift& drift, bool blurs) {
  const Offset centre{grey.width / 2, grey.height / 2};
  return grid_like<double>(grey, [&](int x, int y) {
    const int u = x - x % 16 + 8 - centre.x;
    const int v = y - centre.y;
    const double from_x = x + double{drift.sideways_scale} * u - double{drift.sideways_roll} * v;
    const double from_y = y + double{drift.shift} + double{drift.roll} * u +
                          double{drift.scale} * v + double{drift.keystone} * u * v;
    double sum = 0;
    for (int j = static_cast<int>(from_y) - 3; j <= from_y + 2; ++j) {
      for (int i = static_cast<int>(from_x) - 3; i <= from_x + 2; ++i)
        sum += resampling_weight(i - from_x, blurs) * resampling_weight(j - from_y, blurs) *
               grey.clamped(i, j);
    }
    return std::clamp(sum, 0.0, 65280.0);
  });
}

Costs segment_costs(const Gradients& own, const Gradients& other, Candidates candidates) {
  return make_grid<std::vector<int>>(
      own.width / 8, (own.height + 1) / 2, [&](int segment, int row) {
        std::vector<int> costs;
        for (int d = candidates.last(); d >= candidates.first; --d) {
          int sum = 0;
          bool is_inside = true;
          for (int x = 8 * segment; x < 8 * segment + 8; ++x) {
            is_inside = is_inside && other.contains(x - d, 0);
            sum += std::abs(own(x, 2 * row) - other.clamped(x - d, 2 * row));
          }
          costs.push_back(is_inside ? sum / 16 : 20);
        }
        return costs;
      });
}

Grid<CellEvidence> gather_evidence(const Gradients& own, const Gradients& other,
                                   const Grid<Colour>& colour, const Disparities& disparity,
                                   int longest_period) {
  return make_grid<CellEvidence>(
      (own.width + 7) / 8, (own.height + 7) / 8, [&](int column, int row) {
        CellEvidence cell{0, 0, 0, repeats(own, column, row, longest_period),
                          is_saturated(colour, column, row)};
        int sum = 0;
        for (int y = 8 * row + 1; y < std::min(8 * row + 8, own.height); y += 2) {
          const int step = std::min({3, y, own.height - 1 - y});
          for (int x = 8 * column; x < std::min(8 * column + 8, own.width); ++x) {
            const Disparity above = disparity(x, y - step);
            const Disparity below = disparity(x, y + step);
            if (above == kNoDisparity || below == kNoDisparity) continue;
            const int match = x - floor_divide(above + below + 256, 512);
            if (!other.contains(match, y)) continue;
            const int a = own(x, y) - 128;
            const int b = other(match, y) - 128;
            ++cell.count;
            sum += a + b;
            cell.agreement += (a + b) * (a + b);
            cell.disagreement += (a - b) * (a - b);
          }
        }
        if (cell.count > 0) cell.agreement -= sum * sum / cell.count;
        return cell;
      });
}

Grid<int> kept_cells(const Grid<CellEvidence>& cells) {
  return grid_like<int>(cells, [&](int x, int y) {
    const auto has_anchor = [&](int left, int top, int right, int bottom) {
      bool found = false;
      for (int j = top; j <= bottom; ++j) {
        for (int i = left; i <= right; ++i) found = found || is_anchor(cells, x + i, y + j);
      }
      return found;
    };
    if (shows_a_pattern(cells, x, y)) return false;
    if (!cells(x, y).is_saturated && has_anchor(-1, -1, 1, 1)) return true;
    const int reach = cells(x, y).is_saturated ? 2 : 14;
    return (has_anchor(-reach, 0, 0, 0) && has_anchor(0, 0, reach, 0)) ||
           (has_anchor(0, -reach, 0, 0) && has_anchor(0, 0, 0, reach));
  });
}

}  // namespace costvol::reference
