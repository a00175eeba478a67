// What both SSIM kernels are made of. A block walks down a strip of columns, a few rows a step.
//
// Down the columns, each thread has one column and keeps its unfinished window sums in registers,
// so a pixel is read once, straight from global memory. Along the rows, each thread has a run of
// neighbours in one row, which share most of their reads. Shared memory lies between the two.
#pragma once

#include "kernels/common/cuda/means.cuh"
#include "kernels/common/cuda/stepped.cuh"
#include "kernels/ops/ssim/ssim.h"

namespace costvol::ops {

inline constexpr int kStripWidth = 128;  ///< With the halo. It is also the threads of a block.
inline constexpr int kLongestSegment = 512;
/// The rows of a step, and so the pixels of a run.
template <class Real>
inline constexpr int kStep = 32 / sizeof(Real);

/// The blocks that a multiprocessor has registers for, from their number with floats.
template <class Real>
constexpr int resident_blocks(int with_floats) {
  return sizeof(Real) == 4 ? with_floats : 2;
}

/// Four values that belong to s, d, s^2 and d^2.
template <class Real>
using Quad = Vector<Real, 4>;

/// The pitches put the same column of a step's rows into different banks.
template <class Real>
struct QuadTile {
  Quad<Real> slots[kStep<Real>][kStripWidth + 2 * kMaxSsimRadius + 1];

  /// Columns beyond the strip hold anything, which only reaches the halo.
  __device__ Quad<Real>& operator()(int row, int column) {
    return slots[row][column + kMaxSsimRadius];
  }
};
template <class Real>
struct alignas(16) RealTile {
  Real slots[kStep<Real>][kStripWidth + kWidest<Real>];

  __device__ Real& operator()(int row, int column) { return slots[row][column]; }
};

/// A value for each row of a step, or each pixel of a run.
template <class T, class Real = T>
struct PerStep {
  T values[kStep<Real>];

  __device__ T& operator[](int i) { return values[i]; }
  __device__ const T& operator[](int i) const { return values[i]; }
};

/// Lays the sheets side by side as a ribbon, with a border between them, so that no width wastes
/// threads. Each mean has a ribbon of its own. Ribbons are cut into strips, and those into
/// segments.
struct Strips {
  Strips() = default;
  /// The outputs lie in `output_rows` and `output_columns` of `sheets_per_image` sheets.
  Strips(const SsimArgs& args, Span output_rows, Span output_columns, int sheets_per_image,
         int halo, int resident, int longest)
      : rows(output_rows),
        columns(output_columns),
        sheets(sheets_per_image),
        images(args.groups > 1 ? 1 : args.batches()),
        pitch(args.size().width + (args.reflects ? 2 : 1) * halo),
        across(task_count(divide_up<std::int64_t>(std::int64_t{pitch} * sheets * images - halo,
                                                  kStripWidth - 2 * halo))) {
    // A long segment spends less on its halo, but there must be enough of them to keep every
    // multiprocessor busy until the end. A free place among its `resident` blocks costs a third.
    const int step = args.a.dtype == DType::float64 ? kStep<double> : kStep<float>;
    const std::int64_t strips = std::int64_t{across} * (args.batches() / images);
    const std::int64_t multiprocessors = gpu::capacity().multiprocessors;
    std::int64_t least = INT64_MAX;
    for (int steps = 2 * halo / step + 1; steps * step - 2 * halo <= longest; ++steps) {
      const int segments = divide_up(rows.length(), steps * step - 2 * halo);
      const std::int64_t turns = divide_up(strips * segments, multiprocessors);
      const std::int64_t time = steps * (2 * turns + round_up<std::int64_t>(turns, resident));
      if (time >= least) continue;
      least = time;
      height = steps * step - 2 * halo;
      down = segments;
    }
    blocks = strips * down;
  }

  Span rows;
  Span columns;
  int sheets;
  int images;  ///< Of a ribbon.
  int pitch;   ///< From one sheet of a ribbon to the next.
  int across;
  int down = 0;
  int height = 0;
  std::int64_t blocks = 0;
};

/// The block's segment, and the thread's column in it.
struct Segment {
  __device__ Segment(const SsimArgs& args, const Strips& strips, int halo) {
    TaskIndex task(blockIdx.x);
    const std::int64_t place =
        std::int64_t{kStripWidth - 2 * halo} * task.next(strips.across) + thread_index();
    const int top = strips.rows.begin + strips.height * task.next(strips.down);
    ribbon = task.rest();
    rows = strips.rows.within({top, top + strips.height});
    const std::int64_t number = place / strips.pitch;
    const std::int64_t image = number / strips.sheets;
    x = static_cast<int>(place - number * strips.pitch) - halo;
    sheet = static_cast<int>(number - image * strips.sheets);
    batch = ribbon + smaller(static_cast<int>(image), strips.images - 1);
    owns_column = image < strips.images && strips.columns.contains(x) &&
                  Span{halo, kStripWidth - halo}.contains(thread_index());
    if (args.reflects) x = reflected(x, args.size().width);
  }

