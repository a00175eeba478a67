#include "tests/ops/reference_networks.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace costvol::reference {
namespace {

using Index = std::int64_t;

// A weighted sum of an input's elements, and the way back to its gradient.
class Mix {
 public:
  Mix(const Array& input, const Array& gradient)
      : input_(test::values_of(input)),
        gradient_(test::values_of(gradient)),
        shape_(input.shape()) {}

  // One that lies outside is zero.
  Mix& with(double weight, const Dims& place) {
    Index index = 0;
    for (int axis = 0; axis < place.rank(); ++axis) {
      if (place[axis] < 0 || place[axis] >= shape_[axis]) return *this;
      index = index * shape_[axis] + place[axis];
    }
    terms_.emplace_back(index, weight);
    return *this;
  }

  double value() const {
    double sum = 0;
    for (const auto& [index, weight] : terms_) sum += weight * input_[index];
    return sum;
  }
  void add_slope(double slope) const {
    for (const auto& [index, weight] : terms_) gradient_[index] += weight * slope;
  }

 private:
  std::span<double> input_;
  std::span<double> gradient_;
  Dims shape_;
  std::vector<std::pair<Index, double>> terms_;
};

// Its first `count` inputs have gradients.
struct Computation {
  Computation(const std::vector<Array>& given, const Array& grad, int count)
      : in(given), grad_out(grad), results{test::zeros(grad.shape()), {}} {
    for (int i = 0; i < count; ++i) results.gradients.push_back(test::zeros(in[i].shape()));
  }

  Mix of(int input) const { return {in[input], results.gradients[input]}; }

  // `value_at(place, the gradient there)` gives each element of the result.
  template <class ValueAt>
  Results for_each(const ValueAt& value_at) const {
    for (Index i = 0; i < element_count(grad_out.shape()); ++i)
      test::values_of(results.out)[i] =
          value_at(test::indices_of(i, grad_out.shape()), test::values_of(grad_out)[i]);
    return results;
  }

  const std::vector<Array>& in;
  const Array& grad_out;
  Results results;
};

std::vector<double> softmax_of(const std::vector<Mix>& logits) {
  std::vector<double> weights(logits.size());
  std::ranges::transform(logits, weights.begin(), &Mix::value);
  const double highest = std::ranges::max(weights);
  for (double& weight : weights) weight = std::exp(weight - highest);
  const double sum = std::reduce(weights.begin(), weights.end());
  for (double& weight : weights) weight /= sum;
  return weights;
}

// The mean of `values` under the softmax, whose logits get their slopes.
double expectation(const std::vector<Mix>& logits, const std::vector<double>& values, double grad) {
  const std::vector<double> weights = softmax_of(logits);
  const double mean = std::inner_product(weights.begin(), weights.end(), values.begin(), 0.0);
  for (std::size_t i = 0; i < logits.size(); ++i)
    logits[i].add_slope(grad * weights[i] * (values[i] - mean));
  return mean;
}

// The lower or the upper neighbour of a place, and its weight.
std::pair<Index, double> tap_of(double place, int is_upper) {
  const double whole = std::floor(place);
  return {static_cast<Index>(whole) + is_upper,
          is_upper == 1 ? place - whole : 1 - (place - whole)};
}

}  // namespace

Results convex_upsample(const std::vector<Array>& in, const Array& grad_out,
                        const ConvexUpsampleOptions& options) {
  const Computation work(in, grad_out, 2);
  const Index f = options.factor;
  const double scale = options.scale.value_or(options.factor);
  return work.for_each([&](const Dims& at, double grad) {
    std::vector<Mix> logits;
    std::vector<Mix> neighbours;
    std::vector<double> values;
    for (Index k = 0; k < 9; ++k) {
      logits.push_back(work.of(1).with(
          1, in[1].shape()[1] == 9
                 ? Dims{at[0], k, at[2], at[3]}
                 : Dims{at[0], (k * f + at[2] % f) * f + at[3] % f, at[2] / f, at[3] / f}));
      neighbours.push_back(
          work.of(0).with(scale, {at[0], at[1], at[2] / f + k / 3 - 1, at[3] / f + k % 3 - 1}));
      values.push_back(neighbours.back().value());
    }
    for (std::size_t k = 0; const double weight : softmax_of(logits))
      neighbours[k++].add_slope(grad * weight);
    return expectation(logits, values, grad);
  });
}

