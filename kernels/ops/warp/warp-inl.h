// What both warp kernels are made of. The samples of a run of pixels are found once, in vectors, by
// the rule of `Taps`. Each channel then reads its corners.
#if defined(COSTVOL_WARP_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef COSTVOL_WARP_INL_H
#undef COSTVOL_WARP_INL_H
#else
#define COSTVOL_WARP_INL_H
#endif

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <numeric>

#include "kernels/common/cpu/pixel_run-inl.h"
#include "kernels/ops/warp/warp.h"

HWY_BEFORE_NAMESPACE();
namespace costvol::ops::HWY_NAMESPACE {

using namespace costvol::HWY_NAMESPACE;

/// The `Taps` of a run along one axis. Missing pixels are replaced by ones that may be read, and
/// flags are all ones or all zeros.
template <class Real>
struct RunTaps {
  using Index = hwy::MakeSigned<Real>;
  static constexpr auto kReals = kTag<Real>;
  static constexpr auto kIndices = kTag<Index>;

  void find_across(const WarpArgs& args, const PixelRun& run) {
    run.read(args.field, 0, fractions);
    Index* own = pixels[0];
    for (int y = run.rows.begin; y < run.rows.end; ++y, own += run.columns.length())
      std::iota(own, own + run.columns.length(), run.columns.begin);
    find(run.length(), args.is_flow() ? 1 : -1, args.image_size().width, args.repeats_edge);
  }

  void find_down(const WarpArgs& args, const PixelRun& run) {
    run.read(args.field, 1, fractions);  // Zeros for a disparity.
    Index* own = pixels[0];
    for (int y = run.rows.begin; y < run.rows.end; ++y)
      own = std::fill_n(own, run.columns.length(), y);
    find(run.length(), 1, args.image_size().height, args.repeats_edge);
  }

  /// `values` where a flag is set, and zero elsewhere.
  static HWY_INLINE Reals<Real> where(const Index* flags, Reals<Real> values) {
    return hn::And(hn::BitCast(kReals, hn::Load(kIndices, flags)), values);
  }

  /// Zero for a pixel that is missing.
  HWY_INLINE Reals<Real> weight(int tap, int i) const {
    const Reals<Real> fraction = hn::Load(kReals, fractions + i);
    return where(has[tap] + i, tap == 0 ? hn::Set(kReals, 1) - fraction : fraction);
  }

  /// Leaves out a second value without weight, which may be NaN.
  HWY_INLINE Reals<Real> mix(int i, Reals<Real> first, Reals<Real> second) const {
    const Reals<Real> fraction = hn::Load(kReals, fractions + i);
    return hn::MulAdd(fraction, hn::IfThenElseZero(fraction > hn::Zero(kReals), second),
                      hn::NegMulAdd(fraction, first, first));
  }

  HWY_ALIGN Real fractions[kLongestRun];
  HWY_ALIGN Index pixels[2][kLongestRun];
  HWY_ALIGN Index has[2][kLongestRun];
  HWY_ALIGN Index has_slope[kLongestRun];
  HWY_ALIGN Index is_inside[kLongestRun];

 private:
  // On entry `pixels[0]` holds the run's own pixels, and `fractions` their shifts over `sign`.
  HWY_NOINLINE void find(int count, Real sign, int size, bool repeats_edge) {
    std::fill(pixels[0] + count, pixels[0] + round_up(count, kLanes<Real>), 0);
    const auto zero = hn::Zero(kIndices);
    const auto one = hn::Set(kIndices, 1);
    const auto end = hn::Set(kIndices, size);
    const auto far = hn::Set(kReals, kFarShift);
    const auto holds_edge = hn::Set(kIndices, repeats_edge ? -1 : 0);
    const auto flags = [](auto mask) HWY_ATTR { return hn::VecFromMask(kIndices, mask); };
    for (int i = 0; i < count; i += kLanes<Real>) {
      const Reals<Real> shift = hn::Load(kReals, fractions + i) * hn::Set(kReals, sign);
      const Reals<Real> limited =
          hn::IfThenElse(shift > hn::Neg(far), hn::Min(shift, far), hn::Neg(far));
      const Reals<Real> whole = hn::Floor(limited);
      auto first = hn::Load(kIndices, pixels[0] + i) + hn::ConvertTo(kIndices, whole);
      const auto last = first - flags(hn::RebindMask(kIndices, limited > whole));
      hn::Store(hn::AndNot(flags(first < zero), flags(last < end)), kIndices, is_inside + i);
      const auto is_held = hn::AndNot(flags(last > zero) & flags(first < end - one), holds_edge);
      hn::Store(hn::Not(is_held), kIndices, has_slope + i);
      hn::Store(hn::AndNot(hn::BitCast(kReals, is_held), limited - whole), kReals, fractions + i);
      const auto into_image = [&](auto pixel)
                                  HWY_ATTR { return hn::Min(hn::Max(pixel, zero), end - one); };
      first = hn::IfThenElse(hn::MaskFromVec(is_held), into_image(first), first);
      for (int tap = 0; tap < 2; ++tap, first = first + one) {
        hn::Store(into_image(first), kIndices, pixels[tap] + i);
        hn::Store(flags(into_image(first) == first), kIndices, has[tap] + i);
      }
    }
  }
};

template <class Real>
struct RunSamples {
  RunSamples(const WarpArgs& args, const PixelRun& run)
      : count(round_up(run.length(), kLanes<Real>)), rows(args.is_flow() ? 2 : 1) {
    across.find_across(args, run);
    down.find_down(args, run);
  }

