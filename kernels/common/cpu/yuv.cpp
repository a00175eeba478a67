// The strides of packed and of planar formats are constants in a loop each, which the compiler
// vectorises for each target.
#include "kernels/common/yuv.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/common/cpu/yuv.cpp"
#include <hwy/foreach_target.h>

#include "kernels/common/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace costvol::HWY_NAMESPACE {
namespace {

template <std::int64_t kStride>
HWY_FLATTEN void convert_dense_row(const YuvArgs& args, int row) {
  constexpr int kRun = 256;
  const std::uint8_t* const y = args.y.row(row);
  const std::uint8_t* const u = args.u.row(row / args.rows_per_chroma);
  const std::uint8_t* const v = args.v.row(row / args.rows_per_chroma);
  for (int first = 0; first < args.rgb.size.width; first += kRun) {
    const int count = smaller(kRun, args.rgb.size.width - first);
    HWY_ALIGN std::uint8_t planes[3][kRun] = {};
    for (int i = 0; i < count; i += 2) {
      planes[1][i] = planes[1][i + 1] = u[(first + i) * kStride];
      planes[2][i] = planes[2][i + 1] = v[(first + i) * kStride];
    }
    for (int i = 0; i < count; ++i) {
      const YuvColour colour = colour_of_yuv(y[(first + i) * kStride], planes[1][i], planes[2][i]);
      planes[0][i] = colour.red;
      planes[1][i] = colour.green;
      planes[2][i] = colour.blue;
    }
    const hn::ScalableTag<std::uint8_t> bytes;
    HWY_ALIGN std::uint8_t packed[3 * kRun];
    for (int i = 0; i < count; i += static_cast<int>(hn::Lanes(bytes))) {
      hn::StoreInterleaved3(hn::Load(bytes, planes[0] + i), hn::Load(bytes, planes[1] + i),
                            hn::Load(bytes, planes[2] + i), bytes, packed + 3 * i);
    }
    std::copy_n(packed, 3 * count,
                const_cast<std::uint8_t*>(args.rgb.pixel<std::uint8_t>(first, row)));
  }
}

void convert_yuv_row(const YuvArgs& args, int row) {
  const bool is_dense = args.rgb.pixel_stride == 3 && args.rgb.channel_stride == 1;
  if (is_dense && args.y.stride == 1) return convert_dense_row<1>(args, row);
  if (is_dense && args.y.stride == 2) return convert_dense_row<2>(args, row);
  for (int column = 0; column < args.rgb.size.width; ++column) args.convert(column, row);
}

}  // namespace
}  // namespace costvol::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace costvol {

HWY_EXPORT(convert_yuv_row);

void convert_yuv(const Cpu& cpu, const YuvArgs& args) {
  const auto kernel = HWY_DYNAMIC_DISPATCH(convert_yuv_row);
  cpu.for_rows(args.rgb.size.height, [&](int row) { kernel(args, row); });
}

}  // namespace costvol
#endif
