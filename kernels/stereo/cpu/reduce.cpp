#include "kernels/stereo/reduce.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/stereo/cpu/reduce.cpp"
#include <hwy/foreach_target.h>

#include "kernels/common/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace costvol::stereo::HWY_NAMESPACE {
namespace {

using namespace costvol::HWY_NAMESPACE;

// Each lane gets the sum of two columns.
HWY_INLINE Ints sum_of_pairs(const Grey* top, std::int64_t stride) {
  Ints sum = ints(0);
  for (int j = 0; j < kReduction; ++j) {
    const Ints pairs = load_ints(reinterpret_cast<const std::int32_t*>(top + j * stride));
    sum = sum + (pairs & ints(0xFFFF)) + (hn::ShiftRight<16>(pairs) & ints(0xFFFF));
  }
  return sum;
}

void reduce_row(const ReduceArgs& args, int side, int y) {
  const Grey* const full = args.full[side].row(kReduction * y);
  const std::int64_t stride = args.full[side].stride;
  const hn::Rebind<Grey, decltype(kI32)> narrow;
  for (int x = 0; x < args.size.width; x += kIntLanes) {
    const Grey* const block = full + std::ptrdiff_t{kReduction} * x;
    const Ints low = sum_of_pairs(block, stride);
    const Ints high = sum_of_pairs(block + std::ptrdiff_t{2} * kIntLanes, stride);
#if HWY_TARGET == HWY_SCALAR
    const Ints sum = low + high;
#else
    const Ints sum = hn::ConcatEven(kI32, high, low) + hn::ConcatOdd(kI32, high, low);
#endif
    const Ints mean = hn::ShiftRight<4>(sum);
    hn::StoreU(hn::DemoteTo(narrow, mean), narrow, &args.grey[side](x, y));
    hn::Store(hn::BitCast(kU32, hn::ShiftRight<8>(mean) * ints(0x010101)), kU32,
              &args.colour[side](x, y));
  }
}

}  // namespace
}  // namespace costvol::stereo::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace costvol::stereo {

HWY_EXPORT(reduce_row);

void reduce_images(const Cpu& cpu, const ReduceArgs& args) {
  if (args.is_needless()) return;
  const auto kernel = HWY_DYNAMIC_DISPATCH(reduce_row);
  cpu.for_rows(args.size.height, [&](int y) {
    kernel(args, 0, y);
    kernel(args, 1, y);
  });
}

}  // namespace costvol::stereo
#endif
