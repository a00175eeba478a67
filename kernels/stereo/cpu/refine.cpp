// The window sums stay below 2^24, so floats hold them exactly and multiply faster than integers.
#include "kernels/stereo/refine.h"

#include <algorithm>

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
  for (int x = 0; x < width; x += kIntLanes) {
    const IntMask own_inside = columns_inside(x - 1, width - 2);
    const Ints disparity = hn::IfThenElseZero(own_inside, load_ints(&args.disparity(x, y)));
    const Ints match = hn::ShiftLeft<kSubpixelBits>(columns_from(x)) - disparity;
    const Ints first = hn::ShiftRight<kSubpixelBits>(match) - ints(1);
    const Ints fraction = match & ints(kOnePixel - 1);
    const IntMask usable = hn::And(own_inside, hn::And(first > ints(-1), first < ints(width - 3)));

    // One gather fetches the four gradients around the match.
    const Ints samples = hn::GatherOffset(kI32, other, hn::IfThenElseZero(usable, first));
    const auto between = [&](Ints from, Ints to) {
      return from + hn::ShiftRight<kSubpixelBits>((to - from) * fraction + ints(kOnePixel / 2));
    };
    const Ints error = between(byte_of<1>(samples), byte_of<2>(samples)) - load_ints(own + x);
    const Ints rate = between(byte_of<2>(samples) - byte_of<0>(samples),
                              byte_of<3>(samples) - byte_of<1>(samples)) +
                      load_ints(own + x + 1) - load_ints(own + x - 1);
    // The rate goes above the error, whose sign the mask keeps out of the high half.
    const Ints residual = hn::ShiftLeft<16>(rate) | (error & ints(0xFFFF));
    hn::Store(hn::IfThenElseZero(usable, residual), kI32, &args.residuals(x, y));
  }
}

void apply_steps(const RefineArgs& args, int y) {
  constexpr int kRun = 256;
  constexpr int kCapacity = kRun + 2 * kMaxLanes;
  const int width = args.size.width;
  const int top = std::max(y - kRefineRadius, 0);
  const int bottom = std::min(y + kRefineRadius, args.size.height - 1);
  // Sums down the window's columns, for a run of pixels and the radius on both sides.
  HWY_ALIGN float error_rates[kCapacity];
  HWY_ALIGN float rate_squares[kCapacity];
  HWY_ALIGN float error_squares[kCapacity];

  for (int start = 0; start < width; start += kRun) {
    const int count = round_up(std::min(kRun, width - start), kIntLanes);
    for (int i = 0; i < count + 2 * kRefineRadius; i += kIntLanes) {
      const int x = start + i - kRefineRadius;
      const IntMask inside = columns_inside(x, width);
      Floats error_rate = hn::Zero(kF32);
      Floats rate_square = hn::Zero(kF32);
      Floats error_square = hn::Zero(kF32);
      for (int row = top; row <= bottom; ++row) {
        const Ints residual = hn::IfThenElseZero(inside, load_ints(&args.residuals(x, row)));
        const Floats error = to_floats(low_half(residual));
        const Floats rate = to_floats(high_half(residual));
        error_rate = hn::MulAdd(error, rate, error_rate);
        rate_square = hn::MulAdd(rate, rate, rate_square);
        error_square = hn::MulAdd(error, error, error_square);
      }
      hn::Store(error_rate, kF32, error_rates + i);
      hn::Store(rate_square, kF32, rate_squares + i);
      hn::Store(error_square, kF32, error_squares + i);
    }

    for (int i = 0; i < count; i += kIntLanes) {
      const auto window = [&](const float* columns) {
        Floats sum = hn::Load(kF32, columns + i);
        for (int dx = 1; dx <= 2 * kRefineRadius; ++dx) {
          sum = sum + hn::LoadU(kF32, columns + i + dx);
        }
        return sum;
      };
      const Floats stiffness = hn::MulAdd(window(error_squares), hn::Set(kF32, kRefineMisfitWeight),
                                          window(rate_squares) + hn::Set(kF32, kRefineDamping));
      const Ints step =
          rounded_quotient(window(error_rates) * hn::Set(kF32, 4 * kOnePixel), stiffness);
      Disparity* const pixels = &args.disparity(start + i, y);
      const Ints before = load_ints(pixels);
      const Ints after =
          hn::Clamp(before + hn::Clamp(step, ints(-kMaxRefineStep), ints(kMaxRefineStep)),
                    ints(args.candidates.lowest()), ints(args.candidates.highest()));
      hn::Store(hn::IfThenElse(before == ints(kNoDisparity), before, after), kI32, pixels);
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
  for (const auto pass :
       {HWY_DYNAMIC_DISPATCH(measure_residuals), HWY_DYNAMIC_DISPATCH(apply_steps)}) {
    cpu.for_rows(args.size.height, [&](int y) { pass(args, y); });
  }
}

}  // namespace costvol::stereo
#endif
