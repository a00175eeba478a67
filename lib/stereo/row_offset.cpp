#include "stereo/row_offset.h"

#include <Eigen/Core>
#include <Eigen/LU>
#include <algorithm>
#include <cmath>
#include <numeric>

namespace costvol::stereo {
namespace {

constexpr int kCellColumns = 12;
constexpr int kCellRows = 6;
constexpr int kRadius = 5;
constexpr int kSide = 2 * kRadius + 1;
constexpr float kLeastCorrelation = 0.85F;
// On a repeating pattern many rows match equally well, and then the corner's own must win.
constexpr float kOwnRowBonus = 0.03F;
constexpr int kLeastMatches = 8;

// Roughly the smaller eigenvalue of the structure tensor: large only if no direction is flat.
float cornerness(const GreyImage& image, int x, int y) {
  float xx = 0;
  float xy = 0;
  float yy = 0;
  for (int j = y - 2; j <= y + 2; ++j) {
    for (int i = x - 2; i <= x + 2; ++i) {
      const auto along = static_cast<float>(image.row(j)[i + 1] - image.row(j)[i - 1]);
      const auto down = static_cast<float>(image.row(j + 1)[i] - image.row(j - 1)[i]);
      xx += along * along;
      xy += along * down;
      yy += down * down;
    }
  }
  return std::min(xx, yy) - std::abs(xy);
}

// The best corner within `reach` of a point, among those whose patch is inside the image.
std::optional<Offset> find_corner(const GreyImage& image, Offset near, Offset reach) {
  std::optional<Offset> corner;
  float best = 0;
  const int right = std::min(near.x + reach.x, image.size.width - 1 - kRadius);
  const int bottom = std::min(near.y + reach.y, image.size.height - 1 - kRadius);
  for (int y = std::max(near.y - reach.y, kRadius); y <= bottom; y += 2) {
    for (int x = std::max(near.x - reach.x, kRadius); x <= right; x += 2) {
      const float score = cornerness(image, x, y);
      if (score > best) {
        best = score;
        corner = {x, y};
      }
    }
  }
  return corner;
}

// Zero-mean and of unit length.
std::vector<float> normalised_patch(const GreyImage& image, Offset centre) {
  std::vector<float> patch;
  for (int y = centre.y - kRadius; y <= centre.y + kRadius; ++y) {
    patch.insert(patch.end(), image.row(y) + centre.x - kRadius,
                 image.row(y) + centre.x + kRadius + 1);
  }
  const float mean = std::accumulate(patch.begin(), patch.end(), 0.0F) / (kSide * kSide);
  for (float& value : patch) value -= mean;
  const float length =
      std::sqrt(std::inner_product(patch.begin(), patch.end(), patch.begin(), 1.0F));
  for (float& value : patch) value /= length;
  return patch;
}

// The shift, within `reach` of `expected`, at which the right image correlates best with a corner.
std::optional<Offset> find_shift(const GreyPair& pair, Offset corner, Offset expected,
                                 Offset reach) {
  const std::vector<float> patch = normalised_patch(pair.left, corner);
  const auto [width, height] = pair.right.size;
  const Offset centre{corner.x + expected.x, corner.y + expected.y};
  const int left = std::max(centre.x - reach.x, kRadius);
  const int count = std::min(centre.x + reach.x, width - 1 - kRadius) + 1 - left;
  const int bottom = std::min(centre.y + reach.y, height - 1 - kRadius);
  const auto level = static_cast<float>(pair.left.row(corner.y)[corner.x]);
  if (count <= 0) return std::nullopt;

  std::optional<Offset> shift;
  float best = kLeastCorrelation;
  std::vector<float> line(count + kSide - 1);
  for (int y = std::max(centre.y - reach.y, kRadius); y <= bottom; ++y) {
    std::vector<float> products(count);
    std::vector<float> column_sums(line.size());
    std::vector<float> column_squares(line.size());
    for (int j = 0; j < kSide; ++j) {
      const Grey* const row = pair.right.row(y - kRadius + j) + left - kRadius;
      for (std::size_t i = 0; i < line.size(); ++i) {
        line[i] = static_cast<float>(row[i]) - level;  // Keeps the squares small enough for floats.
        column_sums[i] += line[i];
        column_squares[i] += line[i] * line[i];
      }
      for (int i = 0; i < kSide; ++i) {
        const float weight = patch[j * kSide + i];
        for (int x = 0; x < count; ++x) products[x] += weight * line[x + i];
      }
    }
    for (int x = 0; x < count; ++x) {
      const float sum = std::accumulate(&column_sums[x], &column_sums[x] + kSide, 0.0F);
      const float squares = std::accumulate(&column_squares[x], &column_squares[x] + kSide, 0.0F);
      const float correlation =
          products[x] / std::sqrt(std::max(squares - sum * sum / (kSide * kSide), 1.0F));
      const float merit = correlation + (y == corner.y ? kOwnRowBonus : 0);
      if (merit > best) {
        best = merit;
        shift = {left + x - corner.x, y - corner.y};
      }
    }
  }
  return shift;
}

// The fraction of a row that is left after a whole shift: Lucas-Kanade steps on normalised patches.
float row_fraction(const GreyPair& pair, Offset corner, Offset shift) {
  const auto patch_at = [](const GreyImage& image, float x, float y) {
    Eigen::Matrix<float, kSide, kSide> patch;
    const auto left = static_cast<int>(std::floor(x));
    const auto top = static_cast<int>(std::floor(y));
    const auto grey = [&](int i, int j) -> float {
      return image.row(
          clamped(top - kRadius + j, 0,
                  image.size.height - 1))[clamped(left - kRadius + i, 0, image.size.width - 1)];
    };
    for (int j = 0; j < kSide; ++j) {
      for (int i = 0; i < kSide; ++i) {
        const auto along = [&](int row) {
          return std::lerp(grey(i, row), grey(i + 1, row), x - static_cast<float>(left));
        };
        patch(j, i) = std::lerp(along(j), along(j + 1), y - static_cast<float>(top));
      }
    }
    patch.array() -= patch.mean();
    return patch.normalized().eval();
  };
  const Eigen::Vector2f centre(corner.x, corner.y);
  const auto own = [&](float dx, float dy) {
    return patch_at(pair.left, centre.x() + dx, centre.y() + dy);
  };
  Eigen::Matrix<float, kSide * kSide, 2> slopes;
  slopes.col(0) = (own(0.5F, 0) - own(-0.5F, 0)).reshaped();
  slopes.col(1) = (own(0, 0.5F) - own(0, -0.5F)).reshaped();
  const Eigen::Matrix2f inverse =
      (slopes.transpose() * slopes + 1e-4F * Eigen::Matrix2f::Identity()).inverse();
  const auto wanted = own(0, 0);
  const Eigen::Vector2f match = centre + Eigen::Vector2f(shift.x, shift.y);
  Eigen::Vector2f fraction = Eigen::Vector2f::Zero();
  for (int step = 0; step < 4; ++step) {
    const auto found = patch_at(pair.right, match.x() + fraction.x(), match.y() + fraction.y());
    fraction += inverse * (slopes.transpose() * (wanted - found).reshaped());
    fraction = fraction.cwiseMax(-1.5F).cwiseMin(1.5F);
  }
  return fraction.y();
}

// Searches widely at the coarse scale, and then nearby at the full one.
std::optional<float> row_offset_in_cell(const PairPyramid& pyramid, int cell) {
  const auto [width, height] = pyramid.coarse.left.size;
  const Offset half_cell{width / (2 * kCellColumns), height / (2 * kCellRows)};
  const Offset middle{(2 * (cell % kCellColumns) + 1) * width / (2 * kCellColumns),
                      (2 * (cell / kCellColumns) + 1) * height / (2 * kCellRows)};
  const auto corner = find_corner(pyramid.coarse.left, middle, half_cell);
  if (!corner) return std::nullopt;
  const auto shift =
      find_shift(pyramid.coarse, *corner, {0, 0}, {width / 2, std::clamp(height / 8, 6, 24)});
  if (!shift) return std::nullopt;

  const Size block = pyramid.block;
  const auto enlarged = [&](Offset coarse) {
    return Offset{coarse.x * block.width, coarse.y * block.height};
  };
  const auto fine_corner = find_corner(pyramid.full.left, enlarged(*corner), enlarged({2, 2}));
  if (!fine_corner) return std::nullopt;
  const auto fine_shift =
      find_shift(pyramid.full, *fine_corner, enlarged(*shift), {block.width + 1, block.height + 1});
  if (!fine_shift) return std::nullopt;
  return std::abs(static_cast<float>(fine_shift->y) +
                  row_fraction(pyramid.full, *fine_corner, *fine_shift));
}

}  // namespace

std::optional<RowOffsets> measure_row_offsets(const Cpu& cpu, const PairPyramid& pyramid) {
  std::vector<std::optional<float>> offsets(std::size_t{kCellColumns} * kCellRows);
  cpu.for_ranges(kCellColumns * kCellRows, 1,
                 [&](int cell, int /*end*/) { offsets[cell] = row_offset_in_cell(pyramid, cell); });
  std::erase(offsets, std::nullopt);
  if (std::ssize(offsets) < kLeastMatches) return std::nullopt;
  std::ranges::sort(offsets);
  float sum = 0;
  for (const std::optional<float> offset : offsets) sum += std::min(*offset, kMostRowError);
  return RowOffsets{*offsets[offsets.size() / 2], sum / static_cast<float>(offsets.size())};
}

}  // namespace costvol::stereo
