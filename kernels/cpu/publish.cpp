// Plain loops, which the compiler vectorises for each target when the map's rows are contiguous.
#include "kernels/publish.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/publish.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace costvol::kernels::HWY_NAMESPACE {
namespace {

template <class ValueAt>
HWY_INLINE void write_row(const FloatMap& map, int y, int width, const ValueAt& value_at) {
  float* HWY_RESTRICT const out = &map(0, y);
  if (map.column_stride == 1) {
    for (int x = 0; x < width; ++x) out[x] = value_at(x);
  } else {
    for (int x = 0; x < width; ++x) out[x * map.column_stride] = value_at(x);
  }
}

void publish_row(const PublishArgs& args, int y) {
  const Offset origin{args.origin.x, args.origin.y + y};
  const Disparity* const values = &args.disparity(origin.x, origin.y);
  write_row(args.disparity_map, y, args.size.width,
            [&](int x) { return to_pixels(values[x], args.sign); });
  if (args.confidence_map.data == nullptr) return;
  const Winner* const winners = &args.matches.winners(origin.x, origin.y);
  const Rivals* const rivals = &args.matches.rivals(origin.x, origin.y);
  write_row(args.confidence_map, y, args.size.width, [&](int x) {
    return confidence_of(values[x], args.candidates.first, winners[x], rivals[x]);
  });
}

}  // namespace
}  // namespace costvol::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace costvol::kernels {

HWY_EXPORT(publish_row);

void publish(const Cpu& cpu, const PublishArgs& args) {
  const auto kernel = HWY_DYNAMIC_DISPATCH(publish_row);
  cpu.for_rows(args.size.height, [&](int y) { kernel(args, y); });
}

}  // namespace costvol::kernels
#endif
