// Plain loops, which the compiler vectorises for each target once it knows the layout. Packed
// 8-bit images, the usual case, take an integer short cut to the same values.
#include "kernels/common/image.h"

#include <mutex>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/common/cpu/image.cpp"
#include <hwy/foreach_target.h>

#include "kernels/common/cpu/blocks-inl.h"

HWY_BEFORE_NAMESPACE();
namespace costvol::HWY_NAMESPACE {
namespace {

template <std::int64_t kValue>
using Constant = std::integral_constant<std::int64_t, kValue>;

// Calls `work(pixel_stride, channel_stride)`, with constants for the packed layouts.
template <class Work>
HWY_INLINE void with_layout(const SourceImage& image, const Work& work) {
  const auto is = [&](int pixel_stride, int channel_stride) {
    return image.pixel_stride == pixel_stride && image.channel_stride == channel_stride;
  };
  if (is(1, 0)) return work(Constant<1>(), Constant<0>());
  if (is(3, 1)) return work(Constant<3>(), Constant<1>());
  if (is(4, 1)) return work(Constant<4>(), Constant<1>());
  return work(image.pixel_stride, image.channel_stride);
}

template <class T>
Extremes typed_row_extremes(const SourceImage& image, int y) {
  Extremes extremes{};
  const T* const pixels = image.pixel<T>(0, y);
  with_layout(image, [&](auto pixel_stride, auto channel_stride) {
    for (int x = 0; x < witnessed_size(image.size).width; ++x)
      extremes.include(witnessed_extremes(image, pixels + x * pixel_stride, channel_stride));
  });
  return extremes;
}

Extremes row_extremes(const SourceImage& image, int y) {
  Extremes extremes{};
  with_element_type(image.dtype,
                    [&](auto zero) { extremes = typed_row_extremes<decltype(zero)>(image, y); });
  return extremes;
}

// Converts most of a row of three bytes a pixel, which compilers vectorise badly. Gives how many.
HWY_INLINE int convert_triples([[maybe_unused]] const std::uint8_t* pixels,
                               [[maybe_unused]] int width, [[maybe_unused]] Grey* grey,
                               [[maybe_unused]] Colour* colour) {
  int x = 0;
#if HWY_TARGET != HWY_SCALAR
  alignas(16) static constexpr std::uint8_t kSpread[] = {0, 1, 2, 128, 3, 4,  5,  128,
                                                         6, 7, 8, 128, 9, 10, 11, 128};
  const auto convert = [&](std::ptrdiff_t first) {
    const Bytes triples =
        load_blocks(kU8, [&](std::ptrdiff_t block) { return pixels + 3 * (first + 4 * block); });
    const Ints colours =
        hn::BitCast(kI32, hn::TableLookupBytesOr0(triples, hn::LoadDup128(kU8, kSpread)));
    hn::StoreU(hn::BitCast(kU32, colours), kU32, colour + first);
    const Ints greys = dot_halves(colours & ints(0xFF00FF), ints(64 * 0x10001)) +
                       (hn::ShiftRight<1>(colours) & ints(255 * 128));
    const hn::Rebind<Grey, decltype(kI32)> narrow;
    hn::StoreU(hn::DemoteTo(narrow, greys), narrow, grey + first);
  };
  // A block's load reaches into the second pixel after its four.
  for (; x + kIntLanes + 2 <= width; x += kIntLanes) convert(x);
#endif
  return x;
}

template <class T>
void convert_typed_row(const ConvertImageArgs& args, GreyScale scale, int y) {
  const T* HWY_RESTRICT const pixels = args.image.pixel<T>(0, y);
  Grey* HWY_RESTRICT const grey = args.grey.row(y);
  Colour* HWY_RESTRICT const colour = args.colour.row(y);
  const int width = args.image.size.width;
  with_layout(args.image, [&](auto pixel_stride, auto channel_stride) {
    if constexpr (std::is_same_v<T, std::uint8_t>) {
      if (scale.black == 0 && scale.factor == 256) {
        const bool has_triples = pixel_stride == 3 && channel_stride == 1;
        for (int x = has_triples ? convert_triples(pixels, width, grey, colour) : 0; x < width;
             ++x) {
          const T* const pixel = pixels + x * pixel_stride;
          const Colour first = pixel[0];
          const Colour second = pixel[channel_stride];
          const Colour third = pixel[2 * channel_stride];
          grey[x] = static_cast<Grey>(64 * (first + 2 * second + third));
          colour[x] = first | second << 8 | third << 16;
        }
        return;
      }
    }
    for (int x = 0; x < width; ++x) {
      const PixelValues values = convert_pixel(pixels + x * pixel_stride, channel_stride, scale);
      grey[x] = values.grey;
      colour[x] = values.colour;
    }
  });
}

void convert_row(const ConvertImageArgs& args, GreyScale scale, int y) {
  with_element_type(args.image.dtype,
                    [&](auto zero) { convert_typed_row<decltype(zero)>(args, scale, y); });
}

}  // namespace
}  // namespace costvol::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace costvol {

HWY_EXPORT(row_extremes);
HWY_EXPORT(convert_row);

void find_extremes(const Cpu& cpu, const ExtremesArgs& args) {
  const auto extremes_of_row = HWY_DYNAMIC_DISPATCH(row_extremes);
  std::mutex mutex;
  *args.extremes = {};
  // In bands, as threads would queue for the lock after every row.
  constexpr int kMostRows = 32;
  const int height = witnessed_size(args.first.size).height;
  cpu.for_ranges(height, cpu.even_grain(height, kMostRows), [&](int top, int bottom) {
    Extremes both{};
    for (int y = top; y < bottom; ++y) {
      both.include(extremes_of_row(args.first, y));
      both.include(extremes_of_row(args.second, y));
    }
    const std::scoped_lock lock(mutex);
    args.extremes->include(both);
  });
}

void convert_image_row(const ConvertImageArgs& args, int y) {
  HWY_DYNAMIC_DISPATCH(convert_row)(args, args.white.scale(args.image.dtype), y);
}

void convert_image(const Cpu& cpu, const ConvertImageArgs& args) {
  cpu.for_rows(args.image.size.height, [&](int y) { convert_image_row(args, y); });
}

}  // namespace costvol
#endif
