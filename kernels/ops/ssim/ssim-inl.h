// What both SSIM kernels are made of. A task copies a tile of one sheet, with a halo, into the
// second-level cache. It then makes one row at a time, down the columns and along the row, so the
// window's rows stay in the first level. Both passes add the two values that share a weight first.
#if defined(COSTVOL_SSIM_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef COSTVOL_SSIM_INL_H
#undef COSTVOL_SSIM_INL_H
#else
#define COSTVOL_SSIM_INL_H
#endif

#include <algorithm>

#include "kernels/common/cpu/reals-inl.h"
#include "kernels/ops/ssim/ssim.h"

HWY_BEFORE_NAMESPACE();
namespace costvol::ops::HWY_NAMESPACE {

using namespace costvol::HWY_NAMESPACE;

inline constexpr Size kSsimTile{256, 112};
/// Of every buffer: room for a tile's row and two halos, each rounded up to whole vectors.
inline constexpr int kSsimPitch = kSsimTile.width + 48;

struct Tile {
  int batch;
  int sheet;
  Span rows;
  Span columns;

  /// The tile's part of a slice, with the rows as sheets.
  Slice in(const Slice& slice) const {
    return rows_as_sheets(slice.from(batch, sheet, rows.begin, columns.begin));
  }
  template <class Real>
  Runs runs() const {
    return {rows.length(), columns.length(), kSsimPitch, kLanes<Real>};
  }
};

/// Cuts a region of each sheet into tiles. Those of one image have consecutive numbers.
class Tiles {
 public:
  Tiles(Span rows, Span columns, int sheets, int batches)
      : rows_(rows),
        columns_(columns),
        height_(even_part(rows.length(), kSsimTile.height)),
        count_(tiles_for({columns.length(), rows.length()}, {kSsimTile.width, height_})),
        sheets_(sheets),
        total_(task_count(count_.area() * sheets * batches)) {}

  int count() const { return total_; }
  Tile operator[](int number) const {
    TaskIndex index(number);
    const int left = columns_.begin + kSsimTile.width * index.next(count_.width);
    const int top = rows_.begin + height_ * index.next(count_.height);
    const int sheet = index.next(sheets_);
    return {index.rest(), sheet, rows_.within({top, top + height_}),
            columns_.within({left, left + kSsimTile.width})};
  }

 private:
  Span rows_;
  Span columns_;
  int height_;
  Size count_;
  int sheets_;
  int total_;
};

/// The whole vectors that a pass must read to make `length` values.
template <class Real>
int length_with_halo(int length, int radius) {
  return round_up(round_up(length, kLanes<Real>) + 2 * radius, kLanes<Real>);
}

/// A tile of a sheet with a halo. Row and column 0 are those of the halo's corner.
template <class Real>
class Patch {
 public:
  Patch(Arena& arena, int halo)
      : halo_(halo), values_(arena.take<Real>((kSsimTile.height + 2 * halo) * kSsimPitch)) {}

  Real* row(int y) const { return values_ + y * kSsimPitch; }

  /// Reads `length` columns, with zeros outside. An absent slice is 1 in its rows and columns.
  void read(const Slice& slice, const Tile& tile, int length) {
    rows_ = {tile.rows.begin - halo_, tile.rows.end + halo_};
    columns_ = {tile.columns.begin - halo_, tile.columns.end + halo_};
    const Span inside = slice.rows.within(rows_);
    for (int y = rows_.begin; y < rows_.end; ++y) {
      if (slice.data == nullptr || !inside.contains(y))
        std::fill_n(&at(columns_.begin, y), length, 0);
    }
    if (slice.data != nullptr) {
      const Tile part{tile.batch, tile.sheet, inside, {columns_.begin, columns_.begin + length}};
      if (inside.length() > 0)
        read_runs(part.in(slice), part.runs<Real>(), &at(columns_.begin, inside.begin));
      return;
    }
    const Span ones = slice.columns.within(columns_);
    for (int y = inside.begin; y < inside.end; ++y)
      std::fill_n(&at(ones.begin, y), ones.length(), 1);
  }

  /// Fills the halo outside an image of `size` with its mirror image.
  void mirror(Size size) {
    const Span inside = rows_.within({0, size.height});
    for (const Span outside : {Span{columns_.begin, 0}, Span{size.width, columns_.end}}) {
      for (int x = outside.begin; x < outside.end; ++x) {
        const int source = reflected(x, size.width);
        for (int y = inside.begin; y < inside.end; ++y) at(x, y) = at(source, y);
      }
    }
    for (int y = rows_.begin; y < rows_.end; ++y) {
      if (inside.contains(y)) continue;
      std::copy_n(&at(columns_.begin, reflected(y, size.height)), columns_.length(),
                  &at(columns_.begin, y));
    }
  }