  int count;  ///< Whole vectors.
  int rows;   ///< Of corners.
  RunTaps<Real> across;
  RunTaps<Real> down;
};

/// The values around each sample of a run, in one channel.
template <class Real>
class RunCorners {
 public:
  RunCorners(const Slice& image, const RunSamples<Real>& samples)
      : image_(image), samples_(samples) {
    if constexpr (std::is_same_v<Real, float>) {
      reads_pairs_ = image.dtype == DType::float32 && image.column_stride == 1 &&
                     image.columns.end > 1 &&
                     image.rows.end * std::abs(image.row_stride) + image.columns.end <= INT32_MAX;
      if (reads_pairs_) find_pairs();
    }
  }

  void read(int batch, int sheet) {
    if constexpr (std::is_same_v<Real, float>) {
      if (reads_pairs_) return read_pairs(image_.at<float>(batch, sheet, 0, 0));
      if (image_.dtype == DType::float16) return read_each(image_.at<Float16>(batch, sheet, 0, 0));
      if (image_.dtype == DType::bfloat16)
        return read_each(image_.at<BFloat16>(batch, sheet, 0, 0));
    }
    read_each(image_.at<Real>(batch, sheet, 0, 0));
  }

  /// For the vector of pixels from `i` on.
  HWY_INLINE Reals<Real> operator()(int row, int column, int i) const {
    using Taps = RunTaps<Real>;
    if (row >= samples_.rows) return hn::Zero(kTag<Real>);
    return Taps::where(samples_.down.has[row] + i,
                       Taps::where(samples_.across.has[column] + i,
                                   hn::Load(kTag<Real>, values_[row][column] + i)));
  }

 private:
  // Both corners of a row come from one pair of neighbours, in one load. That is several times as
  // quick as two gathers.
  HWY_INLINE Ints pair_columns(int i) const {
    return hn::Min(load_ints(samples_.across.pixels[0] + i), ints(image_.columns.end - 2));
  }

  void find_pairs() {
    const Ints row_stride = ints(static_cast<int>(image_.row_stride));
    for (int row = 0; row < samples_.rows; ++row) {
      for (int i = 0; i < samples_.count; i += kIntLanes) {
        hn::Store(load_ints(samples_.down.pixels[row] + i) * row_stride + pair_columns(i),
                  kTag<std::int32_t>, pair_offsets_[row] + i);
      }
    }
  }

  // Samples wander between rows, which the hardware does not foresee.
  template <class T>
  HWY_INLINE void prefetch_below(const T* sheet, int i) const {
    constexpr int kRowsAhead = 3;
    const auto y =
        smaller<std::int64_t>(samples_.down.pixels[0][i] + kRowsAhead, image_.rows.end - 1);
    prefetch_far(sheet + y * image_.row_stride +
                 samples_.across.pixels[0][i] * image_.column_stride);
  }

  HWY_NOINLINE void read_pairs(const float* sheet) {
    const int count = samples_.count;
    HWY_ALIGN float pairs[2 * kLongestRun];
    for (int row = 0; row < samples_.rows; ++row) {
      const std::int32_t* const offsets = pair_offsets_[row];
      for (int i = 0; i < count; i += kIntLanes) {
        if (row == 0) prefetch_below(sheet, i);
        COSTVOL_UNROLL
        for (int k = i; k < i + kIntLanes; ++k)
          std::memcpy(pairs + 2 * k, sheet + offsets[k], 2 * sizeof(float));
      }
      for (int i = 0; i < count; i += kIntLanes) {
        Reals<float> left;
        Reals<float> right;
        hn::LoadInterleaved2(kF32, pairs + 2 * i, left, right);
        for (int column = 0; column < 2; ++column) {
          const auto is_left = load_ints(samples_.across.pixels[column] + i) == pair_columns(i);
          hn::Store(hn::IfThenElse(hn::RebindMask(kF32, is_left), left, right), kF32,
                    values_[row][column] + i);
        }
      }
    }
  }

  template <class T>
  HWY_NOINLINE void read_each(const T* sheet) {
    const std::int64_t row_stride = image_.row_stride;
    const std::int64_t column_stride = image_.column_stride;
    const int count = samples_.count;
    T found[kLongestRun];
    for (int i = 0; i < count; i += kLanes<Real>) prefetch_below(sheet, i);
    for (int corner = 0; corner < 2 * samples_.rows; ++corner) {
      const auto* const ys = samples_.down.pixels[corner / 2];
      const auto* const xs = samples_.across.pixels[corner % 2];
      for (int i = 0; i < count; ++i) found[i] = sheet[ys[i] * row_stride + xs[i] * column_stride];
      // A loop of its own, which the compiler vectorises.
      Real* const to = values_[corner / 2][corner % 2];
      for (int i = 0; i < count; ++i) to[i] = static_cast<Real>(found[i]);
    }
  }

  const Slice& image_;
  const RunSamples<Real>& samples_;
  bool reads_pairs_ = false;
  HWY_ALIGN std::int32_t pair_offsets_[2][kLongestRun];
  HWY_ALIGN Real values_[2][2][kLongestRun];
};

}  // namespace costvol::ops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
