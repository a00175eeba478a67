// Pairs of 16-bit numbers share a lane, so one multiplication does two products and their sum. A
// band's windows slide down: each row enters the column sums once, and leaves them once.
#include "kernels/stereo/refine.h"

#include <algorithm>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/stereo/cpu/refine.cpp"
#include <hwy/foreach_target.h>

#include "kernels/common/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace costvol::stereo::HWY_NAMESPACE {
namespace {

using namespace costvol::HWY_NAMESPACE;

void measure_residuals(const RefineArgs& args, int y) {
  const int width = args.size.width;
  const Gradient* const own = args.own.row(y);
  const auto* const other = reinterpret_cast<const std::int32_t*>(args.other.row(y));
  const Disparity* const disparities = args.disparity.row(y);
  Residual* const residuals = args.residuals.row(y);
  Ints columns = columns_from(0);
  for (int x = 0; x < width; x += kIntLanes, columns = columns + ints(kIntLanes)) {
    const Ints match = hn::ShiftLeft<kSubpixelBits>(columns) - load_ints(disparities + x);
    const Ints first = hn::ShiftRight<kSubpixelBits>(match) - ints(1);
    IntMask usable = hn::And(first > ints(-1), first < ints(width - 3));
    if (x == 0 || x + kIntLanes >= width)
      usable = hn::And(usable, columns_inside(x - 1, width - 2));

    // One gather fetches the four gradients around the match.
    const Ints samples = hn::GatherOffset(kI32, other, hn::IfThenElseZero(usable, first));
    const Ints fraction = match & ints(kOnePixel - 1);
    const Ints weights = hn::ShiftLeft<16>(fraction) + (ints(kOnePixel) - fraction);
    const auto between = [&](Ints ends) {
      return hn::ShiftRight<kSubpixelBits>(dot_halves(ends, weights) + ints(kOnePixel / 2));
    };
    const Ints error = between(byte_pair<1>(samples)) - load_ints(own + x);
    const Ints rate = between(subtract_halves(byte_pair<2>(samples), byte_pair<0>(samples))) +
                      load_ints(own + x + 1) - load_ints(own + x - 1);
    hn::Store(hn::IfThenElseZero(usable, join_halves(error, rate)), kI32, residuals + x);
  }
}

// Sums down the windows' columns, for a run of pixels and the radius on both sides.
class ColumnSums {
 public:
  static constexpr int kRun = 256;

  ColumnSums(const RefineArgs& args, int start)
      : size_(args.size), residuals_(args.residuals), start_(start) {}

  int count() const { return std::min(kRun, size_.width - start_); }

  // Rows outside the image count as zeros.
  HWY_INLINE void slide(int entering, int leaving) {
    const auto row_or_zeros = [&](int y) {
      alignas(kMaxLanes) static constexpr Residual kZeros[kCapacity] = {};
      return y >= 0 && y < size_.height ? &residuals_(start_ - kRefineRadius, y) : kZeros;
    };
    const Residual* const added = row_or_zeros(entering);
    const Residual* const removed = row_or_zeros(leaving);
    const int end = count() + 2 * kRefineRadius;
    const auto [width, first] = std::pair{size_.width, start_ - kRefineRadius};
    for (int i = 0; i < end; i += kIntLanes) {
      Ints in = load_ints(added + i);
      Ints out = load_ints(removed + i);
      if (first + i < 0 || first + i + kIntLanes > width) {
        in = hn::IfThenElseZero(columns_inside(first + i, width), in);
        out = hn::IfThenElseZero(columns_inside(first + i, width), out);
      }
      hn::Store(load_ints(pulls_ + i) + pull(in) - pull(out), kI32, pulls_ + i);
      hn::Store(load_ints(stiffnesses_ + i) + stiffness(in) - stiffness(out), kI32,
                stiffnesses_ + i);
    }
  }

  // Of the windows from pixel `i` of the run on.
  HWY_INLINE Ints steps(int i) const {
    const auto window = [&](const int* columns) {
      Ints sum = load_ints(columns + i);
      for (int dx = 1; dx <= 2 * kRefineRadius; ++dx) sum = sum + load_ints(columns + i + dx);
      return sum;
    };
    return rounded_quotient(to_floats(window(pulls_)) * hn::Set(kF32, 4 * kOnePixel),
                            to_floats(window(stiffnesses_) + ints(kRefineDamping)));
  }

 private:
  static constexpr int kCapacity = kRun + kMaxLanes;

  static HWY_INLINE Ints pull(Ints residual) {
    return dot_halves(residual, hn::ShiftLeft<16>(residual));
  }
  static HWY_INLINE Ints stiffness(Ints residual) {
    return dot_halves(residual, multiply_halves(residual, ints(1 << 16 | kRefineMisfitWeight)));
  }

  HWY_ALIGN int pulls_[kCapacity] = {};
  HWY_ALIGN int stiffnesses_[kCapacity] = {};
  Size size_;
  Raster<const Residual> residuals_;
  int start_;
};

void apply_steps(const RefineArgs& args, int top, int bottom) {
  constexpr int kNoRow = -1;
  const Ints lowest = ints(args.candidates.lowest());
  const Ints highest = ints(args.candidates.highest());
  for (int start = 0; start < args.size.width; start += ColumnSums::kRun) {
    ColumnSums sums(args, start);
    const int count = sums.count();
    for (int y = top - 2 * kRefineRadius; y < bottom; ++y) {
      sums.slide(y + kRefineRadius, y > top ? y - kRefineRadius - 1 : kNoRow);
      if (y < top) continue;
      Disparity* const pixels = &args.disparity(start, y);
      for (int i = 0; i < count; i += kIntLanes) {
        const Ints step = hn::Clamp(sums.steps(i), ints(-kMaxRefineStep), ints(kMaxRefineStep));
        const Ints before = load_ints(pixels + i);
        const Ints after = hn::Clamp(before + step, lowest, highest);
        hn::Store(hn::IfThenElse(before == ints(kNoDisparity), before, after), kI32, pixels + i);
      }
    }
  }
}

}  // namespace
}  // namespace costvol::stereo::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace costvol::stereo {

HWY_EXPORT(measure_residuals);
HWY_EXPORT(apply_steps);

void refine_subpixel(const Cpu& cpu, const RefineArgs& args) {
  constexpr int kMostBandRows = 32;
  const auto measure = HWY_DYNAMIC_DISPATCH(measure_residuals);
  const auto apply = HWY_DYNAMIC_DISPATCH(apply_steps);
  const int height = args.size.height;
  cpu.for_rows(height, [&](int y) { measure(args, y); });
  cpu.for_ranges(height, cpu.even_grain(height, kMostBandRows),
                 [&](int top, int bottom) { apply(args, top, bottom); });
}

}  // namespace costvol::stereo
#endif
