// SSIM and the photometric loss. Both are, for each pixel and channel, the value
//
//   offset + ssim_factor ssim + l1_factor |a - b|
//
// The kernels work on s = a + b and d = a - b. Four window means then do, those of s, d, s^2 and
// d^2, where the usual form takes five, and equal images give d = 0 and so exactly 1:
//
//   ssim = (mean_s^2 + 2 c1 - mean_d^2) / (mean_s^2 + 2 c1 + mean_d^2)       the luminance term
//        * (var_s + 2 c2 - var_d) / (var_s + 2 c2 + var_d)                   the structure term
//
// Variances are kept from rounding below 0, so both terms lie in [-1, 1] and the loss needs no
// clamp of its own.
//
// Backward computes the means again, filters the slopes along them with the same window, and stores
// nothing but the gradients. The reflecting border's transpose is a reflecting filter too, if the
// map's gradient counts twice on the edge pixels and the result there is halved.
#pragma once

#include <cmath>

#include "core/backend.h"
#include "kernels/common/slice.h"
#include "kernels/common/weighted_sum.h"

namespace costvol::ops {

inline constexpr int kMaxSsimRadius = 5;

template <class Real>
struct SsimFormula {
  Real weights[kMaxSsimRadius + 1];  ///< By the distance from the centre, along either axis.
  Real twice_c1;
  Real twice_c2;
  Real offset;
  Real ssim_factor;
  Real l1_factor;
};

/// The pixel that position `i` shows, on an axis that is mirrored at both ends again and again.
COSTVOL_HOST_DEVICE inline int reflected(int i, int size) {
  if (size == 1) return 0;
  while (i < 0 || i >= size) i = i < 0 ? -i : 2 * (size - 1) - i;
  return i;
}

/// The layers of each slice are the batch, and all slices count pixels as the images do. One with
/// null data is absent. Those with one sheet for all channels have a sheet stride of 0.
struct SsimArgs {
  Slice a;
  Slice b;
  int radius;
  bool reflects;  ///< Otherwise the images are zero outside.
  Span map_rows;
  Span map_columns;
  SsimFormula<double> exact_formula;

  Slice map;      ///< Forward it is written. Backward it holds the map's gradient.
  Slice mask;     ///< For means.
  Slice means;    ///< In its columns.
  int groups;     ///< The number of means: 0, 1, or one per image.
  bool averages;  ///< The map is the mean over the channels.

  COSTVOL_HOST_DEVICE int batches() const { return a.layers; }
  COSTVOL_HOST_DEVICE int channels() const { return a.sheets; }
  COSTVOL_HOST_DEVICE Size size() const { return {a.columns.end, a.rows.end}; }
  COSTVOL_HOST_DEVICE Size map_size() const { return {map_columns.length(), map_rows.length()}; }
  COSTVOL_HOST_DEVICE int images_per_group() const { return batches() / groups; }
  /// The channels that one task takes in turn, as they share their output.
  COSTVOL_HOST_DEVICE int channels_per_task() const { return averages ? channels() : 1; }

  template <class Real>
  SsimFormula<Real> formula() const {
    const SsimFormula<double>& exact = exact_formula;
    const auto narrow = [](double value) { return static_cast<Real>(value); };
    SsimFormula<Real> result{{1},
                             narrow(exact.twice_c1),
                             narrow(exact.twice_c2),
                             narrow(exact.offset),
                             narrow(exact.ssim_factor),
                             narrow(exact.l1_factor)};
    // Weights that sum to exactly 1, as any excess would bias every variance the same way.
    const double step = std::is_same_v<Real, float> ? 0x1p-24 : 0x1p-53;
    for (int i = 1; i <= radius; ++i) {
      result.weights[i] = narrow(std::round(exact.weights[i] / step) * step);
      result.weights[0] -= 2 * result.weights[i];
    }
    return result;
  }
};

struct SsimBackwardArgs {
  SsimArgs forward;  ///< Its means are written if they are present.
  Slice grad_means;  ///< Ones, if it is absent.
  double scale;      ///< Of both gradients.
  Slice grad_a;
  Slice grad_b;

  /// The part of a value's gradient that changes from pixel to pixel. Ones, if it is absent.
  COSTVOL_HOST_DEVICE const Slice& pixel_weights() const {
    return forward.groups == 0 ? forward.map : forward.mask;
  }

  /// The rest of a value's gradient. For a mean, `mask_sum` is that of its images' masks, and
  /// `grad_mean` its own gradient.
  COSTVOL_HOST_DEVICE double factor(double mask_sum, double grad_mean) const {
    if (forward.groups == 0) return scale / forward.channels_per_task();
    const double pixels =
        forward.mask.data != nullptr
            ? mask_sum
            : static_cast<double>(forward.map_size().area()) * forward.images_per_group();
    return pixels == 0 ? 0 : scale * grad_mean / (pixels * forward.channels());
  }
};

std::int64_t ssim_scratch_bytes(const Cpu& cpu, const SsimArgs& args);
std::int64_t ssim_scratch_bytes(const Cuda& cuda, const SsimArgs& args);

void ssim(const Cpu& cpu, const SsimArgs& args, Scratch scratch);
void ssim(const Cuda& cuda, const SsimArgs& args, Scratch scratch);

std::int64_t ssim_backward_scratch_bytes(const Cpu& cpu, const SsimBackwardArgs& args);
std::int64_t ssim_backward_scratch_bytes(const Cuda& cuda, const SsimBackwardArgs& args);

void ssim_backward(const Cpu& cpu, const SsimBackwardArgs& args, Scratch scratch);
void ssim_backward(const Cuda& cuda, const SsimBackwardArgs& backward, Scratch scratch);

}  // namespace costvol::ops
