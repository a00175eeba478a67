// Correlation lookup. All samples of a pixel share their fraction, so a pixel needs its products
// with one window of whole keys per level, and the interpolation happens on those.
//
// Pixels of `a` are called queries here, and pixels of any level of `b` keys.
#pragma once

#include <cmath>

#include "core/backend.h"
#include "kernels/common/slice.h"

namespace costvol::ops {

inline constexpr int kMaxLookupLevels = 16;

/// Where a query looks in one level.
template <class Real>
struct Window {
  Offset corner;
  Real fraction_x;
  Real fraction_y;
};

/// The layers of each slice are the batch.
struct LookupArgs {
  Slice a;
  Slice b;
  Slice coords;
  Slice samples;  ///< Forward it is written. Backward it holds the samples' gradient.
  Offset radius;  ///< Along rows, y is 0.
  int levels;
  bool along_rows;
  double scale;

  COSTVOL_HOST_DEVICE int batches() const { return a.layers; }
  COSTVOL_HOST_DEVICE int channels() const { return a.sheets; }
  COSTVOL_HOST_DEVICE Size queries() const { return {a.columns.end, a.rows.end}; }
  COSTVOL_HOST_DEVICE Size keys(int level) const {
    return {b.columns.end >> level, along_rows ? b.rows.end : b.rows.end >> level};
  }
  /// With all levels in one run of rows, the keys before `level`.
  COSTVOL_HOST_DEVICE std::int64_t keys_before(int level) const {
    std::int64_t count = 0;
    for (int finer = 0; finer < level; ++finer) count += keys(finer).area();
    return count;
  }
  /// What each key of a level weighs in the one that pools it.
  COSTVOL_HOST_DEVICE float pooling_weight() const { return along_rows ? 0.5F : 0.25F; }

  COSTVOL_HOST_DEVICE Size samples_size() const { return {2 * radius.x + 1, 2 * radius.y + 1}; }
  COSTVOL_HOST_DEVICE Size window_size() const {
    return {2 * radius.x + 2, along_rows ? 1 : 2 * radius.y + 2};
  }
  COSTVOL_HOST_DEVICE int sample_sheet(int level, int x, int y) const {
    return (level * samples_size().width + x) * samples_size().height + y;
  }

  template <class Real>
  COSTVOL_HOST_DEVICE Window<Real> window(int batch, int level, int x, int y) const {
    constexpr int kFar = 1 << 29;
    const Real shrink = Real{1} / static_cast<Real>(1 << level);
    const Real centre_x = *coords.at<Real>(batch, 0, y, x) * shrink;
    const Real centre_y = along_rows ? 0 : *coords.at<Real>(batch, 1, y, x) * shrink;
    if (!(std::abs(centre_x) < kFar && std::abs(centre_y) < kFar)) return {{-kFar, -kFar}, 0, 0};
    const Real left = std::floor(centre_x);
    const Real top = std::floor(centre_y);
    return {{static_cast<int>(left) - radius.x, along_rows ? y : static_cast<int>(top) - radius.y},
            centre_x - left,
            centre_y - top};
  }

  /// One sample, from a window's `products` in row-major order.
  template <class Real>
  COSTVOL_HOST_DEVICE Real interpolate(const Window<Real>& at, const Real* products, int x,
                                       int y) const {
    const auto across = [&](const Real* pair) {
      return (1 - at.fraction_x) * pair[0] + at.fraction_x * pair[1];
    };
    const Real* const upper = products + y * window_size().width + x;
    if (along_rows) return across(upper);
    return (1 - at.fraction_y) * across(upper) +
           at.fraction_y * across(upper + window_size().width);
  }

  /// The gradient of one of a window's products. `gradient(x, y)` gives that of a sample.
  template <class Real, class Gradient>
  COSTVOL_HOST_DEVICE Real spread(const Window<Real>& at, const Gradient& gradient, int x,
                                  int y) const {
    const auto inside = [&](int i, int j) {
      return samples_size().contains(i, j) ? gradient(i, j) : Real{0};
    };
    const auto across = [&](int j) {
      return (1 - at.fraction_x) * inside(x, j) + at.fraction_x * inside(x - 1, j);
    };
    return (1 - at.fraction_y) * across(y) + at.fraction_y * across(y - 1);
  }
};

struct LookupBackwardArgs {
  LookupArgs forward;
  Slice grad_a;  ///< Null data means that it is not wanted.
  Slice grad_b;
};

std::int64_t lookup_scratch_bytes(const Cpu& cpu, const LookupArgs& args);
std::int64_t lookup_scratch_bytes(const Cuda& cuda, const LookupArgs& args);

void lookup(const Cpu& cpu, const LookupArgs& args, Scratch scratch);
void lookup(const Cuda& cuda, const LookupArgs& args, Scratch scratch);

std::int64_t lookup_backward_scratch_bytes(const Cpu& cpu, const LookupBackwardArgs& args);
std::int64_t lookup_backward_scratch_bytes(const Cuda& cuda, const LookupBackwardArgs& args);

void lookup_backward(const Cpu& cpu, const LookupBackwardArgs& args, Scratch scratch);
void lookup_backward(const Cuda& cuda, const LookupBackwardArgs& args, Scratch scratch);

}  // namespace costvol::ops
