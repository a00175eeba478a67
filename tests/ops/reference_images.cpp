#include "tests/ops/reference_images.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

namespace costvol::reference {
namespace {

using test::values_of;
using test::zeros;

template <class Visit>
void for_each_element(const Dims& shape, const Visit& visit) {
  for (int n = 0; n < shape[0]; ++n) {
    for (int c = 0; c < shape[1]; ++c) {
      for (int y = 0; y < shape[2]; ++y) {
        for (int x = 0; x < shape[3]; ++x) visit(n, c, y, x);
      }
    }
  }
}

struct Tap {
  std::int64_t index;
  double weight;
};

// The pixels of one axis that the window around `centre` sees.
std::vector<Tap> taps_around(int centre, std::int64_t size, const SsimOptions& options) {
  std::vector<Tap> taps;
  double total = 0;
  for (int k = -options.size / 2; k <= options.size / 2; ++k) {
    const double weight = options.window == SsimWindow::box
                              ? 1
                              : std::exp(-k * k / (2 * options.sigma * options.sigma));
    total += weight;
    std::int64_t index = centre + k;
    if (options.border == SsimBorder::reflect) {
      const std::int64_t period = std::max<std::int64_t>(2 * size - 2, 1);
      index = std::min(std::abs(index) % period, period - std::abs(index) % period);
    }
    if (index >= 0 && index < size) taps.push_back({index, weight});
  }
  for (Tap& tap : taps) tap.weight /= total;
  return taps;
}

// Gives the SSIM of one pixel of the map, and adds `slope` times its gradients to `results`.
double add_ssim(const Array& a, const Array& b, const Dims& at, const SsimOptions& options,
                double slope, const Results& results) {
  const int margin = options.border == SsimBorder::valid ? options.size / 2 : 0;
  const auto rows = taps_around(static_cast<int>(at[2]) + margin, a.shape()[2], options);
  const auto columns = taps_around(static_cast<int>(at[3]) + margin, a.shape()[3], options);
  const double* const first = values_of(a).data();
  const double* const second = values_of(b).data();
  const auto for_each_tap = [&](const auto& visit) {
    for (const Tap& row : rows) {
      const std::int64_t start = &a.at<double>(at[0], at[1], row.index, 0) - first;
      for (const Tap& column : columns) visit(start + column.index, row.weight * column.weight);
    }
  };
  double mean_a = 0;
  double mean_b = 0;
  double squares = 0;
  double products = 0;
  for_each_tap([&](std::int64_t i, double weight) {
    mean_a += weight * first[i];
    mean_b += weight * second[i];
    squares += weight * (first[i] * first[i] + second[i] * second[i]);
    products += weight * first[i] * second[i];
  });
  const double c1 = options.c1.value_or(std::pow(0.01 * options.data_range, 2));
  const double c2 = options.c2.value_or(std::pow(0.03 * options.data_range, 2));
  const double above1 = 2 * mean_a * mean_b + c1;
  const double above2 = 2 * (products - mean_a * mean_b) + c2;
  const double below1 = mean_a * mean_a + mean_b * mean_b + c1;
  const double below2 = squares - mean_a * mean_a - mean_b * mean_b + c2;
  const double ssim = above1 * above2 / (below1 * below2);

  const auto along = [&](double own, double own_mean, double other, double other_mean) {
    return 2 * (other_mean * above2 + above1 * (other - other_mean)) / (below1 * below2) -
           2 * ssim * (own_mean / below1 + (own - own_mean) / below2);
  };
  double* const grad_a = values_of(results.gradients[0]).data();
  double* const grad_b = values_of(results.gradients[1]).data();
  for_each_tap([&](std::int64_t i, double weight) {
    grad_a[i] += slope * weight * along(first[i], mean_a, second[i], mean_b);
    grad_b[i] += slope * weight * along(second[i], mean_b, first[i], mean_a);
  });
  return ssim;
}

// Calls `value_at(index in the map, slope, results)` for each pixel and channel, and combines the
// values.
template <class ValueAt>
Results combine(const Array& a, const Array& mask, const Array& grad_out, SsimOptions options,
                const ValueAt& value_at) {
  const SsimResult result = std::exchange(options.result, SsimResult::map);
  const Dims map_shape = ssim_shape(a.shape(), options);
  const auto output_of = [&](int n, int c, int y, int x) -> std::int64_t {
    if (result != SsimResult::map) return result == SsimResult::mean ? 0 : n;
    return &grad_out.at<double>(n, c % grad_out.shape()[1], y, x) - values_of(grad_out).data();
  };
  const auto weight_of = [&](int n, int y, int x) {
    return mask ? mask.at<double>(n, 0, y, x) : 1;
  };
  std::vector<double> totals(values_of(grad_out).size());
  for_each_element(map_shape, [&](int n, int c, int y, int x) {
    totals[output_of(n, c, y, x)] += weight_of(n, y, x);
  });

  Results results{zeros(grad_out.shape()),
                  {zeros(a.shape()), zeros(a.shape())},
                  result == SsimResult::map ? kSsimSlack : 1,
                  kSsimSlack};
  // Long sums would otherwise err more than the kernels' float64 does.
  std::vector<long double> sums(totals.size());
  for_each_element(map_shape, [&](int n, int c, int y, int x) {
    const std::int64_t i = output_of(n, c, y, x);
    if (weight_of(n, y, x) == 0) return;
    const double share = weight_of(n, y, x) / totals[i];
    sums[i] += share * value_at({n, c, y, x}, share * values_of(grad_out)[i], results);
  });
  std::ranges::copy(sums, values_of(results.out).begin());
  return results;
}

// Where a sample lies along one axis, and whether it moves with the field.
struct Position {
  Position(double place, std::int64_t size, WarpBorder border) {
    const auto last = static_cast<double>(size - 1);
    place = std::isnan(place) ? -2 : std::clamp(place, -2.0, last + 2);
    if (border == WarpBorder::edge) {
      slope = place > 0 && place < last ? 1 : 0;
      place = std::clamp(place, 0.0, last);
    }
    first = static_cast<std::int64_t>(std::floor(place));
    fraction = place - std::floor(place);
  }

