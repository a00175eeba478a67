// The steps of sweep_steps.h, for the lanes of either back end.

namespace costvol::ops::COSTVOL_TARGET {

/// A place among four pixels of a source.
template <class Real>
struct SweepSample {
  static constexpr int kAllCorners = 15;

  int x;
  int y;
  int corners;  ///< A bit for each that lies in the image.
  Real weights[4];

  /// Calls `visit(its offset, its weight)`.
  template <class Visit>
  COSTVOL_LANEWISE void for_each_corner(std::int64_t column_stride, std::int64_t row_stride,
                                        const Visit& visit) const {
    const std::int64_t first = x * column_stride + y * row_stride;
    const auto visit_those = [&](int present) {
      if ((present & 1) != 0) visit(first, weights[0]);
      if ((present & 2) != 0) visit(first + column_stride, weights[1]);
      if ((present & 4) != 0) visit(first + row_stride, weights[2]);
      if ((present & 8) != 0) visit(first + row_stride + column_stride, weights[3]);
    };
    // Most have all four, and the constant spares them the tests.
    corners == kAllCorners ? visit_those(kAllCorners) : visit_those(corners);
  }
};

/// Where the lanes' pixels appear in one source, at one depth.
template <class L>
class SweptView {
 public:
  using Real = typename L::Real;
  using Sample = SweepSample<Real>;

  COSTVOL_LANEWISE SweptView(const Sweep& step, const L& lanes, int view, int plane)
      : step_(step), lanes_(lanes), view_(view), samples_(project(step, lanes, view, plane)) {}

  COSTVOL_LANEWISE typename L::Values load(int channel) const {
    const auto sheet = step_.sources(lanes_.item, view_, channel);
    const std::int64_t row_stride = step_.sources.strides[3];
    return lanes_.with_elements(sheet, [&](const auto* data) {
      // Not in the capture, where it crashes CUDA 12.0.
      const auto* const first = data + sheet.offset;
      const auto interpolate = [&, first](int /*x*/, const Sample& sample) {
        Real sum = 0;
        sample.for_each_corner(sheet.stride, row_stride, [&](std::int64_t offset, Real weight) {
          sum += weight * static_cast<Real>(first[offset]);
        });
        return sum;
      };
      return lanes_.map(interpolate, samples_);
    });
  }

  COSTVOL_LANEWISE void scatter(const SweepSums& to, bool finds_exponents, int channel,
                                const typename L::Values& slopes) const {
    const std::int64_t sheet =
        std::int64_t{lanes_.item} * to.sheets + view_ * step_.channels + channel;
    const std::int64_t first = to.index_of(sheet, 0, 0);
    const auto for_each_term = [&](const auto& add) {
      lanes_.each(
          [&](int /*x*/, const Sample& sample, Real slope) {
            sample.for_each_corner(1, to.size.width, [&](std::int64_t offset, Real weight) {
              add(first + offset, weight * slope);
            });
          },
          samples_, slopes);
    };
    if (to.exponents == nullptr) {
      for_each_term([&](std::int64_t index, Real term) {
        L::add(static_cast<Real*>(to.sums) + index, term);
      });
    } else if (finds_exponents) {
      for_each_term([&](std::int64_t /*index*/, Real term) {
        if (term == 0) return;
        L::raise(to.exponents + sheet,
                 std::fabs(term) < INFINITY ? std::ilogb(term) + 1 : SweepSums::kNotFinite);
      });
    } else if (to.exponents[sheet] != SweepSums::kNotFinite) {
      const int shift = to.fixed_shift(sheet);
      for_each_term([&](std::int64_t index, Real term) {
        L::add(static_cast<SweepSums::Fixed*>(to.sums) + index,
               static_cast<SweepSums::Fixed>(std::llrint(std::ldexp(term, shift))));
      });
    }
  }