Results soft_argmin(const std::vector<Array>& in, const Array& grad_out,
                    const SoftArgminOptions& options) {
  const Computation work(in, grad_out, 1);
  const Dims& from = in[0].shape();
  const Dims to = options.size
                      ? Dims{from[0], (*options.size)[0], (*options.size)[1], (*options.size)[2]}
                      : from;
  const auto source_of = [&](int axis, Index index) {
    const auto small = static_cast<double>(from[axis]);
    const auto large = static_cast<double>(to[axis]);
    const auto i = static_cast<double>(index);
    const double place = options.align_corners ? i * (small - 1) / std::max(large - 1, 1.0)
                                               : (i + 0.5) * small / large - 0.5;
    return std::clamp(place, 0.0, small - 1);
  };
  return work.for_each([&](const Dims& at, double grad) {
    std::vector<Mix> logits;
    std::vector<double> values;
    for (Index d = 0; d < to[1]; ++d) {
      logits.push_back(work.of(0));
      for (int corner = 0; corner < (to == from ? 1 : 8); ++corner) {
        const auto [k, deep] = tap_of(source_of(1, d), corner / 4);
        const auto [y, down] = tap_of(source_of(2, at[2]), corner / 2 % 2);
        const auto [x, right] = tap_of(source_of(3, at[3]), corner % 2);
        logits.back().with((options.similarity ? 1 : -1) * deep * down * right, {at[0], k, y, x});
      }
      const int rank = in.size() > 1 ? in[1].rank() : 0;
      values.push_back(rank == 0 ? static_cast<double>(d)
                       : rank == 1
                           ? in[1].at<double>(d)
                           : in[1].at<double>(at[0], d, at[2] * (rank / 4), at[3] * (rank / 4)));
    }
    return expectation(logits, values, grad);
  });
}

Results volume_lookup(const std::vector<Array>& in, const Array& grad_out,
                      const VolumeLookupOptions& options) {
  const Computation work(in, grad_out, 1);
  const Index samples = 2 * options.radius + 1;
  const Index channels = in[0].shape()[1];
  return work.for_each([&](const Dims& at, double grad) {
    const Index pooled = Index{1} << (at[1] / samples / channels);
    const double place = in[1].at<double>(at[0], 0, at[2], at[3]) / static_cast<double>(pooled) +
                         static_cast<double>(at[1] % samples - options.radius);
    Mix sample = work.of(0);
    for (int is_upper = 0; is_upper < 2 && std::abs(place) < 1e9; ++is_upper) {
      const auto [index, weight] = tap_of(place, is_upper);
      for (Index d = index * pooled; d < (index + 1) * pooled && index < in[0].shape()[2] / pooled;
           ++d)
        sample.with(weight / static_cast<double>(pooled),
                    {at[0], at[1] / samples % channels, d, at[2], at[3]});
    }
    sample.add_slope(grad);
    return sample.value();
  });
}

Results plane_sweep(const std::vector<Array>& in, const Array& grad_out,
                    const PlaneSweepOptions& options) {
  const Computation work(in, grad_out, 2);
  const Index views = in[1].shape()[1];
  const auto swept = [&](const Dims& at, Index view, Index channel) {
    const Index is_map = in[3].rank() / 4;
    const double depth = in[3].at<double>(at[0], at[2], at[3] * is_map, at[4] * is_map);
    const auto along = [&](int axis) {
      const double* const row = &in[2].at<double>(at[0], view, axis);
      return depth * (row[0] * static_cast<double>(at[4]) + row[1] * static_cast<double>(at[3]) +
                      row[2]) +
             row[3];
    };
    Mix sample = work.of(1);
    for (int corner = 0;
         corner < 4 && along(2) > 0 && std::hypot(along(0), along(1)) < 1e9 * along(2); ++corner) {
      const auto [x, right] = tap_of(along(0) / along(2), corner % 2);
      const auto [y, down] = tap_of(along(1) / along(2), corner / 2);
      sample.with(right * down, {at[0], view, channel, y, x});
    }
    return sample;
  };
  const auto variance = [&](const Dims& at, double grad) {
    std::vector<Mix> all{work.of(0).with(1, {at[0], at[1], at[3], at[4]})};
    for (Index view = 0; view < views; ++view) all.push_back(swept(at, view, at[1]));
    const double share = 1 / static_cast<double>(all.size());
    double mean = 0;
    double sum = 0;
    for (const Mix& each : all) mean += share * each.value();
    for (const Mix& each : all) {
      sum += share * std::pow(each.value() - mean, 2);
      each.add_slope(grad * share * 2 * (each.value() - mean));
    }
    return sum;
  };
  if (options.reduce == SweepReduction::variance) return work.for_each(variance);
  return work.for_each([&](const Dims& at, double grad) {
    const Index count = in[0].shape()[1] / options.groups;
    const double share = 1 / static_cast<double>(count * views);
    const bool multiplies = options.reduce == SweepReduction::multiply;
    double sum = 0;
    for (Index i = 0; i < count * views; ++i) {
      const Mix own = work.of(0).with(1, {at[0], at[1] * count + i % count, at[3], at[4]});
      const Mix other = swept(at, i / count, at[1] * count + i % count);
      const double gap = own.value() - other.value();
      const double sign = gap == 0 ? 0 : std::copysign(1, gap);
      sum += share * (multiplies ? own.value() * other.value() : std::abs(gap));
      own.add_slope(grad * share * (multiplies ? other.value() : sign));
      other.add_slope(grad * share * (multiplies ? own.value() : -sign));
    }
    return sum;
  });
}