  double weight(int tap) const { return tap == 0 ? 1 - fraction : fraction; }
  double weight_slope(int tap) const { return tap == 0 ? -slope : slope; }

  std::int64_t first;
  double fraction;
  double slope = 1;
};

}  // namespace

Results ssim(const Array& a, const Array& b, const Array& grad_out, const SsimOptions& options) {
  return combine(a, {}, grad_out, options,
                 [&](const Dims& at, double slope, const Results& results) {
                   return add_ssim(a, b, at, options, slope, results);
                 });
}

Results photometric_loss(const Array& a, const Array& b, const Array& mask, const Array& grad_out,
                         const PhotometricOptions& options) {
  const int margin = options.ssim.border == SsimBorder::valid ? options.ssim.size / 2 : 0;
  const auto loss_at = [&](const Dims& at, double slope, const Results& results) {
    const auto centre = [&](const Array& array) -> double& {
      return array.at<double>(at[0], at[1], at[2] + margin, at[3] + margin);
    };
    const double ssim = add_ssim(a, b, at, options.ssim, -slope * options.ssim_weight / 2, results);
    const double difference = centre(a) - centre(b);
    const double sign = difference == 0 ? 0 : std::copysign(1, difference);
    centre(results.gradients[0]) += slope * options.l1_weight * sign;
    centre(results.gradients[1]) -= slope * options.l1_weight * sign;
    return options.ssim_weight * std::clamp((1 - ssim) / 2, 0.0, 1.0) +
           options.l1_weight * std::abs(difference);
  };
  return combine(a, mask, grad_out, options.ssim, loss_at);
}

Results warp(const Array& image, const Array& field, const Array& grad_out, WarpBorder border) {
  Results results{zeros(grad_out.shape()), {zeros(image.shape()), zeros(field.shape())}};
  const bool is_flow = field.shape()[1] == 2;
  for_each_element(grad_out.shape(), [&](int n, int c, int y, int x) {
    const double sign = is_flow ? 1 : -1;
    const Position across(x + sign * field.at<double>(n, 0, y, x), image.shape()[3], border);
    const Position down(y + (is_flow ? field.at<double>(n, 1, y, x) : 0), image.shape()[2], border);
    const double gradient = grad_out.at<double>(n, c, y, x);
    for (int i = 0; i < (is_flow ? 2 : 1); ++i) {
      for (int j = 0; j < 2; ++j) {
        const std::int64_t row = down.first + i;
        const std::int64_t column = across.first + j;
        if (row < 0 || row >= image.shape()[2] || column < 0 || column >= image.shape()[3])
          continue;
        const double value = image.at<double>(n, c, row, column);
        if (const double weight = down.weight(i) * across.weight(j); weight > 0) {
          results.out.at<double>(n, c, y, x) += weight * value;
          results.gradients[0].at<double>(n, c, row, column) += weight * gradient;
        }
        results.gradients[1].at<double>(n, 0, y, x) +=
            sign * gradient * value * down.weight(i) * across.weight_slope(j);
        if (is_flow)
          results.gradients[1].at<double>(n, 1, y, x) +=
              gradient * value * down.weight_slope(i) * across.weight(j);
      }
    }
  });
  return results;
}

}  // namespace costvol::reference