 private:
  COSTVOL_LANEWISE static auto project(const Sweep& step, const L& lanes, int view, int plane) {
    double matrix[3][4];
    COSTVOL_UNROLL_ON_GPU
    for (int i = 0; i < 12; ++i)
      matrix[i / 4][i % 4] = lanes.read(step.projections(lanes.item, view, i / 4), i % 4);
    const auto depths = step.depths(lanes.item, plane, lanes.y);
    return lanes.map([&](int x) {
      const double depth = lanes.read(depths, x);
      const auto along = [&](const double(&row)[4]) {
        return depth * (row[0] * x + row[1] * lanes.y + row[2]) + row[3];
      };
      const double per_z = 1 / along(matrix[2]);
      const double across = along(matrix[0]) * per_z;
      const double down = along(matrix[1]) * per_z;
      if (!(per_z > 0 && across > -1 && across < step.size.width && down > -1 &&
            down < step.size.height))
        return Sample{};
      const auto left = static_cast<int>(std::floor(across));
      const auto top = static_cast<int>(std::floor(down));
      const int columns = (left >= 0 ? 1 : 0) | (left + 1 < step.size.width ? 2 : 0);
      const auto right = static_cast<Real>(across - left);
      const auto below = static_cast<Real>(down - top);
      return Sample{
          left,
          top,
          (top >= 0 ? columns : 0) | (top + 1 < step.size.height ? columns << 2 : 0),
          {(1 - below) * (1 - right), (1 - below) * right, below * (1 - right), below * right}};
    });
  }

