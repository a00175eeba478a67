// A thread per pixel. Neighbours share their samples through the cache.
#include "kernels/common/mosaic.h"

#include "kernels/common/cuda/launch.cuh"

namespace costvol {
namespace {

template <class T>
__device__ void colour_at(const Mosaic& mosaic, int x, int y, T (&rgb)[3]) {
  const Size size = mosaic.image.size;
  const auto at = [&](int dx, int dy) {
    return static_cast<float>(*mosaic.image.pixel<T>(Mosaic::mirrored(x + dx, size.width),
                                                     Mosaic::mirrored(y + dy, size.height)));
  };
  const MosaicColour colour =
      interpolate_colour(at, y % 2 == mosaic.red.y, x % 2 == mosaic.red.x, std::is_integral_v<T>);
  rgb[0] = static_cast<T>(colour.red);
  rgb[1] = static_cast<T>(colour.green);
  rgb[2] = static_cast<T>(colour.blue);
}

template <class T>
__global__ void demosaic_kernel(DemosaicArgs args) {
  const auto [x, y] = this_pixel();
  if (!args.rgb.size.contains(x, y)) return;
  T rgb[3];
  colour_at(args.mosaic, x, y, rgb);
  for (int c = 0; c < 3; ++c)
    const_cast<T*>(args.rgb.pixel<T>(x, y))[c * args.rgb.channel_stride] = rgb[c];
}

struct MosaicConversion {
  ConvertImageArgs args;
  Mosaic mosaic;
};

template <class T>
__global__ void convert_mosaic_kernel(MosaicConversion work) {
  const auto [x, y] = this_pixel();
  const ConvertImageArgs& args = work.args;
  if (!args.image.size.contains(x, y)) return;
  T rgb[3];
  colour_at(work.mosaic, x, y, rgb);
  const PixelValues values = convert_pixel(rgb, 1, args.white.scale(args.image.dtype));
  args.grey(x, y) = values.grey;
  args.colour(x, y) = values.colour;
}

}  // namespace

void interpolate_mosaic(const Cuda& cuda, const DemosaicArgs& args) {
  with_element_type(args.rgb.dtype, [&](auto zero) {
    launch_per_pixel(cuda, demosaic_kernel<decltype(zero)>, args.rgb.size, args);
  });
}

void convert_mosaic(const Cuda& cuda, const ConvertImageArgs& args, BayerPattern pattern) {
  with_element_type(args.image.dtype, [&](auto zero) {
    launch_per_pixel(cuda, convert_mosaic_kernel<decltype(zero)>, args.image.size,
                     MosaicConversion{args, {args.image, pattern}});
  });
}

}  // namespace costvol