  int ribbon;
  Span rows;
  int batch;
  int sheet;
  int x;  ///< Mirrored into the image, if the border is.
  bool owns_column;
};

/// The rows of a step, and those among them that the thread touches.
template <class Real>
class StepRows {
 public:
  __device__ StepRows(int first, Span touched, bool has_column) : first_(first) {
    // A bit for each of the step's rows above `row`. Two such masks enclose a span.
    const auto below = [&](int row) { return (1U << clamped(row - first, 0, kStep<Real>)) - 1; };
    bits_ = has_column ? below(touched.end) & ~below(touched.begin) : 0;
  }
  __device__ StepRows(int first, const Segment& owner)
      : StepRows(first, owner.rows, owner.owns_column) {}

  __device__ int first() const { return first_; }
  __device__ bool has(int i) const { return (bits_ >> i & 1) != 0; }

 private:
  int first_;
  unsigned bits_;
};

/// The kernels are compiled for each size of element: float, double, or the bits of a 16-bit type.
/// With a choice at run time, the loads of both kinds would meet in a move, which waits for them.
template <class Element>
using RealOf = std::conditional_t<sizeof(Element) == 2, float, Element>;

/// One column of one sheet. Reading is split in two, so that work can go on while the data travels:
/// what `fetch` gives must go through `widen`.
template <class Element>
class Column {
 public:
  using Real = RealOf<Element>;

  __device__ Column(const Slice& slice, int batch, int sheet, int x)
      : slice_(slice), top_(slice.at<Element>(batch, sheet, 0, x)) {}

  /// Zero for the rows that are not touched. If the image `reflects`, all are, and the whole warp
  /// takes part.
  __device__ PerStep<Real> fetch(const StepRows<Real>& rows, bool reflects = false) const {
    const int first = rows.first();
    const Element* from[kStep<Real>] = {at(first)};
    const bool is_mirrored = reflects && (first < 0 || first + kStep<Real> > slice_.rows.end);
    if (is_mirrored) {
      const int one = reflected(first + lane_index() % kStep<Real>, slice_.rows.end);
#pragma unroll
      for (int i = 0; i < kStep<Real>; ++i) from[i] = at(__shfl_sync(kAllLanes, one, i));
    } else {
#pragma unroll
      for (int i = 1; i < kStep<Real>; ++i) from[i] = stepped(from[i - 1], slice_.row_stride);
    }
    PerStep<Real> bits;
#pragma unroll
    for (int i = 0; i < kStep<Real>; ++i) {
      const Element element = is_mirrored || rows.has(i) ? load_global(from[i]) : Element{};
      if constexpr (sizeof(Element) == 2) {
        bits[i] = __uint_as_float(element);
      } else {
        bits[i] = element;
      }
    }
    return bits;
  }

  __device__ void store(const StepRows<Real>& rows, const PerStep<Real>& values) const {
    const auto store_as = [&](auto zero) {
      using T = decltype(zero);
      T* to = reinterpret_cast<T*>(at(rows.first()));
#pragma unroll
      for (int i = 0; i < kStep<Real>; ++i, to = stepped(to, slice_.row_stride)) {
        if (rows.has(i)) store_global(to, static_cast<T>(values[i]));
      }
    };
    if constexpr (sizeof(Element) == 2) {
      slice_.dtype == DType::float16 ? store_as(__half{}) : store_as(__nv_bfloat16{});
    } else {
      store_as(Element{});
    }
  }

 private:
  __device__ Element* at(int row) const { return top_ + row * slice_.row_stride; }

  const Slice& slice_;
  Element* top_;
};

template <class Element>
__device__ void widen(const Slice& from, PerStep<RealOf<Element>>& values) {
  if constexpr (sizeof(Element) == 2) {
    if (from.data == nullptr) return;
    const auto convert = [&](auto to_float) {
#pragma unroll
      for (float& value : values.values) value = to_float(__float_as_uint(value));
    };
    if (from.dtype == DType::float16) {
      convert([](unsigned bits) { return __half2float(__ushort_as_half(bits)); });
    } else {
      convert([](unsigned bits) { return __uint_as_float(bits << 16); });
    }
  }
}

/// The weights of a mean that has no mask.
template <class Real>
__device__ PerStep<Real> ones_in(const StepRows<Real>& rows) {
  PerStep<Real> ones;
#pragma unroll
  for (int i = 0; i < kStep<Real>; ++i) ones[i] = rows.has(i) ? 1 : 0;
  return ones;
}

/// Each row that comes in adds to all the windows that it is part of, and completes the oldest. A
/// multiply-add writes to another register than it reads, so the sums move up for free.
template <class Real, int kRadius>
class ColumnFilter {
 public:
  /// The means around the row that came in kRadius rows ago.
  __device__ Quad<Real> push(const SsimFormula<Real>& formula, const Quad<Real>& row) {
    Quad<Real> complete;
#pragma unroll
    for (int q = 0; q < 4; ++q) {
#pragma unroll
      for (int k = 0; k <= 2 * kRadius; ++k) {
        const Real weight = formula.weights[magnitude(k - kRadius)];
        sums_[k][q] = k < 2 * kRadius ? fma(weight, row[q], sums_[k + 1][q]) : weight * row[q];
      }
      complete[q] = sums_[0][q];
    }
    return complete;
  }