Results concat_volume(const std::vector<Array>& in, const Array& grad_out,
                      const ConcatVolumeOptions& options) {
  const Computation work(in, grad_out, 2);
  const Dims& shape = in[0].shape();
  return work.for_each([&](const Dims& at, double grad) {
    const Index match = at[4] - options.min_disparity - at[2];
    const bool is_right = at[1] >= shape[1];
    if (options.mask_left && (match < 0 || match >= shape[3])) return 0.0;
    const Mix feature = work.of(is_right ? 1 : 0)
                            .with(1, {at[0], at[1] % shape[1], at[3], is_right ? match : at[4]});
    feature.add_slope(grad);
    return feature.value();
  });
}

Results census_loss(const std::vector<Array>& in, const Array& grad_out,
                    const CensusLossOptions& options) {
  const Computation work(in, grad_out, 2);
  const Dims& shape = in[0].shape();
  const double offsets = options.size * options.size;
  const auto loss_at = [&](Index n, Index y, Index x, double grad) {
    double sum = 0;
    for (int k = 0; k < options.size * options.size; ++k) {
      Mix steps[] = {work.of(0), work.of(1)};
      double soft[2];
      for (int image = 0; image < 2; ++image) {
        for (Index c = 0; c < shape[1]; ++c) {
          const double weight = 255 * (shape[1] == 1 ? 1 : std::array{0.2989, 0.587, 0.114}[c]);
          steps[image]
              .with(-weight, {n, c, y, x})
              .with(weight, {n, c, y + k / options.size - options.size / 2,
                             x + k % options.size - options.size / 2});
        }
        soft[image] = steps[image].value() / std::hypot(0.9, steps[image].value());
      }
      const double gap = soft[0] - soft[1];
      sum += gap * gap / (0.1 + gap * gap) / offsets;
      const double slope = grad / offsets * 0.2 * gap / std::pow(0.1 + gap * gap, 2) * 0.81;
      steps[0].add_slope(slope / std::pow(std::hypot(0.9, steps[0].value()), 3));
      steps[1].add_slope(-slope / std::pow(std::hypot(0.9, steps[1].value()), 3));
    }
    return sum;
  };
  Results results = work.for_each([&](const Dims& at, double grad) {
    if (options.result == SsimResult::map) return loss_at(at[0], at[2], at[3], grad);
    const Index pixels = shape[2] * shape[3];
    const Index first = at[0] * pixels;
    const Index end = options.result == SsimResult::mean ? shape[0] * pixels : first + pixels;
    const auto weight_at = [&](Index i) { return in.size() > 2 ? test::values_of(in[2])[i] : 1; };
    double total = 0;
    double mean = 0;
    for (Index i = first; i < end; ++i) total += weight_at(i);
    for (Index i = first; i < end && total != 0; ++i)
      mean += weight_at(i) / total *
              loss_at(i / pixels, i % pixels / shape[3], i % shape[3], grad * weight_at(i) / total);
    return mean;
  });
  // Greys up to 255 are rounded before their small differences count.
  results.gradient_slack = 100;
  return results;
}

}  // namespace costvol::reference
