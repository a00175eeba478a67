#include "kernels/stereo/expand.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/stereo/cpu/expand.cpp"
#include <hwy/foreach_target.h>

#include "kernels/common/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace costvol::stereo::HWY_NAMESPACE {
namespace {

using namespace costvol::HWY_NAMESPACE;

void expand_row(const ExpandRowsArgs& given, int y) {
  const ExpandRowsArgs args = given;  // Stores cannot change a copy, so it stays in registers.
  const int top = ExpandRowsArgs::row_above(y);
  const int bottom = args.row_below(y);
  if (top == bottom) {
    std::copy_n(args.even_rows.row(top / 2), args.size.width, args.all_rows.row(y));
    return;
  }
  for (int x = 0; x < args.size.width; x += kIntLanes) {
    const Ints above = load_ints(&args.even_rows(x, top / 2));
    const Ints below = load_ints(&args.even_rows(x, bottom / 2));
    const Ints colour = load_ints(&args.guide(x, y));
    const IntMask resembles_below = colour_distances(colour, load_ints(&args.guide(x, bottom))) <
                                    colour_distances(colour, load_ints(&args.guide(x, top)));
    hn::Store(hn::IfThenElse(hn::Abs(below - above) > ints(kOneSurface),
                             hn::IfThenElse(resembles_below, below, above),
                             above + hn::ShiftRight<1>(below - above)),
              kI32, &args.all_rows(x, y));
  }
}

}  // namespace
}  // namespace costvol::stereo::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace costvol::stereo {

HWY_EXPORT(expand_row);

void expand_rows(const Cpu& cpu, const ExpandRowsArgs& args) {
  const auto kernel = HWY_DYNAMIC_DISPATCH(expand_row);
  cpu.for_rows(args.size.height, [&](int y) { kernel(args, y); });
}

}  // namespace costvol::stereo
#endif