 private:
  Real sums_[2 * kRadius + 1][4] = {};
};

template <class Real>
__device__ Quad<Real> powers_of(Real a, Real b) {
  return {a + b, a - b, (a + b) * (a + b), (a - b) * (a - b)};
}

/// The thread's run of pixels in a step.
template <class Real>
struct Run {
  int row = thread_index() % kStep<Real>;
  int column = thread_index() / kStep<Real> * kStep<Real>;

  template <int kRadius>
  __device__ PerStep<Quad<Real>, Real> filter(const SsimFormula<Real>& formula,
                                              QuadTile<Real>& tile) const {
    PerStep<Quad<Real>, Real> means;
#pragma unroll
    for (int j = -kRadius; j < kStep<Real> + kRadius; ++j) {
      const Quad<Real> values = tile(row, column + j);
#pragma unroll
      for (int i = larger(j - kRadius, 0); i <= smaller(j + kRadius, kStep<Real> - 1); ++i) {
        const Real weight = formula.weights[magnitude(j - i)];
#pragma unroll
        for (int q = 0; q < 4; ++q) {
          means[i][q] = j == i - kRadius ? weight * values[q] : fma(weight, values[q], means[i][q]);
        }
      }
    }
    return means;
  }

  __device__ PerStep<Real> read(RealTile<Real>& tile) const {
    PerStep<Real> values;
#pragma unroll
    for (int i = 0; i < kStep<Real>; ++i) values[i] = tile(row, column + i);
    return values;
  }

  __device__ void write(const PerStep<Real>& values, RealTile<Real>& tile) const {
#pragma unroll
    for (int i = 0; i < kStep<Real>; ++i) tile(row, column + i) = values[i];
  }
};

/// (plus - minus) / (plus + minus), as both terms of SSIM are.
template <class Real>
struct Ratio {
  __device__ Ratio(Real plus, Real minus) {
    const Real above = plus - minus;
    const Real below = plus + minus;
    inverse = quick_inverse(below);
    // One correction makes it as good as a division, and exactly 1 if `minus` is 0.
    const Real rough = above * inverse;
    value = fma(fma(-rough, below, above), inverse, rough);
  }

  Real inverse;  ///< Of the denominator.
  Real value;
};

template <class Real>
struct Similarity {
  __device__ Similarity(const SsimFormula<Real>& formula, const Quad<Real>& means)
      : luminance(fma(means[0], means[0], formula.twice_c1), means[1] * means[1]),
        structure(variance(means[0], means[2]) + formula.twice_c2, variance(means[1], means[3])) {}

  /// Without the L1 term. NaN stays NaN.
  __device__ Real value(const SsimFormula<Real>& formula) const {
    const Real ssim = luminance.value * structure.value;
    return fma(formula.ssim_factor, ssim > 1 ? 1 : ssim, formula.offset);
  }

  Ratio<Real> luminance;
  Ratio<Real> structure;

 private:
  __device__ static Real variance(Real mean, Real mean_square) {
    return fmax(fma(-mean, mean, mean_square), Real{0});
  }
};

/// Adds a step to the thread's share of a mean. A value without weight may be NaN.
template <class Real>
__device__ void add_step(const PerStep<Real>& values, const PerStep<Real>& weights, Real& sum,
                         Real& weight) {
  Real step_sum = 0;
  Real step_weight = 0;
#pragma unroll
  for (int i = 0; i < kStep<Real>; ++i) {
    if (weights[i] != 0) step_sum = fma(weights[i], values[i], step_sum);
    step_weight += weights[i];
  }
  sum += step_sum;
  weight += step_weight;
}

/// Calls `work(zero, radius)`, with an element and a constant.
template <int kRadius = 0, class Work>
void with_element_and_radius(const SsimArgs& args, const Work& work) {
  if (args.radius == kRadius) {
    constexpr std::integral_constant<int, kRadius> kConstant;
    if (args.a.element_bytes == 2) return work(std::uint16_t{}, kConstant);
    with_real_type(args.a.dtype, [&](auto zero) { work(zero, kConstant); });
  } else if constexpr (kRadius < kMaxSsimRadius) {
    with_element_and_radius<kRadius + 1>(args, work);
  }
}

}  // namespace costvol::ops