  void double_edges(Size size) {
    for (int y = rows_.begin; y < rows_.end; ++y) {
      if (columns_.contains(0)) at(0, y) *= 2;
      if (size.width > 1 && columns_.contains(size.width - 1)) at(size.width - 1, y) *= 2;
      if (y != 0 && y != size.height - 1) continue;
      for (int x = columns_.begin; x < columns_.end; ++x) at(x, y) *= 2;
    }
  }

 private:
  Real& at(int x, int y) const { return row(y - rows_.begin)[x - columns_.begin]; }

  int halo_;
  Real* values_;
  Span rows_;
  Span columns_;
};

/// The mask, or ones, in the map's rows and columns.
inline Slice or_ones(Slice weights, const SsimArgs& args) {
  weights.rows = args.map_rows;
  weights.columns = args.map_columns;
  return weights;
}

/// Four vectors that belong to s, d, s^2 and d^2. In memory they lie in four consecutive rows.
template <class Real>
struct Quad {
  Reals<Real> values[4];

  HWY_INLINE Reals<Real>& operator[](int q) { return values[q]; }
  HWY_INLINE Reals<Real> operator[](int q) const { return values[q]; }
  HWY_INLINE void store(Real* to) const {
    COSTVOL_UNROLL
    for (int q = 0; q < 4; ++q) hn::Store(values[q], kTag<Real>, to + q * kSsimPitch);
  }
};

/// The window's means in four rows, where `place(k)` points k taps from the centre.
template <class Real, class Place>
HWY_INLINE Quad<Real> filter_quad(const SsimFormula<Real>& formula, int radius,
                                  const Place& place) {
  constexpr auto kReals = kTag<Real>;
  Quad<Real> means;
  COSTVOL_UNROLL
  for (int q = 0; q < 4; ++q) {
    means[q] = hn::Set(kReals, formula.weights[0]) * hn::LoadU(kReals, place(0) + q * kSsimPitch);
  }
  for (int k = 1; k <= radius; ++k) {
    COSTVOL_UNROLL
    for (int q = 0; q < 4; ++q) {
      const Reals<Real> pair = hn::LoadU(kReals, place(-k) + q * kSsimPitch) +
                               hn::LoadU(kReals, place(k) + q * kSsimPitch);
      means[q] = hn::MulAdd(hn::Set(kReals, formula.weights[k]), pair, means[q]);
    }
  }
  return means;
}

/// Of the windows that start at `first`.
template <class Real>
HWY_INLINE Quad<Real> filter_row(const SsimFormula<Real>& formula, int radius, const Real* first) {
  return filter_quad(formula, radius, [=](int k) { return first + radius + k; });
}

/// The sum and the difference of both images around a tile.
template <class Real>
class ImagePatches {
 public:
  ImagePatches(Arena& arena, int halo)
      : halo_(halo),
        sums_(arena, halo),
        differences_(arena, halo),
        column_means_(arena.take<Real>(4 * kSsimPitch)) {}

  void read(const SsimArgs& args, const Tile& tile, int length) {
    length_ = length;
    sums_.read(args.a, tile, length);
    differences_.read(args.b, tile, length);
    if (args.reflects) {
      sums_.mirror(args.size());
      differences_.mirror(args.size());
    }
    for (int y = 0; y < tile.rows.length() + 2 * halo_; ++y) {
      Real* const s = sums_.row(y);
      Real* const d = differences_.row(y);
      for (int x = 0; x < length; x += kLanes<Real>) {
        const Reals<Real> a = hn::Load(kReals, s + x);
        const Reals<Real> b = hn::Load(kReals, d + x);
        hn::Store(a + b, kReals, s + x);
        hn::Store(a - b, kReals, d + x);
      }
    }
  }

  /// A row of the tile itself.
  const Real* sums(int y) const { return sums_.row(y + halo_) + halo_; }
  const Real* differences(int y) const { return differences_.row(y + halo_) + halo_; }

