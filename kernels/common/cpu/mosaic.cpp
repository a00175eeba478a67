// A task takes a tile, whose samples it copies to floats with a mirrored halo. The filters are then
// one loop without branches, which the compiler vectorises for each target.
#include "kernels/common/mosaic.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/common/cpu/mosaic.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace costvol::HWY_NAMESPACE {
namespace {

constexpr Size kTile{256, 16};
constexpr int kPitch = kTile.width + 2 * kMosaicRadius;

HWY_FLATTEN void interpolate_run(const float* HWY_RESTRICT samples, bool is_red_row, int red_x,
                                 bool is_whole, float (*HWY_RESTRICT rgb)[kTile.width]) {
  for (int x = 0; x < kTile.width; ++x) {
    const auto at = [&](int dx, int dy) { return samples[dy * kPitch + x + dx]; };
    const MosaicColour colour = interpolate_colour(at, is_red_row, (x & 1) == red_x, is_whole);
    rgb[0][x] = colour.red;
    rgb[1][x] = colour.green;
    rgb[2][x] = colour.blue;
  }
}

template <class T>
void load_row(const SourceImage& image, int left, int y, float* to) {
  const T* const row = image.pixel<T>(0, Mosaic::mirrored(y, image.size.height));
  const int first = left - kMosaicRadius;
  const int begin = larger(-first, 0);
  const int end = smaller(kPitch, image.size.width - first);
  const auto mirror = [&](int i) {
    to[i] =
        static_cast<float>(row[Mosaic::mirrored(first + i, image.size.width) * image.pixel_stride]);
  };
  for (int i = 0; i < begin; ++i) mirror(i);
  for (int i = begin; i < end; ++i)
    to[i] = static_cast<float>(row[(first + i) * image.pixel_stride]);
  for (int i = end; i < kPitch; ++i) mirror(i);
}

// Writes to `rgb` if that has data, and else converts.
void interpolate_tile(const Mosaic& mosaic, Offset corner, const SourceImage& rgb,
                      const ConvertImageArgs& conversion) {
  const SourceImage& image = mosaic.image;
  const int columns = smaller(kTile.width, image.size.width - corner.x);
  const int rows = smaller(kTile.height, image.size.height - corner.y);
  float samples[kTile.height + 2 * kMosaicRadius][kPitch];
  with_element_type(image.dtype, [&](auto zero) HWY_ATTR {
    for (int i = 0; i < rows + 2 * kMosaicRadius; ++i)
      load_row<decltype(zero)>(image, corner.x, corner.y - kMosaicRadius + i, samples[i]);
  });
  for (int y = corner.y; y < corner.y + rows; ++y) {
    float colours[3][kTile.width];
    interpolate_run(&samples[0][0] + (y - corner.y + kMosaicRadius) * kPitch + kMosaicRadius,
                    y % 2 == mosaic.red.y, mosaic.red.x, !is_float(image.dtype), colours);
    with_element_type(image.dtype, [&]<class T>(T /*zero*/) HWY_ATTR {
      T packed[3 * kTile.width];
      for (int x = 0; x < kTile.width; ++x) {
        for (int c = 0; c < 3; ++c) packed[3 * x + c] = static_cast<T>(colours[c][x]);
      }
      if (rgb.data == nullptr) {
        return convert_image_row({{packed, image.dtype, {columns, 1}, 0, 3, 1},
                                  conversion.white,
                                  {&conversion.grey(corner.x, y), 0},
                                  {&conversion.colour(corner.x, y), 0}},
                                 0);
      }
      T* const to = const_cast<T*>(rgb.pixel<T>(corner.x, y));
      if (rgb.pixel_stride == 3 && rgb.channel_stride == 1)
        return static_cast<void>(std::copy_n(packed, 3 * columns, to));
      for (int i = 0; i < 3 * columns; ++i)
        to[i / 3 * rgb.pixel_stride + i % 3 * rgb.channel_stride] = packed[i];
    });
  }
}

void interpolate_tiles(const Cpu& cpu, const Mosaic& mosaic, const SourceImage& rgb,
                       const ConvertImageArgs& conversion) {
  const Size tiles = tiles_for(mosaic.image.size, kTile);
  cpu.for_ranges(tiles.height, 1, [&](int row, int /*end*/) {
    for (int column = 0; column < tiles.width; ++column)
      interpolate_tile(mosaic, {column * kTile.width, row * kTile.height}, rgb, conversion);
  });
}

}  // namespace
}  // namespace costvol::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace costvol {

HWY_EXPORT(interpolate_tiles);

void interpolate_mosaic(const Cpu& cpu, const DemosaicArgs& args) {
  HWY_DYNAMIC_DISPATCH(interpolate_tiles)(cpu, args.mosaic, args.rgb, {});
}

void convert_mosaic(const Cpu& cpu, const ConvertImageArgs& args, BayerPattern pattern) {
  HWY_DYNAMIC_DISPATCH(interpolate_tiles)(cpu, {args.image, pattern}, {}, args);
}

}  // namespace costvol
#endif