  const Sweep& step_;
  const L& lanes_;
  int view_;
  typename L::template Each<Sample> samples_;
};

/// Calls `visit(its place in the block, channel)` for the lanes' block of channels.
template <class L, class Visit>
COSTVOL_LANEWISE void for_block(const Sweep& step, const L& lanes, const Visit& visit) {
  COSTVOL_UNROLL_ON_GPU
  for (int i = 0; i < kSweepChannels; ++i) {
    if (const int channel = lanes.outer * kSweepChannels + i; channel < step.channels)
      visit(i, channel);
  }
}

template <class L>
COSTVOL_LANEWISE auto reference_at(const Sweep& step, const L& lanes, int channel) {
  return lanes.load(step.reference(lanes.item, channel, lanes.y));
}

// Of the differences from the reference, whose squares do not cancel as those of the values would.
template <class L>
COSTVOL_LANEWISE void find_variances(const Sweep& step, const L& lanes) {
  typename L::Values sums[kSweepChannels] = {};
  typename L::Values squares[kSweepChannels] = {};
  for (int view = 0; view < step.views; ++view) {
    const SweptView<L> source(step, lanes, view, lanes.inner);
    for_block(step, lanes, [&](int i, int channel) {
      const auto difference = source.load(channel) - reference_at(step, lanes, channel);
      sums[i] = sums[i] + difference;
      squares[i] = squares[i] + difference * difference;
    });
  }
  const auto share = 1 / static_cast<typename L::Real>(step.views + 1);
  for_block(step, lanes, [&](int i, int channel) {
    lanes.store(step.out(lanes.item, channel, lanes.inner, lanes.y),
                share * (squares[i] - share * sums[i] * sums[i]));
  });
}

template <class L>
COSTVOL_LANEWISE void compute(const PlaneSweep& step, const L& lanes) {
  if (step.reduce == SweepReduction::variance) return find_variances(step, lanes);
  const int count = step.channels / step.groups;
  auto sum = lanes.all(0);
  for (int view = 0; view < step.views; ++view) {
    const SweptView<L> source(step, lanes, view, lanes.inner);
    for (int channel = lanes.outer * count; channel < (lanes.outer + 1) * count; ++channel) {
      const auto own = reference_at(step, lanes, channel);
      const auto other = source.load(channel);
      sum = sum + (step.reduce == SweepReduction::multiply ? own * other : absolute(own - other));
    }
  }
  const auto share = 1 / static_cast<typename L::Real>(count * step.views);
  lanes.store(step.out(lanes.item, lanes.outer, lanes.inner, lanes.y), share * sum);
}

template <class L>
COSTVOL_LANEWISE void compute(const SweepGradients& step, const L& lanes) {
  using Values = typename L::Values;
  using Real = typename L::Real;
  const bool is_variance = step.reduce == SweepReduction::variance;
  const int count = is_variance ? 1 : step.channels / step.groups;
  const Real share = 1 / static_cast<Real>(is_variance ? step.views + 1 : count * step.views);
  Values own_slopes[kSweepChannels] = {};
  for (int plane = 0; plane < step.planes; ++plane) {
    Values mean_differences[kSweepChannels] = {};
    for (int view = 0; is_variance && view < step.views; ++view) {
      const SweptView<L> source(step, lanes, view, plane);
      for_block(step, lanes, [&](int i, int channel) {
        mean_differences[i] = mean_differences[i] +
                              share * (source.load(channel) - reference_at(step, lanes, channel));
      });
    }
    for (int view = 0; view < step.views; ++view) {
      const SweptView<L> source(step, lanes, view, plane);
      for_block(step, lanes, [&](int i, int channel) {
        const Values grad =
            share * lanes.load(step.out(lanes.item, channel / count, plane, lanes.y));
        const Values own = reference_at(step, lanes, channel);
        const Values other = source.load(channel);
        const bool is_product = step.reduce == SweepReduction::multiply;
        const Values slope = grad * (is_variance  ? Real{2} * (other - own - mean_differences[i])
                                     : is_product ? own
                                                  : sign_of(other - own));
        own_slopes[i] = is_product ? own_slopes[i] + grad * other : own_slopes[i] - slope;
        if (step.scattered.sums != nullptr)
          source.scatter(step.scattered, step.finds_exponents, channel, slope);
      });
    }
  }
  if (!step.grad_reference) return;
  for_block(step, lanes, [&](int i, int channel) {
    lanes.store(step.grad_reference(lanes.item, channel, lanes.y), own_slopes[i]);
  });
}

template <class L>
COSTVOL_LANEWISE void compute(const ClearSweepSums& step, const L& lanes) {
  const SweepSums& sources = step.sources;
  const std::int64_t sheet = std::int64_t{lanes.item} * sources.sheets + lanes.outer;
  lanes.each([&](int x) {
    const std::int64_t index = sources.index_of(sheet, x, lanes.y);
    if (sources.exponents == nullptr) {
      static_cast<typename L::Real*>(sources.sums)[index] = 0;
      return;
    }
    static_cast<SweepSums::Fixed*>(sources.sums)[index] = 0;
    if (x == 0 && lanes.y == 0) sources.exponents[sheet] = SweepSums::kNoExponent;
  });
}

template <class L>
COSTVOL_LANEWISE void compute(const ConcludeSweepSums& step, const L& lanes) {
  using Real = typename L::Real;
  const SweepSums& sources = step.sources;
  const std::int64_t sheet = std::int64_t{lanes.item} * sources.sheets + lanes.outer;
  const auto sum_at = [&](int x) -> Real {
    const std::int64_t index = sources.index_of(sheet, x, lanes.y);
    if (sources.exponents == nullptr) return static_cast<const Real*>(sources.sums)[index];
    if (sources.exponents[sheet] == SweepSums::kNotFinite) return NAN;
    const auto fixed =
        static_cast<long long>(static_cast<const SweepSums::Fixed*>(sources.sums)[index]);
    return std::ldexp(static_cast<Real>(fixed), -sources.fixed_shift(sheet));
  };
  lanes.store(
      step.gradient(lanes.item, lanes.outer / step.channels, lanes.outer % step.channels, lanes.y),
      lanes.map(sum_at));
}

}  // namespace costvol::ops::COSTVOL_TARGET