  /// The means down each column, of the windows that start in row `y` of the patches.
  HWY_NOINLINE const Real* filter_columns(const SsimFormula<Real>& formula, int radius,
                                          int y) const {
    const Real* const centres[2] = {sums_.row(y + radius), differences_.row(y + radius)};
    Real* const to = column_means_;
    for (int x = 0, length = length_; x < length; x += kLanes<Real>) {
      Quad<Real> means;
      COSTVOL_UNROLL
      for (int q = 0; q < 2; ++q) {
        const Reals<Real> centre = load_once(centres[q] + x);
        means[q] = hn::Set(kReals, formula.weights[0]) * centre;
        means[q + 2] = means[q] * centre;
      }
      for (int k = 1; k <= radius; ++k) {
        const Reals<Real> weight = hn::Set(kReals, formula.weights[k]);
        COSTVOL_UNROLL
        for (int q = 0; q < 2; ++q) {
          const Reals<Real> above = load_once(centres[q] + x - k * kSsimPitch);
          const Reals<Real> below = load_once(centres[q] + x + k * kSsimPitch);
          means[q] = hn::MulAdd(weight, above + below, means[q]);
          means[q + 2] = hn::MulAdd(weight, hn::MulAdd(above, above, below * below), means[q + 2]);
        }
      }
      means.store(to + x);
    }
    return to;
  }

 private:
  static constexpr auto kReals = kTag<Real>;

  int halo_;
  int length_ = 0;
  Patch<Real> sums_;
  Patch<Real> differences_;
  Real* column_means_;
};

/// (plus - minus) / (plus + minus), as both terms of SSIM are.
template <class Real>
struct Ratio {
  HWY_INLINE Ratio(Reals<Real> plus, Reals<Real> minus)
      : denominator(plus + minus), value((plus - minus) / denominator) {}

  Reals<Real> denominator;
  Reals<Real> value;
};

template <class Real>
struct Similarity {
  HWY_INLINE Similarity(const SsimFormula<Real>& formula, const Quad<Real>& means)
      : luminance(hn::MulAdd(means[0], means[0], hn::Set(kReals, formula.twice_c1)),
                  means[1] * means[1]),
        structure(variance(means[0], means[2]) + hn::Set(kReals, formula.twice_c2),
                  variance(means[1], means[3])) {}

  /// Without the L1 term. NaN stays NaN.
  HWY_INLINE Reals<Real> value(const SsimFormula<Real>& formula) const {
    const Reals<Real> ssim = luminance.value * structure.value;
    const Reals<Real> one = hn::Set(kReals, 1);
    return hn::MulAdd(hn::Set(kReals, formula.ssim_factor), hn::IfThenElse(ssim > one, one, ssim),
                      hn::Set(kReals, formula.offset));
  }

  Ratio<Real> luminance;
  Ratio<Real> structure;

 private:
  static constexpr auto kReals = kTag<Real>;

  static HWY_INLINE Reals<Real> variance(Reals<Real> mean, Reals<Real> mean_square) {
    return hn::Max(hn::NegMulAdd(mean, mean, mean_square), hn::Zero(kReals));
  }
};

template <class Real>
HWY_INLINE Reals<Real> with_l1_term(const SsimFormula<Real>& formula, Reals<Real> value,
                                    Reals<Real> difference) {
  return hn::MulAdd(hn::Set(kTag<Real>, formula.l1_factor), hn::Abs(difference), value);
}

/// One row's share of a mean. A value without weight may be NaN.
template <class Real>
class RowSum {
 public:
  HWY_INLINE RowSum() : sums_(hn::Zero(kReals)), weights_(sums_) {}

  HWY_INLINE void add(Reals<Real> values, Reals<Real> weights) {
    sums_ = sums_ + hn::IfThenZeroElse(weights == hn::Zero(kReals), weights * values);
    weights_ = weights_ + weights;
  }
  HWY_INLINE WeightedSum total() const {
    return {hn::GetLane(hn::SumOfLanes(kReals, sums_)),
            hn::GetLane(hn::SumOfLanes(kReals, weights_))};
  }

 private:
  static constexpr auto kReals = kTag<Real>;

  Reals<Real> sums_;
  Reals<Real> weights_;
};

/// Of one mean's tiles, in their order.
inline WeightedSum group_total(const WeightedSum* shares, const Tiles& tiles, int groups,
                               int group) {
  const int count = tiles.count() / groups;
  WeightedSum total;
  for (int i = 0; i < count; ++i) total.add(shares[group * count + i]);
  return total;
}

inline void write_means(const SsimArgs& args, const WeightedSum* shares, const Tiles& tiles) {
  with_float_type(args.means.dtype, [&]<class T>(T /*zero*/) {
    for (int group = 0; group < args.groups; ++group) {
      const double mean = group_total(shares, tiles, args.groups, group).mean();
      *args.means.at<T>(0, 0, 0, group) = static_cast<T>(static_cast<RealFor<T>>(mean));
    }
  });
}

}  // namespace costvol::ops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
